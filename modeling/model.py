"""What a model is: named parameters with bounds, and trials in, probabilities out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, InitVar, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..study.errors import SortalError
from .trials import Probes, Space, Trials, training_items, with_probes

Values = Mapping[str, Any]
Varied = Mapping[str, NDArray[np.float64]]
"""Several sets of values at once: an array for each parameter that differs among them."""
States = dict[str, NDArray[np.float64]]
"""A model's inner quantities by name, each with a number for every trial."""
ATTENTION = "attention_"  # before a dimension's name, among the states

# The usual `limits` of a parameter.
ANY_NUMBER, FROM_ZERO, PROPORTION = (-math.inf, math.inf), (0, math.inf), (0, 1)

_SMALL_SESSION = 100_000  # trials times distinct items


@dataclass(frozen=True)
class Parameter:
    """A number in a model, which can be set with `--set` or estimated by a fit.

    name: the key under which `predict` finds the number in `values`.
    default: its value when it is neither set nor fitted.
    search: the lowest and highest value that a fit tries.
    description: what it means, as `sortal models NAME` shows it.
    log: whether the search is spread evenly over the logarithms, as suits a rate or a scale.
    integer: whether it is a whole number.
    free: whether a fit estimates it, unless told otherwise.
    limits: the values that can be set. By default any from 0 up; with `log`, any above 0.
    typical: the range from which `sortal recover` draws true values. By default, `search`.
    replaces: the name of another parameter, if this one is another way to give that one's value.
    choices: for a whole number that picks among named things, their names.
    counted: whether AIC and BIC count it as a free parameter.
    defers_to_other_models: when several models are fitted, `--set` and `--free` skip this one if
        another of the models has a parameter of the same name. `gives_way` is an alias.

    >>> rate = Parameter("rate", 0.1, (0.01, 1), log=True, description="The learning rate.")
    >>> rate.from_unit(0.5)  # half-way through the search, on its log scale
    0.1
    >>> rate.objection(-1)
    'a finite number above 0'
    """

    name: str
    default: float
    search: tuple[float, float]
    _: KW_ONLY
    description: str = field(default="", compare=False)
    log: bool = False
    integer: bool = False
    free: bool = True
    limits: tuple[float, float] | None = None
    typical: tuple[float, float] | None = None
    replaces: str = ""
    choices: tuple[str, ...] = ()
    counted: bool = True
    defers_to_other_models: bool = False
    gives_way: InitVar[bool] = False

    def __post_init__(self, gives_way: bool) -> None:
        if gives_way:
            object.__setattr__(self, "defers_to_other_models", True)
        # 1 and 1.0 would hash differently in the cache.
        object.__setattr__(self, "default", float(self.default))
        for name in ("search", "limits", "typical"):
            if (ends := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(map(float, ends)))
        low, high = self.search
        if not -math.inf < low <= high < math.inf or (self.log and low <= 0):
            raise ValueError(f"{self.name}: search must be finite and rising, and above 0 with log")

    @property
    def allowed(self) -> str:
        """The values that can be set, in words."""
        if self.log and self.limits is None:
            return "a finite number above 0"
        low, high = self._limits
        return f"a finite number from {low:g} " + ("up" if high == math.inf else f"to {high:g}")

    @property
    def _limits(self) -> tuple[float, float]:
        return self.limits or (math.ulp(0) if self.log else min(0, self.search[0]), math.inf)

    def objection(self, value: float) -> str | None:
        """None if the value can be set. Otherwise what it should be, in words."""
        if not (self._limits[0] <= value <= self._limits[1] and math.isfinite(value)):
            return self.allowed
        return "a whole number" if self.integer and value != int(value) else None

    def checked(self, given: Any, place: str = "") -> float:
        """What the user gave, as a number. `place` begins the message if it cannot be set."""
        try:
            value = float(given)
        except (TypeError, ValueError):
            value = math.nan
        if wanted := self.objection(value):
            raise SortalError(f"{place}{self.name} cannot be {given}. Give {wanted}.")
        return value

    def from_unit(self, unit: float) -> float:
        """The value at a fraction of the way through the search bounds."""
        low, high = self.search
        if self.integer:
            return min(high, low + math.floor(unit * (high - low + 1)))
        if unit >= 1:
            return high
        return low * math.pow(high / low, unit) if self.log else low + (high - low) * unit

    def from_units(self, units: NDArray[np.float64]) -> NDArray[np.float64]:
        """`from_unit` for an array."""
        low, high = self.search
        if self.integer:
            return np.minimum(high, low + np.floor(units * (high - low + 1)))
        return np.minimum(
            high, low * (high / low) ** units if self.log else low + (high - low) * units
        )

    def to_unit(self, value: float) -> float:
        """How far through the search bounds a value lies, from 0 to 1."""
        low, high = self.search
        value = min(max(value, low), high)
        if self.integer:
            return (value - low + 0.5) / (high - low + 1)
        return math.log(value / low, high / low) if self.log else (value - low) / (high - low)


