"""The compiled core of the RMC: its clusters, the Gibbs sampler and the particle filter.

Equation numbers are Navarro's (2010). Continuous features arrive whitened, so that μ₀ = 0 and
Λ₀ = I. Every likelihood is relative to that under a new cluster, whose weight is then just α.
"""

import math
from typing import NamedTuple

from ...compiled import Floats, Ints, Mask, Places, kernel, step

LABEL, CONTEXT, FIRST_FEATURE = 0, 1, 2


class Items(NamedTuple):
    x: Floats  # (items, continuous dimensions)
    cells: Places  # (items, 2 + nominal dimensions): where each value is in a cluster's counts
    is_taught: Mask  # (items,) whether it has a label
    rarity: Floats  # (items,) 1 / the density of x under a new cluster


class Prior(NamedTuple):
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

    pull: Floats  # (clusters,) n_k × the likelihood of the features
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
def _shift(clusters: Clusters, k: int, items: Items, i: int, prior: Prior, sign: int) -> None:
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
def _pull(clusters: Clusters, k: int, items: Items, i: int, prior: Prior, own: int) -> float:
    """n_k × the likelihood of an item's features (Eqs. 7 and 11).

    With `own` = 1 the item is in the cluster, and is left out without changing the cluster.
    """
    size = clusters.size[k] - own
    pull: float = float(size)
    column = FIRST_FEATURE
    while column < items.cells.shape[1]:
        count = clusters.counts[k, items.cells[i, column]] - own
        pull *= _dirichlet(count, size, prior.beta_features, prior.n_values[column])
        column += 1
    if len(clusters.scratch) == 0:
        return pull
    pull *= float(prior.by_size[size, CONSTANT] * clusters.root_det[k] * items.rarity[i])
    squared, nu = _distance(clusters, k, items, i), prior.nu0 + size
    if own:
        return pull * math.sqrt(_power(1 - prior.by_size[size, LEAVING] * squared, nu))
    return pull / math.sqrt(_power(1 + prior.by_size[size, JOINING] * squared, nu + 1))


