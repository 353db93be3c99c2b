"""The collapsed Gibbs sampler, and predictions from its samples, compiled.

With many dimensions, the distance (x − μ)ᵀ P (x − μ) from an item to a cluster is multiplied out
as a polynomial, since one long dot product is several times faster than going through P by its
short rows. Its terms have the order 1, and then for each dimension a: x_a, x_a x_0, … x_a x_a.
"""

import math
from typing import NamedTuple

from ...compiled import Floats, Indices, kernel, quick_dot, step
from .clusters import (
    Clusters,
    Hyperparameters,
    Items,
    dirichlet_share,
    empty_cluster,
    joining_weight,
    shift_item,
    weight_at_distance,
)
from .equations import CONTEXT, LABEL


class Chain(NamedTuple):
    assignment: Indices  # (items,) each item's slot
    slots: Indices  # (items + 1,) a permutation of the slots, with those in use first
    gamma: Floats  # (1,)
    cumulative: Floats  # (items,)
    # Distances as polynomials. With no terms, they are taken from the clusters.
    terms: Floats  # (terms,) of the item being redrawn
    coefficients: Floats  # (slots, terms)


class Workspace(NamedTuple):
    """Room to predict one item at several γ."""

    joining: Floats  # (clusters,) n_k × the likelihood of the features
    context: Floats  # (clusters, γs) Eq. 8
    total: Floats  # (γs,)


def useful_terms(items: Items) -> int:
    """The polynomial's number of terms, or 0 for up to two dimensions, where P is as quick."""
    d: int = items.x.shape[1]
    return (d + 1) * (d + 2) // 2 if d > 2 else 0


@step
def _write_terms(items: Items, i: int, terms: Floats) -> None:
    x, first = items.x[i], 1
    terms[0] = 1.0
    for a in range(len(x)):
        terms[first] = x[a]
        products = terms[first + 1 :]
        for b in range(a + 1):
            products[b] = x[a] * x[b]
        first += a + 2


@step
def _write_coefficients(clusters: Clusters, k: int, coefficients: Floats) -> None:
    mean, constant, first = clusters.mean[k], 0.0, 1
    for a in range(len(mean)):
        row, products = clusters.precision[k, a], coefficients[first + 1 :]
        pull = quick_dot(row, mean)
        constant += pull * mean[a]
        coefficients[first] = -2 * pull
        for b in range(a):
            products[b] = 2 * row[b]  # P is symmetric
        products[a] = row[a]
        first += a + 2
    coefficients[0] = constant


@step
def _build(
    clusters: Clusters, assignment: Indices, slots: Indices, items: Items, prior: Hyperparameters
) -> int:
    """Make the clusters of a partition afresh, and count them."""
    for k in range(len(slots)):
        clusters.size[k] = 0
    for i, k in enumerate(assignment):
        if clusters.size[k] == 0:
            empty_cluster(clusters, k)
        shift_item(clusters, k, items, i, prior, 1)
    n_clusters, last = 0, len(slots)
    for k in range(len(slots)):
        if clusters.size[k]:
            slots[n_clusters] = k
            n_clusters += 1
        else:
            last -= 1
            slots[last] = k
    return n_clusters


@step
def _note_change(clusters: Clusters, chain: Chain, k: int) -> None:
    if len(chain.terms):
        _write_coefficients(clusters, k, chain.coefficients[k])


@step
def _weight(
    clusters: Clusters,
    chain: Chain,
    k: int,
    items: Items,
    i: int,
    prior: Hyperparameters,
    is_member: int,
) -> float:
    if len(chain.terms) == 0:
        return joining_weight(clusters, k, items, i, prior, is_member)
    squared = quick_dot(chain.coefficients[k], chain.terms)
    return weight_at_distance(clusters, k, items, i, prior, is_member, squared)


@step
def _redraw(
    clusters: Clusters,
    chain: Chain,
    n_clusters: int,
    items: Items,
    i: int,
    prior: Hyperparameters,
    uniform: float,
) -> int:
    """Draw one item's cluster from Eq. 6. Gives the new number of clusters."""
    old, total, staying = chain.assignment[i], 0.0, 0.0
    label, context, gamma = items.cells[i, LABEL], items.cells[i, CONTEXT], chain.gamma[0]
    n_labels, n_contexts = prior.n_values[LABEL], prior.n_values[CONTEXT]
    if len(chain.terms):
        _write_terms(items, i, chain.terms)
    if clusters.size[old] > 1:  # a lone item's cluster counts as the new one
        size = clusters.size[old] - 1.0
        shares = (clusters.counts[old, label] - 1 + prior.beta) * (
            clusters.counts[old, context] - 1 + gamma
        )
        shares /= (size / n_labels + prior.beta) * (size / n_contexts + gamma)
        staying = shares * _weight(clusters, chain, old, items, i, prior, 1)
    for place in range(n_clusters):
        k = chain.slots[place]
        if clusters.counts[k, label] + prior.beta > 0 and k != old:
            size = float(clusters.size[k])
            shares = (clusters.counts[k, label] + prior.beta) * (
                clusters.counts[k, context] + gamma
            )
            shares /= (size / n_labels + prior.beta) * (size / n_contexts + gamma)
            total += shares * _weight(clusters, chain, k, items, i, prior, 0)
        chain.cumulative[place] = total
    target, place = uniform * (staying + total + prior.alpha) - staying, 0
    if target < 0:
        return n_clusters
    while place < n_clusters and chain.cumulative[place] <= target:
        place += 1
    new, alone = chain.slots[place], clusters.size[old] == 1
    if alone and place == n_clusters:
        return n_clusters
    if place == n_clusters:
        empty_cluster(clusters, new)
        n_clusters += 1
    shift_item(clusters, new, items, i, prior, 1)
    chain.assignment[i] = new
    _note_change(clusters, chain, new)
    if not alone:
        shift_item(clusters, old, items, i, prior, -1)
        _note_change(clusters, chain, old)
        return n_clusters
    for place in range(n_clusters):
        if chain.slots[place] == old:
            chain.slots[place], chain.slots[n_clusters - 1] = chain.slots[n_clusters - 1], old
            break
    return n_clusters - 1


