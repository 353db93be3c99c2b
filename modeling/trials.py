"""A participant's trials as arrays. Models see these, and never the responses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ..study.design.schema import ABSENT, Design, Dimension
from ..study.storage.session import Session
from ..study.trial import Trial

T = TypeVar("T")


@dataclass(frozen=True)
class Space:
    """The part of a design that matters to a model."""

    labels: tuple[str, ...]
    contexts: tuple[str, ...]
    dimensions: dict[str, Dimension]
    # For each dimension that is present or absent, the index of the absent value. None if unknown.
    absent: dict[str, int] | None = None
    shared_unit: bool | None = None  # of the continuous dimensions; None if the design is silent

    @classmethod
    def of(cls, design: Design) -> "Space":
        absent = _absences(design)
        return cls(design.labels, design.contexts, design.dimensions, absent, design.shared_unit)

    @property
    def nominal(self) -> list[str]:
        return [name for name, dimension in self.dimensions.items() if dimension.values]

    @property
    def continuous(self) -> list[str]:
        return [name for name, dimension in self.dimensions.items() if not dimension.values]

    @property
    def relations(self) -> list[str]:
        return [name for name, dimension in self.dimensions.items() if dimension.relation]

    @property
    def cues(self) -> list[str]:
        """The dimensions, and then the context if there is one."""
        return [*self.dimensions, *(["context"] if self.contexts else [])]

    @property
    def is_relation(self) -> NDArray[np.bool_]:
        """For each cue."""
        return np.isin(self.cues, self.relations)

    @property
    def parents(self) -> list[list[int]]:
        """For each cue, the places of the dimensions that it depends on."""
        named = [dimension.depends_on for dimension in self.dimensions.values()] + [()]
        return [list(map(self.cues.index, names)) for names in named[: len(self.cues)]]


def _absences(design: Design) -> dict[str, int] | None:
    if design.stimulus:
        features = design.stimulus.features.values() if design.stimulus.kind == "cues" else ()
        return {f.dimension: f.levels.index("") for f in features if f.dimension and "" in f.levels}
    cues = design.imported.cues if design.imported else ()
    return {
        name: dimension.values.index(ABSENT) if ABSENT in dimension.values else 0
        for name, dimension in design.dimensions.items()
        if name in cues or ABSENT in dimension.values
    } or None


@dataclass(frozen=True)
class TrainingItems:
    """Distinct items, without their labels, in the order in which they are first taught."""

    features: NDArray[np.float64]
    context: NDArray[np.int64]


@dataclass(frozen=True)
class Trials:
    """One person's trials in the order shown, as a model's `predict` receives them.

    space: the names of the labels, the contexts and the dimensions.
    features: (trials, dimensions). A nominal value is its index among the dimension's values.
    context: (trials,) indices; all 0 in a design without contexts.
    label: (trials,) the index of the label given as feedback, or -1 where there was none.
    planned: the items that a whole session would teach, if those are known.

    Two training trials and then a test trial, with one continuous dimension:

    >>> import numpy as np
    >>> from sortal.modeling import Trials
    >>> from sortal.modeling.trials import Space
    >>> from sortal.study.design.schema import Dimension
    >>> space = Space(("A", "B"), (), {"size": Dimension(kind="continuous")})
    >>> sizes = np.array([[2.0], [9.0], [5.0]])
    >>> trials = Trials(space, sizes, context=np.zeros(3, int), label=np.array([0, 1, -1]))
    >>> len(trials), trials.n_labels
    (3, 2)
    >>> trials.columns(["size"])[trials.label >= 0].tolist()
    [[2.0], [9.0]]
    """

    space: Space
    features: NDArray[np.float64]
    context: NDArray[np.int64]
    label: NDArray[np.int64]
    planned: TrainingItems | None = None
    _derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.label)

    @property
    def n_labels(self) -> int:
        return len(self.space.labels)

    def columns(self, names: Sequence[str]) -> NDArray[np.float64]:
        """The features on the named dimensions, shaped (trials, names)."""
        order = list(self.space.dimensions)
        return self.features[:, [order.index(name) for name in names]]

    def derived(self, compute: Callable[["Trials"], T]) -> T:
        """`compute(self)`, worked out once however many parameter values a fit tries."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return cast(T, self._derived[compute])


