"""Collapsed Gibbs sampling over the distinct training items (Navarro, 2010, section 2.2)."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ....study.seeds import random_stream
from ...compiled import Floats, Indices, Ints
from ...model import Values
from .clusters import Items
from .diagnostics import effective_size, r_hat, tally
from .equations import CONTEXT, LABEL
from .gibbs_kernels import Chain, Workspace, average_predictions, gibbs_sweeps, useful_terms
from .priors import ClusterPrior, gamma_rate

_UPDATES_PER_CALL = 100_000  # bounds the memory for random numbers, and the wait for Ctrl-C


@dataclass(frozen=True)
class Samples:
    """partitions: (chains, samples, items) cluster numbers. gammas: (chains, samples)."""

    partitions: Ints
    gammas: Floats

    @property
    def n_clusters(self) -> Ints:
        counts: Ints = (np.diff(np.sort(self.partitions), axis=2) != 0).sum(axis=2) + 1
        return counts

    def convergence(self) -> tuple[float, float]:
        """The worst R-hat and effective size, over γ and two summaries of the partition."""
        sizes = tally(self.partitions.reshape(-1, self.partitions.shape[2]))
        pairs_together = (sizes**2).sum(axis=1).reshape(self.gammas.shape)
        traces = [trace.astype(float) for trace in (self.n_clusters, pairs_together, self.gammas)]
        return max(map(r_hat, traces)), min(map(effective_size, traces))


def sample_partitions(prior: ClusterPrior, items: Items, values: Values, seed: int) -> Samples:
    """The seed is joined with the items, so people who saw the same ones get the same chains."""
    digest = hashlib.sha256(items.cells.tobytes() + np.round(items.x, 9).tobytes()).hexdigest()
    chains = [
        _run_chain(prior, items, values, random_stream(seed, digest, "chain", number))
        for number in range(values["chains"])
    ]
    partitions, gammas = zip(*chains, strict=True)
    return Samples(np.array(partitions, dtype=np.int64), np.array(gammas))


def _run_chain(
    prior: ClusterPrior, items: Items, values: Values, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    n_items, rate = len(items.x), gamma_rate(values)
    gamma = rng.exponential(1 / rate) if rate else float(values.get("gamma", 1))
    start = _random_start(items, prior.hyper.beta, gamma, rng)
    n_terms = useful_terms(items)
    chain = Chain(
        assignment=start,
        slots=np.arange(n_items + 1, dtype=np.uint32),
        gamma=np.array([gamma]),
        cumulative=np.empty(n_items),
        terms=np.empty(n_terms),
        coefficients=np.empty((n_items + 1, n_terms)),
    )
    clusters = prior.clusters(n_items + 1)

    def advance(n_samples: int, lag: int) -> tuple[Indices, Floats]:
        partitions, gammas = np.empty((n_samples, n_items), dtype=np.uint32), np.empty(n_samples)
        batch = max(1, _UPDATES_PER_CALL // (lag * n_items))
        for first in range(0, n_samples, batch):
            kept = slice(first, first + batch)
            uniforms = rng.random((len(gammas[kept]) * lag, n_items + 2))
            gibbs_sweeps(
                items,
                prior.hyper,
                rate,
                uniforms,
                lag,
                clusters,
                chain,
                partitions[kept],
                gammas[kept],
            )
        return partitions, gammas

    advance(values["burn_in"], 1)
    return advance(values["samples"], values["lag"])


def _random_start(items: Items, beta: float, gamma: float, rng: np.random.Generator) -> Indices:
    """Random clusters, split by label or context where a prior of 0 forbids mixing them."""
    n_items = len(items.x)
    groups = rng.integers(rng.integers(1, min(n_items, 8) + 1), size=n_items)
    pure = [items.cells[:, LABEL] * (beta == 0), items.cells[:, CONTEXT] * (gamma == 0)]
    _, start = np.unique(np.column_stack([groups, *pure]), axis=0, return_inverse=True)
    return start.ravel().astype(np.uint32)


def weighted_beliefs(
    prior: ClusterPrior,
    items: Items,
    probes: Items,
    partitions: Ints,
    gammas: Floats,
    weights: Floats,
) -> Floats:
    """P(label), shaped (γs, probes, labels). Gammas and weights are (samples, γs)."""
    n_slots, n_gammas = len(items.x) + 1, gammas.shape[1]
    beliefs = np.zeros((len(probes.x), int(prior.hyper.n_values[LABEL]), n_gammas))
    average_predictions(
        items,
        probes,
        prior.hyper,
        np.ascontiguousarray(partitions, dtype=np.uint32),
        np.ascontiguousarray(gammas),
        np.ascontiguousarray(weights / weights.sum(axis=0)),
        prior.clusters(n_slots),
        np.arange(n_slots, dtype=np.uint32),
        Workspace(np.empty(n_slots), np.empty((n_slots, n_gammas)), np.empty(n_gammas)),
        beliefs,
    )
    return beliefs.transpose(2, 0, 1)


def mean_beliefs(prior: ClusterPrior, items: Items, probes: Items, samples: Samples) -> Floats:
    """Each sample predicts by itself, and the predictions are averaged: (probes, labels)."""
    gammas = samples.gammas.reshape(-1, 1)
    partitions = samples.partitions.reshape(len(gammas), -1)
    beliefs: Floats = weighted_beliefs(
        prior, items, probes, partitions, gammas, np.ones_like(gammas)
    )[0]
    return beliefs
