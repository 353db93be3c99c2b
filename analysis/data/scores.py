"""Tables with a row for each run, indexed by its number.

They hold only our own columns. The user's factors join them when they are published, so that no
name of the user's can be mistaken for one of ours.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ...study.answers import attention_of
from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.design.values import condition_name

Row = dict[str, Any]


def by_run(rows: Mapping[int, Row], n_runs: int, columns: Sequence[str] = ()) -> pd.DataFrame:
    found = [name for row in rows.values() for name in row]
    names = list(dict.fromkeys([*columns, *found]))
    return pd.DataFrame([rows.get(number, {}) for number in range(n_runs)], columns=names)


def plain_scores(dataset: Dataset) -> pd.DataFrame:
    """What needs no model."""
    attention = {each.participant: attention_of(each) for each in dataset.sessions}
    rows = [dataset.summary_of(run) | attention[run.participant] for run in dataset.runs]
    return pd.DataFrame(rows).astype({"accuracy": float, "median_rt": float})


def accuracy_by_phase(dataset: Dataset) -> pd.DataFrame:
    """A column for each phase with right answers, if there are several."""
    runs = dataset.runs
    phases = dict.fromkeys(trial.phase for run in runs for trial in run.trials if trial.answer)
    columns = {phase: [run.accuracy(phase) for run in runs] for phase in phases if len(phases) > 1}
    return pd.DataFrame(columns, index=range(len(runs)), dtype=float)


def conditions_of(dataset: Dataset) -> pd.DataFrame:
    """The participant, and a column for each factor."""
    rows = [run.identity | run.condition for run in dataset.runs]
    return pd.DataFrame(rows, columns=["participant", *dataset.design.factors])


def rows_by_condition(dataset: Dataset, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """In the design's order, and without the conditions that have no row."""
    numbers: dict[str, list[int]] = {condition_name(each): [] for each in dataset.design.conditions}
    for number, run in enumerate(dataset.runs):
        ordered = {factor: run.condition[factor] for factor in dataset.design.factors}
        numbers[condition_name(ordered)].append(number)
    groups = {name: table[table.index.isin(own)] for name, own in numbers.items()}
    return {name: rows for name, rows in groups.items() if len(rows)}


def in_design_order(design: Design, conditions: pd.DataFrame) -> pd.DataFrame:
    kinds = {name: pd.CategoricalDtype(list(levels)) for name, levels in design.factors.items()}
    return conditions.astype(kinds)