class Probes(NamedTuple):
    """Items that a learner is asked about, and does not learn from."""

    rows: NDArray[np.int64]  # each is judged by what was learnt before this trial
    features: NDArray[np.float64]

    @classmethod
    def of(cls, trials: Trials, rows: NDArray[np.int64]) -> "Probes":
        """These trials' own items."""
        return cls(rows, trials.features[rows])

    @property
    def n_items(self) -> int:
        return len(self.rows)


def with_probes(trials: Trials, probes: Probes) -> tuple[Trials, NDArray[np.int64]]:
    """The trials with the probes among them, as trials without feedback, and each probe's row
    there. A probe that is its trial's own item adds no trial."""
    added = np.flatnonzero((probes.features != trials.features[probes.rows]).any(axis=1))
    if not len(added):
        return trials, probes.rows
    origins = np.append(probes.rows[added], np.arange(len(trials)))
    order = np.argsort(origins, kind="stable")
    features = np.vstack([probes.features[added], trials.features])[order]
    label = np.append(np.full(len(added), -1), trials.label)[order]
    places = np.argsort(order)
    rows = places[len(added) + probes.rows]
    rows[added] = places[: len(added)]
    context = trials.context[origins[order]]
    return Trials(trials.space, features, context, label, training_items(trials)), rows


def indices_of(names: Sequence[str], known: Sequence[str]) -> NDArray[np.int64]:
    """Each name's place among the known ones, or -1 for an empty name."""
    places = {"": -1} | {name: place for place, name in enumerate(known)}
    return np.array([places[name] for name in names], dtype=np.int64)


def encode(trials: Sequence[Trial], space: Space, planned: TrainingItems | None = None) -> Trials:
    columns = [[trial.features[name] for trial in trials] for name in space.dimensions]
    features, context = _as_arrays(columns, [trial.context for trial in trials], space)
    # A later stage's own labels teach a model nothing.
    taught = [trial.taught if trial.taught in space.labels else "" for trial in trials]
    label = indices_of(taught, space.labels)
    return Trials(space, features, context, label, planned)


def planned_items(session: Session, space: Space) -> TrainingItems | None:
    """The items that the person's whole session would teach. None for imported data."""
    items = (
        session.items_to_be_taught([*space.dimensions, "context"]) if session.record.plan else []
    )
    if not items:
        return None
    *columns, contexts = zip(*items, strict=True)
    return TrainingItems(*_as_arrays(columns, contexts, space))


