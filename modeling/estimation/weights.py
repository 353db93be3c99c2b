"""The tools of importance sampling. Weights sum to 1."""

import numpy as np
from scipy.special import softmax

from ..compiled import Floats, Ints


def effective_count(weights: Floats) -> float:
    return float(1 / (weights**2).sum())


def flattened(weights: Floats, least: float) -> Floats:
    """Raised to a power below 1 if need be, until they are worth `least` draws."""
    log_weights = np.log(weights.clip(min=1e-300))
    for flattening in 0.7 ** np.arange(1, 40):
        if effective_count(weights) >= least:
            break
        weights = softmax(flattening * log_weights)
    return weights


def resampled(weights: Floats, count: int, offset: float = 0.5) -> Ints:
    """Indices, each in proportion to its weight, evenly spaced from an offset in 0..1."""
    places = np.searchsorted(weights.cumsum(), (offset + np.arange(count)) / count)
    return np.asarray(places.clip(max=len(weights) - 1), dtype=np.int64)


def weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    order = np.argsort(values)
    mass = np.cumsum(weights[order]) - weights[order] / 2
    return np.asarray(np.interp(levels, mass, values[order]), dtype=float)


def even_units(count: int, n_axes: int, rng: np.random.Generator) -> Floats:
    """Scrambled Sobol points, which cover the unit cube more evenly than chance does."""
    from scipy.stats import qmc

    return np.asarray(qmc.Sobol(n_axes, rng=rng).random(count).clip(1e-10, 1 - 1e-10))
