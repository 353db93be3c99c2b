"""Weighing an item against all the clusters of a particle filter, compiled.

Particle p's cluster number j lies in slot j × particles + p, and each of the clusters' arrays runs
along the slots. So one loop weighs every cluster of every particle, several to an instruction. A
slot beyond a particle's last cluster has size 0, and the first such stands for a new cluster.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Indices, any_order, quick_dot, step
from .clusters import CONSTANT, JOINING, Clusters, Hyperparameters, Items, dirichlet_share
from .equations import CONTEXT, FIRST_FEATURE, LABEL

TINY = 1e-300  # in place of an empty slot's 0, where it would be divided by


class Particles(NamedTuple):
    """A particle is a partition, with a distribution over a grid of γ. A dead one has weight 0."""

    weight: Floats  # (particles,)
    n_clusters: Indices  # (particles,)
    gamma_weights: Floats  # (γs, particles)


class Weighing(NamedTuple):
    """The current item against each slot's cluster."""

    joining: Floats  # n_k × the likelihood of its features
    stimulus: Floats  # the same with its context, at one γ
    share: Floats  # the probability that it belongs there, before its label is known
    candidate: Floats  # the weight of the partition in which it does, after
    joint: Floats  # (particles,) each one's weight at one γ
    scale: Floats  # (particles,) the same, over the sum of its clusters' weights


@step
def weigh_nominal(
    clusters: Clusters, n: int, items: Items, i: int, prior: Hyperparameters, joining: Floats
) -> None:
    """Eq. 7, times Eq. 8 for each nominal feature."""
    sizes, strength = clusters.size, prior.beta_features
    for k in range(n):
        joining[k] = sizes[k]
    for column in range(FIRST_FEATURE, items.cells.shape[1]):
        counts, n_values = clusters.counts[:, items.cells[i, column]], prior.n_values[column]
        for k in range(n):
            joining[k] *= dirichlet_share(counts[k], sizes[k], strength, n_values)


@step
def weigh_continuous(
    clusters: Clusters, n: int, items: Items, i: int, prior: Hyperparameters, work: Weighing
) -> None:
    """Times Eq. 11. It uses `work.stimulus` and `work.share` as scratch space."""
    sizes, base, power, d = clusters.size, work.stimulus, work.share, items.x.shape[1]
    base[:n].fill(0.0)
    for a in range(d):
        for b in range(a + 1):
            x, y, times = items.x[i, a], items.x[i, b], 1.0 if a == b else 2.0
            first, second = clusters.mean[:, a], clusters.mean[:, b]
            precision = clusters.precision[:, a, b]
            for k in range(n):
                base[k] += times * precision[k] * (x - first[k]) * (y - second[k])
    largest, rarity = 0, items.inverse_prior_density[i]
    for k in range(n):
        base[k] = 1 + prior.by_size[sizes[k], JOINING] * base[k]
        work.joining[k] *= prior.by_size[sizes[k], CONSTANT] * clusters.root_det[k] * rarity
        largest = max(largest, sizes[k])
    whole, bit = int(prior.nu0 + 1), 1
    power[:n].fill(1.0)
    for k in range(n if whole != prior.nu0 + 1 else 0):
        power[k] = math.pow(base[k], prior.nu0 + 1 - whole)
    while bit <= whole + largest:  # by squaring, for all slots at once
        for k in range(n):
            power[k] *= base[k] if (whole + sizes[k]) & bit else 1.0
            base[k] *= base[k]
        bit *= 2
    for k in range(n):
        work.joining[k] /= math.sqrt(power[k])


@any_order
def quick_sum(values: Floats) -> float:
    total = 0.0
    for k in range(len(values)):
        total += values[k]
    return total


@step
def weigh_contexts(
    clusters: Clusters,
    n: int,
    context: int,
    prior: Hyperparameters,
    gammas: Floats,
    particles: Particles,
    work: Weighing,
) -> float:
    """Fill in `share` and `candidate`, summing over γ. Gives the probability of a new cluster."""
    sizes, counts, n_contexts = clusters.size, clusters.counts[:, context], prior.n_values[CONTEXT]
    n_particles, p_new_cluster = len(particles.weight), 0.0
    joining, stimulus, share, candidate, joint, scale = work
    for k in range(n):
        share[k] = candidate[k] = 0.0
    for g in range(len(gammas)):
        gamma, gamma_weights = gammas[g], particles.gamma_weights[g]
        for k in range(n):
            members = sizes[k] + (n_contexts * gamma + TINY)
            stimulus[k] = joining[k] * n_contexts * (counts[k] + gamma) / members
        for p in range(n_particles):
            scale[p] = prior.alpha
        for first in range(0, n, n_particles):
            for p in range(n_particles):
                scale[p] += stimulus[np.uint64(first + p)]
        for p in range(n_particles):
            joint[p] = particles.weight[p] * gamma_weights[p]
            scale[p] = joint[p] / scale[p]
        p_new_cluster += prior.alpha * quick_sum(scale)
        for first in range(0, n, n_particles):
            for p in range(n_particles):
                slot = np.uint64(first + p)
                share[slot] += scale[p] * stimulus[slot]
                candidate[slot] += joint[p] * stimulus[slot]
    return p_new_cluster


@step
def predict_and_weigh_label(
    clusters: Clusters,
    n: int,
    label: int,
    prior: Hyperparameters,
    p_new_cluster: float,
    work: Weighing,
    beliefs: Floats,
) -> None:
    """Anderson's rule over all the particles, and then Eq. 9 for the label that is taught."""
    sizes, counts = clusters.size, clusters.counts[:, label]
    share, candidate = work.share, work.candidate
    n_labels, beta = prior.n_values[LABEL], prior.beta
    for k in range(n):
        per_member = 1 / (sizes[k] + n_labels * beta + TINY)
        share[k] *= per_member
        candidate[k] *= n_labels * (counts[k] + beta) * per_member
    from_priors = p_new_cluster / n_labels + beta * quick_sum(share[:n])
    for other in range(len(beliefs)):
        beliefs[other] = from_priors + quick_dot(share[:n], clusters.counts[:, other])
