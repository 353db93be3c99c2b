"""The compiled core of the RMC: its clusters, the Gibbs sampler and the particle filter.

It accelerates `equations`, whose numbers it uses. Continuous features arrive whitened, so that
μ₀ = 0 and Λ₀ = I. Every likelihood is relative to that under a new cluster, whose weight is α.
"""

import math
from typing import NamedTuple

from ...compiled import Floats, Ints, Mask, Places, kernel, step
from .equations import CONTEXT, FIRST_FEATURE, LABEL


class Items(NamedTuple):
    x: Floats  # (items, continuous dimensions)
    cells: Places  # (items, 2 + nominal dimensions): where each value is in a cluster's counts
    is_taught: Mask  # (items,) whether it has a label
    inverse_prior_density: Floats  # (items,) 1 / the density of x under a new cluster


class Hyperparameters(NamedTuple):
    alpha: float
    kappa0: float
    nu0: float
    beta: float
    beta_features: float
    n_values: Floats  # (2 + nominal dimensions,)
    by_size: Floats  # (items + 1, 3) the parts of Eq. 11 that depend only on a cluster's size


CONSTANT, JOINING, LEAVING = 0, 1, 2  # the columns of by_size


class Clusters(NamedTuple):
    size: Places  # (slots,)
    counts: Floats  # (slots, labels + contexts + values of nominal dimensions)
    mean: Floats  # (slots, d)
    precision: Floats  # (slots, d, d): the inverse of Λ₀ + S + the shift of the mean (Eq. 12)
    root_det: Floats  # (slots,) the square root of the precision's determinant
    scratch: Floats  # (d,)


class Workspace(NamedTuple):
    """Room to predict one item at several γ."""

    joining: Floats  # (clusters,) n_k × the likelihood of the features
    context: Floats  # (clusters, γs) Eq. 8
    total: Floats  # (γs,)


@step
def _empty(clusters: Clusters, k: int) -> None:
    clusters.size[k], clusters.root_det[k] = 0, 1.0
    for cell in range(clusters.counts.shape[1]):
        clusters.counts[k, cell] = 0.0
    for a in range(len(clusters.scratch)):
        clusters.mean[k, a] = 0.0
        for b in range(len(clusters.scratch)):
            clusters.precision[k, a, b] = a == b


@step
def _copy(clusters: Clusters, source: int, k: int) -> None:
    clusters.size[k], clusters.root_det[k] = clusters.size[source], clusters.root_det[source]
    for cell in range(clusters.counts.shape[1]):
        clusters.counts[k, cell] = clusters.counts[source, cell]
    for a in range(len(clusters.scratch)):
        clusters.mean[k, a] = clusters.mean[source, a]
        for b in range(len(clusters.scratch)):
            clusters.precision[k, a, b] = clusters.precision[source, a, b]


@step
def _distance(clusters: Clusters, k: int, items: Items, i: int) -> float:
    """(x − μ)ᵀ P (x − μ). Leaves P (x − μ) in the scratch."""
    if len(clusters.scratch) == 2:  # the usual case, in which loops would cost more than the sums
        dx, dy = items.x[i, 0] - clusters.mean[k, 0], items.x[i, 1] - clusters.mean[k, 1]
        first = clusters.precision[k, 0, 0] * dx + clusters.precision[k, 0, 1] * dy
        second = clusters.precision[k, 1, 0] * dx + clusters.precision[k, 1, 1] * dy
        clusters.scratch[0], clusters.scratch[1] = first, second
        return float(first * dx + second * dy)
    squared = 0.0
    for a in range(len(clusters.scratch)):
        row = 0.0
        for b in range(len(clusters.scratch)):
            row += clusters.precision[k, a, b] * (items.x[i, b] - clusters.mean[k, b])
        clusters.scratch[a] = row
        squared += row * (items.x[i, a] - clusters.mean[k, a])
    return squared


