"""Which model is commonest, if people differ in the model that they follow."""

import math

import numpy as np
from scipy.special import digamma, gammainc, gammaincinv, gammaln, logsumexp, softmax

from ..compiled import Floats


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
            gammainc(np.delete(alpha, model)[:, None], gammaincinv(own, levels)).prod(axis=0).mean()
            for model, own in enumerate(alpha)
        ]
    )
    normalised: Floats = chances / chances.sum()
    return normalised
