"""One person's likelihood, as a function on the unit cube of the free parameters."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...study.seeds import derive_seed
from ..compiled import Floats, Ints
from ..lanes.vectors import WIDTH
from ..model import CompiledModel, Parameter, Varied, set_table
from ..responses.choice import response_probabilities
from ..responses.observed import Responses, response_parameters
from ..setups import Setup
from ..trials import Trials, training_items
from .bound_search import bound_peaks
from .search import Peak, find_peaks, nearest_peak
from .surrogate import Surrogate

_NUMBERS_AT_ONCE = 100_000  # few enough to stay in the processor's cache
_CHECKS_PER_PARAMETER = 4
_CLOSE_ENOUGH = 1.0  # in log likelihood


class Likelihood:
    """Called with a point and the rows of the trials to score, it gives the log likelihood.

    A point has the model's free parameters first, and then those of the response models.
    """

    def __init__(self, setup: Setup, trials: Trials, responses: Responses, seed: int) -> None:
        self._setup, self._trials, self._responses, self._seed = setup, trials, responses, seed
        self._model_parameters = setup.learner_parameters
        self._surrogate: Surrogate | None = None
        if not setup.is_sampled:
            setup.beliefs(trials, seed)  # checks a user's model before a kernel indexes its output
        elif self._model_parameters and setup.model.is_fitted_by_spline:
            self._surrogate = Surrogate(setup, trials, responses.probes, seed)
        self._coarse = self._surrogate if len(self._model_parameters) > 1 else None

    @property
    def is_coarse(self) -> bool:
        """Whether it rests on a grid so sparse that it may have peaks which the model lacks."""
        return self._coarse is not None

    def of(self, responses: Responses) -> "Likelihood":
        """The same for a part of the responses, without running a sampler again."""
        narrowed = copy(self)
        narrowed._responses = responses
        return narrowed

    def values_at(self, point: Sequence[float]) -> dict[str, float]:
        free = zip(self._setup.free, point, strict=True)
        return {parameter.name: float(parameter.from_unit(unit)) for parameter, unit in free}

    def __call__(self, point: Sequence[float], rows: Ints) -> float:
        return float(self.at_points(np.array([point], dtype=float), rows)[0])

    def at_points(self, points: Floats, rows: Ints) -> Floats:
        """The log likelihood at each row of `points`."""
        results = np.empty(len(points))
        for batch, learnt, sets, values in self._learnt_at(points):
            results[batch] = self._responses.log_likelihoods(learnt, sets, rows, values)
        return results

    def probabilities_at(self, points: Floats) -> Floats:
        """Of each label on each trial, under the response rule: (points, trials, labels)."""
        found = np.empty((len(points), len(self._trials), self._trials.n_labels))
        for batch, learnt, sets, values in self._learnt_at(points):
            beliefs = learnt if len(learnt) == len(sets) else learnt[sets]
            found[batch] = response_probabilities(beliefs, values["determinism"], values["lapse"])
        return found

    def _learnt_at(self, points: Floats) -> Iterator[tuple[slice, Floats, Ints, Varied]]:
        """For each batch of the points: which they are, what its distinct learners have learnt,
        each point's learner, and each point's values for the response models."""
        setup, points = self._setup, np.asarray(points, dtype=float)
        varied = _varied(setup.free, points)
        rules = _response_values(setup, varied)
        # A point that differs from the one before only in its response rule needs no new run.
        own, is_new = points[:, : len(self._model_parameters)], np.ones(len(points), dtype=bool)
        is_new[1:] = (own[1:] != own[:-1]).any(axis=1)
        firsts, sets = np.flatnonzero(is_new), is_new.cumsum() - 1
        per_block = WIDTH * len(self._trials) * self._trials.n_labels
        size = WIDTH * max(1, _NUMBERS_AT_ONCE // per_block)
        for start in range(0, len(firsts), size):
            run = firsts[start : start + size]
            batch = slice(run[0], firsts[start + size] if start + size < len(firsts) else None)
            learnt = self._learnt(own[run], {name: row[run] for name, row in varied.items()})
            yield batch, learnt, sets[batch] - start, {k: row[batch] for k, row in rules.items()}

    def _learnt(self, points: Floats, varied: Varied) -> Floats:
        if not self._model_parameters:
            return self._fixed[None]
        if self._surrogate:
            return self._surrogate.at_points(points)
        setup, trials, seed = self._setup, self._trials, self._seed
        beliefs = setup.model.predict_many(trials, setup.values, varied, seed)
        return setup.with_similarities(beliefs, trials, self._responses.probes, varied, seed)

    @cached_property
    def _fixed(self) -> Floats:
        return self._setup.learnt(self._trials, self._responses.probes, self._seed)

    def sampler_error(self, point: Sequence[float], rows: Ints) -> float:
        """How far a fresh run of the sampler lies from this function. It is 0 for other models."""
        if not self._setup.is_sampled:
            return 0.0
        fitted = self._setup.at(self.values_at(point))
        fresh = fitted.learnt(
            self._trials, self._responses.probes, derive_seed(self._seed, "check")
        )
        return self._responses.log_likelihood(fresh, rows, fitted.values) - self(point, rows)

    def peaks(self, rows: Ints, starts: int, *, is_stretch: bool = False) -> list[Peak]:
        """The local maxima, highest first. If a coarse spline stands in for a sampler, the sampler
        is run at the spline's peak, and the spline refitted, until the two agree."""
        setup = self._setup
        follows_model = setup.values["determinism"] == 1 and setup.values["lapse"] == 0
        # The bounds' own search takes seconds to compile, which only many fits or many peaks repay.
        repays = (is_stretch or setup.model.has_many_peaks) and not setup.responses
        bound = setup.model.bound(self._trials, setup.values) if repays else None
        if bound and follows_model and len(self._model_parameters) == len(setup.free):
            return bound_peaks(setup, bound, self._responses.choices, rows, starts)
        objective = partial(self._up_to(int(rows.max()) + 1).at_points, rows=rows)
        search = partial(find_peaks, objective, setup, starts, self._trials)
        if self._coarse is None:
            return search()
        for _ in range(_CHECKS_PER_PARAMETER * len(self._model_parameters)):
            peaks = search()
            values = setup.values | self.values_at(peaks[0].point)
            sampled = self._responses.log_likelihood(self._coarse.sample(values), rows, values)
            if sampled > peaks[0].log_likelihood - _CLOSE_ENOUGH:
                return peaks
        runs = zip(self._coarse.points, self._coarse.runs, strict=True)
        peaks = [self._best_rules(*run, rows) for run in runs]
        return [max(peaks, key=lambda peak: peak.log_likelihood)]

    def _up_to(self, n_trials: int) -> "Likelihood":
        """The same on the first trials, for a model that is known to predict them alike."""
        trials, setup = self._trials, self._setup
        items, is_ours = training_items(trials), isinstance(setup.model, CompiledModel)
        is_ours &= not (setup.source_digest or self._responses.judgements)
        if n_trials == len(trials) or not is_ours or not len(items.context):
            return self
        first = trials.features[:n_trials], trials.context[:n_trials], trials.label[:n_trials]
        return Likelihood(setup, Trials(trials.space, *first, items), self._responses, self._seed)

    def _best_rules(self, at: Sequence[float], learnt: Floats, rows: Ints) -> Peak:
        """The best point that one run of the sampler offers. It does not count as converged."""
        free = self._setup.free[len(at) :]

        def objective(points: Floats) -> Floats:
            values = _response_values(self._setup, _varied(free, points))
            sets = np.zeros(len(points), np.int64)
            return self._responses.log_likelihoods(learnt[None], sets, rows, values)

        found = nearest_peak(objective, free, [0.5] * len(free))
        return Peak([*at, *found.point], found.log_likelihood, converged=False)


