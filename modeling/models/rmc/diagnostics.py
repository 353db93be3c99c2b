"""Convergence of chains, and agreement between partitions.

R-hat and the effective size are those of Vehtari and colleagues (2021). ArviZ has both, but under
different names on the Python versions that labs need.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from ...compiled import Floats, Ints

GOOD_R_HAT = 1.05
LEAST_EFFECTIVE_SIZE = 100


def _split(chains: Floats) -> Floats:
    half = chains.shape[1] // 2
    return np.concatenate([chains[:, :half], chains[:, -half:]])


def _normal_scores(draws: Floats) -> Floats:
    _, value, ties = np.unique(draws, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[value.reshape(draws.shape)]
    scores: Floats = ndtri((ranks - 0.375) / (draws.size + 0.25))
    return scores


def _variances(scores: Floats) -> tuple[float, float]:
    """The variance within chains, and the estimate of the posterior's."""
    within, n = float(scores.var(axis=1, ddof=1).mean()), scores.shape[1]
    return within, within * (n - 1) / n + float(scores.mean(axis=1).var(ddof=1))


def r_hat(chains: Floats) -> float:
    """Near 1 if the chains, shaped (chains, draws), agree in both location and spread."""
    split = _split(chains)
    folded = np.abs(split - np.median(split))
    return max(_scale_reduction(split), _scale_reduction(folded))


def _scale_reduction(draws: Floats) -> float:
    if np.ptp(draws) == 0:
        return 1.0
    within, overall = _variances(_normal_scores(draws))
    return float(np.sqrt(overall / within)) if within > 1e-20 else np.inf


def effective_size(chains: Floats) -> float:
    if np.ptp(chains) == 0:
        return float(chains.size)
    scores = _normal_scores(_split(chains))
    (within, overall), n = _variances(scores), scores.shape[1]
    spectrum = np.fft.rfft(scores - scores.mean(axis=1, keepdims=True), 2 * n)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[:, :n].mean(axis=0) / (n - 1)
    correlation = 1 - (within - covariance) / overall
    # Geyer's rule: sum pairs of lags while they stay positive and fall.
    pairs = correlation[: n // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs).clip(min=0).sum() - 1
    return float(scores.size / max(time, 1.0))


def tally(numbers: Ints, width: int = 0) -> Ints:
    """For each row, how often each number occurs in it."""
    width = width or int(numbers.max()) + 1
    places = numbers + width * np.arange(len(numbers))[:, None]
    return np.bincount(places.ravel(), minlength=len(numbers) * width).reshape(-1, width)


def adjusted_rand_index(partitions: ArrayLike, reference: ArrayLike) -> Floats:
    """How far partitions, shaped (..., items), agree with one: 1 is fully, 0 is by chance."""
    sampled = np.asarray(partitions)
    n_items = sampled.shape[-1]
    first = np.unique(sampled, return_inverse=True)[1].reshape(-1, n_items)
    second = np.unique(reference, return_inverse=True)[1].reshape(1, n_items)

    def pairs(numbers: Ints) -> Floats:
        sizes = tally(numbers)
        together: Floats = (sizes * (sizes - 1) / 2).sum(axis=1)
        return together

    in_both = pairs(first * (second.max() + 1) + second)
    expected = pairs(first) * pairs(second) / max(n_items * (n_items - 1) / 2, 1)
    room = (pairs(first) + pairs(second)) / 2 - expected
    index = np.divide(in_both - expected, room, out=np.ones_like(room), where=room != 0)
    return index.reshape(sampled.shape[:-1])
