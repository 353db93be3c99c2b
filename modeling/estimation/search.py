"""Maximising a function on the unit cube: screen many points, then climb from the best few."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ..compiled import Floats
from ..model import Parameter

Objective = Callable[[Sequence[float]], float]

_STEP = 1e-6


@dataclass(frozen=True)
class Peak:
    point: list[float]
    height: float
    converged: bool


def spread_points(count: int, n_axes: int) -> Floats:
    """Points that cover the unit cube evenly: multiples of a generalised golden ratio."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (n_axes + 1))
    steps = ratio ** -np.arange(1.0, n_axes + 1)
    return np.asarray((0.5 + np.arange(count)[:, None] * steps) % 1, dtype=float)


def find_peaks(
    objective: Objective,
    parameters: Sequence[Parameter],
    first_guess: Sequence[float],
    *,
    starts: int,
    smooth: bool,
) -> list[Peak]:
    """One peak for each start, highest first."""
    screen = spread_points((16 if smooth else 60) * len(parameters), len(parameters)).tolist()
    ranked = sorted([list(first_guess), *screen], key=objective, reverse=True)
    chosen = ranked[:starts]
    # No climb changes a whole-number parameter, so each of its values needs a start.
    for axis, parameter in enumerate(parameters):
        if parameter.integer:
            best = {parameter.from_unit(point[axis]): point for point in reversed(ranked)}
            chosen += [point for point in best.values() if point not in chosen]
    peaks = [climb(objective, parameters, start, smooth=smooth) for start in chosen]
    peaks.sort(key=lambda peak: -peak.height)
    if not peaks[0].converged:  # slopes fail at a kink; a simplex can tell whether it is a peak
        peaks[0] = climb(objective, parameters, peaks[0].point, smooth=False, reach=0.02)
    return peaks


def climb(
    objective: Objective,
    parameters: Sequence[Parameter],
    start: list[float],
    *,
    smooth: bool,
    reach: float = 0.15,
) -> Peak:
    axes = [axis for axis, parameter in enumerate(parameters) if not parameter.integer]
    if not axes:
        return Peak(start, objective(start), True)

    def completed(moving: Floats) -> list[float]:
        point = list(start)
        for axis, unit in zip(axes, moving.tolist(), strict=True):
            point[axis] = unit
        return point

    def depth(moving: Floats) -> float:
        return -objective(completed(moving))

    def depth_and_slope(moving: Floats) -> tuple[float, Floats]:
        point = completed(moving)
        height, slopes = objective(point), np.empty(len(axes))
        for place, axis in reversed(list(enumerate(axes))):  # response rules first: they are cheap
            step = _STEP if point[axis] < 0.5 else -_STEP
            moved = [*point[:axis], point[axis] + step, *point[axis + 1 :]]
            slopes[place] = (objective(moved) - height) / step
        return -height, -slopes

    origin, bounds = np.array(start)[axes], [(0.0, 1.0)] * len(axes)
    if smooth:
        result = minimize(
            depth_and_slope,
            origin,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"maxiter": 150, "ftol": 1e-7, "gtol": 1e-3},
        )
    else:
        simplex = np.vstack([origin, origin + np.diag(np.where(origin < 0.5, reach, -reach))])
        result = minimize(
            depth,
            origin,
            method="Nelder-Mead",
            bounds=bounds,
            options={
                "initial_simplex": simplex,
                "xatol": 5e-3,
                "fatol": 5e-3,
                "maxfev": 300 * len(axes),
            },
        )
    point = completed(result.x)
    return Peak(point, objective(point), bool(result.success))
