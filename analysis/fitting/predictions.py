"""Each trial's probabilities: as arrays for the figures, and as tables to publish."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.parallel.tasks import Outcome
from ...study.dataset import Dataset
from ...study.tables.table import free_names
from ..data.items import Predictions


def predictions_in(outcomes: Mapping[int, Outcome[Any]]) -> Predictions:
    return {
        number: np.array(outcome.result["predictions"])
        for number, outcome in outcomes.items()
        if outcome.result
    }


def prediction_table(dataset: Dataset, predictions: Predictions) -> pd.DataFrame:
    labels, runs = dataset.design.labels, [dataset.runs[number] for number in predictions]
    table = pd.DataFrame(
        np.concatenate([np.empty((0, len(labels))), *predictions.values()]),
        columns=[f"p_{label}" for label in labels],
    )
    table.insert(0, "participant", [run.participant for run in runs for _ in run.trials])
    table.insert(1, "trial", [number for run in runs for number in run.numbers])
    return table


def joined_to_trials(table: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    if table.empty:
        return table
    keys, trials = ["participant", "trial"], dataset.trials
    names = free_names(
        list(table.columns),
        [name for name in trials.columns if name not in keys],
        "the predictions",
    )
    return table.merge(trials.rename(columns=names), on=keys, how="left", validate="many_to_one")