def _varied(parameters: Sequence[Parameter], points: Floats) -> Varied:
    return {p.name: p.from_units(units) for p, units in zip(parameters, points.T, strict=True)}


def _response_values(setup: Setup, varied: Varied) -> Varied:
    names = [parameter.name for parameter in response_parameters(setup.responses)]
    return dict(zip(names, set_table(setup.values, varied, names).T, strict=True))


class Answers(NamedTuple):
    """One run, and the rows of it that are scored. The model learns from all, scored or not."""

    trials: Trials
    responses: Responses
    rows: Ints

    @property
    def n_responses(self) -> int:
        return int(self.responses.counts[self.rows].sum())


class SharedLikelihood:
    """The likelihood of runs that share parameters: a person's problems, or a pooled group."""

    def __init__(self, setup: Setup, runs: Sequence[Answers], seed: int) -> None:
        self.parts = [
            (Likelihood(setup, trials, responses, seed), rows) for trials, responses, rows in runs
        ]

    def __call__(self, point: Sequence[float]) -> float:
        return sum(likelihood(point, rows) for likelihood, rows in self.parts)

    def at_points(self, points: Floats) -> Floats:
        by_run = [likelihood.at_points(points, rows) for likelihood, rows in self.parts]
        return np.asarray(np.sum(by_run, axis=0))

    def sampler_error(self, point: Sequence[float]) -> float:
        return sum(likelihood.sampler_error(point, rows) for likelihood, rows in self.parts)
