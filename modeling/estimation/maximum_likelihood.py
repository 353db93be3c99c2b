"""Fitting one model to one person, by maximum likelihood on their own order of trials."""

import math
from functools import partial
from typing import TypedDict

import numpy as np

from ...study.errors import SortalError
from ...study.seeds import derive_seed, random_stream
from ..compiled import Floats, Ints
from ..model import Parameter
from ..response import log_likelihood, response_probabilities
from ..setups import Setup
from ..trials import Trials
from .likelihood import Likelihood
from .search import Peak, climb
from .uncertainty import QUANTILE_LEVELS, Cloud, explore

TRAINING_SHARE = 0.75


class Estimate(TypedDict):
    value: float
    low: float
    high: float
    at_bound: bool
    unit_quantiles: list[float]


class Fit(TypedDict):
    n_trials: int
    log_likelihood: float
    mc_error: float
    converged: bool
    starts_agreeing: int
    estimates: dict[str, Estimate]
    log_evidence: float
    interval_ess: float | None
    held_out: float | None
    n_held_out: int
    predictions: list[list[float]]


def fit_person(
    setup: Setup,
    trials: Trials,
    responses: Ints,
    rows: Ints,
    seed: int,
    starts: int,
    hold_out: bool,
) -> Fit:
    """`rows` are the trials to score. The model learns from all trials, scored or not."""
    if len(rows) <= len(setup.free):
        raise SortalError(f"{len(rows)} responses cannot fit {len(setup.free)} free parameters.")
    likelihood = Likelihood(setup, trials, responses, seed)
    objective = partial(likelihood, rows=rows)
    guess = first_guess(setup)
    peaks, cloud = [Peak([], 0, True)], None
    if setup.free:
        peaks = likelihood.peaks(rows, guess, starts)
        cloud = explore(
            partial(likelihood.at_points, rows=rows),
            peaks[0].point,
            random_stream(seed, "uncertainty", *responses.tolist()),
        )
        # The draws may find what the starts missed.
        if not likelihood.is_coarse and cloud.heights.max() > peaks[0].height + 0.01:
            start = cloud.points[cloud.heights.argmax()].tolist()
            peaks.insert(0, climb(objective, setup.free, start, smooth=False, reach=0.05))
    best = peaks[0]
    fitted = setup.at(likelihood.values_at(best.point))
    predictions, height, mc_error = _evaluate(fitted, trials, responses, rows, seed)

    earlier, later = np.split(rows, [math.ceil(TRAINING_SHARE * len(rows))])
    held_out = None
    if hold_out and len(later) and len(earlier) > len(setup.free):
        point = guess
        if setup.free:  # searched afresh: the full fit has seen the later trials
            point = likelihood.peaks(earlier, guess, -(-starts // 2))[0].point
        held_out = likelihood(point, later)
    return Fit(
        n_trials=len(rows),
        log_likelihood=height,
        mc_error=mc_error,
        converged=best.converged,
        starts_agreeing=sum(peak.height > best.height - 0.1 for peak in peaks),
        estimates={
            parameter.name: _estimate(parameter, best.point[axis], cloud, axis)
            for axis, parameter in enumerate(setup.free)
            if cloud
        },
        log_evidence=cloud.log_evidence if cloud else height,
        interval_ess=cloud.effective_size if cloud else None,
        held_out=held_out,
        n_held_out=0 if held_out is None else len(later),
        predictions=predictions.tolist(),
    )


def first_guess(setup: Setup) -> list[float]:
    return [parameter.to_unit(setup.values[parameter.name]) for parameter in setup.free]


def _estimate(parameter: Parameter, unit: float, cloud: Cloud, axis: int) -> Estimate:
    low, high = cloud.quantiles(axis, np.array([0.025, 0.975])).tolist()
    return Estimate(
        value=parameter.from_unit(unit),
        low=parameter.from_unit(min(low, unit)),
        high=parameter.from_unit(max(high, unit)),
        at_bound=not parameter.integer and not 0.002 < unit < 0.998,
        unit_quantiles=cloud.quantiles(axis, QUANTILE_LEVELS).round(5).tolist(),
    )


def _evaluate(
    setup: Setup, trials: Trials, responses: Ints, rows: Ints, seed: int
) -> tuple[Floats, float, float]:
    """Response probabilities, the log likelihood, and its Monte Carlo error.

    A sampler is run afresh, so that the result owes nothing to noise that the search exploited,
    and chain by chain, so that a jackknife gives the error.
    """
    rules = setup.values["determinism"], setup.values["lapse"]
    error = 0.0
    if setup.is_sampled:
        single, count = setup.at({"chains": 1}), max(2, setup.values["chains"])
        runs = np.array(
            [single.beliefs(trials, derive_seed(seed, "fresh", n)) for n in range(count)]
        )
        beliefs = runs.mean(axis=0)
        rest = [np.delete(runs, left_out, axis=0).mean(axis=0) for left_out in range(count)]
        heights = [log_likelihood(mean, rows, responses, *rules) for mean in rest]
        error = math.sqrt((count - 1) * np.var(heights))
    else:
        beliefs = setup.beliefs(trials, seed)
    return (
        response_probabilities(beliefs, *rules),
        log_likelihood(beliefs, rows, responses, *rules),
        error,
    )