def _as_arrays(
    columns: Sequence[Sequence[Any]], contexts: Sequence[str], space: Space
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    features = np.empty((len(contexts), len(columns)))
    for place, (cells, dimension) in enumerate(
        zip(columns, space.dimensions.values(), strict=True)
    ):
        features[:, place] = indices_of(cells, dimension.values) if dimension.values else cells
    return features, indices_of(contexts, space.contexts).clip(min=0)


def taught_items(trials: Trials) -> TrainingItems:
    """The items that these trials teach."""
    rows = np.column_stack([trials.features, trials.context])[trials.label >= 0] + 0.0  # no -0.0
    distinct = np.reshape([*dict.fromkeys(map(tuple, rows.tolist()))], (-1, rows.shape[1]))
    return TrainingItems(distinct[:, :-1], distinct[:, -1].astype(np.int64))


def training_items(trials: Trials) -> TrainingItems:
    """The items from which a model takes its nodes, scales and priors. They are the planned ones
    if there is a plan, so that no prediction depends on where the log ends."""
    return trials.planned or trials.derived(taught_items)


def unit_features(trials: Trials) -> NDArray[np.float64]:
    """Features scaled to 0..1: by their values or range, or else by the training items."""
    return _scaled(trials.features, trials)


def ends_of_dimensions(trials: Trials) -> NDArray[np.float64]:
    """Each dimension's lowest and highest value, shaped (dimensions, 2)."""
    taught = training_items(trials).features
    known = taught if len(taught) else trials.features
    ends = np.empty((len(trials.space.dimensions), 2))
    for column, dimension in enumerate(trials.space.dimensions.values()):
        ends[column] = dimension.range or (0, len(dimension.values) - 1)
        if not dimension.values and not dimension.range and len(known):
            ends[column] = known[:, column].min(), known[:, column].max()
    return ends


def _scaled(features: NDArray[np.float64], trials: Trials) -> NDArray[np.float64]:
    """With a shared unit, the widest continuous dimension fills 0..1, and the rest are centred."""
    space, (low, high) = trials.space, ends_of_dimensions(trials).T
    if space.shared_unit and space.continuous:
        is_continuous = np.isin(list(space.dimensions), space.continuous)
        spare = ((high - low)[is_continuous].max() - (high - low)) * is_continuous / 2
        low, high = low - spare, high + spare
    return np.asarray((features - low) / np.where(high != low, high - low, 1))


class Exemplars(NamedTuple):
    """Stimuli as points, and the exemplar nodes that they are compared with. The distance on a cue
    is min(|difference|, cap). A nominal cue's cap is 1, so any two of its values are 1 apart."""

    points: NDArray[np.float64]  # (trials, cues)
    caps: NDArray[np.float64]  # (cues,)
    nodes: NDArray[np.float64]  # (cues, distinct training items), in order of first appearance
    node_of_trial: NDArray[np.int64]  # (trials,), -1 if the item is no node

    def distances(self, trial: int) -> NDArray[np.float64]:
        """From a trial's item to each node on each cue: (nodes, cues)."""
        return np.asarray(np.minimum(np.abs(self.nodes.T - self.points[trial]), self.caps))


def exemplars(trials: Trials) -> Exemplars:
    """With a node for each training item."""
    return _with_nodes(trials, training_items(trials))


def exemplars_met(trials: Trials) -> Exemplars:
    """With a node for each item that these trials teach."""
    return _with_nodes(trials, trials.derived(taught_items))


def _with_nodes(trials: Trials, items: TrainingItems) -> Exemplars:
    nominal = [bool(dimension.values) for dimension in trials.space.dimensions.values()]

    def as_points(stimuli: Trials | TrainingItems) -> NDArray[np.float64]:
        points = np.where(nominal, stimuli.features, _scaled(stimuli.features, trials))
        return np.column_stack([points, stimuli.context]) if trials.space.contexts else points

    points, nodes = as_points(trials), as_points(items)
    places = {tuple(node): place for place, node in enumerate(nodes.tolist())}
    return Exemplars(
        np.ascontiguousarray(points),
        np.where([*nominal, True], 1.0, np.inf)[: points.shape[1]],
        np.ascontiguousarray(nodes.T),
        np.array([places.get(tuple(point), -1) for point in points.tolist()], dtype=np.int64),
    )


def nominal_cues(trials: Trials) -> tuple[NDArray[np.int64], list[int]]:
    """An all-nominal design's cues as indices, (trials, cues), and each cue's number of values."""
    space = trials.space
    codes = np.column_stack([trials.features.astype(np.int64), trials.context])
    sizes = [len(dimension.values) for dimension in space.dimensions.values()]
    return codes[:, : len(space.cues)], sizes + ([len(space.contexts)] if space.contexts else [])


def first_informed_trial(trials: Trials) -> int:
    """The index of the first trial before which every label has been given as feedback."""
    shown = trials.label.tolist()
    if not set(shown) >= set(range(trials.n_labels)):
        return len(shown)
    return int(max(shown.index(label) for label in range(trials.n_labels)) + 1)
