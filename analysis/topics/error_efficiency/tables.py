import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....modeling.parallel.tasks import Task
from ....modeling.parallel.workers import Workers
from ....modeling.replay import model_errors
from ....modeling.setups import Setup
from ....modeling.trials import indices_of
from ....study.seeds import model_seed
from ....study.trial import CATEGORY
from ...data.scores import ByCondition, Row, by_run, rows_by_condition
from ..base import Analysis, Columns
from ..shared.anova import Anova, NoTest, anova_of

_CONTINUITY = 0.5  # added to both counts, since someone may make no error


class ErrorEfficiency(NamedTuple):
    observer: Setup
    people: ByCondition
    summary: pd.DataFrame
    anova: Anova | NoTest


def measure(analysis: Analysis, workers: Workers) -> pd.DataFrame:
    """Each run's errors on the category choices that had feedback. A miss is an error."""
    design, observer, tasks = analysis.dataset.design, analysis.plan.observer, []
    rows: dict[int, Row] = {}
    for run in analysis.runs:
        right = [
            trial.answer if trial.asked == CATEGORY and trial.taught else ""
            for trial in run.session.trials
        ]
        answers = indices_of(right, design.labels)
        if len(scored := np.flatnonzero(answers >= 0)):
            rows[run.number] = {"errors": int((run.choices != answers)[scored].sum())}
            if observer:
                seed = model_seed(design.seed)
                tasks.append(
                    Task(model_errors, observer, run.trials, scored, answers[scored], seed)
                )
    outcomes = workers.run(tasks, "Counting the observer's errors")
    for row, outcome in zip(rows.values(), outcomes, strict=False):
        if outcome.result is None:
            row["note"] = outcome.failure
        else:
            efficiency = (outcome.result + _CONTINUITY) / (row["errors"] + _CONTINUITY)
            row |= {"model_errors": outcome.result, "error_efficiency": efficiency}
            row["log_error_efficiency"] = math.log(efficiency)
    names = ("errors", "model_errors", "error_efficiency", "log_error_efficiency")
    return by_run(rows, len(analysis.runs), names).astype({"errors": "Int64"})


def columns(analysis: Analysis) -> Columns:
    if observer := analysis.plan.observer:
        yield pd.DataFrame({"observer": observer.name}, analysis.scores.index), ""
    yield analysis.measured(measure), ""


def compute(analysis: Analysis) -> ErrorEfficiency | None:
    table = analysis.measured(measure).dropna(subset="error_efficiency")
    if table.empty or analysis.plan.observer is None:
        return None
    people = rows_by_condition(analysis.dataset, table)
    summary = pd.DataFrame(
        {"condition": name, "n": len(rows), "mean_errors": rows["errors"].mean()}
        | {"mean_model_errors": rows["model_errors"].mean()}
        | {"geometric_mean_efficiency": np.exp(rows["log_error_efficiency"].mean())}
        for name, rows in people.items()
    )
    anova = anova_of(analysis.dataset, table["log_error_efficiency"])
    return ErrorEfficiency(analysis.plan.observer, people, summary, anova)
