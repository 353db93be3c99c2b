"""A smooth stand-in for a sampler.

A sampler's predictions jitter from one parameter value to the next, which defeats an optimiser. So
it is run on a grid, and a smoothing spline through the runs is searched instead.
"""

import itertools
from collections.abc import Sequence
from functools import partial

import numpy as np

from ...study.seeds import derive_seed
from ..compiled import Floats
from ..model import Values, Varied
from ..parallel.tasks import Task
from ..recent import Recent
from ..responses.choice import LEAST_PROBABILITY
from ..setups import Setup
from ..trials import Probes, Trials

_GRID_SIDE = {1: 16, 2: 6, 3: 4}
_RECENT = Recent(5_000_000)  # numbers: 40 MB


class Surrogate:
    """`points` holds each run's place in the unit cube of the learner's parameters, and `runs` what
    it learnt: its beliefs, followed by its log similarities for any probes."""

    def __init__(self, setup: Setup, trials: Trials, probes: Probes | None, seed: int) -> None:
        parameters = setup.learner_parameters
        self._setup, self._parameters = setup, parameters
        self._trials, self._probes, self._seed = trials, probes, seed
        self._ones = np.ones((trials.n_labels, 1))
        side = np.linspace(0, 1, _GRID_SIDE.get(len(parameters), 3)).tolist()
        self.points: list[Sequence[float]] = [
            point[::-1] for point in itertools.product(side, repeat=len(parameters))
        ]
        self.runs = list(self._first_runs(side))
        self._smoothing = [0.2 * side[1] ** 3] * len(self.runs)
        self._fit()

    def _first_runs(self, side: Sequence[float]) -> list[Floats]:
        """A population fit needs the runs that each person's own fit did, so the latest are kept.
        Gibbs keeps its own, and a user's model may read files that have since changed."""
        setup, trials = self._setup, self._trials
        is_line = len(self._parameters) == 1 and not setup.is_batch
        run = partial(self._averaged_runs if is_line else self._grid_runs, side)
        if setup.is_batch or setup.source_digest:
            return run()
        key = Task(Surrogate, setup.for_choices(), trials, self._probes, self._seed).key()
        return _RECENT.get(key, run, len(self.points) * len(trials) * trials.n_labels)

    def _grid_runs(self, side: Sequence[float]) -> list[Floats]:
        setup, (first, *others), runs = self._setup, self._parameters, list[Floats]()
        along = [first.from_unit(unit) for unit in side]
        for _, *rest in self.points[:: len(side)]:
            values = setup.values | {
                p.name: p.from_unit(unit) for p, unit in zip(others, rest, strict=True)
            }
            beliefs = setup.model.predict_along(self._trials, values, self._seed, first.name, along)
            runs += list(self._learnt(beliefs, values, {first.name: np.array(along)}, self._seed))
        return runs

    def _averaged_runs(self, side: Sequence[float]) -> list[Floats]:
        """On so fine a grid, neighbouring runs differ mostly by the sampler's noise. Each gets its
        own seed, so that averaging neighbours reduces that noise."""
        from scipy.ndimage import gaussian_filter1d

        (parameter,), runs = self._parameters, []
        for number, unit in enumerate(side):
            values = self._setup.values | {parameter.name: parameter.from_unit(unit)}
            runs.append(self._run(values, derive_seed(self._seed, number)))
        return list(gaussian_filter1d(np.array(runs, dtype=float), sigma=1, axis=0, mode="nearest"))

    def at_points(self, points: Floats) -> Floats:
        """Shaped (points, trials + probes, labels)."""
        n_trials, n_labels = len(self._trials), self._trials.n_labels
        learnt: Floats = self._spline(points).reshape(len(points), -1, n_labels)
        odds = np.exp(learnt[:, :n_trials]).reshape(-1, n_labels)
        odds /= odds @ self._ones
        learnt[:, :n_trials] = odds.reshape(len(points), n_trials, n_labels)
        learnt[:, n_trials:][:, np.isnan(self.runs[0][n_trials:])] = np.nan
        return learnt

    def _run(self, values: Values, seed: int) -> Floats:
        beliefs = self._setup.model.predict(self._trials, values, seed)
        return np.asarray(self._learnt(np.array([beliefs]), values, {}, seed)[0])

    def _learnt(self, beliefs: Floats, values: Values, varied: Varied, seed: int) -> Floats:
        setup = self._setup.at(values)
        return setup.with_similarities(beliefs, self._trials, self._probes, varied, seed)

    def sample(self, values: Values) -> Floats:
        """Run the sampler itself, and pull the spline close to the result."""
        self.runs.append(self._run(values, self._seed))
        self.points.append(self._point(values))
        self._smoothing.append(self._smoothing[0] / 100)
        self._fit()
        return self.runs[-1]

    def _point(self, values: Values) -> list[float]:
        return [parameter.to_unit(values[parameter.name]) for parameter in self._parameters]

    def _fit(self) -> None:
        from scipy.interpolate import RBFInterpolator

        logs, n_trials = np.nan_to_num(self.runs, nan=1), len(self._trials)
        logs[:, :n_trials] = np.log(logs[:, :n_trials].clip(min=LEAST_PROBABILITY))
        self._spline = RBFInterpolator(
            np.array(self.points),
            logs.reshape(len(logs), -1),
            kernel="cubic",
            smoothing=np.array(self._smoothing),
        )
