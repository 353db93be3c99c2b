"""Transfer: what the batch RMC learns from the stimuli alone, and how like it each person is."""

from collections.abc import Sequence

import numpy as np

from ...modeling.compiled import Floats
from ...modeling.parallel.tasks import Outcome, Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import Transfer, learn_transfer
from ...modeling.setups import Setup
from ...study.design.schema import Design
from ...study.seeds import model_seed
from ...study.storage.session import Session
from ..data.scores import Row
from ..fitting.runs import Run

FEWEST_FOR_R2 = 3  # items: any two lie on a line
LEAST_SPREAD = 0.005  # of probabilities: less may be a sampler's noise alone


def transfer_r2(run: Session, predictions: Floats, labels: Sequence[str]) -> float | None:
    """The squared correlation of predicted and observed proportions, over distinct transfer items.

    Undefined if either does not vary. With more than two labels, they are pooled after centring.
    """
    by_item: dict[object, list[int]] = {}
    for row in run.transfer_rows:
        if run.responses[row].value:
            trial = run.trials[row]
            by_item.setdefault((*trial.features.values(), trial.context), []).append(row)
    if len(by_item) < FEWEST_FOR_R2:
        return None
    chosen = np.array(run.choices)[:, None] == np.array(labels)
    observed = np.array([chosen[rows].mean(axis=0) for rows in by_item.values()])
    predicted = np.array([predictions[rows].mean(axis=0) for rows in by_item.values()])
    observed, predicted = observed - observed.mean(axis=0), predicted - predicted.mean(axis=0)
    if min(np.abs(observed).max(), np.abs(predicted).max()) < LEAST_SPREAD:
        return None
    return float((observed * predicted).sum() ** 2 / (observed**2).sum() / (predicted**2).sum())


def learn_transfers(
    design: Design, runs: Sequence[Run], setup: Setup, workers: Workers
) -> dict[int, Outcome[Transfer]]:
    """By run, for those with transfer trials."""
    tested = [run for run in runs if run.session.transfer_rows]
    tasks = [Task(learn_transfer, setup, run.trials, model_seed(design.seed)) for run in tested]
    outcomes = workers.run(tasks, f"Sampling {setup.name}")
    return {run.number: outcome for run, outcome in zip(tested, outcomes, strict=True)}


def transfer_columns(
    run: Session, setup: Setup, outcome: Outcome[Transfer], labels: Sequence[str]
) -> Row:
    if outcome.result is None:
        return {"note": outcome.failure}
    return {
        "transfer_model": setup.name,
        "transfer_r2": transfer_r2(run, np.array(outcome.result["predictions"]), labels),
        **{f"model_{name}": value for name, value in outcome.result["posterior"].items()},
        "note": " ".join(outcome.warnings),
    }