@dataclass(frozen=True)
class Setting:
    """A choice that is never fitted: one of `choices`, or else a whole number in `limits`."""

    name: str
    default: str | int
    choices: tuple[str, ...] = ()
    limits: tuple[int, int] = (1, 1_000_000)
    description: str = ""


class Bound(NamedTuple):
    """A model restated as a decision bound of `models.bounds`, for the quick search of those."""

    shape: int
    names: tuple[str, ...]  # of the numbers that the shape takes
    points: NDArray[np.float64]  # (trials, dimensions)
    constants: tuple[tuple[str, float], ...] = ()  # those numbers that are no parameters


class Model(ABC):
    """The base class of every model. A subclass needs a `name`, its `parameters` and `predict`.

    `predict` takes a person's `Trials`, the value of each parameter by name, and a seed for any
    random numbers. It returns the probability of each label on each trial, and may use only the
    feedback of earlier trials. It never sees the person's responses. sortal adds the response
    rule's parameters, `determinism` and `lapse`, to every model.

    This model expects each label in proportion to how often it has been taught:

    >>> import numpy as np
    >>> from sortal.modeling import Model, Parameter, Trials
    >>> from sortal.modeling.trials import Space
    >>> class BaseRates(Model):
    ...     name = "base-rates"
    ...     parameters = (Parameter("prior", 1, (0.1, 10), description="Each label's head start."),)
    ...
    ...     def predict(self, trials, values, seed):
    ...         taught = trials.label[:, None] == np.arange(trials.n_labels)
    ...         counts = values["prior"] + taught.cumsum(axis=0) - taught
    ...         return counts / counts.sum(axis=1, keepdims=True)
    >>> space = Space(labels=("A", "B"), contexts=(), dimensions={})
    >>> trials = Trials(space, np.empty((3, 0)), np.zeros(3, int), label=np.array([0, 0, 1]))
    >>> BaseRates().predict(trials, {"prior": 1}, seed=0).round(2).tolist()
    [[0.5, 0.5], [0.67, 0.33], [0.75, 0.25]]
    """

    name: str
    # Within a family, a parameter's name has one meaning: SUSTAIN's beta is not the RMC's.
    family: str = ""
    parameters: Sequence[Parameter] = ()
    settings: Sequence[Setting] = ()
    fitted_response_rules: Sequence[str] = ("lapse",)
    # An inference trial with feedback reaches a model as a labelled item. That is fair to one that
    # stores or counts items, and not to one that learns from its errors about the label.
    learns_from_inference: bool = False
    learns_from_observation: bool = True
    needs_nominal_dimensions: bool = False
    waits_for_every_label: bool = False  # it guesses until each has been taught
    ignores_items: bool = False
    learns_attention: bool = False  # which is then among its `inner_states`
    has_many_peaks: bool = False  # in its likelihood, which then gets a wider search
    has_narrow_peaks: bool = False  # too narrow for slopes to lead to them
    # If so: the parameters at whose high values the peaks crowd, as they do where fast learning is
    # erratic. At 2 or more, that search tries such values more often.
    crowding: Mapping[str, float] = {}
    is_fitted_by_spline: bool = True  # if it is sampled: see `estimation.surrogate`
    doubt_about_intervals: str = ""  # a warning, for the note of each fit

    @abstractmethod
    def predict(self, trials: Trials, values: Values, seed: int) -> NDArray[np.float64]:
        """P(label) on each trial, shaped (trials, labels), from the labels of earlier ones only."""

    def predict_many(
        self, trials: Trials, values: Values, varied: Varied, seed: int
    ) -> NDArray[np.float64]:
        """`predict` for several sets of values, shaped (sets, trials, labels)."""
        sets = each_set(values, varied)
        return np.array([self.predict(trials, one_set, seed) for one_set in sets], dtype=float)

    def predict_plainly(self, trials: Trials, values: Values) -> NDArray[np.float64] | None:
        """If `predict` is compiled: the same numbers, computed slowly from the equations."""
        return None

    def inner_states(self, trials: Trials, values: Values, seed: int) -> States:
        """Optional: the model's own quantities as each trial begins, for `predict --states`. If it
        `learns_attention`, the report draws those that are named `attention_<dimension>`."""
        return {}

    def category_similarity(self, trials: Trials, values: Values, seed: int) -> NDArray[np.float64]:
        """Optional: how similar each trial's item is to each category, shaped (trials, labels) and
        above 0. With it, the model can be fitted to recognition, typicality and inference."""
        raise NotImplementedError

    def has_similarity(self, space: Space, values: Values) -> bool:
        return type(self).category_similarity is not Model.category_similarity

    def log_similarities(
        self, trials: Trials, probes: Probes, values: Values, varied: Varied, seed: int
    ) -> NDArray[np.float64]:
        """For several sets, shaped (sets, probes, labels). NaN means nothing to go by."""
        probed, rows = with_probes(trials, probes)
        sets = each_set(values, varied)
        return np.log([self.category_similarity(probed, one, seed)[rows] for one in sets])

    def settings_for(self, space: Space) -> Sequence[Setting]:
        return self.settings

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        return self.parameters

    def why_unsuitable(self, space: Space, settings: Values) -> str | None:
        if self.needs_nominal_dimensions and space.continuous:
            return f"it needs nominal dimensions, and '{space.continuous[0]}' is continuous"
        return None

    def inference(self, settings: Values) -> str:
        """'exact' or 'local-map' without a seed; else 'particles', 'gibbs' or 'simulated'."""
        return "exact"

    def is_smooth(self, settings: Values) -> bool:
        """False if predictions jump as parameters change, which calls for a wider search."""
        return True

    def n_scouts(self, trials: Trials) -> int:
        """How many local searches a fit begins for each of its starts: see `estimation.search`."""
        return 48 if self.has_many_peaks else 1

    def bound(self, trials: Trials, values: Values) -> Bound | None:
        """The model as a decision bound, if it is one."""
        return None

    def predict_along(
        self, trials: Trials, values: Values, seed: int, name: str, grid: Sequence[float]
    ) -> NDArray[np.float64]:
        """Predictions at several values of one parameter. A sampler may share work among them."""
        return np.array([self.predict(trials, {**values, name: value}, seed) for value in grid])


