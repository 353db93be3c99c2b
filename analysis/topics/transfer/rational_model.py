"""What the batch RMC learns from each person's training items alone, with nothing fitted."""

from typing import NamedTuple

import pandas as pd

from ....modeling.parallel.tasks import Task
from ....modeling.parallel.workers import Workers
from ....modeling.replay import learn_transfer
from ....study.seeds import model_seed
from ...data.items import Predictions, transfer_r2
from ...data.scores import Row, by_run
from ...fitting.predictions import predictions_in
from ..base import Analysis, Columns


class RationalTransfer(NamedTuple):
    people: pd.DataFrame  # by run: its agreement with the model, and the model's posterior
    predictions: Predictions


def measure(analysis: Analysis, workers: Workers) -> RationalTransfer:
    design, setup = analysis.dataset.design, analysis.plan.transfer_model
    if setup is None:
        return RationalTransfer(by_run({}, len(analysis.runs)), {})
    runs = [run for run in analysis.runs if run.session.transfer_rows]
    tasks = [Task(learn_transfer, setup, run.trials, model_seed(design.seed)) for run in runs]
    outcomes = dict(
        zip((run.number for run in runs), workers.run(tasks, f"Sampling {setup.name}"), strict=True)
    )
    predictions = predictions_in(outcomes)
    rows: dict[int, Row] = {}
    for number, outcome in outcomes.items():
        rows[number] = {"note": outcome.failure}
        if outcome.result:
            rows[number] = {
                "transfer_model": setup.name,
                "transfer_r2": transfer_r2(
                    analysis.dataset.runs[number], predictions[number], design.labels
                ),
                **{f"model_{name}": value for name, value in outcome.result["posterior"].items()},
                "note": " ".join(outcome.warnings),
            }
    return RationalTransfer(by_run(rows, len(analysis.runs)), predictions)


def columns(analysis: Analysis) -> Columns:
    yield analysis.measured(measure).people, ""
