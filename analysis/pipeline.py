"""`sortal fit`: efficiencies, transfer and model fits for everyone in a study."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..modeling.model import Values
from ..modeling.parallel.tasks import Outcome, Task
from ..modeling.parallel.workers import Workers
from ..modeling.replay import Transfer, learn_transfer
from ..modeling.setups import Setup
from ..modeling.trials import Space, encode
from ..study.errors import counted
from ..study.seeds import model_seed
from ..study.storage.folder import Folder, Study
from ..study.storage.roster import Roster, roster_to_analyse
from ..study.storage.session import Session
from .commands.predict import prediction_table, warn_once
from .measures.efficiency import Row, criterion_phases, efficiency_rows
from .measures.model_fits import FIT_COLUMNS, Fitted, comparison_table, fit_row, parameter_rows
from .measures.transfer import class_accounts, model_columns, person_columns
from .plan import OPTIONS_FILE, FitOptions, FitPlan, plan_fits
from .saving import Files, cache_of, holding_fit, save_results, table_file

logger = logging.getLogger("sortal")

_LEARNING_COLUMNS = (
    *("status", "ttc", "censored", "model_ttc", "model_censored", "efficiency", "log_efficiency"),
    *("efficiency_lower_bound", "efficiency_upper_bound", "censored_at"),
)
_WHOLE_NUMBERS = ("ttc", "model_ttc", "censored_at", "n_trials", "n_held_out", "starts_agreeing")


@dataclass(frozen=True)
class Results:
    """Each table is also saved in the results folder, as a CSV file of its name."""

    participants: pd.DataFrame
    fits: pd.DataFrame
    parameters: pd.DataFrame
    comparison: pd.DataFrame
    predictions: pd.DataFrame
    transfer: pd.DataFrame


@dataclass(frozen=True)
class Analysis:
    """The results, with what a report needs to explain them."""

    study: Study
    roster: Roster
    plan: FitPlan
    results: Results


def fit(
    folder: Folder,
    models: Sequence[str] = (),
    *,
    values: Values | None = None,
    free: Sequence[str] = (),
    on: str | None = None,
    starts: int = 4,
    observer: str | None = None,
    shrink: bool = False,
    pilot: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Results:
    """Fit models to each participant, save the tables under `results/`, and return them."""
    study = Study(folder, pilot=pilot)
    names = (models,) if isinstance(models, str) else tuple(map(str, models))
    given = {name: str(value) for name, value in (values or {}).items()}
    options = FitOptions(names, given, tuple(free), on, starts, observer, shrink)
    with holding_fit(study), Workers(jobs, scheduler, cache_of(study)) as workers:
        analysis = analyse(study, options, workers)
        remembered = {study.results_folder / OPTIONS_FILE: analysis.plan.options.as_json()}
        save_results(study, result_files(analysis) | remembered)
    return analysis.results


def analyse(study: Study, options: FitOptions, workers: Workers) -> Analysis:
    design, roster = study.design, roster_to_analyse(study)
    runs = roster.runs
    tested = [run for run in runs if run.transfer_rows]
    plan = plan_fits(design, options, has_transfer=bool(tested))
    warn_once(roster.warnings)

    labelled = dict.fromkeys(trial.phase for run in runs for trial in run.trials if trial.label)
    phases = list(labelled) if len(labelled) > 1 else []
    rows = [_plain_columns(run, phases, roster.finished(run)) for run in runs]
    row_of = {run.name: row for run, row in zip(runs, rows, strict=True)}
    for row, learning in zip(
        rows, efficiency_rows(design, roster, plan.observer, workers), strict=True
    ):
        _merge(row, learning | ({"observer": plan.observer.name} if learning else {}))
    learnt = _learn_transfer(plan, tested, workers)
    for run, outcome in zip(tested, learnt, strict=True):
        assert plan.transfer_model is not None
        _merge(row_of[run.name], model_columns(run, plan.transfer_model, outcome, design.labels))
    fits = _fit_everyone(plan, runs, plan.setups, plan.scored, workers)
    if plan.person_gamma:
        setup, scored = plan.person_gamma
        people = tested if scored == "transfer" else runs
        accounts = [setup, *class_accounts(design, setup, scored)]
        for own, *rivals in zip(
            *_fit_everyone(plan, people, accounts, scored, workers), strict=True
        ):
            outcomes = (each.outcome for each in rivals)
            _merge(row_of[own.run.name], person_columns(setup, own.outcome, *outcomes))

    results = _tabulate(plan, roster, rows, fits, list(zip(tested, learnt, strict=True)))
    _warn_of_flags(results)
    workers.forget_unused()
    return Analysis(study, roster, plan, results)


def result_files(analysis: Analysis) -> Files:
    folder, simulated = analysis.study.results_folder, analysis.roster.simulated
    return {
        folder / f"{name}.csv": table_file(table, simulated=simulated)
        for name, table in vars(analysis.results).items()
    }


def _plain_columns(run: Session, phases: Sequence[str], finished: bool) -> Row:
    return {
        **run.identity,
        **run.condition,
        "status": "complete" if finished else "stopped",
        "n_trials": len(run.trials),
        "n_misses": run.n_misses,
        "accuracy": run.accuracy(),
        **{f"accuracy_{phase}": run.accuracy(phase) for phase in phases},
        "median_rt": run.median_rt,
        "note": "",
    }


def _merge(row: Row, more: Row) -> None:
    notes = dict.fromkeys(filter(None, [row["note"], more.get("note")]))
    row |= more | {"note": " ".join(notes)}


def _learn_transfer(
    plan: FitPlan, runs: Sequence[Session], workers: Workers
) -> list[Outcome[Transfer]]:
    setup, design = plan.transfer_model, plan.design
    if setup is None:
        return []
    space, seed = Space.of(design), model_seed(design.seed)
    tasks = [Task(learn_transfer, setup, encode(run.trials, space), seed) for run in runs]
    return workers.run(tasks, f"Sampling {setup.name}")


def _fit_everyone(
    plan: FitPlan, runs: Sequence[Session], setups: Sequence[Setup], scored: str, workers: Workers
) -> list[list[Fitted]]:
    """One list for each model."""
    tasks = [plan.task(setup, run, scored) for setup in setups for run in runs]
    outcomes = iter(workers.run(tasks, "Fitting"))
    return [[Fitted(run, setup, next(outcomes)) for run in runs] for setup in setups]


def _tabulate(
    plan: FitPlan,
    roster: Roster,
    rows: list[Row],
    fits: list[list[Fitted]],
    learnt: list[tuple[Session, Outcome[Transfer]]],
) -> Results:
    design, identity = plan.design, list(roster.runs[0].identity)
    suffixes = list(criterion_phases(design, roster.runs).values()) or [""]
    leading = ["participant", *design.factors]
    leading += [f"{column}{suffix}" for suffix in suffixes for column in _LEARNING_COLUMNS]
    others = [name for row in rows for name in row if name != "note"]
    participants = _typed(rows, [*leading, *others, "note"])
    fit_rows = [
        fit_row(each, plan.scored, design.seed, design.labels)
        for of_person in zip(*fits, strict=True)
        for each in of_person
    ]
    fit_table = _typed(fit_rows, ["participant", *FIT_COLUMNS, *identity])
    parameters = [
        row
        for setup, of_model in zip(plan.setups, fits, strict=True)
        for row in parameter_rows(setup, of_model, plan.options.shrink)
    ]
    predictions = [
        _predictions([(each.run, each.outcome) for each in of_model], setup, design.labels)
        for setup, of_model in zip(plan.setups, fits, strict=True)
    ]
    return Results(
        participants,
        fit_table,
        pd.DataFrame(parameters),
        comparison_table(fit_table, identity),
        pd.concat([table for table in predictions if len(table)] or predictions, ignore_index=True),
        _predictions(learnt, plan.transfer_model, design.labels)
        if plan.transfer_model
        else pd.DataFrame(),
    )


def _typed(rows: list[Row], columns: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=list(dict.fromkeys(columns)))
    whole = [name for name in table.columns if name.startswith(_WHOLE_NUMBERS)]
    return table.astype(
        {name: "Int64" for name in whole if pd.api.types.is_float_dtype(table[name])}
    )


def _predictions(
    outcomes: Sequence[tuple[Session, Outcome[Any]]], setup: Setup, labels: Sequence[str]
) -> pd.DataFrame:
    done = [(run, outcome.result) for run, outcome in outcomes if outcome.result]
    arrays = [np.array(result["predictions"]) for _, result in done]
    table = prediction_table([run for run, _ in done], arrays, labels).dropna()
    table.insert(2, "model", setup.name)
    return table.reset_index(drop=True)


def _warn_of_flags(results: Results) -> None:
    failed = results.fits["log_likelihood"].isna()
    if failed.any():
        logger.warning(
            f"{counted(int(failed.sum()), 'fit')} failed; fits.csv says why for each. The first: "
            f"{results.fits.loc[failed, 'note'].iloc[0].removeprefix('Failed: ')}"
        )
    if unsettled := int((~results.fits["converged"] & ~failed).sum()):
        logger.warning(f"{counted(unsettled, 'fit')} did not converge; see fits.csv.")
    warn_once(
        f"participants.csv has a note: {note}" for note in results.participants["note"] if note
    )
