"""Fitting a population by adaptive importance sampling.

In each round every person's likelihood is evaluated at new draws. The population is then fitted to
the draws, and says where each person's next ones should go. A last, fresh round gives the results.
It is repeated, with better proposals, if its effective number of draws is too small.
"""

import itertools
import logging
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypedDict

import numpy as np
from scipy.special import ndtr

from ....study.progress import progress
from ....study.seeds import random_stream
from ...compiled import Floats
from ...model import Parameter
from ...parallel.tasks import Task
from ...parallel.workers import Workers
from ...setups import Setup
from ..likelihood import Answers, SharedLikelihood
from ..uncertainty import effective_count, resampled, weighted_quantiles
from .draws import draw_round
from .hierarchy import Hierarchy, Integrator, StatePosterior

FEWEST_STATES, FEWEST_DRAWS = 100, 20  # effective sample sizes, below which a fit is in doubt

_PEOPLE_A_TASK, _MOST_ATTEMPTS = 6, 3
_STATES_FOR_PEOPLE, _STATES_KEPT = 128, 2000
_LEVELS = np.array([0.5, 0.025, 0.975])


class PersonPosterior(TypedDict):
    """Each list has a number for each free parameter. A whole number's `median` is its mode."""

    median: list[float]
    low: list[float]
    high: list[float]
    effective_draws: float


class PopulationFit(TypedDict):
    log_evidence: float
    mc_error: float
    effective_states: float
    coefficients: list[list[list[float]]]  # (draws, terms, parameters), on the scale of scores
    spreads: list[list[float]]  # (draws, parameters)
    people: list[PersonPosterior]


def fit_population(
    workers: Workers,
    setup: Setup,
    people: Sequence[Sequence[Answers]],
    predictors: Floats,
    seed: int,
) -> PopulationFit:
    """`people` holds each one's runs, and `predictors` a row for each."""
    with progress(f"Preparing a population of {setup.name}", 1):
        likelihoods = _map(workers, SharedLikelihood, [(setup, runs, seed) for runs in people])
    return population_from(workers, setup, likelihoods, predictors, seed)


