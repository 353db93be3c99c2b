"""The RMC's clusters as running sums, compiled for the Gibbs sampler and the particle filter.

Equation numbers are as in `equations`. Continuous features arrive whitened, so that
μ₀ = 0 and Λ₀ = I. Every likelihood is relative to that under a new cluster, whose weight is α.
"""

import math
from typing import NamedTuple

from ...compiled import Floats, Indices, Mask, step
from .equations import FIRST_FEATURE


class Items(NamedTuple):
    x: Floats  # (items, continuous dimensions)
    cells: Indices  # (items, 2 + nominal dimensions): where each value is in a cluster's counts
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
    size: Indices  # (slots,)
    counts: Floats  # (slots, labels + contexts + values of nominal dimensions)
    mean: Floats  # (slots, d)
    precision: Floats  # (slots, d, d): the inverse of Λ₀ + S + the shift of the mean (Eq. 12)
    root_det: Floats  # (slots,) the square root of the precision's determinant
    scratch: Floats  # (d,). Take d from this: `mean` and `precision` may have spare columns


@step
def empty_cluster(clusters: Clusters, k: int) -> None:
    clusters.size[k], clusters.root_det[k] = 0, 1.0
    for cell in range(clusters.counts.shape[1]):
        clusters.counts[k, cell] = 0.0
    for a in range(len(clusters.scratch)):
        clusters.mean[k, a] = 0.0
        for b in range(len(clusters.scratch)):
            clusters.precision[k, a, b] = a == b


@step
def copy_cluster(clusters: Clusters, source: int, k: int) -> None:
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
    scratch, squared = clusters.scratch, 0.0
    for a in range(len(scratch)):
        scratch[a] = 0.0
    for b in range(len(scratch)):  # row by row, which vectorises: P is symmetric
        deviation = items.x[i, b] - clusters.mean[k, b]
        for a in range(len(scratch)):
            scratch[a] += clusters.precision[k, b, a] * deviation
    for a in range(len(scratch)):
        squared += scratch[a] * (items.x[i, a] - clusters.mean[k, a])
    return squared


@step
def shift_item(
    clusters: Clusters, k: int, items: Items, i: int, prior: Hyperparameters, sign: int
) -> None:
    """Add (+1) or remove (−1) an item, by a rank-one update in place."""
    kappa = prior.kappa0 + clusters.size[k]
    clusters.size[k] += sign
    for column in range(items.cells.shape[1]):
        clusters.counts[k, items.cells[i, column]] += sign
    if len(clusters.scratch) == 0:
        return
    rate = sign / (kappa + sign)
    shrinkage = 1 / (1 + rate * kappa * _distance(clusters, k, items, i))
    clusters.root_det[k] *= math.sqrt(shrinkage)
    for a in range(len(clusters.scratch)):
        clusters.mean[k, a] += rate * (items.x[i, a] - clusters.mean[k, a])
        scale = rate * kappa * shrinkage * clusters.scratch[a]
        for b in range(len(clusters.scratch)):
            clusters.precision[k, a, b] -= scale * clusters.scratch[b]


@step
def dirichlet_share(count: float, size: float, strength: float, n_values: float) -> float:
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
def joining_weight(
    clusters: Clusters, k: int, items: Items, i: int, prior: Hyperparameters, is_member: int
) -> float:
    """n_k × the likelihood of an item's features (Eqs. 7 and 11).

    With `is_member` = 1 the item is in the cluster, and is left out without changing the cluster.
    """
    return weight_at_distance(
        clusters, k, items, i, prior, is_member, _distance(clusters, k, items, i)
    )


@step
def weight_at_distance(
    clusters: Clusters,
    k: int,
    items: Items,
    i: int,
    prior: Hyperparameters,
    is_member: int,
    squared: float,
) -> float:
    size = clusters.size[k] - is_member
    joining: float = float(size)
    column = FIRST_FEATURE
    while column < items.cells.shape[1]:
        count = clusters.counts[k, items.cells[i, column]] - is_member
        joining *= dirichlet_share(count, size, prior.beta_features, prior.n_values[column])
        column += 1
    if len(clusters.scratch) == 0:
        return joining
    joining *= float(
        prior.by_size[size, CONSTANT] * clusters.root_det[k] * items.inverse_prior_density[i]
    )
    nu = prior.nu0 + size
    if is_member:
        return joining * math.sqrt(_power(1 - prior.by_size[size, LEAVING] * squared, nu))
    return joining / math.sqrt(_power(1 + prior.by_size[size, JOINING] * squared, nu + 1))
