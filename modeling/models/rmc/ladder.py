"""Predictions at many values of γ from one pool of samples.

γ enters the posterior only through the clusters' context counts (Eq. 19), so a sample can be
reweighted to another γ. One chain does not reach far: a ladder of γ is sampled, and its rungs are
combined by the multistate estimator (reverse logistic regression, or MBAR).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ....study.seeds import derive_seed
from ...compiled import Floats, Ints
from ...model import Values
from .clusters import Items
from .diagnostics import tally
from .equations import CONTEXT, LABEL
from .gibbs import sample_partitions
from .priors import ClusterPrior

_RUNGS_PER_DECADE = 1.4


class Ladder(NamedTuple):
    """Partitions, with their weights at each γ of a grid."""

    partitions: Ints
    gammas: Floats  # (partitions, grid)
    weights: Floats  # the same
    effective_size: float  # the least over the grid


def sample_ladder(
    prior: ClusterPrior, items: Items, values: Values, seed: int, grid: Sequence[float]
) -> Ladder:
    decades = math.log10(max(grid) / min(grid))
    rungs = np.geomspace(min(grid), max(grid), 1 + math.ceil(_RUNGS_PER_DECADE * decades))
    # Each γ draws on several rungs, so together they need only twice the usual samples.
    share = values["samples"] * values["chains"] / len(rungs)
    settings = {**values, "chains": 2, "samples": math.ceil(share)}
    sampled = [
        sample_partitions(
            prior, items, settings | {"gamma": gamma}, derive_seed(seed, "rung", number)
        )
        for number, gamma in enumerate(rungs)
    ]
    pool = np.concatenate([samples.partitions.reshape(-1, len(items.x)) for samples in sampled])
    partitions, copies = _distinct(pool)

    log_likelihood = _context_log_likelihood(prior, items, partitions, np.append(rungs, grid))
    likelihood = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    at_rungs, at_grid = likelihood[:, : len(rungs)], likelihood[:, len(rungs) :]
    weights = at_grid / _mixture_density(at_rungs, copies)[:, None]
    weights /= weights.max(axis=0)
    effective = (copies @ weights) ** 2 / (copies @ weights**2)
    gammas = np.tile(grid, (len(partitions), 1))
    return Ladder(partitions, gammas, weights * copies[:, None], float(effective.min()))


def _distinct(partitions: Ints) -> tuple[Ints, Floats]:
    """The different partitions, and how often each occurs."""
    n_samples, n_items = partitions.shape
    rows = np.arange(n_samples)
    first_member = np.empty((n_samples, n_items + 1), dtype=np.int64)
    for item in reversed(range(n_items)):
        first_member[rows, partitions[:, item]] = item
    canonical = first_member[rows[:, None], partitions]
    as_bytes = canonical.view(f"V{canonical.itemsize * n_items}").ravel()
    _, kept, copies = np.unique(as_bytes, return_index=True, return_counts=True)
    return canonical[kept], copies.astype(float)


def _context_log_likelihood(
    prior: ClusterPrior, items: Items, partitions: Ints, gammas: Floats
) -> Floats:
    """log P(contexts | partition, γ), shaped (partitions, γs)."""
    n_contexts, width = int(prior.hyper.n_values[CONTEXT]), len(items.x) + 1
    context = items.cells[:, CONTEXT].astype(np.int64) - int(prior.hyper.n_values[LABEL])
    counts = np.arange(width)[:, None]
    cells_by_count = tally(tally(partitions * n_contexts + context), width)
    clusters_by_size = tally(tally(partitions), width)
    rising = gammaln(counts + gammas) - gammaln(gammas)
    rising_total = gammaln(counts + n_contexts * gammas) - gammaln(n_contexts * gammas)
    log_likelihood: Floats = cells_by_count @ rising - clusters_by_size @ rising_total
    return log_likelihood


def _mixture_density(likelihood: Floats, copies: Floats) -> Floats:
    """Σ over rungs of likelihood / evidence, with the evidences found by self-consistency."""
    evidence = np.ones(likelihood.shape[1])
    for _ in range(2000):
        density: Floats = likelihood @ (1 / evidence)
        updated = (copies / density) @ likelihood
        updated /= updated.max()
        if np.abs(updated / evidence - 1).max() < 1e-8:
            break
        evidence = updated
    return density
