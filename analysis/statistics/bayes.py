"""Default Bayes factors for t tests, as R's BayesFactor gives them."""

import math

import numpy as np

CAUCHY_SCALE = math.sqrt(2) / 2
_STEP = 0.1
_LOG_G = np.arange(-12, 45, _STEP)  # the integrand is smooth in log g, so a plain sum is exact


def bayes_factor(t: float, df: float, effective_n: float) -> float:
    """The evidence for an effect, with a Cauchy prior on its standardized size, over none.

    The Cauchy is a normal whose variance g has an inverse gamma prior. `effective_n` is n for one
    sample, and n₁ n₂ / (n₁ + n₂) for two.
    """
    if not math.isfinite(t * effective_n):
        return math.nan
    g = np.exp(_LOG_G)
    widening = 1 + effective_n * g
    log_prior = (
        math.log(CAUCHY_SCALE / math.sqrt(2 * math.pi)) - _LOG_G / 2 - CAUCHY_SCALE**2 / (2 * g)
    )
    log_ratio = (df + 1) / 2 * (math.log1p(t**2 / df) - np.log1p(t**2 / (widening * df)))
    log_terms = log_prior + log_ratio - np.log(widening) / 2
    return math.exp(min(700, np.logaddexp.reduce(log_terms) + math.log(_STEP)))
