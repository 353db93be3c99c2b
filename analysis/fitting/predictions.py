"""Each trial's probabilities: as arrays for the figures, and as tables to publish."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.parallel.tasks import Outcome, Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import inner_states
from ...modeling.setups import Setup
from ...study.dataset import Dataset
from ...study.seeds import model_seed
from ...study.tables.table import free_names
from ..data.items import Predictions
from .runs import Run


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


def with_columns(table: pd.DataFrame, by_run: Iterable[Mapping[str, list[float]]]) -> pd.DataFrame:
    """A table of predictions, with further columns for each of its runs."""
    parts = [pd.DataFrame(columns, dtype=float) for columns in by_run]
    if not any(len(part.columns) for part in parts):
        return table
    added = pd.concat(parts, ignore_index=True)
    names = free_names(list(table.columns), added.columns, "the predictions")
    return table.join(added.rename(columns=names))


def states_of(
    cases: Iterable[tuple[Run, Setup]], study_seed: int, workers: Workers
) -> list[Outcome[dict[str, list[float]]]]:
    seed = model_seed(study_seed)
    tasks = [Task(inner_states, setup.for_choices(), run.trials, seed) for run, setup in cases]
    return workers.run(tasks, "Following the model's states")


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
