"""Searching for the maximum of a log likelihood.

Each free parameter is scaled to run from 0 to 1 between its search bounds, so a set of values is a
point in the unit cube. A peak is a local maximum. `find_peaks` tries many points, and sends scouts
uphill from the best. Those that fall behind are dropped, until one is left for each start.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..compiled import Floats, Mask
from ..model import Parameter
from ..setups import Setup
from ..trials import Trials
from .local_search import Cuts, Ends, Objective, nelder_mead, quasi_newton

_POINTS_PER_AXIS, _POINTS_WITH_JUMPS = 16, 60
_POINTS_PER_SCOUT, _MOST_SCOUTS = 4, 10_000  # the first is for each axis
_WANDERING_STEPS = (16, 32, 64, 128)  # in each round, after which half of the points go on
_LEAST_STEP, _GREATEST_STEP, _SHARE_MOVED = 0.004, 0.5, 0.3  # the last is of the axes
_SHARES_KEPT = {8: 1 / 3, 16: 1 / 8, 32: 0}  # of the scouts, after so many steps


@dataclass(frozen=True)
class Peak:
    point: list[float]
    log_likelihood: float
    converged: bool


def spread_points(count: int, n_axes: int) -> Floats:
    """Points that cover the unit cube evenly: multiples of a generalised golden ratio."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (n_axes + 1))
    steps = ratio ** -np.arange(1.0, n_axes + 1)
    return np.asarray((0.5 + np.arange(count)[:, None] * steps) % 1, dtype=float)


def integer_combinations(parameters: Sequence[Parameter]) -> list[tuple[float, ...]]:
    """Every combination of values of the whole-number parameters, on their unit scales."""
    choices = [
        map(parameter.to_unit, np.arange(parameter.search[0], parameter.search[1] + 1))
        for parameter in parameters
        if parameter.integer
    ]
    return list(itertools.product(*choices))


def find_peaks(objective: Objective, setup: Setup, starts: int, trials: Trials) -> list[Peak]:
    """At least one peak for each start, highest first."""
    smooth, n_scouts = setup.model.is_smooth(setup.values), setup.model.n_scouts(trials)
    moves = _moves(setup.free)
    if n_scouts > 1:
        count = min(starts * n_scouts, max(starts, _MOST_SCOUTS))
        if setup.model.has_narrow_peaks:
            scouts = _wandered(objective, setup, count)
        else:
            spread = _spread(setup, _POINTS_PER_SCOUT * count)
            scouts, _ = _screened(objective, setup, count, spread)
        cuts = {n: max(starts, int(share * len(scouts))) for n, share in _SHARES_KEPT.items()}
        return _climbed(objective, scouts, moves, cuts, smooth=smooth)
    spread = _spread(setup, _POINTS_PER_AXIS if smooth else _POINTS_WITH_JUMPS)
    points, _ = _screened(objective, setup, starts, spread)
    if smooth or not moves.any():
        return _climbed(objective, points, moves, {}, smooth=smooth)
    return _as_peaks(nelder_mead(objective, points, moves, 0.15, eager=False))


def nearest_peak(objective: Objective, parameters: Sequence[Parameter], start: list[float]) -> Peak:
    return _climbed(objective, np.array([start]), _moves(parameters), {}, smooth=False)[0]


def _moves(parameters: Sequence[Parameter]) -> Mask:
    return np.array([not parameter.integer for parameter in parameters], dtype=bool)


def _spread(setup: Setup, per_axis: int) -> Floats:
    return spread_points(per_axis * len(setup.free), len(setup.free))


def _screened(
    objective: Objective, setup: Setup, count: int, points: Floats
) -> tuple[Floats, Floats]:
    """The best of these points and the setup's own values, with their log likelihoods."""
    guess = [parameter.to_unit(setup.values[parameter.name]) for parameter in setup.free]
    points = np.vstack([guess, points])
    values = objective(points)
    order = np.argsort(-values, kind="stable")
    chosen = set(range(min(count, len(order))))
    # No local search changes a whole-number parameter, so each of its values needs a start.
    for parameter, units in zip(setup.free, points[order].T, strict=True):
        if parameter.integer:
            chosen.update(np.unique(parameter.from_units(units), return_index=True)[1].tolist())
    best = order[sorted(chosen)]
    return points[best], values[best]


def _wandered(objective: Objective, setup: Setup, count: int) -> Floats:
    """Where peaks are many and narrow, a slope says little. So points take random steps of all
    sizes, keep those that lead up, and are thinned in rounds. Gives the best `count`.

    For the same work, few points with many steps get higher than many points with few.
    """
    rng, moves = np.random.default_rng(0), _moves(setup.free)
    n_wanderers = count * 2 ** len(_WANDERING_STEPS)
    points = _spread(setup, n_wanderers)
    for parameter, units in zip(setup.free, points.T, strict=True):
        if parameter.name == "lapse":  # which is seldom large
            units[:] = units**4
        elif crowding := setup.model.crowding.get(parameter.name):
            units[:] = 1 - (1 - units) ** crowding
        elif not parameter.integer:  # peaks often lie near a bound
            units[:] = np.sin(np.pi / 2 * units) ** 2
    points, values = _screened(objective, setup, n_wanderers, points)
    for n_steps in _WANDERING_STEPS:
        for _ in range(n_steps):
            sizes = _LEAST_STEP * (_GREATEST_STEP / _LEAST_STEP) ** rng.random((len(points), 1))
            lots = np.where(moves, rng.random(points.shape), 1)  # the lowest always moves
            is_moved = moves & (lots <= lots.min(axis=1, keepdims=True).clip(min=_SHARE_MOVED))
            tried = (points + is_moved * sizes * rng.standard_normal(points.shape)).clip(0, 1)
            found = objective(tried)
            points = np.where((found > values)[:, None], tried, points)
            values = np.maximum(values, found)
        best = np.argsort(-values, kind="stable")[: len(points) // 2]
        points, values = points[best], values[best]
    return points[:count]


def _climbed(
    objective: Objective, starts: Floats, moves: Mask, cuts: Cuts, *, smooth: bool
) -> list[Peak]:
    if not moves.any():
        return _as_peaks(Ends(starts, objective(starts), np.ones(len(starts), dtype=bool)))
    best, *others = _as_peaks(quasi_newton(objective, starts, moves, cuts))
    if not (smooth and best.converged):  # a simplex gets past kinks and jumps
        (best,) = _as_peaks(nelder_mead(objective, np.array([best.point]), moves, 0.02, eager=True))
    return [best, *others]


def _as_peaks(ends: Ends) -> list[Peak]:
    return list(map(Peak, *(column.tolist() for column in ends.best(len(ends.points)))))
