"""Error efficiency: the observer's errors over the person's, on the same trials."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import model_errors
from ...modeling.setups import Setup
from ...modeling.trials import indices_of
from ...study.design.schema import Design
from ...study.seeds import model_seed
from ...study.trial import CATEGORY
from ..data.scores import Row, by_run
from ..fitting.runs import Run

_CONTINUITY = 0.5  # added to both counts, since someone may make no error


def error_table(
    design: Design, runs: Sequence[Run], observer: Setup | None, workers: Workers
) -> pd.DataFrame:
    """Over the trials with feedback that each run was asked to answer. A miss is an error."""
    rows: dict[int, Row] = {}
    tasks = []
    for run in runs:
        answers = indices_of(
            [
                trial.answer if trial.asked == CATEGORY and trial.taught else ""
                for trial in run.session.trials
            ],
            design.labels,
        )
        if len(scored := np.flatnonzero(answers >= 0)):
            rows[run.number] = {"errors": int((run.choices != answers)[scored].sum())}
            if observer:
                seed = model_seed(design.seed)
                tasks.append(
                    Task(model_errors, observer, run.trials, scored, answers[scored], seed)
                )
    for row, outcome in zip(
        rows.values(), workers.run(tasks, "Counting the observer's errors"), strict=False
    ):
        if outcome.result is None:
            row["note"] = outcome.failure
        else:
            efficiency = (outcome.result + _CONTINUITY) / (row["errors"] + _CONTINUITY)
            row |= {"model_errors": outcome.result, "error_efficiency": efficiency}
            row["log_error_efficiency"] = math.log(efficiency)
    columns = ("errors", "model_errors", "error_efficiency", "log_error_efficiency")
    return by_run(rows, len(runs), columns).astype({"errors": "Int64"})
