"""The prototype model, and the models that do not learn. Each gives P(label) on every trial."""

import numpy as np
from scipy.stats import norm


def prototype(x, is_nominal, labels, n_labels, c, weights, is_modal):
    """Nominal values are codes, and continuous ones are scaled to 0..1."""
    beliefs = np.full((len(x), n_labels), 1 / n_labels)
    for t, item in enumerate(x):
        members = [x[:t][labels[:t] == k] for k in range(n_labels)]
        if not all(map(len, members)):
            continue
        distances = np.zeros(n_labels)
        for k, i in np.ndindex(n_labels, len(item)):
            if not is_nominal[i]:
                gap = abs(item[i] - members[k][:, i].mean())
            elif is_modal:
                modes = _modes([rows[:, i] for rows in members], k)
                gap = 1 - (item[i] in modes) / len(modes)
            else:
                gap = np.mean(members[k][:, i] != item[i])
            distances[k] += weights[i] / sum(weights) * gap
        beliefs[t] = np.exp(-c * distances) / np.exp(-c * distances).sum()
    return beliefs


def _modes(seen, k):
    """Category k's commonest values; of those, the ones that are rarest in the other categories."""
    others = seen[:k] + seen[k + 1 :]
    ranks = {
        value: (np.sum(seen[k] == value), -round(sum(np.mean(o == value) for o in others), 9))
        for value in set(seen[k])
    }
    return [value for value in ranks if ranks[value] == max(ranks.values())]


def _two(second):
    return np.column_stack([1 - second, second])


def linear(x, intercept, slopes):
    return _two(norm.cdf(intercept + ((x - 0.5) * slopes).sum(axis=1)))


def unidimensional(x, dimension, side, criterion, noise):
    above = norm.sf(criterion, x[:, int(dimension) - 1], noise)
    return _two(above if side == 1 else 1 - above)


def conjunctive(x, corner, corner_label, criterion, criterion2, noise, noise2=None):
    high = norm.sf(criterion, x[:, 0], noise), norm.sf(criterion2, x[:, 1], noise2 or noise)
    corners = [a * b for a in (high[0], 1 - high[0]) for b in (high[1], 1 - high[1])]
    inside = corners[int(corner) - 1]
    return _two(inside if corner_label == 2 else 1 - inside)


def quadratic(x, intercept, slope, slope2, square, product, square2, noise):
    x, p = x - 0.5, noise**2
    a, A = np.array([slope, slope2]), np.array([[square, product / 2], [product / 2, square2]])
    mean = np.einsum("ti,ij,tj->t", x, A, x) + x @ a + intercept + p * np.trace(A)
    variance = p * ((a + 2 * x @ A) ** 2).sum(axis=1) + 2 * (p * np.trace(A)) ** 2 + 1
    return _two(norm.cdf(mean / np.sqrt(variance)))


def striatal(x, centre, centre2, angle, tilt, tilt2, noise):
    """The nearest point of the boundary is the foot of a perpendicular on a line half-way between
    two units, or a corner where two such lines meet. Every candidate is tried."""

    def arm(length, degrees):
        return length * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])

    pairs = np.array([centre, centre2]) + np.outer([1, -1], arm(0.25, angle + 90))
    offsets = np.array([arm(0.1, angle + tilt), arm(0.1, angle + tilt2)])
    first, second = pairs - offsets, pairs + offsets
    lines = [(b - a, (b @ b - a @ a) / 2) for a in first for b in second]  # normal · point = level
    corners = [
        np.linalg.solve([n, m], [level, other])
        for place, (n, level) in enumerate(lines)
        for m, other in lines[:place]
        if abs(np.linalg.det([n, m])) > 1e-12
    ]

    def lead(point):
        """How much nearer the point is to a unit of the second label."""
        to_first, to_second = (np.linalg.norm(u - point, axis=1).min() for u in (first, second))
        return to_first - to_second

    z = []
    for point in x:
        feet = [point + n * (level - n @ point) / (n @ n) for n, level in lines]
        on_boundary = [spot for spot in feet + corners if abs(lead(spot)) < 1e-10]
        distance = min(np.linalg.norm(spot - point) for spot in on_boundary)
        z.append(np.sign(lead(point)) * distance / noise)
    return _two(norm.cdf(z))
