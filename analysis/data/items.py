"""The one way to name an item, and people's responses to transfer items beside the models'."""

from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from ...modeling.compiled import Floats
from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.storage.session import Session
from ...study.trial import Trial

Predictions = Mapping[int, Floats]
"""A model's P(label), shaped (trials, labels), by the run's number."""

Classes = Mapping[str, Sequence[str]]
"""The labels that count as each kind of response."""

_NAMING_COLUMNS = ("item", "name", "image")
FEWEST_FOR_R2 = 3  # items: any two lie on a line
_LEAST_SPREAD = 0.005  # of probabilities: less may be a sampler's noise alone


def naming_columns(design: Design) -> Sequence[str]:
    """Those of `transfer_by`, or else a column that names items, or else the dimensions."""
    named = [column for column in _NAMING_COLUMNS if column in design.tags]
    return design.analysis.transfer_by or named[:1] or list(design.dimensions)


def unique_naming_columns(design: Design, items: Sequence[Trial]) -> Sequence[str]:
    """Columns that give each of these different items a name of its own."""
    files = [column for column in ("image", "sound") if column in design.tags]
    for column in (*_NAMING_COLUMNS, *files):
        names = {item.tags.get(column) for item in items}
        if len(names) == len(items) and all(names):
            return [column]
    return [*design.dimensions, *files]


def item_name(trial: Trial, design: Design, columns: Sequence[str]) -> tuple[str, ...]:
    """The item's values in these columns, or the cues that it shows; and then any context."""
    values = {column: (trial.features | trial.tags).get(column, "") for column in columns}
    cues = design.imported.cues if design.imported else ()
    if design.stimulus and design.stimulus.kind == "cues":
        cues = tuple(
            name for name, dimension in design.dimensions.items() if dimension.values == ("0", "1")
        )
    if values and values.keys() <= set(cues):
        name = "+".join(cue for cue, value in values.items() if value == "1") or "no cue"
    else:
        name = " ".join(
            f"{value:g}" if isinstance(value, float) else value
            for value in values.values()
            if value != ""
        )
    return tuple(filter(None, [name, trial.context]))


def informative(classes: Classes, design: Design) -> Classes:
    """Of two classes that hold every label, only the first: the second's share mirrors it."""
    is_split = len(classes) == 2 and sum(map(len, classes.values())) == len(design.labels)
    return dict([*classes.items()][: 1 if is_split else None])


def informative_labels(design: Design) -> list[str]:
    return list(informative({label: [label] for label in design.labels}, design))


def transfer_responses(
    dataset: Dataset,
    models: Mapping[str, Predictions],
    item_of: Callable[[Trial], Hashable],
    wanted: Sequence[str] | Callable[[Trial], Sequence[str]],
) -> pd.DataFrame:
    """A row for each transfer response, in the runs that every model predicts, indexed by run.

    It has the `item`, whether the response was among the `wanted` labels (`observed`), and each
    model's probability of that under the model's key. A trial with no labels is left out.
    """
    places = {label: place for place, label in enumerate(dataset.design.labels)}
    rows = []
    for number, run in enumerate(dataset.runs):
        for row in run.transfer_rows if all(number in model for model in models.values()) else ():
            trial, choice = run.trials[row], run.responses[row].value
            if choice and (labels := wanted(trial) if callable(wanted) else wanted):
                columns = [places[label] for label in labels]
                predicted = (model[number][row, columns].sum() for model in models.values())
                rows.append((number, item_of(trial), float(choice in labels), *predicted))
    return pd.DataFrame(rows, columns=["run", "item", "observed", *models]).set_index("run")


def transfer_r2(run: Session, predictions: Floats, labels: Sequence[str]) -> float | None:
    """R² of one run's predicted and observed proportions, over its distinct transfer items."""
    by_item: dict[object, list[int]] = {}
    for row in run.transfer_rows:
        if run.responses[row].value:
            trial = run.trials[row]
            by_item.setdefault((*trial.features.values(), trial.context), []).append(row)
    if len(by_item) < FEWEST_FOR_R2:
        return None
    chosen = np.array(run.choices)[:, None] == np.array(labels)
    observed = np.array([chosen[rows].mean(axis=0) for rows in by_item.values()])
    return squared_correlation(
        observed, np.array([predictions[rows].mean(axis=0) for rows in by_item.values()])
    )


def squared_correlation(observed: Floats, predicted: Floats) -> float | None:
    """Of (items, labels) proportions, with the labels pooled after centring each. It is undefined
    if either does not vary."""
    observed, predicted = observed - observed.mean(axis=0), predicted - predicted.mean(axis=0)
    if min(np.abs(observed).max(), np.abs(predicted).max()) < _LEAST_SPREAD:
        return None
    return float((observed * predicted).sum() ** 2 / (observed**2).sum() / (predicted**2).sum())
