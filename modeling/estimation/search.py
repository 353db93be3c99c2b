"""Searching for the maximum of a log likelihood.

Each free parameter is scaled to run from 0 to 1 between its search bounds, so a set of values is a
point in the unit cube. A peak is a local maximum. `find_peaks` tries many points, and runs a local
search from the best few. `evolve_peaks` is for likelihoods that have many peaks.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import minimize

from ..compiled import Floats
from ..model import Parameter

Objective = Callable[[Sequence[float]], float]

_STEP = 1e-6  # of the finite differences
_MEMBERS_PER_AXIS, _ROUNDS = 6, (12, 18, 30)
_LEADING_SHARE, _CROSSOVER = 0.2, 0.9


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


def find_peaks(
    objective: Objective,
    parameters: Sequence[Parameter],
    first_guess: Sequence[float],
    *,
    starts: int,
    smooth: bool,
) -> list[Peak]:
    """One peak for each start, highest first. `smooth` is False if the likelihood has jumps."""
    screen = spread_points((16 if smooth else 60) * len(parameters), len(parameters)).tolist()
    ranked = sorted([list(first_guess), *screen], key=objective, reverse=True)
    chosen = ranked[:starts]
    # No local search changes a whole-number parameter, so each of its values needs a start.
    for axis, parameter in enumerate(parameters):
        if parameter.integer:
            best = {parameter.from_unit(point[axis]): point for point in reversed(ranked)}
            chosen += [point for point in best.values() if point not in chosen]
    return _peaks_from(chosen, objective, parameters, smooth=smooth)


def _peaks_from(
    starts: list[list[float]], objective: Objective, parameters: Sequence[Parameter], smooth: bool
) -> list[Peak]:
    search = partial(local_search, objective, parameters)
    peaks = [search(start, smooth=smooth) for start in starts]
    peaks.sort(key=lambda peak: -peak.log_likelihood)
    if not peaks[0].converged:  # gradients fail at a kink, but a simplex does not
        peaks[0] = search(peaks[0].point, smooth=False, simplex_size=0.02)
    return peaks


def local_search(
    objective: Objective,
    parameters: Sequence[Parameter],
    start: list[float],
    *,
    smooth: bool,
    simplex_size: float = 0.15,
) -> Peak:
    """Go uphill from `start`, by L-BFGS-B if the likelihood is smooth and else by Nelder-Mead."""
    axes = [axis for axis, parameter in enumerate(parameters) if not parameter.integer]
    if not axes:
        return Peak(start, objective(start), True)

    def completed(moving: Floats) -> list[float]:
        point = list(start)
        for axis, unit in zip(axes, moving.tolist(), strict=True):
            point[axis] = unit
        return point

    def loss(moving: Floats) -> float:
        return -objective(completed(moving))

    def loss_and_gradient(moving: Floats) -> tuple[float, Floats]:
        point = completed(moving)
        at_point, slopes = objective(point), np.empty(len(axes))
        for place, axis in reversed(list(enumerate(axes))):  # response rules first: they are cheap
            step = _STEP if point[axis] < 0.5 else -_STEP
            moved = [*point[:axis], point[axis] + step, *point[axis + 1 :]]
            slopes[place] = (objective(moved) - at_point) / step
        return -at_point, -slopes

    origin, bounds = np.array(start)[axes], [(0.0, 1.0)] * len(axes)
    if smooth:
        result = minimize(
            loss_and_gradient,
            origin,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"maxiter": 150, "ftol": 1e-7, "gtol": 1e-3},
        )
    else:
        steps = np.diag(np.where(origin < 0.5, simplex_size, -simplex_size))
        simplex, calls = np.vstack([origin, origin + steps]), 300 * len(axes)
        result = minimize(
            loss,
            origin,
            method="Nelder-Mead",
            bounds=bounds,
            options={"initial_simplex": simplex, "xatol": 5e-3, "fatol": 5e-3, "maxfev": calls},
        )
    point = completed(result.x)
    return Peak(point, objective(point), bool(result.success))


def evolve_peaks(
    objective: Objective,
    at_points: Callable[[Floats], Floats],
    parameters: Sequence[Parameter],
    starts: int,
) -> list[Peak]:
    """Peaks found by differential evolution, highest first.

    Several populations evolve separately, some for each combination of the whole-number parameters.
    After each round the better half go on, and the last ones each start a local search. SciPy's
    routine can neither be paused to compare populations, nor advance them all in one call.
    """
    rng, is_integer = np.random.default_rng(0), [parameter.integer for parameter in parameters]
    combinations = integer_combinations(parameters)
    n_copies = max(2, -(-3 * starts // len(combinations)))
    size = _MEMBERS_PER_AXIS * max(1, is_integer.count(False))
    points = spread_points(n_copies * len(combinations) * size, len(is_integer))
    members = points.reshape(-1, size, len(is_integer))
    members[:, :, is_integer] = np.repeat(combinations, n_copies, axis=0)[:, None]

    def fitness_of(points: Floats) -> Floats:
        return at_points(points.reshape(-1, len(is_integer))).reshape(points.shape[:2])

    fitness = fitness_of(members)
    for n_generations in _ROUNDS:
        for _ in range(n_generations):
            children = _children(members, fitness, rng)
            child_fitness = fitness_of(children)
            members = np.where((child_fitness >= fitness)[:, :, None], children, members)
            fitness = np.maximum(fitness, child_fitness)
        best = np.argsort(-fitness.max(axis=1), kind="stable")[: max(starts, len(members) // 2)]
        members, fitness = members[best], fitness[best]
    leaders = members[np.arange(len(members)), fitness.argmax(axis=1)][:starts].tolist()
    return _peaks_from(leaders, objective, parameters, smooth=True)


def _children(members: Floats, fitness: Floats, rng: np.random.Generator) -> Floats:
    """Each member moves towards one of its population's leaders, and by the difference of two
    others. Whole numbers are alike within a population, and so never move."""
    n_populations, size, _ = members.shape
    population = np.arange(n_populations)[:, None]
    ranks = rng.integers(max(1, int(_LEADING_SHARE * size)), size=fitness.shape)
    leaders = members[population, np.argsort(-fitness, axis=1, kind="stable")[population, ranks]]
    first, second = members[population, rng.integers(size, size=(2, *fitness.shape))]
    moves = rng.uniform(0.4, 0.9, (*fitness.shape, 1)) * (leaders - members + first - second)
    return np.asarray((members + moves * (rng.random(members.shape) < _CROSSOVER)).clip(0, 1))
