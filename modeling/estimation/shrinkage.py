"""Pulling separate estimates towards the group's, by empirical Bayes."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln, logsumexp, softmax

from ..compiled import Floats
from .uncertainty import QUANTILE_MASS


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
        deviance,
        np.zeros(2),
        method="L-BFGS-B",
        bounds=[(math.log(0.3), math.log(200))] * 2,
    )
    a, b = np.exp(result.x)
    return (softmax(log_density(result.x), axis=1) * units).sum(axis=1), float(a), float(b)
