"""Maximising a bound's likelihood, compiled: Fisher scoring with Levenberg-Marquardt damping.

A study has hundreds of blocks, and each needs many starts, since a conjunction or a bent bound has
many peaks. The general search would spend nearly all its time between calls.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...compiled import Floats, Ints, kernel, step
from ...responses.choice import LEAST_PROBABILITY
from .shapes import probabilities

_DIFFERENCE_STEP, _GAIN_WORTH_A_STEP, _MOST_DAMPING = 1e-7, 1e-6, 1e9


class Problem(NamedTuple):
    shape: int
    points: Floats
    responses: Ints
    fixed: Floats  # the shape's numbers
    axis_of: Ints  # for each of those, its free parameter, or -1
    ends: Floats  # (free parameters, 2): of the search, or their logarithms
    is_log: Ints
    is_integer: Ints  # such a parameter is never moved


class Workspace(NamedTuple):
    theta: Floats
    second: Floats
    slopes: Floats  # (free parameters, trials)
    information: Floats
    score: Floats
    system: Floats  # the damped information, with the score as a last column
    proposal: Floats
    tried: Floats


def maximise(problem: Problem, starts: Floats, most_steps: int) -> tuple[Floats, Floats, Ints]:
    """For each start in the unit cube: the point reached, its log likelihood, if it converged."""
    (n_starts, k), n = starts.shape, len(problem.points)
    shapes: Any = (len(problem.fixed), n, (k, n), (k, k), k, (k, k + 1), k, n)
    points, maxima, converged = starts.copy(), np.empty(n_starts), np.empty(n_starts, np.int64)
    _maximise(problem, points, most_steps, Workspace(*map(np.empty, shapes)), maxima, converged)
    return points, maxima, converged


@step
def _predict(problem: Problem, point: Floats, theta: Floats, second: Floats) -> None:
    for place, axis in enumerate(problem.axis_of):
        value = problem.fixed[place]
        if axis >= 0:
            low, high = problem.ends[axis]
            value = low + (high - low) * point[axis]
            if problem.is_integer[axis]:
                value = min(high, low + math.floor(point[axis] * (high - low + 1)))
            elif problem.is_log[axis]:
                value = math.exp(value)
        theta[place] = value
    probabilities(problem.shape, theta, problem.points, second)


@step
def _log_likelihood(responses: Ints, second: Floats) -> float:
    total, product = 0.0, 1.0
    for row, response in enumerate(responses):
        product *= max(second[row] if response else 1 - second[row], LEAST_PROBABILITY)
        if product < 1e-250:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@step
def _measure_slopes(problem: Problem, point: Floats, work: Workspace) -> None:
    """Sets the score and the information. An axis that presses on its bound gets neither."""
    for axis in range(len(point)):
        before, slopes, score = point[axis], work.slopes[axis], 0.0
        if not problem.is_integer[axis]:
            point[axis] += _DIFFERENCE_STEP
            _predict(problem, point, work.theta, slopes)
            point[axis] = before
            for row, p in enumerate(work.second):
                spread = math.sqrt(max(p * (1 - p), LEAST_PROBABILITY))
                slopes[row] = (slopes[row] - p) / (_DIFFERENCE_STEP * spread)
                score += slopes[row] * (problem.responses[row] - p) / spread
        if score == 0 or (before <= 0 and score < 0) or (before >= 1 and score > 0):
            slopes.fill(0.0)
            score = 0.0
        work.score[axis] = score
        for other in range(axis + 1):
            total = 0.0
            for row in range(len(slopes)):
                total += slopes[row] * work.slopes[other, row]
            work.information[axis, other] = work.information[other, axis] = total


@step
def _propose(point: Floats, damping: float, work: Workspace) -> None:
    """Solves (information, with a heavier diagonal) × step = score, by elimination."""
    k, system = len(point), work.system
    for row in range(k):
        for column in range(k):
            system[row, column] = work.information[row, column]
        system[row, row] += damping * (work.information[row, row] + 1)
        system[row, k] = work.score[row]
    for pivot in range(k):
        for row in range(k):
            factor = system[row, pivot] / system[pivot, pivot] if row != pivot else 0.0
            for column in range(pivot, k + 1):
                system[row, column] -= factor * system[pivot, column]
    for axis in range(k):
        work.proposal[axis] = min(max(point[axis] + system[axis, k] / system[axis, axis], 0.0), 1.0)


@kernel
def _maximise(
    problem: Problem,
    points: Floats,
    most_steps: int,
    work: Workspace,
    maxima: Floats,
    converged: Ints,
) -> None:
    for number, point in enumerate(points):
        _predict(problem, point, work.theta, work.second)
        log_likelihood = _log_likelihood(problem.responses, work.second)
        damping = 0.01
        gain = math.inf
        for _ in range(most_steps):
            _measure_slopes(problem, point, work)
            gain = 0.0
            while not gain > 0 and damping < _MOST_DAMPING:
                _propose(point, damping, work)
                _predict(problem, work.proposal, work.theta, work.tried)
                gain = _log_likelihood(problem.responses, work.tried) - log_likelihood
                damping = max(damping / 5, 1e-12) if gain > 0 else damping * 8
            if gain > 0:
                log_likelihood += gain
                for axis in range(len(point)):
                    point[axis] = work.proposal[axis]
                for row in range(len(work.second)):
                    work.second[row] = work.tried[row]
            if not gain > _GAIN_WORTH_A_STEP:
                break
        maxima[number], converged[number] = log_likelihood, not gain > 1000 * _GAIN_WORTH_A_STEP
