from typing import NamedTuple

import pandas as pd

from ....study.design.logged import has_kind, has_second_task
from ...data.scores import rows_by_condition
from ..base import Analysis


class SecondTask(NamedTuple):
    mean: float
    lowest: float
    by_condition: pd.DataFrame


def compute(analysis: Analysis) -> SecondTask | None:
    """Recognition has a topic of its own."""
    dataset = analysis.dataset
    if not has_second_task(dataset.design) or has_kind(
        dataset.design, "recognition", "second_task"
    ):
        return None
    people = pd.DataFrame(
        {"score": [run.second_task_accuracy for run in dataset.runs]}, dtype=float
    )
    if (people := people.dropna()).empty:
        return None
    table = pd.DataFrame(
        {"condition": name, "n": len(rows)}
        | {"mean": rows["score"].mean(), "sd": rows["score"].std(), "lowest": rows["score"].min()}
        for name, rows in rows_by_condition(dataset, people).items()
    )
    return SecondTask(people["score"].mean(), people["score"].min(), table)