@step
def _shift(
    clusters: Clusters, k: int, items: Items, i: int, prior: Hyperparameters, sign: int
) -> None:
    """Add (+1) or remove (−1) an item, by a rank-one update in place."""
    kappa = prior.kappa0 + clusters.size[k]
    clusters.size[k] += sign
    for column in range(items.cells.shape[1]):
        clusters.counts[k, items.cells[i, column]] += sign
    if len(clusters.scratch) == 0:
        return
    weight = sign * kappa / (kappa + sign)
    growth = 1 + weight * _distance(clusters, k, items, i)
    clusters.root_det[k] /= math.sqrt(growth)
    for a in range(len(clusters.scratch)):
        clusters.mean[k, a] += sign * (items.x[i, a] - clusters.mean[k, a]) / (kappa + sign)
        for b in range(len(clusters.scratch)):
            clusters.precision[k, a, b] -= (
                weight / growth * clusters.scratch[a] * clusters.scratch[b]
            )


@step
def _dirichlet(count: float, size: float, strength: float, n_values: float) -> float:
    """Eqs. 8 and 9, for any number of values."""
    return n_values * (count + strength) / (size + n_values * strength)


@step
def _power(base: float, exponent: float) -> float:
    """By squaring if the exponent is whole, as it is unless ν₀ is not."""
    remaining, result = int(exponent), 1.0
    if remaining != exponent:
        return math.pow(base, exponent)
    while remaining > 0:
        result *= base if remaining & 1 else 1.0
        base *= base
        remaining >>= 1
    return result


@step
def _joining_weight(
    clusters: Clusters, k: int, items: Items, i: int, prior: Hyperparameters, own: int
) -> float:
    """n_k × the likelihood of an item's features (Eqs. 7 and 11).

    With `own` = 1 the item is in the cluster, and is left out without changing the cluster.
    """
    size = clusters.size[k] - own
    joining: float = float(size)
    column = FIRST_FEATURE
    while column < items.cells.shape[1]:
        count = clusters.counts[k, items.cells[i, column]] - own
        joining *= _dirichlet(count, size, prior.beta_features, prior.n_values[column])
        column += 1
    if len(clusters.scratch) == 0:
        return joining
    joining *= float(
        prior.by_size[size, CONSTANT] * clusters.root_det[k] * items.inverse_prior_density[i]
    )
    squared, nu = _distance(clusters, k, items, i), prior.nu0 + size
    if own:
        return joining * math.sqrt(_power(1 - prior.by_size[size, LEAVING] * squared, nu))
    return joining / math.sqrt(_power(1 + prior.by_size[size, JOINING] * squared, nu + 1))


