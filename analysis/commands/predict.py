"""A model's trial-by-trial probabilities for everyone in a study."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.compiled import Floats
from ...modeling.model import Values
from ...modeling.parallel.tasks import Outcome, Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import predict_trials
from ...modeling.setups import check_model_tables, set_up
from ...modeling.trials import Space, encode
from ...study.seeds import model_seed
from ...study.storage.folder import Folder, Study
from ...study.storage.roster import roster_to_analyse
from ...study.storage.session import Session

logger = logging.getLogger("sortal")


def predict(
    folder: Folder,
    model: str,
    *,
    values: Values | None = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Columns participant, trial and p_<label>. A batch model leaves its training rows empty."""
    study = Study(folder)
    design, space = study.design, Space.of(study.design)
    check_model_tables(design)
    (setup,) = set_up(design, [model], values)
    roster = roster_to_analyse(study)
    runs = [run for run in roster.runs if run.trials]
    seed = design.seed if seed is None else seed
    tasks = [
        Task(predict_trials, setup, encode(run.trials, space), model_seed(seed)) for run in runs
    ]
    with Workers(jobs) as workers:
        outcomes = workers.run(tasks, "Predicting")
    predictions = [
        np.array(outcome.required(f"Participant {run.name}"))
        for run, outcome in zip(runs, outcomes, strict=True)
    ]
    warn_once(roster.warnings, outcomes)
    if setup.is_batch and all(trial.feedback for run in runs for trial in run.trials):
        logger.warning("Gibbs predicts only trials without feedback, and there are none.")
    table = prediction_table(runs, predictions, design.labels)
    person = pd.factorize(table["participant"])[0]
    return table.iloc[np.lexsort((table["trial"], person))].reset_index(drop=True)


def prediction_table(
    runs: Sequence[Session], predictions: Sequence[Floats], labels: Sequence[str]
) -> pd.DataFrame:
    table = pd.DataFrame(
        np.concatenate([np.empty((0, len(labels))), *predictions]),
        columns=[f"p_{label}" for label in labels],
    )
    table.insert(0, "participant", [run.participant for run in runs for _ in run.numbers])
    table.insert(1, "trial", [number for run in runs for number in run.numbers])
    return table


def warn_once(notices: Iterable[str], outcomes: Iterable[Outcome[Any]] = ()) -> None:
    for message in dict.fromkeys(
        [*notices, *(text for each in outcomes for text in each.warnings)]
    ):
        logger.warning(message)
