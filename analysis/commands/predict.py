"""A model's trial-by-trial probabilities and inner quantities."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from ...modeling.model import Values
from ...modeling.parallel.tasks import Outcome, Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import predict_trials
from ...modeling.setups import Setup, check_model_tables, set_up
from ...study.dataset import Dataset
from ...study.errors import SortalError, counted
from ...study.seeds import model_seed
from ...study.storage.folder import Folder, Study
from ...study.storage.loading import load_study
from ..data.items import Predictions
from ..fitting.fairness import stretch_warning
from ..fitting.individuals import fit_everyone
from ..fitting.options import OPTIONS_FILE, FitOptions
from ..fitting.plan import model_names, plan_fits, scored_trials
from ..fitting.predictions import joined_to_trials, prediction_table, states_of, with_columns
from ..fitting.runs import Run, encoded
from ..planning.sequences import planned_people
from ..saving import cache_of

logger = logging.getLogger("sortal")

T = TypeVar("T")
_UNANSWERED = ["response", "correct", "rewarded", "rt", "rating", "rating_rt", "key", "onset"]


def predict(
    folder: Folder | Dataset,
    model: str,
    *,
    values: Values | None = None,
    states: bool = False,
    fitted: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Run a model through everyone's trials, and return its probabilities.

    `folder` is a study's folder or a dataset. `values` sets parameters; the rest keep their
    defaults or, with `fitted`, take each person's best-fitting values. `seed` matters to models
    that sample, and is the study's by default.

    The data frame has a row for each trial, with `participant`, `trial` and a `p_<label>` for each
    label. `states` adds `prediction_error`, `entropy`, and the model's own quantities, such as its
    attention. For a dataset, it has the trials' own columns too. With inference=gibbs, only trials
    without feedback have probabilities.

    A study that has no participants yet gives one planned session of each group, with its items.

    >>> from sortal.analysis import simulate_dataset
    >>> predictions = predict(simulate_dataset("shj", 1), "alcove", values={"c": 4}, states=True)
    >>> predictions.loc[0, ["p_A", "entropy"]].tolist()  # on the first trial, it can only guess
    [0.5, 1.0]
    """
    source = folder if isinstance(folder, Dataset) else Study(folder)
    design = source.design
    check_model_tables(design)
    if isinstance(source, Study) and design.runnable and not source.records() and not fitted:
        set_up(design, [model], values)
        logger.info("There are no participants yet, so this is a planned session of each group.")
        people = planned_people(design)
        table = predict(people, model, values=values, states=states, seed=seed, jobs=jobs)
        planned = (name for name in table if name not in _UNANSWERED and table[name].notna().any())
        return table[list(planned)].drop(columns=["interrupted"], errors="ignore")
    if fitted and seed is not None:
        raise SortalError("A fit uses the study's seed. Leave out --seed, or --fitted.")
    study = source if isinstance(source, Study) else None
    dataset = load_study(study) if study else source
    assert isinstance(dataset, Dataset)
    with Workers(jobs, cache=cache_of(study) if study and fitted else None) as workers:
        if fitted:
            table = at_fits(dataset, study, model, values or {}, workers, states=states)
        else:
            (setup,) = set_up(design, [model], values)
            cases = [(run, setup) for run in encoded(design, dataset.runs) if len(run.trials)]
            seed = design.seed if seed is None else seed
            table = _table(dataset, cases, seed, workers, states=states)
    return joined_to_trials(table, dataset) if isinstance(folder, Dataset) else table


def at_fits(
    dataset: Dataset,
    study: Study | None,
    model: str,
    values: Values,
    workers: Workers,
    *,
    states: bool,
) -> pd.DataFrame:
    """If the study's last fit had this model, and no values are given, it is that fit."""
    design, options = dataset.design, FitOptions(values={k: str(v) for k, v in values.items()})
    last = FitOptions.load(study.results_folder / OPTIONS_FILE) if study else options
    has_transfer = any(run.transfer_rows for run in dataset.runs)
    names = model_names(design, last.models, last.own_models, last.responses)
    if model in names and not values:
        plan = plan_fits(design, last, has_transfer)
        setup, scored, options = (
            plan.setups[list(dict.fromkeys(names)).index(model)],
            plan.scored,
            last,
        )
        if setup.source_digest:  # a remembered model has no code, and its file may have changed
            (named,) = set_up(design, [model])
            if named.source_digest != setup.source_digest:
                raise SortalError(
                    f"{model} has changed since the last fit. Run `sortal fit` again."
                )
            setup = replace(setup, source=named.source)
    else:
        (setup,) = set_up(design, [model], values)
        scored = scored_trials(design, [setup], None, has_transfer)
    runs = [run for run in encoded(design, dataset.runs, setup.responses) if len(run.trials)]
    (fits,) = fit_everyone(design, runs, [setup], scored, options.starts, workers)
    if failed := [fit for fit in fits if fit.outcome.failure]:
        first = f"{failed[0].run.session.name}: {failed[0].outcome.failure}"
        if len(failed) == len(fits):
            raise SortalError(f"Every fit failed. The first, of {first}")
        logger.warning(f"Left out, since the fit failed: {counted(len(failed), 'run')}. {first}")
    cases = [(fit.run, fit.at_estimates) for fit in fits if fit.outcome.result]
    found = {
        fit.run.number: np.array(r["predictions"]) for fit in fits if (r := fit.outcome.result)
    }
    return _table(dataset, cases, design.seed, workers, states=states, predictions=found)


def _table(
    dataset: Dataset,
    cases: Sequence[tuple[Run, Setup]],
    seed: int,
    workers: Workers,
    *,
    states: bool,
    predictions: Predictions | None = None,
) -> pd.DataFrame:
    runs = [run for run, _ in cases]
    notices = [*dataset.warnings, stretch_warning(runs)]

    def required(outcomes: Sequence[Outcome[T]]) -> dict[int, T]:
        notices.extend(text for outcome in outcomes for text in outcome.warnings)
        pairs = zip(runs, outcomes, strict=True)
        return {run.number: done.required(f"Participant {run.session.name}") for run, done in pairs}

    if predictions is None:
        tasks = [Task(predict_trials, setup, run.trials, model_seed(seed)) for run, setup in cases]
        found = required(workers.run(tasks, "Predicting"))
        predictions = {number: np.array(rows) for number, rows in found.items()}
    table = prediction_table(dataset, predictions)
    if states:
        table = with_columns(table, required(states_of(cases, seed, workers)).values())
    if all(setup.is_batch and (run.trials.label >= 0).all() for run, setup in cases):
        notices.append("Gibbs predicts only trials without feedback, and there are none.")
    for notice in dict.fromkeys(filter(None, notices)):
        logger.warning(notice)
    person = pd.factorize(table["participant"])[0]
    return table.iloc[np.lexsort((table["trial"], person))].reset_index(drop=True)
