"""Stimuli as cues that are present or absent, for the models that come from conditioning."""

from typing import NamedTuple

import numpy as np

from ..compiled import Floats, Ints
from ..model import Setting, Values
from ..trials import TrainingItems, Trials, training_items

CODING = Setting(
    "coding", "auto", ("auto", "presence", "values"),
    description="What a cue is. With presence, a dimension is one cue, which is present or absent. "
    "With values, each of its values is a cue. auto chooses from the design.",
)  # fmt: skip


class Cues(NamedTuple):
    present: Floats  # (trials, cues), 1 or 0
    nodes: Floats  # (distinct training items, cues)
    item_of_trial: Ints  # among the distinct items shown
    node_of_trial: Ints  # -1 if the item is no node
    n_shared: Ints  # (distinct items shown, nodes): the cues that both have
    dimension: Ints  # (cues,) the place of each one's dimension; the context's is last


def cues_of(trials: Trials, values: Values) -> Cues:
    return trials.derived(_CODINGS[values["coding"]])


def _by_values(trials: Trials) -> Cues:
    """Each value of each dimension is a cue."""
    return _coded(trials, {})


def _by_presence(trials: Trials) -> Cues:
    """A dimension's first value is no cue, unless the design says which are absent."""
    return _coded(trials, trials.space.absent or dict.fromkeys(trials.space.dimensions, 0))


def _as_designed(trials: Trials) -> Cues:
    """By presence if the design says which values are absent. Imported columns of 0 and 1 are also
    taken as presence, unless a training item is all 0, since nobody is shown a blank item."""
    space = trials.space
    if space.absent is not None:
        return _coded(trials, space.absent)
    are_flags = all(dimension.values == ("0", "1") for dimension in space.dimensions.values())
    never_blank = training_items(trials).features.any(axis=1).all()
    return _by_presence(trials) if are_flags and never_blank else _by_values(trials)


_CODINGS = {"auto": _as_designed, "presence": _by_presence, "values": _by_values}


def _coded(trials: Trials, absent: dict[str, int]) -> Cues:
    space = trials.space

    def as_cues(items: Trials | TrainingItems) -> Floats:
        columns = [
            items.features[:, place] == value
            for place, (name, dimension) in enumerate(space.dimensions.items())
            for value in range(len(dimension.values))
            if value != absent.get(name)
        ]
        columns += [items.context == value for value in range(len(space.contexts))]
        return np.array(columns, dtype=float).reshape(-1, len(items.context)).T.copy()

    present = as_cues(trials)
    taught = training_items(trials)
    nodes = as_cues(taught) if len(taught.context) else present[:0]
    shown, item_of_trial = np.unique(present, axis=0, return_inverse=True)
    places = {node.tobytes(): place for place, node in enumerate(nodes)}
    node_of_item = np.array([places.get(item.tobytes(), -1) for item in shown], dtype=np.int64)
    item_of_trial = item_of_trial.ravel()
    n_shared = (shown @ nodes.T).astype(np.int64)
    sizes = [
        len(dimension.values) - (name in absent) for name, dimension in space.dimensions.items()
    ]
    dimension = np.repeat(np.arange(len(sizes) + 1), [*sizes, len(space.contexts)])
    return Cues(present, nodes, item_of_trial, node_of_item[item_of_trial], n_shared, dimension)
