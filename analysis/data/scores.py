"""Tables with a row for each run, and the one way to group them and to average over people.

A run is one person's trials on one problem. These tables are indexed by the run's number, and hold
only our own columns. The user's factors join them when they are published, so that no name of the
user's can be mistaken for one of ours.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...study.answers import attention_of
from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.design.values import condition_name
from ..statistics import ALPHA

Row = dict[str, Any]
ByCondition = dict[str, pd.DataFrame]

_FEWEST_IN_A_POINT = 3  # people


def by_run(rows: Mapping[int, Row], n_runs: int, columns: Sequence[str] = ()) -> pd.DataFrame:
    found = [name for row in rows.values() for name in row]
    names = list(dict.fromkeys([*columns, *found]))
    return pd.DataFrame([rows.get(number, {}) for number in range(n_runs)], columns=names)


def plain_scores(dataset: Dataset) -> pd.DataFrame:
    """The scores that need no model, such as accuracy and the number of misses."""
    attention = {session.participant: attention_of(session) for session in dataset.sessions}
    rows = [dataset.summary_of(run) | attention[run.participant] for run in dataset.runs]
    return pd.DataFrame(rows).astype({"accuracy": float, "median_rt": float})


def conditions_of(dataset: Dataset) -> pd.DataFrame:
    """The participant, and a column for each factor."""
    rows = [run.identity | run.condition for run in dataset.runs]
    return pd.DataFrame(rows, columns=["participant", *dataset.design.factors])


def rows_by_condition(dataset: Dataset, table: pd.DataFrame) -> ByCondition:
    """The table's rows for each condition that has any, in the design's order."""
    runs: dict[str, list[int]] = {
        name: [] for name in map(condition_name, dataset.design.conditions)
    }
    for number, run in enumerate(dataset.runs):
        ordered = {factor: run.condition[factor] for factor in dataset.design.factors}
        runs[condition_name(ordered)].append(number)
    places = {name: np.flatnonzero(np.isin(table.index, runs[name])) for name in runs}
    return {name: table.take(rows) for name, rows in places.items() if len(rows)}


def stacked(tables: ByCondition) -> pd.DataFrame:
    """As one table, with the `condition` and the index as its first columns."""
    return pd.concat(tables, names=["condition"]).reset_index() if tables else pd.DataFrame()


def in_design_order(design: Design, conditions: pd.DataFrame) -> pd.DataFrame:
    ordered = conditions.copy(deep=False)
    for name, levels in design.factors.items():
        ordered[name] = pd.Categorical(conditions[name], list(levels))
    return ordered


def mean_over_people(rows: pd.DataFrame, by: Sequence[str], column: str = "score") -> pd.DataFrame:
    """For each level of `by`: the `n`, `mean` and `sd` of people's own means, and the 95% interval
    from `low` to `high`. Each person counts once, however many rows they have."""
    people = rows.groupby([*by, rows.index], observed=True)[column].mean()
    cells = people.groupby(level=[*by], observed=True)
    counts = cells.count()
    n, mean, sd = counts.to_numpy(), cells.mean().to_numpy(), cells.std().to_numpy()
    t = stdtrit(np.maximum(n - 1, 1), 1 - ALPHA / 2)
    half_width = np.where(n > 1, t * sd / np.sqrt(np.maximum(n, 1)), 0)
    ends = {"low": mean - half_width, "high": mean + half_width}
    return pd.DataFrame({"n": n, "mean": mean, "sd": sd, **ends}, counts.index)


def curve_along(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Means over people, without the points that rest on very few while others have more."""
    means = mean_over_people(rows.dropna(subset="score"), [column])
    return means[means["n"].ge(min(_FEWEST_IN_A_POINT, means["n"].max()))]
