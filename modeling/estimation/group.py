"""Group results from people's separate fits: the commonest model, and shrunken estimates."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln, digamma, gammainc, gammaincinv, gammaln, logsumexp, softmax

from ..compiled import Floats
from .uncertainty import QUANTILE_MASS


def random_effects_selection(log_evidence: Floats) -> tuple[Floats, Floats]:
    """Each model's expected share of the population, and its protected exceedance probability.

    `log_evidence` is (people, models). This is the variational scheme of Stephan and colleagues
    (2009), with Rigoux and colleagues' (2014) allowance for all models being equally common.
    """
    n_models = log_evidence.shape[1]
    alpha = np.ones(n_models)
    for _ in range(10_000):
        scores = log_evidence + digamma(alpha) - digamma(alpha.sum())
        updated = 1 + softmax(scores, axis=1).sum(axis=0)
        if np.abs(updated - alpha).max() < 1e-10:
            break
        alpha = updated
    divergence = gammaln(alpha.sum()) - gammaln(alpha).sum() - gammaln(n_models)
    divergence += (alpha - 1) @ (digamma(alpha) - digamma(alpha.sum()))
    if_different = np.sum(logsumexp(scores, axis=1)) - divergence
    if_equal = np.sum(logsumexp(log_evidence, axis=1) - math.log(n_models))
    risk = softmax([if_equal, if_different])[0]
    return alpha / alpha.sum(), (1 - risk) * _exceedance(alpha) + risk / n_models


def _exceedance(alpha: Floats) -> Floats:
    """P(each share is the largest) under a Dirichlet, as an integral over Gamma quantiles."""
    levels = (np.arange(4000) + 0.5) / 4000
    chances = np.array(
        [
            gammainc(np.delete(alpha, model)[:, None], gammaincinv(a, levels)).prod(axis=0).mean()
            for model, a in enumerate(alpha)
        ]
    )
    normalised: Floats = chances / chances.sum()
    return normalised


def shrink(unit_quantiles: Floats) -> tuple[Floats, float, float]:
    """Empirical Bayes for one parameter: each person's posterior mean, and the population's Beta.

    Each row holds the quantiles of one person's parameter under a flat prior, on the unit
    scale, so their mean Beta density is proportional to that person's marginal likelihood.
    """
    units = unit_quantiles.clip(1e-4, 1 - 1e-4)

    def log_density(log_shapes: Floats) -> Floats:
        a, b = np.exp(log_shapes)
        density: Floats = (a - 1) * np.log(units) + (b - 1) * np.log1p(-units) - betaln(a, b)
        return density + np.log(QUANTILE_MASS)

    def deviance(log_shapes: Floats) -> float:
        return -2 * float(np.sum(logsumexp(log_density(log_shapes), axis=1)))

    # The upper bound keeps the population wider than the gaps between a person's quantiles.
    result = minimize(
        deviance, np.zeros(2), method="L-BFGS-B", bounds=[(math.log(0.3), math.log(200))] * 2
    )
    a, b = np.exp(result.x)
    return (softmax(log_density(result.x), axis=1) * units).sum(axis=1), float(a), float(b)
