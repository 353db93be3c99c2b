"""The particle filter and local MAP (Sanborn, Griffiths & Navarro, 2010), compiled."""

from typing import Any

import numpy as np

from ...compiled import Floats, kernel, step
from .clusters import Clusters, Hyperparameters, Items, dirichlet_share, empty_cluster, shift_item
from .equations import CONTEXT, LABEL
from .resampling import Survivors, assign_offspring, keep_best, resample
from .weighing import (
    Particles,
    Weighing,
    predict_and_weigh_label,
    quick_sum,
    weigh_contexts,
    weigh_continuous,
    weigh_nominal,
)


@step
def _learn_gamma(
    clusters: Clusters,
    particles: Particles,
    survivors: Survivors,
    n_kept: int,
    context: int,
    prior: Hyperparameters,
    gammas: Floats,
    work: Weighing,
) -> None:
    """Eq. 8 for the cluster that each particle's item is about to join."""
    n_particles, n_contexts = len(particles.weight), prior.n_values[CONTEXT]
    count, size, evidence = work.joint, work.scale, work.share[:n_particles]
    count.fill(0.0)
    size.fill(0.0)
    evidence.fill(0.0)
    for child in range(n_kept):
        p = survivors.destination[child]
        k = survivors.place[child] * n_particles + p
        count[p], size[p] = clusters.counts[k, context], clusters.size[k]
    for g, gamma in enumerate(gammas):
        weights = particles.gamma_weights[g]
        for p in range(n_particles):
            weights[p] *= dirichlet_share(count[p], size[p], gamma, n_contexts)
            evidence[p] += weights[p]
    for weights in particles.gamma_weights:
        for p in range(n_particles):
            weights[p] /= evidence[p]


@step
def _take_in(
    clusters: Clusters,
    particles: Particles,
    survivors: Survivors,
    n_kept: int,
    items: Items,
    i: int,
    prior: Hyperparameters,
) -> int:
    """Put the item in each survivor's cluster. Gives the most clusters that any now has."""
    total, most = quick_sum(survivors.weight[:n_kept]), 0
    for child in range(n_kept):
        particle, place = survivors.destination[child], survivors.place[child]
        k: Any = np.uint32(place * len(particles.weight) + particle)
        particles.weight[particle] = survivors.weight[child] / total
        if place == particles.n_clusters[particle]:
            empty_cluster(clusters, k)
            particles.n_clusters[particle] += 1
        shift_item(clusters, k, items, i, prior, 1)
        most = max(most, particles.n_clusters[particle])
    return most


@step
def _filter(
    items: Items,
    prior: Hyperparameters,
    gammas: Floats,
    uniforms: Floats,
    greedy: bool,
    clusters: Clusters,
    particles: Particles,
    work: Weighing,
    survivors: Survivors,
    beliefs: Floats,
    states: Floats,
) -> bool:
    """Predict each trial, then learn from it. False if there were too few slots.

    If `states` has rows, each takes the trial's summed weight of all clusters and of a new one, and
    the mean number of clusters.
    """
    n_particles, n = len(particles.weight), 0
    for i in range(len(beliefs)):
        if n + n_particles > len(work.candidate):
            return False
        weigh_nominal(clusters, n, items, i, prior, work.joining)
        if items.x.shape[1]:
            weigh_continuous(clusters, n, items, i, prior, work)
        p_new_cluster = weigh_contexts(
            clusters, n, items.cells[i, CONTEXT], prior, gammas, particles, work
        )
        if len(states):
            states[i, 0], states[i, 1] = quick_sum(work.candidate[:n]) + prior.alpha, 0.0
            for p in range(n_particles):
                states[i, 1] += particles.weight[p] * particles.n_clusters[p]
        predict_and_weigh_label(
            clusters, n, items.cells[i, LABEL], prior, p_new_cluster, work, beliefs[i]
        )
        if not items.is_taught[i]:
            continue
        candidates = work.candidate[: n + n_particles]
        candidates[n:].fill(0.0)
        for p in range(n_particles):
            if particles.weight[p]:
                candidates[particles.n_clusters[p] * n_particles + p] = (
                    particles.weight[p] * prior.alpha
                )
        if greedy:
            n_kept = keep_best(candidates, survivors)
        else:
            n_kept = resample(candidates, work, uniforms[i], survivors)
        assign_offspring(clusters, particles, survivors, n_kept)
        if len(gammas) > 1:
            _learn_gamma(
                clusters, particles, survivors, n_kept, items.cells[i, CONTEXT], prior, gammas, work
            )
        n = n_particles * _take_in(clusters, particles, survivors, n_kept, items, i, prior)
    return True


@kernel
def run_filters(
    items: Items,
    prior: Hyperparameters,
    gammas: Floats,
    gamma_prior: Floats,
    uniforms: Floats,
    greedy: bool,
    clusters: Clusters,
    particles: Particles,
    work: Weighing,
    survivors: Survivors,
    beliefs: Floats,
    states: Floats,
) -> bool:
    """One filter for each row of `uniforms`, `beliefs` and `states`."""
    for run in range(len(beliefs)):
        for k in range(len(clusters.size)):
            clusters.size[k] = 0
        for cell in range(clusters.counts.shape[1]):
            clusters.counts[:, cell].fill(0.0)
        for p in range(len(particles.weight)):
            particles.weight[p], particles.n_clusters[p] = p == 0, 0
            for g in range(len(gammas)):
                particles.gamma_weights[g, p] = gamma_prior[g]
        if not _filter(
            items,
            prior,
            gammas,
            uniforms[run],
            greedy,
            clusters,
            particles,
            work,
            survivors,
            beliefs[run],
            states[run],
        ):
            return False
    return True