class CompiledModel(Model):
    """A model that defines only `predict_many`, and gets `predict` from it."""

    @abstractmethod
    def predict_many(
        self, trials: Trials, values: Values, varied: Varied, seed: int
    ) -> NDArray[np.float64]: ...

    def predict(self, trials: Trials, values: Values, seed: int) -> NDArray[np.float64]:
        beliefs: NDArray[np.float64] = self.predict_many(trials, values, {}, seed)[0]
        return beliefs

    def n_scouts(self, trials: Trials) -> int:
        """In a small session, a batch of sets takes little longer than one."""
        is_small = len(trials) * len(training_items(trials).context) <= _SMALL_SESSION
        return max(super().n_scouts(trials), 4 if is_small else 1)


class SimulatedModel(Model):
    """A model whose prediction is the mean of random runs: `chains` batches of `runs` each. A
    simulated person is a single run."""

    def inference(self, settings: Values) -> str:
        return "simulated"

    def run_settings(self, runs: int) -> tuple[Setting, Setting]:
        return (
            Setting("chains", 4, limits=(1, 100),
                    description="Batches of runs. Their spread gives the Monte Carlo error."),
            Setting("runs", runs, limits=(1, 2000),
                    description="Simulated learners in each batch. A prediction is their mean."),
        )  # fmt: skip

    def n_runs(self, values: Values) -> int:
        return int(values["chains"] * values["runs"])


def each_set(values: Values, varied: Varied) -> list[Values]:
    """With nothing varied there is one."""
    rows = zip(*(column.tolist() for column in varied.values()), strict=True)
    return [{**values, **dict(zip(varied, row, strict=True))} for row in rows] or [values]


def attention_states(names: Sequence[str], attention: NDArray[np.float64]) -> States:
    """From an array shaped (trials, names)."""
    return {f"{ATTENTION}{name}": row for name, row in zip(names, attention.T, strict=True)}


def set_table(values: Values, varied: Varied, names: Sequence[str]) -> NDArray[np.float64]:
    """The named parameters' values, with a row for each set. With nothing varied there is one."""
    table = np.empty((max(map(len, varied.values()), default=1), len(names)))
    for column, name in enumerate(names):
        table[:, column] = varied[name] if name in varied else values[name]
    return table


def choice_parameter(name: str, choices: Collection[str], description: str) -> Parameter:
    """A parameter that picks one of the choices by its number, from 1."""
    ends = (1, len(choices))
    return Parameter(
        name, 1, ends, integer=True, limits=ends, choices=tuple(choices), description=description
    )


def needs_two_labels(space: Space) -> str | None:
    n_labels = len(space.labels)
    return None if n_labels == 2 else f"it needs two labels, and this study has {n_labels}"


def needs_contexts(space: Space) -> str | None:
    return None if len(space.contexts) > 1 else "it needs contexts, and this study has none"
