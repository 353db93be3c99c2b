"""One person's likelihood, as a function on the unit cube of the free parameters."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...study.seeds import derive_seed
from ..compiled import Floats, Ints
from ..model import Values, set_table
from ..response import RESPONSE_RULES, log_likelihood, log_likelihoods
from ..setups import Setup
from ..trials import Trials
from .bound_search import bound_peaks
from .search import Peak, evolve_peaks, find_peaks, local_search
from .surrogate import Surrogate

_RULE_NAMES = {rule.name for rule in RESPONSE_RULES}
_NUMBERS_AT_ONCE = 100_000  # few enough to stay in the processor's cache
_CHECKS_PER_PARAMETER = 4
_CLOSE_ENOUGH = 1.0  # in log likelihood


class Likelihood:
    """Called with a point and the rows of the trials to score, it gives the log likelihood.

    A point has the model's free parameters first, and then those of the response rule.
    """

    def __init__(self, setup: Setup, trials: Trials, responses: Ints, seed: int) -> None:
        self._setup, self._trials, self._responses, self._seed = setup, trials, responses, seed
        self._model_parameters = [p for p in setup.free if p.name not in _RULE_NAMES]
        self._latest: tuple[list[float], Floats] | None = None
        self._surrogate: Surrogate | None = None
        if not setup.is_sampled:
            setup.beliefs(trials, seed)  # checks a user's model before a kernel indexes its output
        elif self._model_parameters and setup.model.is_fitted_by_spline:
            self._surrogate = Surrogate(setup, self._model_parameters, trials, seed)
        self._coarse = self._surrogate if len(self._model_parameters) > 1 else None

    @property
    def is_coarse(self) -> bool:
        """Whether it rests on a grid so sparse that it may have peaks which the model lacks."""
        return self._coarse is not None

    def values_at(self, point: Sequence[float]) -> dict[str, float]:
        free = zip(self._setup.free, point, strict=True)
        return {parameter.name: float(parameter.from_unit(unit)) for parameter, unit in free}

    def __call__(self, point: Sequence[float], rows: Ints) -> float:
        values = self._setup.values | self.values_at(point)
        return self._score(self._beliefs(values), values, rows)

    def _beliefs(self, values: Values) -> Floats:
        model_values = [values[parameter.name] for parameter in self._model_parameters]
        # A change to a response rule alone needs no new run of the model.
        if self._latest is None or self._latest[0] != model_values:
            if self._surrogate:
                beliefs = self._surrogate(values)
            else:
                beliefs = self._setup.model.predict(self._trials, values, self._seed)
            self._latest = model_values, np.ascontiguousarray(beliefs, dtype=float)
        return self._latest[1]

    def at_points(self, points: Floats, rows: Ints) -> Floats:
        """The log likelihood at each row of `points`."""
        setup, results = self._setup, np.empty(len(points))
        size = max(1, _NUMBERS_AT_ONCE // (len(self._trials) * self._trials.n_labels))
        for first in range(0, len(points), size):
            batch = points[first : first + size]
            varied = {
                p.name: p.from_units(units) for p, units in zip(setup.free, batch.T, strict=True)
            }
            if not self._model_parameters:
                beliefs = self._beliefs(setup.values)[None]
            elif self._surrogate:
                beliefs = self._surrogate.at_points(batch[:, : len(self._model_parameters)])
            else:
                beliefs = setup.model.predict_many(self._trials, setup.values, varied, self._seed)
            rules = set_table(setup.values, varied, ["determinism", "lapse"])
            beliefs = np.broadcast_to(beliefs, (len(rules), *beliefs.shape[1:]))
            results[first : first + size] = log_likelihoods(beliefs, rows, self._responses, rules)
        return results

    def sampler_error(self, point: Sequence[float], rows: Ints) -> float:
        """How far a fresh run of the sampler lies from this function. It is 0 for other models."""
        if not self._setup.is_sampled:
            return 0.0
        fitted = self._setup.at(self.values_at(point))
        fresh = fitted.beliefs(self._trials, derive_seed(self._seed, "check"))
        return self._score(fresh, fitted.values, rows) - self(point, rows)

    def peaks(self, rows: Ints, guess: Sequence[float], starts: int) -> list[Peak]:
        """The local maxima, highest first. If a coarse spline stands in for a sampler, the sampler
        is run at the spline's peak, and the spline refitted, until the two agree."""
        setup, objective = self._setup, partial(self, rows=rows)
        follows_model = setup.values["determinism"] == 1 and setup.values["lapse"] == 0
        bound = setup.model.bound(self._trials, setup.values)
        if bound and follows_model and len(self._model_parameters) == len(setup.free):
            return bound_peaks(setup, bound, self._responses, rows, starts)
        if setup.model.has_many_peaks:
            at_points = partial(self.at_points, rows=rows)
            return evolve_peaks(objective, at_points, setup.free, starts)
        smooth = setup.model.is_smooth(setup.values)
        search = partial(find_peaks, objective, setup.free, guess, starts=starts, smooth=smooth)
        if self._coarse is None:
            return search()
        for _ in range(_CHECKS_PER_PARAMETER * len(self._model_parameters)):
            peaks = search()
            values = setup.values | self.values_at(peaks[0].point)
            sampled = self._score(self._coarse.sample(values), values, rows)
            self._latest = None  # the spline has moved
            if sampled > peaks[0].log_likelihood - _CLOSE_ENOUGH:
                return peaks
        runs = zip(self._coarse.points, self._coarse.runs, strict=True)
        peaks = [self._best_rules(*run, rows) for run in runs]
        return [max(peaks, key=lambda peak: peak.log_likelihood)]

    def _best_rules(self, at: Sequence[float], beliefs: Floats, rows: Ints) -> Peak:
        """The best point that one run of the sampler offers. It does not count as converged."""
        free, beliefs = self._setup.free, np.ascontiguousarray(beliefs, dtype=float)

        def objective(rules: Sequence[float]) -> float:
            return self._score(beliefs, self._setup.values | self.values_at([*at, *rules]), rows)

        found = local_search(objective, free[len(at) :], [0.5] * (len(free) - len(at)), smooth=True)
        return Peak([*at, *found.point], found.log_likelihood, converged=False)

    def _score(self, beliefs: Floats, values: Values, rows: Ints) -> float:
        rules = values["determinism"], values["lapse"]
        return log_likelihood(beliefs, rows, self._responses, *rules)


class Answers(NamedTuple):
    """One run, and the rows of it that are scored. The model learns from all, scored or not."""

    trials: Trials
    responses: Ints
    rows: Ints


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