@step
def _add_label_beliefs(
    clusters: Clusters,
    slots: Places,
    items: Items,
    i: int,
    prior: Prior,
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
        work.pull[place] = pull = _pull(clusters, k, items, i, prior, 0)
        count, size = clusters.counts[k, items.cells[i, CONTEXT]], clusters.size[k]
        for g in range(len(gammas)):
            work.context[place, g] = _dirichlet(count, size, gammas[g], n_contexts)
            work.total[g] += pull * work.context[place, g]
    for g in range(len(gammas)):
        work.total[g] = weights[g] / (work.total[g] * n_labels)
    for label in range(len(beliefs)):
        for g in range(len(gammas)):
            beliefs[label, g] += prior.alpha * work.total[g]
        for place, k in enumerate(slots):
            if clusters.counts[k, label] + prior.beta > 0:
                vote = _dirichlet(clusters.counts[k, label], clusters.size[k], prior.beta, n_labels)
                for g in range(len(gammas)):
                    beliefs[label, g] += (
                        vote * work.pull[place] * work.context[place, g] * work.total[g]
                    )


# The collapsed Gibbs sampler


class Chain(NamedTuple):
    assignment: Places  # (items,) each item's slot
    slots: Places  # (items + 1,) a permutation of the slots, with those in use first
    gamma: Floats  # (1,)
    cumulative: Floats  # (items,)


@step
def _build(
    clusters: Clusters, assignment: Places, slots: Places, items: Items, prior: Prior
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
    prior: Prior,
    luck: float,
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
        staying = shares * _pull(clusters, old, items, i, prior, 1)
    for place in range(n_clusters):
        k = chain.slots[place]
        if clusters.counts[k, label] + prior.beta > 0 and k != old:
            size = float(clusters.size[k])
            shares = (clusters.counts[k, label] + prior.beta) * (
                clusters.counts[k, context] + gamma
            )
            shares /= (size / n_labels + prior.beta) * (size / n_contexts + gamma)
            total += shares * _pull(clusters, k, items, i, prior, 0)
        chain.cumulative[place] = total
    target, place = luck * (staying + total + prior.alpha) - staying, 0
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
    clusters: Clusters, slots: Places, prior: Prior, rate: float, gamma: float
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
    prior: Prior,
    rate: float,
    luck: Floats,
    lag: int,
    clusters: Clusters,
    chain: Chain,
    partitions: Places,
    gammas: Floats,
) -> None:
    """One sweep for each row of `luck` (sweeps, items + 2), keeping every `lag`-th state.

    γ is fixed if `rate` (λ) is 0. Each call rebuilds the clusters, so rounding cannot pile up.
    """
    n_items = len(chain.assignment)
    n_clusters = _build(clusters, chain.assignment, chain.slots, items, prior)
    for sweep in range(len(luck)):
        for i in range(n_items):
            n_clusters = _redraw(clusters, chain, n_clusters, items, i, prior, luck[sweep, i])
        if rate > 0:
            used, gamma = chain.slots[:n_clusters], chain.gamma[0]
            proposal = gamma * math.exp(5 * (luck[sweep, n_items] - 0.5))
            gain = _log_gamma_posterior(clusters, used, prior, rate, proposal)
            gain -= _log_gamma_posterior(clusters, used, prior, rate, gamma)
            if math.log(luck[sweep, n_items + 1]) < gain:
                chain.gamma[0] = proposal
        if (sweep + 1) % lag == 0:
            gammas[sweep // lag] = chain.gamma[0]
            for i in range(n_items):
                partitions[sweep // lag, i] = chain.assignment[i]


@kernel
def average_predictions(
    items: Items,
    probes: Items,
    prior: Prior,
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


class Swarm(NamedTuple):
    """A particle is a partition, with a distribution over a grid of γ. A dead one has weight 0."""

    weight: Floats  # (particles,)
    n_clusters: Ints  # (particles,)
    slots: Places  # (particles, most clusters)
    gamma_weights: Floats  # (particles, γs)


class Options(NamedTuple):
    """Every way in which a particle could take in the current item."""

    weight: Floats  # (particles × (most clusters + 1),)
    parent: Ints
    place: Ints  # among the parent's clusters; one past the last is a new cluster
    home: Ints  # (particles,) the particle that each survivor becomes
    joint: Floats  # (γs,)
    beliefs: Floats  # (labels, γs)


@step
def _list_options(
    clusters: Clusters,
    swarm: Swarm,
    items: Items,
    i: int,
    prior: Prior,
    gammas: Floats,
    work: Workspace,
    options: Options,
) -> int:
    """Predict item i into options.beliefs and, if it has a label, weigh the ways to assign it."""
    n_options, label = 0, items.cells[i, LABEL]
    for particle in range(len(swarm.weight)):
        if swarm.weight[particle] == 0:
            continue
        slots = swarm.slots[particle, : swarm.n_clusters[particle]]
        for g in range(len(gammas)):
            options.joint[g] = swarm.weight[particle] * swarm.gamma_weights[particle, g]
        _add_label_beliefs(
            clusters, slots, items, i, prior, gammas, options.joint, work, options.beliefs
        )
        for place in range(len(slots) + 1 if items.is_taught[i] else 0):
            weight = swarm.weight[particle] * prior.alpha
            if place < len(slots):
                count, size = clusters.counts[slots[place], label], clusters.size[slots[place]]
                if count + prior.beta == 0:
                    continue
                weight = 0.0
                for g in range(len(gammas)):
                    weight += options.joint[g] * work.context[place, g]
                weight *= work.pull[place] * _dirichlet(
                    count, size, prior.beta, prior.n_values[LABEL]
                )
            if weight > 0:
                options.weight[n_options] = weight
                options.parent[n_options], options.place[n_options] = particle, place
                n_options += 1
    return n_options


@step
def _keep(options: Options, option: int, as_number: int, weight: float) -> None:
    options.weight[as_number] = weight
    options.parent[as_number] = options.parent[option]
    options.place[as_number] = options.place[option]


@step
def _keep_best(options: Options, n_options: int) -> int:
    best = 0
    for option in range(n_options):
        if options.weight[option] > options.weight[best] * (1 + 1e-12):  # the oldest wins a tie
            best = option
    _keep(options, best, 0, 1.0)
    return 1


@step
def _resample(options: Options, n_options: int, n_particles: int, luck: float) -> int:
    """Fearnhead and Clifford's scheme: heavy options all survive, light ones by lot, none twice."""
    if n_options <= n_particles:
        return n_options
    threshold, n_heavy, counted = math.inf, -1, 0
    while counted > n_heavy:
        n_heavy, counted, light = counted, 0, 0.0
        for option in range(n_options):
            heavy = options.weight[option] >= threshold
            counted += heavy
            light += 0.0 if heavy else options.weight[option]
        if counted >= n_particles:  # the rest weigh less than rounding
            break
        if threshold == math.inf:
            n_heavy = -1
        threshold = light / (n_particles - counted)
    n_kept, due = 0, luck * threshold
    for option in range(n_options):
        weight = options.weight[option]
        if weight < threshold:
            due -= weight
            if due >= 0:
                continue
            due += threshold
        if n_kept < n_particles:
            _keep(options, option, n_kept, max(weight, threshold))
            n_kept += 1
    return n_kept


@step
def _give_homes(clusters: Clusters, swarm: Swarm, options: Options, n_kept: int) -> None:
    """A parent's first child takes its place; the others are copied over childless particles."""
    for particle in range(len(swarm.weight)):
        swarm.weight[particle] = 0.0
    for child in range(n_kept):
        swarm.weight[options.parent[child]] = 1.0
    vacant = 0
    for child in range(n_kept):
        options.home[child] = parent = options.parent[child]
        if child == 0 or parent != options.parent[child - 1]:
            continue
        while swarm.weight[vacant]:
            vacant += 1
        options.home[child], swarm.weight[vacant] = vacant, 1.0
        swarm.n_clusters[vacant] = swarm.n_clusters[parent]
        for place in range(swarm.n_clusters[parent]):
            _copy(clusters, swarm.slots[parent, place], swarm.slots[vacant, place])
        for g in range(swarm.gamma_weights.shape[1]):
            swarm.gamma_weights[vacant, g] = swarm.gamma_weights[parent, g]


@kernel
def filter_trials(
    items: Items,
    prior: Prior,
    gammas: Floats,
    luck: Floats,
    greedy: bool,
    clusters: Clusters,
    swarm: Swarm,
    work: Workspace,
    options: Options,
    beliefs: Floats,
) -> bool:
    """Predict each trial, then learn from it. False if the swarm had too few slots."""
    for i in range(len(beliefs)):
        n_options = _list_options(clusters, swarm, items, i, prior, gammas, work, options)
        for label in range(beliefs.shape[1]):
            for g in range(len(gammas)):
                beliefs[i, label] += options.beliefs[label, g]
                options.beliefs[label, g] = 0.0
        if n_options == 0:
            continue
        if greedy:
            n_kept = _keep_best(options, n_options)
        else:
            n_kept = _resample(options, n_options, len(swarm.weight), luck[i])
        _give_homes(clusters, swarm, options, n_kept)
        total = 0.0
        for child in range(n_kept):
            total += options.weight[child]
        for child in range(n_kept):
            particle, place = options.home[child], options.place[child]
            if place == swarm.slots.shape[1]:
                return False
            k, belief = swarm.slots[particle, place], swarm.gamma_weights[particle]
            swarm.weight[particle] = options.weight[child] / total
            if place == swarm.n_clusters[particle]:
                _empty(clusters, k)
                swarm.n_clusters[particle] += 1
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
