"""One person's likelihood, as a function on the unit cube of the free parameters."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..compiled import Floats, Ints
from ..model import Values
from ..response import RESPONSE_RULES, log_likelihood
from ..setups import Setup
from ..trials import Trials
from .search import Peak, climb, find_peaks
from .surrogate import Surrogate

_RULE_NAMES = {rule.name for rule in RESPONSE_RULES}
_CHECKS_PER_PARAMETER = 4
_CLOSE_ENOUGH = 1.0  # in log likelihood


class Likelihood:
    def __init__(self, setup: Setup, trials: Trials, responses: Ints, seed: int) -> None:
        self._setup, self._responses = setup, responses
        self._own = [each for each in setup.free if each.name not in _RULE_NAMES]
        self._latest: tuple[list[float], Floats] | None = None
        self._predict: Callable[[Values], Floats]
        self._coarse: Surrogate | None = None
        if setup.is_sampled and self._own:
            self._predict = surrogate = Surrogate(setup, self._own, trials, seed)
            self._coarse = surrogate if len(self._own) > 1 else None
        else:
            model = setup.model
            self._predict = lambda values: model.predict(trials, values, seed)

    @property
    def is_coarse(self) -> bool:
        """Whether it rests on a grid so sparse that it may have peaks which the model lacks."""
        return self._coarse is not None

    def values_at(self, point: Sequence[float]) -> dict[str, float]:
        free = zip(self._setup.free, point, strict=True)
        return {parameter.name: float(parameter.from_unit(unit)) for parameter, unit in free}

    def __call__(self, point: Sequence[float], rows: Ints) -> float:
        values = self._setup.values | self.values_at(point)
        own = [values[parameter.name] for parameter in self._own]
        # A change to a response rule alone needs no new run of the model.
        if self._latest is None or self._latest[0] != own:
            self._latest = own, np.ascontiguousarray(self._predict(values), dtype=float)
        return self._height(self._latest[1], values, rows)

    def peaks(self, rows: Ints, guess: Sequence[float], starts: int) -> list[Peak]:
        """Highest first. A coarse spline's peak is checked against the sampler, which mends it."""
        smooth = self._setup.model.is_smooth(self._setup.values)
        search = partial(
            find_peaks,
            partial(self, rows=rows),
            self._setup.free,
            guess,
            starts=starts,
            smooth=smooth,
        )
        if self._coarse is None:
            return search()
        for _ in range(_CHECKS_PER_PARAMETER * len(self._own)):
            peaks = search()
            values = self._setup.values | self.values_at(peaks[0].point)
            sampled = self._height(self._coarse.sample(values), values, rows)
            self._latest = None  # the spline has moved
            if sampled > peaks[0].height - _CLOSE_ENOUGH:
                return peaks
        runs = zip(self._coarse.points, self._coarse.runs, strict=True)
        return [max((self._best_rules(*run, rows) for run in runs), key=lambda p: p.height)]

    def _best_rules(self, own: Sequence[float], beliefs: Floats, rows: Ints) -> Peak:
        """The best point that one run of the sampler offers. It does not count as converged."""
        free, beliefs = self._setup.free, np.ascontiguousarray(beliefs, dtype=float)

        def height(rules: Sequence[float]) -> float:  # the rules come last among the parameters
            return self._height(beliefs, self._setup.values | self.values_at([*own, *rules]), rows)

        found = climb(height, free[len(own) :], [0.5] * (len(free) - len(own)), smooth=True)
        return Peak([*own, *found.point], found.height, converged=False)

    def _height(self, beliefs: Floats, values: Values, rows: Ints) -> float:
        rules = values["determinism"], values["lapse"]
        return log_likelihood(beliefs, rows, self._responses, *rules)
