"""Ratings of typicality or confidence, by item."""

import pandas as pd

from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.trial import Trial
from ..data.scores import rows_by_condition


def _ratings(dataset: Dataset, phase: str) -> pd.DataFrame:
    """A row for each, indexed by run."""
    rows = [
        (number, _item_of(trial, dataset.design), trial.label, float(response.rating))
        for number, run in enumerate(dataset.runs)
        for trial, response in zip(run.trials, run.responses, strict=True)
        if trial.phase == phase and response.rating
    ]
    return pd.DataFrame(rows, columns=["run", "item", "label", "rating"]).set_index("run")


def _item_of(trial: Trial, design: Design) -> str:
    """By the columns of `transfer_by`, or else by its dimensions if the items are listed."""
    facts = trial.features | trial.tags
    names = design.analysis.transfer_by or (
        design.dimensions if design.generators == ["items"] else ()
    )
    values = (facts.get(name, "") for name in names)
    words = [f"{value:g}" if isinstance(value, float) else value for value in values]
    return " ".join(filter(None, [*words, trial.context])) or "all"


def ratings_by_item(dataset: Dataset, phase: str) -> pd.DataFrame:
    tables = {
        condition: rows.groupby(["item", "label", "run"])["rating"]
        .mean()
        .groupby(["item", "label"])
        .agg(n="size", mean="mean", sd="std")
        for condition, rows in rows_by_condition(dataset, _ratings(dataset, phase)).items()
    }
    return pd.DataFrame(pd.concat(tables, names=["condition"])).reset_index()