@step
def _add_label_beliefs(
    clusters: Clusters,
    slots: Places,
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
        work.joining[place] = joining = _joining_weight(clusters, k, items, i, prior, 0)
        count, size = clusters.counts[k, items.cells[i, CONTEXT]], clusters.size[k]
        for g in range(len(gammas)):
            work.context[place, g] = _dirichlet(count, size, gammas[g], n_contexts)
            work.total[g] += joining * work.context[place, g]
    for g in range(len(gammas)):
        work.total[g] = weights[g] / (work.total[g] * n_labels)
    for label in range(len(beliefs)):
        for g in range(len(gammas)):
            beliefs[label, g] += prior.alpha * work.total[g]
        for place, k in enumerate(slots):
            if clusters.counts[k, label] + prior.beta > 0:
                label_share = _dirichlet(
                    clusters.counts[k, label], clusters.size[k], prior.beta, n_labels
                )
                for g in range(len(gammas)):
                    beliefs[label, g] += (
                        label_share * work.joining[place] * work.context[place, g] * work.total[g]
                    )


# The collapsed Gibbs sampler


class Chain(NamedTuple):
    assignment: Places  # (items,) each item's slot
    slots: Places  # (items + 1,) a permutation of the slots, with those in use first
    gamma: Floats  # (1,)
    cumulative: Floats  # (items,)


@step
def _build(
    clusters: Clusters, assignment: Places, slots: Places, items: Items, prior: Hyperparameters
) -> int:
    """Make the clusters of a partition afresh, and count them."""
    for k in range(len(slots)):
        clusters.size[k] = 0
    for i, k in enumerate(assignment):
        if clusters.size[k] == 0:
            _empty(clusters, k)
        _shift(clusters, k, items, i, prior, 1)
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
    if clusters.size[old] > 1:  # a lone item's cluster counts as the new one
        size = clusters.size[old] - 1.0
        shares = (clusters.counts[old, label] - 1 + prior.beta) * (
            clusters.counts[old, context] - 1 + gamma
        )
        shares /= (size / n_labels + prior.beta) * (size / n_contexts + gamma)
        staying = shares * _joining_weight(clusters, old, items, i, prior, 1)
    for place in range(n_clusters):
        k = chain.slots[place]
        if clusters.counts[k, label] + prior.beta > 0 and k != old:
            size = float(clusters.size[k])
            shares = (clusters.counts[k, label] + prior.beta) * (
                clusters.counts[k, context] + gamma
            )
            shares /= (size / n_labels + prior.beta) * (size / n_contexts + gamma)
            total += shares * _joining_weight(clusters, k, items, i, prior, 0)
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
        _empty(clusters, new)
        n_clusters += 1
    _shift(clusters, new, items, i, prior, 1)
    chain.assignment[i] = new
    if not alone:
        _shift(clusters, old, items, i, prior, -1)
        return n_clusters
    for place in range(n_clusters):
        if chain.slots[place] == old:
            chain.slots[place], chain.slots[n_clusters - 1] = chain.slots[n_clusters - 1], old
            break
    return n_clusters - 1


@step
def _log_gamma_posterior(
    clusters: Clusters, slots: Places, prior: Hyperparameters, rate: float, gamma: float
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
    partitions: Places,
    gammas: Floats,
) -> None:
    """One sweep for each row of `uniforms` (sweeps, items + 2), keeping every `lag`-th state.

    γ is fixed if `rate` (λ) is 0. Each call rebuilds the clusters, so rounding cannot pile up.
    """
    n_items = len(chain.assignment)
    n_clusters = _build(clusters, chain.assignment, chain.slots, items, prior)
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


@kernel
def average_predictions(
    items: Items,
    probes: Items,
    prior: Hyperparameters,
    partitions: Places,
    gammas: Floats,
    weights: Floats,
    clusters: Clusters,
    slots: Places,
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


# The particle filter and local MAP (Sanborn, Griffiths & Navarro, 2010)


class Particles(NamedTuple):
    """A particle is a partition, with a distribution over a grid of γ. A dead one has weight 0."""

    weight: Floats  # (particles,)
    n_clusters: Ints  # (particles,)
    slots: Places  # (particles, most clusters)
    gamma_weights: Floats  # (particles, γs)


class Candidates(NamedTuple):
    """Every way in which a particle could take in the current item."""

    weight: Floats  # (particles × (most clusters + 1),)
    parent: Ints
    place: Ints  # among the parent's clusters; one past the last is a new cluster
    destination: Ints  # (particles,) the particle that each survivor becomes
    joint: Floats  # (γs,)
    beliefs: Floats  # (labels, γs)


@step
def _list_candidates(
    clusters: Clusters,
    particles: Particles,
    items: Items,
    i: int,
    prior: Hyperparameters,
    gammas: Floats,
    work: Workspace,
    candidates: Candidates,
) -> int:
    """Predict item i into candidates.beliefs and, if it has a label, weigh its assignments."""
    n_candidates, label = 0, items.cells[i, LABEL]
    for particle in range(len(particles.weight)):
        if particles.weight[particle] == 0:
            continue
        slots = particles.slots[particle, : particles.n_clusters[particle]]
        for g in range(len(gammas)):
            candidates.joint[g] = particles.weight[particle] * particles.gamma_weights[particle, g]
        _add_label_beliefs(
            clusters, slots, items, i, prior, gammas, candidates.joint, work, candidates.beliefs
        )
        for place in range(len(slots) + 1 if items.is_taught[i] else 0):
            weight = particles.weight[particle] * prior.alpha
            if place < len(slots):
                count, size = clusters.counts[slots[place], label], clusters.size[slots[place]]
                if count + prior.beta == 0:
                    continue
                weight = 0.0
                for g in range(len(gammas)):
                    weight += candidates.joint[g] * work.context[place, g]
                weight *= work.joining[place] * _dirichlet(
                    count, size, prior.beta, prior.n_values[LABEL]
                )
            if weight > 0:
                candidates.weight[n_candidates] = weight
                candidates.parent[n_candidates], candidates.place[n_candidates] = particle, place
                n_candidates += 1
    return n_candidates


@step
def _keep(candidates: Candidates, candidate: int, as_number: int, weight: float) -> None:
    candidates.weight[as_number] = weight
    candidates.parent[as_number] = candidates.parent[candidate]
    candidates.place[as_number] = candidates.place[candidate]


@step
def _keep_best(candidates: Candidates, n_candidates: int) -> int:
    best = 0
    for candidate in range(n_candidates):
        if candidates.weight[candidate] > candidates.weight[best] * (
            1 + 1e-12
        ):  # the oldest wins a tie
            best = candidate
    _keep(candidates, best, 0, 1.0)
    return 1


@step
def _resample(candidates: Candidates, n_candidates: int, n_particles: int, uniform: float) -> int:
    """Fearnhead and Clifford's scheme: heavy ones all survive, light ones by lot, none twice."""
    if n_candidates <= n_particles:
        return n_candidates
    threshold, n_heavy, counted = math.inf, -1, 0
    while counted > n_heavy:
        n_heavy, counted, light = counted, 0, 0.0
        for candidate in range(n_candidates):
            heavy = candidates.weight[candidate] >= threshold
            counted += heavy
            light += 0.0 if heavy else candidates.weight[candidate]
        if counted >= n_particles:  # the rest weigh less than rounding
            break
        if threshold == math.inf:
            n_heavy = -1
        threshold = light / (n_particles - counted)
    n_kept, due = 0, uniform * threshold
    for candidate in range(n_candidates):
        weight = candidates.weight[candidate]
        if weight < threshold:
            due -= weight
            if due >= 0:
                continue
            due += threshold
        if n_kept < n_particles:
            _keep(candidates, candidate, n_kept, max(weight, threshold))
            n_kept += 1
    return n_kept


@step
def _assign_offspring(
    clusters: Clusters, particles: Particles, candidates: Candidates, n_kept: int
) -> None:
    """A parent's first child takes its place; the others are copied over childless particles."""
    for particle in range(len(particles.weight)):
        particles.weight[particle] = 0.0
    for child in range(n_kept):
        particles.weight[candidates.parent[child]] = 1.0
    vacant = 0
    for child in range(n_kept):
        candidates.destination[child] = parent = candidates.parent[child]
        if child == 0 or parent != candidates.parent[child - 1]:
            continue
        while particles.weight[vacant]:
            vacant += 1
        candidates.destination[child], particles.weight[vacant] = vacant, 1.0
        particles.n_clusters[vacant] = particles.n_clusters[parent]
        for place in range(particles.n_clusters[parent]):
            _copy(clusters, particles.slots[parent, place], particles.slots[vacant, place])
        for g in range(particles.gamma_weights.shape[1]):
            particles.gamma_weights[vacant, g] = particles.gamma_weights[parent, g]


@kernel
def filter_trials(
    items: Items,
    prior: Hyperparameters,
    gammas: Floats,
    uniforms: Floats,
    greedy: bool,
    clusters: Clusters,
    particles: Particles,
    work: Workspace,
    candidates: Candidates,
    beliefs: Floats,
) -> bool:
    """Predict each trial, then learn from it. False if the particles had too few slots."""
    for i in range(len(beliefs)):
        n_candidates = _list_candidates(
            clusters, particles, items, i, prior, gammas, work, candidates
        )
        for label in range(beliefs.shape[1]):
            for g in range(len(gammas)):
                beliefs[i, label] += candidates.beliefs[label, g]
                candidates.beliefs[label, g] = 0.0
        if n_candidates == 0:
            continue
        if greedy:
            n_kept = _keep_best(candidates, n_candidates)
        else:
            n_kept = _resample(candidates, n_candidates, len(particles.weight), uniforms[i])
        _assign_offspring(clusters, particles, candidates, n_kept)
        total = 0.0
        for child in range(n_kept):
            total += candidates.weight[child]
        for child in range(n_kept):
            particle, place = candidates.destination[child], candidates.place[child]
            if place == particles.slots.shape[1]:
                return False
            k, belief = particles.slots[particle, place], particles.gamma_weights[particle]
            particles.weight[particle] = candidates.weight[child] / total
            if place == particles.n_clusters[particle]:
                _empty(clusters, k)
                particles.n_clusters[particle] += 1
            elif len(gammas) > 1:
                count, evidence = clusters.counts[k, items.cells[i, CONTEXT]], 0.0
                for g in range(len(gammas)):
                    belief[g] *= _dirichlet(
                        count, clusters.size[k], gammas[g], prior.n_values[CONTEXT]
                    )
                    evidence += belief[g]
                for g in range(len(gammas)):
                    belief[g] /= evidence
            _shift(clusters, k, items, i, prior, 1)
    return True
