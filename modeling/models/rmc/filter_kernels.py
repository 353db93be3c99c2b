"""The particle filter and local MAP (Sanborn, Griffiths & Navarro, 2010), compiled.

Particle p's cluster number j lies in slot j × particles + p, and each of the clusters' arrays runs
along the slots. So one loop weighs every cluster of every particle, several to an instruction. A
slot beyond a particle's last cluster has size 0, and the first such stands for a new cluster.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Places, any_order, kernel, step
from .clusters import (
    CONSTANT,
    JOINING,
    Clusters,
    Hyperparameters,
    Items,
    copy_cluster,
    dirichlet_share,
    empty_cluster,
    shift_item,
)
from .equations import CONTEXT, FIRST_FEATURE, LABEL

_TINY = 1e-300  # in place of an empty slot's 0, where it would be divided by


class Particles(NamedTuple):
    """A particle is a partition, with a distribution over a grid of γ. A dead one has weight 0."""

    weight: Floats  # (particles,)
    n_clusters: Places  # (particles,)
    gamma_weights: Floats  # (γs, particles)


class Weighing(NamedTuple):
    """The current item against each slot's cluster."""

    joining: Floats  # n_k × the likelihood of its features
    stimulus: Floats  # the same with its context, at one γ
    share: Floats  # the probability that it belongs there, before its label is known
    candidate: Floats  # the weight of the partition in which it does, after
    joint: Floats  # (particles,) each one's weight at one γ
    scale: Floats  # (particles,) the same, over the sum of its clusters' weights


class Survivors(NamedTuple):
    """The candidates that are kept: no more than there are particles."""

    weight: Floats
    parent: Places
    place: Places  # the number of the cluster that takes the item
    destination: Places  # the particle that it becomes


