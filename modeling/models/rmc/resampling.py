"""Choosing which partitions a particle filter keeps, compiled."""

import math
from typing import NamedTuple

from ...compiled import Floats, Indices, any_order, step
from .clusters import Clusters, copy_cluster
from .weighing import TINY, Particles, Weighing


class Survivors(NamedTuple):
    """The candidates that are kept: no more than there are particles."""

    weight: Floats
    parent: Indices
    place: Indices  # the number of the cluster that takes the item
    destination: Indices  # the particle that it becomes


@step
def _keep(survivors: Survivors, n_kept: int, parent: int, place: int, weight: float) -> int:
    if n_kept == len(survivors.weight):  # rounding can draw one too many
        return n_kept
    survivors.weight[n_kept] = weight
    survivors.parent[n_kept], survivors.place[n_kept] = parent, place
    return n_kept + 1


@step
def keep_best(candidates: Floats, survivors: Survivors) -> int:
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
        threshold, n_heavy = max(light / (n_particles - counted), TINY), counted


@step
def resample(candidates: Floats, work: Weighing, uniform: float, survivors: Survivors) -> int:
    """Fearnhead and Clifford's resampling. Every candidate whose weight reaches a threshold
    survives, the lighter ones are drawn by systematic sampling, and none is kept twice."""
    n_particles, light, heavy_place = len(work.joint), work.joint, work.scale
    threshold, n_places = _threshold(candidates, n_particles), len(candidates) // n_particles
    light.fill(0.0)
    heavy_place.fill(-n_places)  # it ends from 0 to n_places only if just one is heavy
    for place in range(n_places):
        row = candidates[place * n_particles :]
        for p in range(n_particles):
            light[p] += row[p] if row[p] < threshold else 0.0
            heavy_place[p] += n_places + place if row[p] >= threshold else 0.0
    n_kept, mass, next_draw = 0, 0.0, uniform * threshold
    for parent in range(n_particles):
        if mass + light[parent] <= next_draw and 0 <= heavy_place[parent] < n_places:  # as is usual
            mass, place = mass + light[parent], int(heavy_place[parent])
            n_kept = _keep(
                survivors, n_kept, parent, place, candidates[place * n_particles + parent]
            )
            continue
        for place in range(n_places):
            weight = candidates[place * n_particles + parent]
            if weight < threshold:
                mass += weight
                if mass <= next_draw:
                    continue
                next_draw += threshold
            n_kept = _keep(survivors, n_kept, parent, place, max(weight, threshold))
    return n_kept


@step
def assign_offspring(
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
