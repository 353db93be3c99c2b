"""A model's trial-by-trial probabilities for everyone in a study."""

import logging

import numpy as np
import pandas as pd

from ...modeling.model import Values
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import predict_trials
from ...modeling.setups import check_model_tables, set_up
from ...study.dataset import Dataset
from ...study.seeds import model_seed
from ...study.storage.folder import Folder, Study
from ...study.storage.loading import load_study
from ..fitting.fairness import stretch_warning
from ..fitting.predictions import joined_to_trials, prediction_table
from ..fitting.runs import encoded

logger = logging.getLogger("sortal")


def predict(
    folder: Folder | Dataset,
    model: str,
    *,
    values: Values | None = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Run a model through everyone's trials, at fixed parameters, and return its probabilities.

    `folder` is a study's folder or a dataset. `values` sets parameters; the rest keep their
    defaults. `seed` matters to models that sample, and is the study's by default.

    The data frame has a row for each trial, with `participant`, `trial` and a `p_<label>` for each
    label. For a dataset, it has the trials' own columns too. With inference=gibbs, only trials
    without feedback have probabilities.

    >>> from sortal.analysis import simulate_dataset
    >>> predictions = predict(simulate_dataset("shj", 1), "alcove", values={"c": 4})
    >>> predictions["p_A"].tolist()[0]  # on the first trial, it can only guess
    0.5
    """
    source = folder if isinstance(folder, Dataset) else Study(folder)
    design = source.design
    check_model_tables(design)
    (setup,) = set_up(design, [model], values)
    dataset = source if isinstance(source, Dataset) else load_study(source)
    runs = [run for run in encoded(design, dataset.runs) if len(run.trials)]
    seed = model_seed(design.seed if seed is None else seed)
    with Workers(jobs) as workers:
        tasks = [Task(predict_trials, setup, run.trials, seed) for run in runs]
        outcomes = workers.run(tasks, "Predicting")
    predictions = {
        run.number: np.array(outcome.required(f"Participant {run.session.name}"))
        for run, outcome in zip(runs, outcomes, strict=True)
    }
    notices = [*dataset.warnings, *(text for outcome in outcomes for text in outcome.warnings)]
    notices += filter(None, [stretch_warning(runs)])
    if setup.is_batch and all((run.trials.label >= 0).all() for run in runs):
        notices.append("Gibbs predicts only trials without feedback, and there are none.")
    for notice in dict.fromkeys(notices):
        logger.warning(notice)
    table = prediction_table(dataset, predictions)
    person = pd.factorize(table["participant"])[0]
    table = table.iloc[np.lexsort((table["trial"], person))].reset_index(drop=True)
    return joined_to_trials(table, dataset) if isinstance(folder, Dataset) else table
