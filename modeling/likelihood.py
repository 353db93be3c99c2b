"""One person's likelihood, as a function on the unit cube of the free parameters."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from .compiled import Floats, Ints
from .model import Parameter, Values
from .response import LEAST_PROBABILITY, RESPONSE_RULES, log_likelihood
from .setups import Setup
from .trials import Trials

_RULE_NAMES = {rule.name for rule in RESPONSE_RULES}
_GRID_SIDE = {1: 16, 2: 6, 3: 4}


class Likelihood:
    def __init__(self, setup: Setup, trials: Trials, responses: Ints, seed: int) -> None:
        self._setup, self._responses = setup, responses
        self._own = [each for each in setup.free if each.name not in _RULE_NAMES]
        self._latest: tuple[list[float], Floats] | None = None
        model = setup.model
        self._predict: Callable[[Values], Floats] = lambda values: model.predict(
            trials, values, seed
        )
        if setup.is_sampled and self._own:
            self._predict = _smoothed(setup, self._own, trials, seed)

    def values_at(self, point: Sequence[float]) -> dict[str, float]:
        free = zip(self._setup.free, point, strict=True)
        return {parameter.name: float(parameter.from_unit(unit)) for parameter, unit in free}

    def __call__(self, point: Sequence[float], rows: Ints) -> float:
        values = self._setup.values | self.values_at(point)
        own = [values[parameter.name] for parameter in self._own]
        # A change to a response rule alone needs no new run of the model.
        if self._latest is None or self._latest[0] != own:
            self._latest = own, np.ascontiguousarray(self._predict(values), dtype=float)
        rules = values["determinism"], values["lapse"]
        return log_likelihood(self._latest[1], rows, self._responses, *rules)


def _smoothed(
    setup: Setup, parameters: Sequence[Parameter], trials: Trials, seed: int
) -> Callable[[Values], Floats]:
    """A sampler's predictions jitter from one parameter value to the next, which defeats an
    optimiser. So it is run on a grid, and a smoothing spline through the grid stands in for it."""
    from scipy.interpolate import RBFInterpolator

    first, *others = parameters
    side = np.linspace(0, 1, _GRID_SIDE.get(len(parameters), 3))
    along = [first.from_unit(unit) for unit in side.tolist()]
    points, runs = [], []
    for rest in itertools.product(side.tolist(), repeat=len(others)):
        values = setup.values | {p.name: p.from_unit(u) for p, u in zip(others, rest, strict=True)}
        runs += list(setup.model.predict_along(trials, values, seed, first.name, along))
        points += [(unit, *rest) for unit in side]
    logs = np.log(np.nan_to_num(runs, nan=1).clip(min=LEAST_PROBABILITY)).reshape(len(runs), -1)
    spline = RBFInterpolator(np.array(points), logs, kernel="cubic", smoothing=0.2 * side[1] ** 3)
    ones = np.ones((trials.n_labels, 1))

    def predict(values: Values) -> Floats:
        point = np.array([[parameter.to_unit(values[parameter.name]) for parameter in parameters]])
        odds = np.exp(spline(point)).reshape(len(trials), trials.n_labels)
        beliefs: Floats = odds / (odds @ ones)
        return beliefs

    return predict
