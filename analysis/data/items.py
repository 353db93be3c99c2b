"""Each transfer item's responses, beside what the fitted models give for it."""

from collections.abc import Mapping

import pandas as pd

from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.tables.names import beside
from ...study.trial import Trial
from ..fitting.predictions import ByRun
from .scores import rows_by_condition

_NAMING_COLUMNS = ("item", "name", "image")


def item_name(trial: Trial, design: Design, before_context: str = " ") -> str:
    """By `transfer_by` or a column that names items, and else by its dimensions."""
    names = (
        design.analysis.transfer_by or [each for each in _NAMING_COLUMNS if each in design.tags][:1]
    )
    values = ((trial.features | trial.tags).get(name, "") for name in names or design.dimensions)
    words = [f"{value:g}" if isinstance(value, float) else value for value in values]
    return before_context.join(filter(None, [" ".join(filter(None, words)), trial.context]))


def names_mix_answers(dataset: Dataset) -> bool:
    """Whether a name, such as "new", covers one person's items from several categories."""
    for run in dataset.runs if dataset.design.analysis.transfer_by else ():
        trials = (run.trials[row] for row in run.transfer_rows)
        pairs = {
            (item_name(trial, dataset.design), trial.answer) for trial in trials if trial.answer
        }
        if len(pairs) > len(dict(pairs)):
            return True
    return False


def informative(
    classes: Mapping[str, tuple[str, ...]], design: Design
) -> dict[str, tuple[str, ...]]:
    """Of two classes that hold every label, the second's share only mirrors the first's."""
    is_split = len(classes) == 2 and sum(map(len, classes.values())) == len(design.labels)
    return dict([*classes.items()][: 1 if is_split else None])


def observed_and_fitted(dataset: Dataset, models: Mapping[str, ByRun]) -> pd.DataFrame:
    """A row for each condition, item and response. The response is the right one where names
    mix categories; and else the recoded classes, or the labels."""
    design = dataset.design
    answered = [
        (number, row, run.trials[row], run.responses[row].value)
        for number, run in enumerate(dataset.runs)
        if all(number in each for each in models.values())
        for row in run.transfer_rows
        if run.responses[row].value
    ]
    classes = informative(
        design.analysis.recode or {each: (each,) for each in design.labels}, design
    )
    is_scored = names_mix_answers(dataset)
    rows = [
        (
            number,
            item_name(trial, design),
            name,
            float(choice in labels),
            *(
                sum(each[number][row, design.labels.index(label)] for label in labels)
                for each in models.values()
            ),
        )
        for number, row, trial, choice in answered
        for name, labels in (
            {"correct": (trial.answer,)} if is_scored and trial.answer else classes
        ).items()
    ]
    ours = ["run", "item", "response", "observed"]
    columns = [*ours, *beside([*ours, "condition"], models, "the table of fitted items").values()]
    frame = pd.DataFrame(rows, columns=columns).set_index("run")
    tables = {
        condition: own.groupby(["item", "response"]).mean()
        for condition, own in rows_by_condition(dataset, frame).items()
    }
    return (
        pd.DataFrame(pd.concat(tables, names=["condition"])).reset_index()
        if tables
        else pd.DataFrame()
    )