@step
def _weigh_nominal(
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
def _weigh_continuous(
    clusters: Clusters, n: int, items: Items, i: int, prior: Hyperparameters, now: Weighing
) -> None:
    """Times Eq. 11. The other arrays of `now` are free until later, and are borrowed."""
    sizes, base, power, d = clusters.size, now.stimulus, now.share, items.x.shape[1]
    base[:n].fill(0.0)
    for a in range(d):
        for b in range(a + 1):
            x, y, times = items.x[i, a], items.x[i, b], 1.0 if a == b else 2.0
            first, second, precision = (
                clusters.mean[:, a],
                clusters.mean[:, b],
                clusters.precision[:, a, b],
            )
            for k in range(n):
                base[k] += times * precision[k] * (x - first[k]) * (y - second[k])
    largest, rarity = 0, items.inverse_prior_density[i]
    for k in range(n):
        base[k] = 1 + prior.by_size[sizes[k], JOINING] * base[k]
        now.joining[k] *= prior.by_size[sizes[k], CONSTANT] * clusters.root_det[k] * rarity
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
        now.joining[k] /= math.sqrt(power[k])


@any_order
def _total(values: Floats) -> float:
    total = 0.0
    for k in range(len(values)):
        total += values[k]
    return total


@any_order
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total


@step
def _weigh_contexts(
    clusters: Clusters,
    n: int,
    context: int,
    prior: Hyperparameters,
    gammas: Floats,
    particles: Particles,
    now: Weighing,
) -> float:
    """Fill in `share` and `candidate`, summing over γ. Gives the probability of a new cluster."""
    sizes, counts, n_contexts = clusters.size, clusters.counts[:, context], prior.n_values[CONTEXT]
    n_particles, novelty = len(particles.weight), 0.0
    joining, stimulus, share, candidate, joint, scale = now
    for k in range(n):
        share[k] = candidate[k] = 0.0
    for g in range(len(gammas)):
        gamma, gamma_weights = gammas[g], particles.gamma_weights[g]
        for k in range(n):
            members = sizes[k] + (n_contexts * gamma + _TINY)
            stimulus[k] = joining[k] * n_contexts * (counts[k] + gamma) / members
        for p in range(n_particles):
            scale[p] = prior.alpha
        for first in range(0, n, n_particles):
            for p in range(n_particles):
                scale[p] += stimulus[np.uint64(first + p)]
        for p in range(n_particles):
            joint[p] = particles.weight[p] * gamma_weights[p]
            scale[p] = joint[p] / scale[p]
        novelty += prior.alpha * _total(scale)
        for first in range(0, n, n_particles):
            for p in range(n_particles):
                slot = np.uint64(first + p)
                share[slot] += scale[p] * stimulus[slot]
                candidate[slot] += joint[p] * stimulus[slot]
    return novelty


@step
def _predict_and_weigh_label(
    clusters: Clusters,
    n: int,
    label: int,
    prior: Hyperparameters,
    novelty: float,
    now: Weighing,
    beliefs: Floats,
) -> None:
    """Anderson's rule over all the particles, and then Eq. 9 for the label that is taught."""
    sizes, counts, share, candidate = (
        clusters.size,
        clusters.counts[:, label],
        now.share,
        now.candidate,
    )
    n_labels, beta = prior.n_values[LABEL], prior.beta
    for k in range(n):
        per_member = 1 / (sizes[k] + n_labels * beta + _TINY)
        share[k] *= per_member
        candidate[k] *= n_labels * (counts[k] + beta) * per_member
    from_priors = novelty / n_labels + beta * _total(share[:n])
    for each in range(len(beliefs)):
        beliefs[each] = from_priors + _dot(share[:n], clusters.counts[:, each])


@step
def _keep_best(candidates: Floats, survivors: Survivors) -> int:
    best = 0
    for place in range(len(candidates)):
        if candidates[place] > candidates[best] * (1 + 1e-12):  # the oldest wins a tie
            best = place
    return _keep(survivors, 0, 0, best, 1.0)


@any_order
def _split_at(weights: Floats, threshold: float) -> tuple[int, float]:
    """How many weights reach the threshold, and the sum of the rest."""
    n_heavy, light = 0, 0.0
    for k in range(len(weights)):
        is_heavy = weights[k] >= threshold
        n_heavy += is_heavy
        light += 0.0 if is_heavy else weights[k]
    return n_heavy, light


@step
def _threshold(candidates: Floats, n_particles: int) -> float:
    """Candidates that reach it all survive. The rest share the remaining places by weight."""
    threshold, n_heavy = math.inf, -1
    while True:
        counted, light = _split_at(candidates, threshold)
        if counted <= n_heavy or counted >= n_particles:  # settled, or the rest are only rounding
            return threshold
        threshold, n_heavy = max(light / (n_particles - counted), _TINY), counted


@step
def _keep(survivors: Survivors, n_kept: int, parent: int, place: int, weight: float) -> int:
    if n_kept == len(survivors.weight):  # rounding can draw one lot too many
        return n_kept
    survivors.weight[n_kept], survivors.parent[n_kept], survivors.place[n_kept] = (
        weight,
        parent,
        place,
    )
    return n_kept + 1


@step
def _resample(candidates: Floats, now: Weighing, uniform: float, survivors: Survivors) -> int:
    """Fearnhead and Clifford's scheme: heavy ones all survive, light ones by lot, none twice."""
    n_particles, light, heavy_place = len(now.joint), now.joint, now.scale
    threshold, n_places = _threshold(candidates, n_particles), len(candidates) // n_particles
    light.fill(0.0)
    heavy_place.fill(-n_places)  # it ends from 0 to n_places only if just one is heavy
    for place in range(n_places):
        row = candidates[place * n_particles :]
        for p in range(n_particles):
            light[p] += row[p] if row[p] < threshold else 0.0
            heavy_place[p] += n_places + place if row[p] >= threshold else 0.0
    n_kept, mass, next_lot = 0, 0.0, uniform * threshold
    for parent in range(n_particles):
        if mass + light[parent] <= next_lot and 0 <= heavy_place[parent] < n_places:  # as is usual
            mass, place = mass + light[parent], int(heavy_place[parent])
            n_kept = _keep(
                survivors, n_kept, parent, place, candidates[place * n_particles + parent]
            )
            continue
        for place in range(n_places):
            weight = candidates[place * n_particles + parent]
            if weight < threshold:
                mass += weight
                if mass <= next_lot:
                    continue
                next_lot += threshold
            n_kept = _keep(survivors, n_kept, parent, place, max(weight, threshold))
    return n_kept


@step
def _assign_offspring(
    clusters: Clusters, particles: Particles, survivors: Survivors, n_kept: int
) -> None:
    """A parent's first child takes its place; the others are copied over childless particles."""
    n_particles, vacant = len(particles.weight), 0
    particles.weight.fill(0.0)
    for child in range(n_kept):
        particles.weight[survivors.parent[child]] = 1.0
    for child in range(n_kept):
        survivors.destination[child] = parent = survivors.parent[child]
        if child == 0 or parent != survivors.parent[child - 1]:
            continue
        while particles.weight[vacant]:
            vacant += 1
        survivors.destination[child], particles.weight[vacant] = vacant, 1.0
        for place in range(max(particles.n_clusters[parent], particles.n_clusters[vacant])):
            copy_cluster(clusters, place * n_particles + parent, place * n_particles + vacant)
        particles.n_clusters[vacant] = particles.n_clusters[parent]
        for g in range(len(particles.gamma_weights)):
            particles.gamma_weights[g, vacant] = particles.gamma_weights[g, parent]


@step
def _learn_gamma(
    clusters: Clusters,
    particles: Particles,
    survivors: Survivors,
    n_kept: int,
    context: int,
    prior: Hyperparameters,
    gammas: Floats,
    now: Weighing,
) -> None:
    """Eq. 8 for the cluster that each particle's item is about to join."""
    n_particles, n_contexts = len(particles.weight), prior.n_values[CONTEXT]
    count, size, evidence = (
        now.joint,
        now.scale,
        now.share[:n_particles],
    )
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
    total, most = _total(survivors.weight[:n_kept]), 0
    for child in range(n_kept):
        particle, place = survivors.destination[child], survivors.place[child]
        k = np.uint32(place * len(particles.weight) + particle)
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
    now: Weighing,
    survivors: Survivors,
    beliefs: Floats,
) -> bool:
    """Predict each trial, then learn from it. False if there were too few slots."""
    n_particles, n = len(particles.weight), 0
    for i in range(len(beliefs)):
        if n + n_particles > len(now.candidate):
            return False
        _weigh_nominal(clusters, n, items, i, prior, now.joining)
        if items.x.shape[1]:
            _weigh_continuous(clusters, n, items, i, prior, now)
        novelty = _weigh_contexts(
            clusters, n, items.cells[i, CONTEXT], prior, gammas, particles, now
        )
        _predict_and_weigh_label(
            clusters, n, items.cells[i, LABEL], prior, novelty, now, beliefs[i]
        )
        if not items.is_taught[i]:
            continue
        candidates = now.candidate[: n + n_particles]
        candidates[n:].fill(0.0)
        for p in range(n_particles):
            if particles.weight[p]:
                candidates[particles.n_clusters[p] * n_particles + p] = (
                    particles.weight[p] * prior.alpha
                )
        if greedy:
            n_kept = _keep_best(candidates, survivors)
        else:
            n_kept = _resample(candidates, now, uniforms[i], survivors)
        _assign_offspring(clusters, particles, survivors, n_kept)
        if len(gammas) > 1:
            _learn_gamma(
                clusters, particles, survivors, n_kept, items.cells[i, CONTEXT], prior, gammas, now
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
    now: Weighing,
    survivors: Survivors,
    beliefs: Floats,
) -> bool:
    """One filter for each row of `uniforms` and of `beliefs`."""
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
            now,
            survivors,
            beliefs[run],
        ):
            return False
    return True
