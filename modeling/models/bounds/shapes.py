"""The equations of the decision bounds (Maddox & Ashby, 1993; Ashby & Waldron, 1999).

    x, y    a stimulus on two dimensions, each scaled to 0..1. `points` is (trials, dimensions)
    theta   the bound's parameters, which `model.py` describes
    second  the result: P(second label) on each trial
    Φ       the normal distribution function

A bound has no learning loop, so its equation is compiled as it stands, for `search_kernel`.
"""

import cmath
import math

from ...compiled import Floats, kernel, step

GUESS, UNIDIMENSIONAL, LINEAR, CONJUNCTIVE, QUADRATIC, STRIATAL = range(6)

# The distance between the two pairs of striatal units, and from a pair's middle to either unit.
_PAIR_SPACING, _UNIT_OFFSET = 0.5, 0.1
_FAR = 100.0

Border = tuple[complex, complex, float, float]  # a point, a direction, and how far it runs


@step
def _phi(z: float) -> float:
    return 0.5 * math.erfc(-z / math.sqrt(2))


@step
def _unidimensional(theta: Floats, points: Floats, second: Floats) -> None:
    """Φ(±(x − criterion) / noise)"""
    dimension, side, criterion, noise = theta
    scale = (1 if side == 1 else -1) / noise
    for row in range(len(points)):
        second[row] = _phi(scale * (points[row, int(dimension) - 1] - criterion))


@step
def _linear(theta: Floats, points: Floats, second: Floats) -> None:
    """The model `rule`, on two dimensions."""
    intercept, slope, slope2 = theta
    for row, (x, y) in enumerate(points):
        second[row] = _phi(intercept + slope * (x - 0.5) + slope2 * (y - 0.5))


@step
def _conjunctive(theta: Floats, points: Floats, second: Floats) -> None:
    """P(in the corner) = Φ(±(x − criterion) / noise) Φ(±(y − criterion2) / noise2)"""
    corner, corner_label, criterion, criterion2, noise, noise2 = theta
    scale = (1 if corner <= 2 else -1) / noise
    scale2 = (1 if corner % 2 else -1) / noise2
    for row, (x, y) in enumerate(points):
        inside = _phi(scale * (x - criterion)) * _phi(scale2 * (y - criterion2))
        second[row] = inside if corner_label == 2 else 1 - inside


@step
def _quadratic(theta: Floats, points: Floats, second: Floats) -> None:
    """Φ(m / √v), from the mean and variance of xᵀAx + a·x + b over a noisy percept x.

    b is the intercept, a holds the two slopes, and the 2 × 2 matrix A holds the squares and half
    the product. The percept's variance p is noise², and the criterion's is 1, to set the scale:

        m = xᵀAx + a·x + b + p tr(A)        v = p ‖a + 2Ax‖² + 2 (p tr A)² + 1

    That is the field's formula. The exact variance has 2 p² tr(A²) for its middle term.
    """
    intercept, slope, slope2, square, product, square2, noise, is_exact = theta
    p, trace = noise**2, square + square2
    bending = square**2 + square2**2 + product**2 / 2 if is_exact else trace**2
    for row in range(len(points)):
        x, y = points[row, 0] - 0.5, points[row, 1] - 0.5
        mean = intercept + (slope + square * x + product * y) * x + (slope2 + square2 * y) * y
        along_x = slope + 2 * square * x + product * y
        along_y = slope2 + 2 * square2 * y + product * x
        variance = p * (along_x**2 + along_y**2) + 2 * p**2 * bending + 1
        second[row] = _phi((mean + p * trace) / math.sqrt(variance))


@step
def _along(offset: complex, direction: complex) -> float:
    return offset.real * direction.real + offset.imag * direction.imag


@step
def _border(first: complex, second: complex, rivals: tuple[complex, complex]) -> Border:
    """The part of the line half-way between two units on which no rival is nearer."""
    middle, direction = (first + second) / 2, 1j * (second - first) / abs(second - first)
    start, end = -_FAR, _FAR
    for rival in rivals:
        lead = _along((first + rival) / 2 - middle, rival - first)
        closing = _along(direction, rival - first)
        if closing > 0:
            end = min(end, lead / closing)
        elif closing < 0:
            start = max(start, lead / closing)
        elif lead < 0:
            start = math.inf
    return middle, direction, start, end


@step
def _squared_distance(point: complex, border: Border) -> float:
    middle, direction, start, end = border
    if start > end:
        return math.inf
    gap = point - middle - direction * min(max(_along(point - middle, direction), start), end)
    return _along(gap, gap)


@step
def _nearest(point: complex, first: complex, second: complex) -> float:
    return min(_along(point - first, point - first), _along(point - second, point - second))


@step
def _striatal(theta: Floats, points: Floats, second: Floats) -> None:
    """The nearest of four units to a noisy percept decides. Two pairs, each with a unit of either
    label, lie side by side about a centre, and each is tilted from the direction `angle`. The
    probability is Φ(d / noise), with d the distance past the bound: exact but at a bend."""
    centre, centre2, angle, tilt, tilt2, noise = theta
    middle = complex(centre, centre2)
    across = cmath.rect(_PAIR_SPACING / 2, math.radians(angle + 90))
    offset = cmath.rect(_UNIT_OFFSET, math.radians(angle + tilt))
    offset2 = cmath.rect(_UNIT_OFFSET, math.radians(angle + tilt2))
    a1, b1 = middle + across - offset, middle + across + offset
    a2, b2 = middle - across - offset2, middle - across + offset2
    borders = (
        _border(a1, b1, (a2, b2)),
        _border(a1, b2, (a2, b1)),
        _border(a2, b1, (a1, b2)),
        _border(a2, b2, (a1, b1)),
    )
    for row, (x, y) in enumerate(points):
        point, squared = complex(x, y), math.inf
        for border in borders:
            squared = min(squared, _squared_distance(point, border))
        side = 1 if _nearest(point, b1, b2) < _nearest(point, a1, a2) else -1
        second[row] = _phi(side * math.sqrt(squared) / noise)


@kernel
def probabilities(shape: int, theta: Floats, points: Floats, second: Floats) -> None:
    if shape == GUESS:
        second.fill(theta[1] / (theta[0] + theta[1]))
    elif shape == UNIDIMENSIONAL:
        _unidimensional(theta, points, second)
    elif shape == LINEAR:
        _linear(theta, points, second)
    elif shape == CONJUNCTIVE:
        _conjunctive(theta, points, second)
    elif shape == QUADRATIC:
        _quadratic(theta, points, second)
    else:
        _striatal(theta, points, second)