@step
def _log_gamma_posterior(
    clusters: Clusters, slots: Indices, prior: Hyperparameters, rate: float, gamma: float
) -> float:
    """Eq. 19 as a density over log γ, which multiplies it by γ."""
    first, n_contexts = int(prior.n_values[LABEL]), prior.n_values[CONTEXT]
    one, every = math.lgamma(gamma), math.lgamma(n_contexts * gamma)
    density = math.log(gamma) - rate * gamma
    for k in slots:
        density += every - math.lgamma(clusters.size[k] + n_contexts * gamma)
        for cell in range(first, first + int(n_contexts)):
            if clusters.counts[k, cell]:
                density += math.lgamma(clusters.counts[k, cell] + gamma) - one
    return density


@kernel
def gibbs_sweeps(
    items: Items,
    prior: Hyperparameters,
    rate: float,
    uniforms: Floats,
    lag: int,
    clusters: Clusters,
    chain: Chain,
    partitions: Indices,
    gammas: Floats,
) -> None:
    """One sweep for each row of `uniforms` (sweeps, items + 2), keeping every `lag`-th state.

    γ is fixed if `rate` (λ) is 0. Each call rebuilds the clusters, so rounding cannot pile up.
    """
    n_items = len(chain.assignment)
    n_clusters = _build(clusters, chain.assignment, chain.slots, items, prior)
    for k in chain.slots[:n_clusters]:
        _note_change(clusters, chain, k)
    for sweep in range(len(uniforms)):
        for i in range(n_items):
            n_clusters = _redraw(clusters, chain, n_clusters, items, i, prior, uniforms[sweep, i])
        if rate > 0:
            used, gamma = chain.slots[:n_clusters], chain.gamma[0]
            proposal = gamma * math.exp(5 * (uniforms[sweep, n_items] - 0.5))
            gain = _log_gamma_posterior(clusters, used, prior, rate, proposal)
            gain -= _log_gamma_posterior(clusters, used, prior, rate, gamma)
            if math.log(uniforms[sweep, n_items + 1]) < gain:
                chain.gamma[0] = proposal
        if (sweep + 1) % lag == 0:
            gammas[sweep // lag] = chain.gamma[0]
            for i in range(n_items):
                partitions[sweep // lag, i] = chain.assignment[i]


@step
def _add_label_beliefs(
    clusters: Clusters,
    slots: Indices,
    items: Items,
    i: int,
    prior: Hyperparameters,
    gammas: Floats,
    weights: Floats,
    work: Workspace,
    beliefs: Floats,
) -> None:
    """Anderson's rule: one partition's P(label) at each γ, weighted into beliefs (labels, γs)."""
    n_labels, n_contexts = prior.n_values[LABEL], prior.n_values[CONTEXT]
    for g in range(len(gammas)):
        work.total[g] = prior.alpha
    for place, k in enumerate(slots):
        work.joining[place] = joining = joining_weight(clusters, k, items, i, prior, 0)
        count, size = clusters.counts[k, items.cells[i, CONTEXT]], clusters.size[k]
        for g in range(len(gammas)):
            work.context[place, g] = dirichlet_share(count, size, gammas[g], n_contexts)
            work.total[g] += joining * work.context[place, g]
    for g in range(len(gammas)):
        work.total[g] = weights[g] / (work.total[g] * n_labels)
    for label in range(len(beliefs)):
        for g in range(len(gammas)):
            beliefs[label, g] += prior.alpha * work.total[g]
        for place, k in enumerate(slots):
            if clusters.counts[k, label] + prior.beta > 0:
                label_share = dirichlet_share(
                    clusters.counts[k, label], clusters.size[k], prior.beta, n_labels
                )
                for g in range(len(gammas)):
                    beliefs[label, g] += (
                        label_share * work.joining[place] * work.context[place, g] * work.total[g]
                    )


@kernel
def average_predictions(
    items: Items,
    probes: Items,
    prior: Hyperparameters,
    partitions: Indices,
    gammas: Floats,
    weights: Floats,
    clusters: Clusters,
    slots: Indices,
    work: Workspace,
    beliefs: Floats,
) -> None:
    """Sum over samples into beliefs (probes, labels, γs). Gammas and weights are (samples, γs)."""
    for sample in range(len(partitions)):
        used = slots[: _build(clusters, partitions[sample], slots, items, prior)]
        at, weight = gammas[sample], weights[sample]
        for probe in range(len(beliefs)):
            _add_label_beliefs(
                clusters, used, probes, probe, prior, at, weight, work, beliefs[probe]
            )
