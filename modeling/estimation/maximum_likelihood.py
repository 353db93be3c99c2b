"""Maximum likelihood fits: to one person, to a pooled group, or to stretches of a session."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TypedDict

import numpy as np

from ...study.errors import SortalError
from ...study.seeds import derive_seed, random_stream
from ..compiled import Floats, Ints
from ..model import Parameter
from ..responses.observed import Responses
from ..setups import Setup
from ..trials import Trials
from .likelihood import Answers, Likelihood, SharedLikelihood
from .search import Peak, find_peaks, nearest_peak
from .uncertainty import QUANTILE_LEVELS, Posterior, sample_posterior

TRAINING_SHARE = 0.75


class Estimate(TypedDict):
    """`low` and `high` are a 95% interval. `unit_quantiles` are at `QUANTILE_LEVELS`."""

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
    predictions: list[list[float]]  # of each label, on each trial
    expected: dict[str, list[float]]  # by kind of response: each trial's time, rating or the like
    rates: list[list[float]]  # of the accumulators, if times are fitted


def fit_person(
    setup: Setup,
    trials: Trials,
    responses: Responses,
    rows: Ints,
    seed: int,
    starts: int,
    hold_out: bool,
) -> Fit:
    """`rows` are the trials to score. The model learns from all trials, scored or not."""
    n_responses = Answers(trials, responses, rows).n_responses
    _check_enough(n_responses, setup)
    likelihood = Likelihood(setup, trials, responses, seed)
    objective = partial(likelihood.at_points, rows=rows)
    peaks, posterior = [Peak([], 0, True)], None
    if setup.free:
        peaks = likelihood.peaks(rows, starts)
        posterior = sample_posterior(
            objective,
            peaks[0].point,
            random_stream(seed, "uncertainty", *responses.choices.tolist()),
            effort=3 if setup.responses else 1,  # their posteriors are narrower, on more axes
        )
        # The draws may find what the starts missed.
        is_higher = posterior.log_likelihoods.max() > peaks[0].log_likelihood + 0.01
        if is_higher and not likelihood.is_coarse:
            start = posterior.points[posterior.log_likelihoods.argmax()].tolist()
            peaks.insert(0, nearest_peak(objective, setup.free, start))
    best = peaks[0]
    fitted = setup.at(likelihood.values_at(best.point))
    learnt, maximum, mc_error = _evaluate(fitted, trials, responses, rows, seed)
    predictions, expected = responses.predicted(learnt, fitted.values, setup.responses)

    earlier, later = responses.divided(rows, TRAINING_SHARE)
    held_out = None
    if hold_out and later.counts.any() and earlier.counts.sum() > len(setup.free):
        point: list[float] = []
        if setup.free:  # searched afresh: the full fit has seen the later trials
            fewer = math.ceil(starts / (4 if setup.model.has_many_peaks else 2))
            point = likelihood.of(earlier).peaks(np.flatnonzero(earlier.counts), fewer)[0].point
        held_out = likelihood.of(later)(point, rows)
    return Fit(
        n_trials=n_responses,
        log_likelihood=maximum,
        mc_error=mc_error,
        converged=best.converged,
        starts_agreeing=sum(peak.log_likelihood > best.log_likelihood - 0.1 for peak in peaks),
        estimates={
            parameter.name: _estimate(parameter, best.point[axis], posterior, axis)
            for axis, parameter in enumerate(setup.free)
            if posterior
        },
        log_evidence=posterior.log_evidence if posterior else maximum,
        interval_ess=posterior.effective_size if posterior else None,
        held_out=held_out,
        n_held_out=0 if held_out is None else int(later.counts.sum()),
        predictions=predictions.tolist(),
        expected={kind: by_trial.tolist() for kind, by_trial in expected.items()},
        rates=responses.rates(learnt, fitted.values).tolist() if responses.times else [],
    )


def _check_enough(n_responses: int, setup: Setup) -> None:
    if n_responses <= len(setup.free):
        raise SortalError(f"{n_responses} responses cannot fit {len(setup.free)} free parameters.")


def _estimate(parameter: Parameter, unit: float, posterior: Posterior, axis: int) -> Estimate:
    low, high = posterior.quantiles(axis, np.array([0.025, 0.975])).tolist()
    return Estimate(
        value=parameter.from_unit(unit),
        low=parameter.from_unit(min(low, unit)),
        high=parameter.from_unit(max(high, unit)),
        at_bound=not parameter.integer and not 0.002 < unit < 0.998,
        unit_quantiles=posterior.quantiles(axis, QUANTILE_LEVELS).round(5).tolist(),
    )


def _evaluate(
    setup: Setup, trials: Trials, responses: Responses, rows: Ints, seed: int
) -> tuple[Floats, float, float]:
    """What was learnt, the log likelihood, and its Monte Carlo error.

    A sampler is run afresh, so that the result owes nothing to noise that the search exploited,
    and chain by chain, so that a jackknife gives the error.
    """
    error, probes = 0.0, responses.probes
    score = partial(responses.log_likelihood, rows=rows, values=setup.values)
    if setup.is_sampled:
        single, count = setup.at({"chains": 1}), max(2, setup.values["chains"])
        runs = np.array(
            [single.learnt(trials, probes, derive_seed(seed, "fresh", n)) for n in range(count)]
        )
        learnt = runs.mean(axis=0)
        rest = [np.delete(runs, left_out, axis=0).mean(axis=0) for left_out in range(count)]
        error = math.sqrt((count - 1) * np.var(list(map(score, rest))))
    else:
        learnt = setup.learnt(trials, probes, seed)
    return learnt, score(learnt), error


class PartFit(TypedDict):
    n_trials: int
    log_likelihood: float
    converged: bool
    values: dict[str, float]


def fit_pooled(setup: Setup, runs: Sequence[Answers], seed: int, starts: int) -> PartFit:
    """One set of parameters for all the runs."""
    n_trials = sum(run.n_responses for run in runs)
    _check_enough(n_trials, setup)
    likelihood, peak = SharedLikelihood(setup, runs, seed), Peak([], 0, converged=True)
    if setup.free:
        longest = max((run.trials for run in runs), key=len)
        peak = find_peaks(likelihood.at_points, setup, starts, longest)[0]
    maximum = likelihood(peak.point) + likelihood.sampler_error(peak.point)
    return _as_fit(setup, peak, n_trials, maximum)


def fit_stretches(
    setup: Setup, trials: Trials, choices: Ints, stretches: Sequence[Ints], seed: int, starts: int
) -> list[PartFit | None]:
    """A fit to each stretch of consecutive trials, or None where it has too few responses. The
    model learns from the first trial on, and is scored on the rows of the stretch alone."""
    likelihood = Likelihood(setup, trials, Responses(choices), seed)

    def fitted(rows: Ints) -> PartFit:
        peak = Peak([], 0, converged=True)
        if setup.free:
            peak = likelihood.peaks(rows, starts, is_stretch=True)[0]
        maximum = likelihood(peak.point, rows) + likelihood.sampler_error(peak.point, rows)
        return _as_fit(setup, peak, len(rows), maximum)

    return [fitted(rows) if len(rows) > len(setup.free) else None for rows in stretches]


def _as_fit(setup: Setup, peak: Peak, n_trials: int, maximum: float) -> PartFit:
    values = {
        p.name: float(p.from_unit(unit)) for p, unit in zip(setup.free, peak.point, strict=True)
    }
    return PartFit(
        n_trials=n_trials, log_likelihood=maximum, converged=peak.converged, values=values
    )
