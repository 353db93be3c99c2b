"""A participant's trials as arrays. Models see these, and never the responses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ..study.design.schema import Design, Dimension
from ..study.trial import Trial

T = TypeVar("T")


@dataclass(frozen=True)
class Space:
    """The part of a design that matters to a model."""

    labels: tuple[str, ...]
    contexts: tuple[str, ...]
    dimensions: dict[str, Dimension]

    @classmethod
    def of(cls, design: Design) -> "Space":
        return cls(design.labels, design.contexts, design.dimensions)

    @property
    def nominal(self) -> list[str]:
        return [name for name, dimension in self.dimensions.items() if dimension.values]

    @property
    def continuous(self) -> list[str]:
        return [name for name, dimension in self.dimensions.items() if not dimension.values]

    @property
    def cues(self) -> list[str]:
        """The dimensions, and then the context if there is one."""
        return [*self.dimensions, *["context"] * bool(self.contexts)]


@dataclass(frozen=True)
class Trials:
    """Trials in the order shown.

    features: (trials, dimensions). A nominal value is its index among the dimension's values.
    context: (trials,) indices; all 0 in a design without contexts.
    label: (trials,) the index of the label given as feedback, or -1 where there was none.
    """

    space: Space
    features: NDArray[np.float64]
    context: NDArray[np.int64]
    label: NDArray[np.int64]
    _derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.label)

    @property
    def n_labels(self) -> int:
        return len(self.space.labels)

    def columns(self, names: Sequence[str]) -> NDArray[np.float64]:
        order = list(self.space.dimensions)
        return self.features[:, [order.index(name) for name in names]]

    def derived(self, compute: Callable[["Trials"], T]) -> T:
        """`compute(self)`, worked out once however many parameter values a fit tries."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return cast(T, self._derived[compute])


def indices_of(names: Sequence[str], known: Sequence[str]) -> NDArray[np.int64]:
    """Each name's place among the known ones, or -1 for an empty name."""
    places = {"": -1} | {name: place for place, name in enumerate(known)}
    return np.array([places[name] for name in names], dtype=np.int64)


def encode(trials: Sequence[Trial], space: Space) -> Trials:
    features = np.empty((len(trials), len(space.dimensions)))
    for column, (name, dimension) in enumerate(space.dimensions.items()):
        cells: list[Any] = [trial.features[name] for trial in trials]
        features[:, column] = indices_of(cells, dimension.values) if dimension.values else cells
    context = indices_of([trial.context for trial in trials], space.contexts).clip(min=0)
    label = indices_of([trial.label if trial.feedback else "" for trial in trials], space.labels)
    return Trials(space, features, context, label)


def unit_features(trials: Trials) -> NDArray[np.float64]:
    """Features scaled to 0..1: by their values or range, or else by the training items."""
    taught = trials.features[trials.label >= 0]
    seen = taught if len(taught) else trials.features
    scaled = np.empty_like(trials.features)
    for column, dimension in enumerate(trials.space.dimensions.values()):
        low, high = dimension.range or (0, len(dimension.values) - 1)
        if not dimension.values and not dimension.range and len(seen):
            low, high = seen[:, column].min(), seen[:, column].max()
        scaled[:, column] = (trials.features[:, column] - low) / (high - low or 1)
    return scaled


class Exemplars(NamedTuple):
    """Stimuli as points. Two differ on a cue by min(|difference|, cap), so that any two nominal
    values are 1 apart."""

    points: NDArray[np.float64]  # (trials, cues)
    caps: NDArray[np.float64]  # (cues,)
    nodes: NDArray[np.float64]  # (cues, distinct training items), in order of first appearance
    node_of_trial: NDArray[np.int64]  # (trials,), -1 without feedback


def exemplars(trials: Trials) -> Exemplars:
    nominal = np.array([bool(dimension.values) for dimension in trials.space.dimensions.values()])
    points = np.where(nominal, trials.features, unit_features(trials))
    if trials.space.contexts:
        points, nominal = np.column_stack([points, trials.context]), np.append(nominal, True)
    nodes: dict[tuple[float, ...], int] = {}
    node_of_trial = [
        nodes.setdefault(tuple(point), len(nodes)) if label >= 0 else -1
        for point, label in zip(points.tolist(), trials.label, strict=True)
    ]
    return Exemplars(
        np.ascontiguousarray(points),
        np.where(nominal, 1.0, np.inf),
        np.ascontiguousarray(np.reshape(list(nodes), (len(nodes), len(nominal))).T, dtype=float),
        np.array(node_of_trial, dtype=np.int64),
    )


def nominal_cues(trials: Trials) -> tuple[NDArray[np.int64], list[int]]:
    """An all-nominal design's cues as indices, (trials, cues), and each cue's number of values."""
    space = trials.space
    codes = np.column_stack([trials.features.astype(np.int64), trials.context])
    sizes = [len(dimension.values) for dimension in space.dimensions.values()]
    return codes[:, : len(space.cues)], sizes + [len(space.contexts)] * bool(space.contexts)


def first_informed_trial(trials: Trials) -> int:
    """The index of the first trial before which every label has been given as feedback."""
    shown = trials.label.tolist()
    if not set(shown) >= set(range(trials.n_labels)):
        return len(shown)
    return int(max(shown.index(label) for label in range(trials.n_labels)) + 1)
