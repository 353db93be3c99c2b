"""Going uphill from several starts in step, so that each round of all of them is one batch.

SciPy's routines ask for one point at a time, which leaves most of a kernel's lanes empty. No search
here changes a whole-number parameter, and no start's path depends on the others.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ..compiled import Floats, Mask

Objective = Callable[[Floats], Floats]
"""The log likelihood at each row of an array of points."""
Cuts = Mapping[int, int]
"""After so many steps, how many of the starts go on. They are the highest so far."""

_STEP = 1e-6  # of the finite differences
_FIRST_RADIUS, _LEAST_RADIUS = 0.2, 1e-5
_FLAT_SLOPE = 1e-3
# As shares of the log likelihood. A search that stops on so steep a slope has met a kink.
_NO_GAIN, _KINK = 1e-7, 2e-3
_MOST_STEPS, _MOST_IDLE = 200, 3  # one step with no gain may only have been too short
_SIMPLEX_TOLERANCE, _MOST_MOVES_PER_AXIS = 5e-3, 200
_REACHES = np.array([1, 2, 0.5, -0.5])  # to reflect, expand, and contract outside or inside


class Ends(NamedTuple):
    """Where each start got to."""

    points: Floats
    log_likelihoods: Floats
    converged: Mask

    def best(self, count: int) -> "Ends":
        """Highest first."""
        chosen = np.argsort(-self.log_likelihoods, kind="stable")[:count]
        return Ends(self.points[chosen], self.log_likelihoods[chosen], self.converged[chosen])


def quasi_newton(objective: Objective, starts: Floats, moves: Mask, cuts: Cuts) -> Ends:
    """BFGS within a trust region, for a smooth likelihood. `moves` marks the axes to search."""
    points, identity = starts.copy(), np.eye(len(moves))
    values, slopes = _with_slopes(objective, points, moves)
    radii = np.full(len(points), _FIRST_RADIUS)
    curvatures = (_lengths(slopes) / radii + _FLAT_SLOPE)[:, None, None] * identity
    n_idle, is_kept = np.zeros(len(points), dtype=np.int64), np.ones(len(points), dtype=bool)
    for n_steps in range(_MOST_STEPS):
        if n_steps in cuts:
            ranked = np.argsort(np.where(is_kept, -values, np.inf), kind="stable")
            is_kept[ranked[cuts[n_steps] :]] = False
        is_free = _free_axes(points, slopes, moves)
        n_idle[np.abs(slopes * is_free).max(axis=1) < _FLAT_SLOPE] = _MOST_IDLE
        going = np.flatnonzero(is_kept & (n_idle < _MOST_IDLE) & (radii > _LEAST_RADIUS))
        if not len(going):
            break
        here, slope = points[going], slopes[going]
        curvature, radius = curvatures[going], radii[going]
        tried = _next_points(here, slope, curvature, radius, is_free[going])
        value, new_slope = _with_slopes(objective, tried, moves)
        step, gain = tried - here, value - values[going]
        bend = (curvature @ step[:, :, None])[:, :, 0]
        expected = ((slope - bend / 2) * step).sum(axis=1)
        is_poor = gain <= 0.1 * np.abs(expected)
        shorter, longer = np.minimum(radius / 4, 4 * _lengths(step)), np.minimum(4 * radius, 1e3)
        radii[going] = np.where(is_poor, shorter, longer)
        curvatures[going] = _updated(curvature, step, bend, slope - new_slope)
        is_idle = np.maximum(np.abs(gain), np.abs(expected)) < _NO_GAIN * (1 + np.abs(value))
        n_idle[going] = np.where(is_idle, n_idle[going] + 1, 0)
        rose = gain > 0
        moved = going[rose]
        points[moved], values[moved], slopes[moved] = tried[rose], value[rose], new_slope[rose]
    steepest = np.abs(slopes * _free_axes(points, slopes, moves)).max(axis=1)
    is_level = steepest < _KINK * (1 + np.abs(values))
    return Ends(points[is_kept], values[is_kept], (is_level & (n_idle > 0))[is_kept])


def _free_axes(points: Floats, slopes: Floats, moves: Mask) -> Mask:
    return moves & np.where(slopes > 0, points < 1, points > 0)


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt((vectors**2).sum(axis=1)))


def _with_slopes(objective: Objective, points: Floats, moves: Mask) -> tuple[Floats, Floats]:
    """The last axes come first, next to the point itself: a step in a response rule then needs no
    new run of the model."""
    axes = np.flatnonzero(moves)[::-1]
    steps = np.where(points[:, axes] < 0.5, _STEP, -_STEP)
    moved = points[:, None].repeat(1 + len(axes), axis=1)
    moved[:, 1 + np.arange(len(axes)), axes] += steps
    values = objective(moved.reshape(-1, len(moves))).reshape(len(points), -1)
    slopes = np.zeros_like(points)
    slopes[:, axes] = (values[:, 1:] - values[:, :1]) / steps
    return values[:, 0].copy(), slopes


def _next_points(
    points: Floats, slopes: Floats, curvatures: Floats, radii: Floats, is_free: Mask
) -> Floats:
    """Newton's step, damped so that it is shorter than the radius. An axis that it would take out
    of the cube stops at the bound, and the others are solved for again."""
    identity, step = np.eye(points.shape[1]), np.zeros_like(points)
    damping = _lengths(slopes * is_free) / radii + 1e-12 * np.abs(curvatures).max(axis=(1, 2))
    damped = curvatures + damping[:, None, None] * identity
    while True:
        equations = np.where(is_free[:, :, None], damped, identity)
        sides = np.where(is_free, slopes, step)[:, :, None]
        wanted = points + np.linalg.solve(equations, sides)[:, :, 0]
        inside = np.where(is_free, wanted.clip(0, 1), points + step)
        is_outside = is_free & (inside != wanted)
        if not is_outside.any():
            return inside.clip(0, 1)
        step, is_free = inside - points, is_free & ~is_outside


def _updated(curvatures: Floats, step: Floats, bend: Floats, fall: Floats) -> Floats:
    """BFGS's update for a `fall` in the slopes, where `bend` was expected. Powell's damping keeps
    the curvature positive, unless rounding has already made it otherwise."""
    expected, found = (bend * step).sum(axis=1), (fall * step).sum(axis=1)
    expected = np.where(expected > 0, expected, 1e300)  # which leaves the curvature as it is
    share = 0.8 * expected / np.maximum(expected - found, 0.8 * expected)
    fall = bend + share[:, None] * (fall - bend)
    found = np.maximum(found, 0.2 * expected)
    gained, lost = fall / np.sqrt(found)[:, None], bend / np.sqrt(expected)[:, None]
    change: Floats = gained[:, :, None] * gained[:, None] - lost[:, :, None] * lost[:, None]
    return curvatures + change


def nelder_mead(
    objective: Objective, starts: Floats, moves: Mask, size: float, *, eager: bool
) -> Ends:
    """For a likelihood with jumps or kinks. `size` is the length of the first simplex's sides.
    With `eager`, all the points that a move might need go in one batch. The path is the same."""
    sides = np.vstack([np.zeros(len(moves)), np.eye(len(moves))[moves]])
    corners = starts[:, None] + sides * np.where(starts < 0.5, size, -size)[:, None]

    def at(points: Floats) -> Floats:
        return objective(points.reshape(-1, len(moves))).reshape(points.shape[:-1])

    values, start = at(corners), np.arange(len(starts))[:, None]
    for n_left in reversed(range(_MOST_MOVES_PER_AXIS * int(moves.sum()) + 1)):
        order = np.argsort(-values, axis=1, kind="stable")
        corners, values = corners[start, order], values[start, order]
        extent = np.abs(corners - corners[:, :1]).max(axis=(1, 2))
        converged = np.maximum(extent, values[:, 0] - values[:, -1]) <= _SIMPLEX_TOLERANCE
        if converged.all() or not n_left:
            break
        going = np.flatnonzero(~converged)
        corners[going], values[going] = _moved(at, corners[going], values[going], eager)
    return Ends(corners[:, 0], values[:, 0], converged)


def _moved(at: Objective, corners: Floats, values: Floats, eager: bool) -> tuple[Floats, Floats]:
    """Reflect each simplex's worst corner, and then perhaps expand, contract or shrink it."""
    centre = corners[:, :1] + (corners[:, :-1] - corners[:, :1]).mean(axis=1, keepdims=True)
    options = (centre + _REACHES[:, None] * (centre - corners[:, -1:])).clip(0, 1)
    found, simplex = np.full(options.shape[:2], np.nan), np.arange(len(corners))
    first = slice(None if eager else 1)
    found[:, first] = at(options[:, first])
    expands, contracts = found[:, 0] > values[:, 0], found[:, 0] <= values[:, -2]
    second = np.where(contracts, np.where(found[:, 0] > values[:, -1], 2, 3), expands)
    if not eager and second.any():
        asked = simplex[second > 0], second[second > 0]
        found[asked] = at(options[asked])
    is_better = found[simplex, second] > np.maximum(found[:, 0], values[:, -1])
    chosen, shrinks = (simplex, second * is_better), contracts & ~is_better
    point, value = options[chosen], found[chosen]
    corners[~shrinks, -1], values[~shrinks, -1] = point[~shrinks], value[~shrinks]
    if shrinks.any():
        corners[shrinks, 1:] = (corners[shrinks, 1:] + corners[shrinks, :1]) / 2
        values[shrinks, 1:] = at(corners[shrinks, 1:])
    return corners, values
