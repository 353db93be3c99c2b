"""A smooth stand-in for a sampler.

A sampler's predictions jitter from one parameter value to the next, which defeats an optimiser. So
it is run on a grid, and a smoothing spline through the runs is searched instead.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from ..compiled import Floats
from ..model import Parameter, Values
from ..response import LEAST_PROBABILITY
from ..setups import Setup
from ..trials import Trials

_GRID_SIDE = {1: 16, 2: 6, 3: 4}


class Surrogate:
    """`points` holds each run's place in the unit cube of `parameters`, and `runs` its beliefs."""

    def __init__(
        self, setup: Setup, parameters: Sequence[Parameter], trials: Trials, seed: int
    ) -> None:
        self._setup, self._parameters = setup, parameters
        self._trials, self._seed = trials, seed
        self._ones = np.ones((trials.n_labels, 1))
        first, *others = parameters
        side = np.linspace(0, 1, _GRID_SIDE.get(len(parameters), 3)).tolist()
        along = [first.from_unit(unit) for unit in side]
        self.points: list[Sequence[float]] = []
        self.runs: list[Floats] = []
        for rest in itertools.product(side, repeat=len(others)):
            fixed = {p.name: p.from_unit(unit) for p, unit in zip(others, rest, strict=True)}
            self.runs += list(
                setup.model.predict_along(trials, setup.values | fixed, seed, first.name, along)
            )
            self.points += [(unit, *rest) for unit in side]
        self._smoothing = [0.2 * side[1] ** 3] * len(self.runs)
        self._fit()

    def __call__(self, values: Values) -> Floats:
        beliefs: Floats = self.at_points(np.array([self._point(values)]))[0]
        return beliefs

    def at_points(self, points: Floats) -> Floats:
        """Beliefs shaped (points, trials, labels)."""
        odds = np.exp(self._spline(points)).reshape(-1, self._trials.n_labels)
        odds /= odds @ self._ones
        beliefs: Floats = odds.reshape(len(points), len(self._trials), self._trials.n_labels)
        return beliefs

    def sample(self, values: Values) -> Floats:
        """Run the sampler itself, and pull the spline close to the result."""
        self.runs.append(self._setup.model.predict(self._trials, values, self._seed))
        self.points.append(self._point(values))
        self._smoothing.append(self._smoothing[0] / 100)
        self._fit()
        return self.runs[-1]

    def _point(self, values: Values) -> list[float]:
        return [parameter.to_unit(values[parameter.name]) for parameter in self._parameters]

    def _fit(self) -> None:
        from scipy.interpolate import RBFInterpolator

        logs = np.log(np.nan_to_num(self.runs, nan=1).clip(min=LEAST_PROBABILITY))
        self._spline = RBFInterpolator(
            np.array(self.points),
            logs.reshape(len(logs), -1),
            kernel="cubic",
            smoothing=np.array(self._smoothing),
        )
