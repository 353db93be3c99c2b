"""Generalization maps: the responses to each transfer item, by its place in the dimensions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from ....study.dataset import Dataset
from ....study.design.schema import Design
from ....study.trial import Trial
from ...data.items import Predictions, transfer_responses
from ...data.scores import ByCondition, mean_over_people, rows_by_condition

_MOST_PEOPLE, _MOST_ITEMS = 8, 200  # whose training items are marked


class ResponseMap(NamedTuple):
    """Each group's `items`, indexed by (context, *coordinates), with the label's `observed` share
    and any `predicted` one; and its `training` items, as (context, *coordinates, has the label)."""

    label: str
    items: ByCondition
    training: dict[str, list[tuple[Any, ...]]]


def response_map(
    dataset: Dataset,
    label: str,
    model: Predictions,
    groups: Mapping[str, "pd.Index[int]"] | None = None,
) -> ResponseMap:
    """With no predictions it shows people alone. The groups are the conditions, unless given."""
    design, models = dataset.design, {"predicted": model} if model else {}
    rows = transfer_responses(dataset, models, lambda trial: _place(design, trial), [label])
    rows, items, training = rows.dropna(), {}, {}
    if groups is None:
        everyone = pd.DataFrame(index=range(len(dataset.runs)))
        groups = {name: runs.index for name, runs in rows_by_condition(dataset, everyone).items()}
    for name, runs in groups.items():
        if len(responses := rows[rows.index.isin(runs)]):
            items[name] = pd.DataFrame(
                {
                    column: mean_over_people(responses, ["item"], column)["mean"]
                    for column in ("observed", *models)
                }
            )
            trials = (trial for run in runs[:_MOST_PEOPLE] for trial in dataset.runs[run].trials)
            taught = {
                (*_place(design, trial), trial.taught == label) for trial in trials if trial.taught
            }
            training[name] = sorted(taught) if len(taught) <= _MOST_ITEMS else []
    return ResponseMap(label, items, training)


def _place(design: Design, trial: Trial) -> tuple[Any, ...]:
    """A nominal value's coordinate is its place in the design's list, from 1."""
    coordinates = (
        dimension.values.index(str(trial.features[name])) + 1
        if dimension.values
        else float(trial.features[name])
        for name, dimension in design.dimensions.items()
    )
    return trial.context, *coordinates
