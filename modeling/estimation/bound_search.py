"""Fitting a decision bound, with the compiled local search of `models.bounds.search_kernel`."""

from functools import cache

import numpy as np

from ..compiled import Floats, Ints
from ..model import Bound, Parameter
from ..setups import Setup
from .search import Peak, integer_combinations, spread_points

_POINTS_PER_PARAMETER, _FIRST_STEPS, _MOST_STEPS = 12, 6, 300


def bound_peaks(setup: Setup, bound: Bound, responses: Ints, rows: Ints, starts: int) -> list[Peak]:
    """Highest first. Of many points, the better take a few steps uphill, and the best go on."""
    from ..models.bounds.search_kernel import Problem, maximise

    free, values = setup.free, setup.values | dict(bound.constants)
    axes = {parameter.name: axis for axis, parameter in enumerate(free)}
    problem = Problem(
        bound.shape,
        bound.points[rows],
        responses[rows],
        np.array([values[name] for name in bound.names], dtype=float),
        np.array([axes.get(name, -1) for name in bound.names], dtype=np.int64),
        np.array([np.log(p.search) if p.log else p.search for p in free]),
        np.array([p.log for p in free], dtype=np.int64),
        np.array([p.integer for p in free], dtype=np.int64),
    )
    groups = _starting_points(free)
    log_likelihoods = maximise(problem, np.concatenate(groups), 0)[1].reshape(len(groups), -1)
    count = max(2, setup.n_free * starts // 2 // len(groups))
    ranks = np.argsort(-log_likelihoods)[:, :count]
    chosen = [group[best] for group, best in zip(groups, ranks, strict=True)]
    points, log_likelihoods, _ = maximise(problem, np.concatenate(chosen), _FIRST_STEPS)
    found = maximise(problem, points[np.argsort(-log_likelihoods)[:starts]], _MOST_STEPS)
    peaks = (Peak(x.tolist(), float(top), bool(done)) for x, top, done in zip(*found, strict=True))
    return sorted(peaks, key=lambda peak: -peak.log_likelihood)


@cache
def _starting_points(free: tuple[Parameter, ...]) -> list[Floats]:
    """For each combination of the whole numbers, points spread a little past the typical values."""
    n_moving = sum(not p.integer for p in free)
    spread = spread_points(_POINTS_PER_PARAMETER * max(n_moving, 1), len(free))
    for axis, parameter in enumerate(free):
        low, high = (parameter.to_unit(end) for end in parameter.typical or parameter.search)
        spread[:, axis] = (low + (high - low) * (2 * spread[:, axis] - 0.4)).clip(0, 1)
    groups = []
    for combination in integer_combinations(free):
        groups.append(spread.copy())
        groups[-1][:, [parameter.integer for parameter in free]] = combination
    return groups