def population_from(
    workers: Workers,
    setup: Setup,
    likelihoods: Sequence[SharedLikelihood],
    predictors: Floats,
    seed: int,
) -> PopulationFit:
    if not setup.free:
        return _without_parameters(likelihoods)
    k = len(setup.free)
    n_rounds, count = min(3 + k, 9), 256 if k <= 2 else 512
    with progress(f"Fitting a population of {setup.name}", n_rounds + 2) as advance:
        hierarchy = Hierarchy(predictors, np.array([not p.integer for p in setup.free]))
        sampler = _Sampler(workers, likelihoods, hierarchy, seed)
        for _ in range(n_rounds):
            sampler.explore(count)
            advance()
        for _ in range(_MOST_ATTEMPTS):
            posterior = sampler.conclude(2 ** min(13, 9 + (k + 1) // 2))
            n_states = (
                effective_count(posterior.weights) if hierarchy.has_population.any() else math.inf
            )
            if (
                n_states >= 2 * FEWEST_STATES
                and min(map(effective_count, sampler.weights)) >= FEWEST_DRAWS
            ):
                break
        sampler_errors = sampler.sampler_errors() if setup.is_sampled else []
    b, sigma = hierarchy.unpacked(posterior.states[resampled(posterior.weights, _STATES_KEPT)])
    return PopulationFit(
        log_evidence=posterior.log_evidence + sum(sampler_errors),
        mc_error=_evidence_error([posterior.weights, *sampler.weights], sampler_errors),
        effective_states=n_states,
        coefficients=b.round(5).tolist(),
        spreads=sigma.round(5).tolist(),
        people=[
            _person(setup.free, draws.points, weights)
            for draws, weights in zip(sampler.draws, sampler.weights, strict=True)
        ],
    )


class _Sampler:
    def __init__(
        self,
        workers: Workers,
        likelihoods: Sequence[SharedLikelihood],
        hierarchy: Hierarchy,
        seed: int,
    ) -> None:
        self._workers, self._likelihoods, self._hierarchy = workers, likelihoods, hierarchy
        self._rng, self._peak = random_stream(seed, "population"), hierarchy.prior_mean
        self._guides = [hierarchy.first_guide()] * len(likelihoods)
        self.draws: list[Any] = [None] * len(likelihoods)

    @property
    def weights(self) -> list[Floats]:
        """The posterior probability of each person's draws."""
        return [guide.weights for guide in self._guides if guide.weights is not None]

    def explore(self, count: int) -> None:
        integrator, covariance = self._draw(count, afresh=False)
        scores = self._rng.standard_normal((_STATES_FOR_PEOPLE // 4, len(self._peak)))
        deviations = scores @ np.linalg.cholesky(covariance).T
        self._guides = integrator.guides(self._peak + np.vstack([deviations, -deviations]))

    def conclude(self, count: int) -> StatePosterior:
        integrator, covariance = self._draw(count, afresh=True)
        posterior = integrator.posterior(self._peak, covariance, self._rng)
        self._guides = integrator.guides(
            posterior.states[resampled(posterior.weights, _STATES_FOR_PEOPLE)]
        )
        return posterior

    def _draw(self, count: int, *, afresh: bool) -> tuple[Integrator, Floats]:
        seeds = self._rng.integers(2**48, size=len(self.draws)).tolist()
        people = zip(self._likelihoods, self.draws, self._guides, seeds, strict=True)
        self.draws = _map(
            self._workers, partial(draw_round, count=count, afresh=afresh), list(people)
        )
        integrator = Integrator(self._hierarchy, self.draws)
        self._peak, covariance = integrator.laplace(self._peak)
        return integrator, covariance

    def sampler_errors(self) -> list[float]:
        """For each person, a fresh run of the sampler minus the spline that stood in for it. The
        spline is too high where its runs happened to fit well, and this corrects that."""
        means = [
            ndtr(weights @ draws.points).tolist()
            for draws, weights in zip(self.draws, self.weights, strict=True)
        ]
        people = list(zip(self._likelihoods, means, strict=True))
        return _map(self._workers, SharedLikelihood.sampler_error, people)


def _map(
    workers: Workers, function: Callable[..., Any], arguments: Sequence[Sequence[Any]]
) -> list[Any]:
    batches = (
        arguments[first : first + _PEOPLE_A_TASK]
        for first in range(0, len(arguments), _PEOPLE_A_TASK)
    )
    outcomes = workers.run([Task(_in_turn, function, batch) for batch in batches], "", cached=False)
    for outcome in outcomes:
        for warning in outcome.warnings:
            logging.getLogger("sortal.task").warning(warning)
    return [result for outcome in outcomes for result in outcome.required()]


def _in_turn(function: Callable[..., Any], arguments: Sequence[Sequence[Any]]) -> list[Any]:
    return list(itertools.starmap(function, arguments))


def _evidence_error(samples: Sequence[Floats], sampler_errors: Sequence[float]) -> float:
    """Each sample's relative variance, and a sampler's departures from the curve that stood in."""
    variance = sum(1 / effective_count(weights) - 1 / len(weights) for weights in samples)
    return math.sqrt(max(variance, 0) + sum(error**2 for error in sampler_errors))


def _person(parameters: Sequence[Parameter], points: Floats, weights: Floats) -> PersonPosterior:
    summaries = []
    for parameter, units in zip(parameters, ndtr(points).T, strict=True):
        summary = parameter.from_units(weighted_quantiles(units, weights, _LEVELS))
        if parameter.integer:
            values, which = np.unique(parameter.from_units(units), return_inverse=True)
            summary[0] = values[np.bincount(which, weights).argmax()]
        summaries.append(summary)
    median, low, high = np.transpose(summaries).tolist()
    return PersonPosterior(
        median=median, low=low, high=high, effective_draws=effective_count(weights)
    )


def _without_parameters(likelihoods: Sequence[SharedLikelihood]) -> PopulationFit:
    return PopulationFit(
        log_evidence=sum(person([]) for person in likelihoods),
        mc_error=_evidence_error([], [person.sampler_error([]) for person in likelihoods]),
        effective_states=math.inf,
        coefficients=[],
        spreads=[],
        people=[
            PersonPosterior(median=[], low=[], high=[], effective_draws=math.inf)
            for _ in likelihoods
        ],
    )
