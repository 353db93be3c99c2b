"""`sortal recover`: simulate people from known models on the study's design, and fit them back."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.estimation.maximum_likelihood import Fit
from ...modeling.model import Values
from ...modeling.parallel.tasks import Task, code_digest
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup, check_model_tables, set_up
from ...modeling.trials import Space, encode
from ...stimuli.checks import checked_appearance
from ...study.design.schema import Design, condition_name
from ...study.errors import SortalError
from ...study.seeds import derive_seed, draw_labels, random_stream
from ...study.storage.folder import Folder, Study
from ...study.storage.record import Slot
from ...study.storage.roster import roster_to_analyse
from ...study.storage.session import Session
from ...study.trial import Response
from ..measures.model_fits import information_criteria
from ..plan import FitOptions, fit_task, model_names, quick_values, scored_trials
from ..saving import Files, cache_of, save_results, table_file
from .simulate import MOST_SIMULATED, refuse_batch_learner, simulate_session

_SAVED = "recovery.json"
_IDENTIFIED, _WELL_RECOVERED = 0.5, 0.8
_FEWEST_PER_CONDITION = 15

Truth = tuple[Setup, int, Values]  # a model, the number of a person, and their true values
Fits = dict[str, Fit | None]  # by model


@dataclass(frozen=True)
class Recovery:
    """parameters: a row for each parameter. confusion: a row for each true model. estimates: a
    row for each simulated person and parameter. notes: the flags and failures behind them."""

    parameters: pd.DataFrame
    confusion: pd.DataFrame
    estimates: pd.DataFrame
    notes: Sequence[str] = ()

    @property
    def unidentified(self) -> list[str]:
        names: dict[tuple[str, str], str] = {}
        for row in self.parameters.to_dict("records"):
            if row["verdict"] == "not identified":
                where = "" if row["condition"] == "all" else f" in the {row['condition']} condition"
                names.setdefault(
                    (row["model"], row["parameter"]), f"{row['model']}'s {row['parameter']}{where}"
                )
        return list(names.values())


def recover(
    folder: Folder,
    models: Sequence[str] = (),
    *,
    n: int = 40,
    values: Values | None = None,
    free: Sequence[str] = (),
    on: str | None = None,
    confusion: bool = True,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Recovery:
    """Simulate `n` people from each model, spread over the conditions. Adds nothing to the data."""
    study = Study(folder)
    design = study.design
    if not 3 <= n <= MOST_SIMULATED:
        raise SortalError(
            f"Recovery cannot be run on {n:,} simulated people. Ask for 3 to {MOST_SIMULATED:,}."
        )
    check_model_tables(design)
    if design.runnable:
        checked_appearance(study)
    real = [] if design.runnable else [run for run in roster_to_analyse(study).runs if run.trials]
    has_transfer = any(run.transfer_rows for run in real) if real else bool(design.transfer)
    names = [models] if isinstance(models, str) else list(map(str, models))
    shared = (
        dict(values or {}) if names else quick_values(design, has_transfer, on) | dict(values or {})
    )
    setups = set_up(design, model_names(design, names), shared, free)
    scored = scored_trials(setups, on, has_transfer)
    seed = design.seed if seed is None else seed

    with Workers(jobs, scheduler, cache_of(study)) as workers:
        truths = [
            (setup, number, _true_values(setup, seed, number))
            for setup in setups
            for number in range(n)
        ]
        people = _simulated(design, real, truths, seed, workers)
        candidates = [setups if confusion else [setup] for setup, _, _ in truths]
        fits, failures = _fitted(design, people, candidates, scored, workers)
    estimates = _estimates(truths, people, fits)
    true_models = [setup.name for setup, _, _ in truths]
    matrix = _confusion(true_models, fits) if confusion and len(setups) > 1 else pd.DataFrame()
    flags = [f"--set {name}={value}" for name, value in (values or {}).items()]
    flags += [f"--free {name}" for name in free] + [f"--on {on}"] * bool(on)
    notes = [f"Recovery was run with {' '.join(flags)}."] * bool(flags) + failures
    recovery = Recovery(_summary(estimates, setups), matrix, estimates, notes)
    _save(study, recovery)
    return recovery


def _true_values(setup: Setup, seed: int, number: int) -> dict[str, float]:
    rng = random_stream(seed, "truth", setup.model_name, number)
    return {
        p.name: float(replace(p, search=p.typical or p.search).from_unit(rng.random()))
        for p in setup.free
    }


def _answer_as(setup: Setup, design: Design, run: Session, seed: int) -> Session:
    probabilities = setup.predict(encode(run.trials, Space.of(design)), seed)
    chosen = draw_labels(probabilities, random_stream(seed, "responses"))
    return replace(run, responses=[Response(design.labels[index]) for index in chosen])


def _simulated(
    design: Design,
    real: Sequence[Session],
    truths: Sequence[Truth],
    seed: int,
    workers: Workers,
) -> list[Session]:
    """Imported data has no generator, so its own sequences are answered anew."""
    conditions = design.conditions
    by_condition = [[run for run in real if run.condition == each] for each in conditions]
    in_turn = [run for runs in itertools.zip_longest(*by_condition) for run in runs if run]
    tasks = []
    for setup, number, truth in truths:
        name = f"{setup.model_name} {number}"
        if real:
            run = in_turn[number % len(in_turn)]
            tasks.append(Task(_answer_as, setup.at(truth), design, run, derive_seed(seed, name)))
        else:
            refuse_batch_learner(setup, design)
            slot = Slot(
                condition=conditions[number % len(conditions)], place=number // len(conditions)
            )
            tasks.append(Task(simulate_session, design, setup.at(truth), name, slot, seed))
    return [outcome.required() for outcome in workers.run(tasks, "Simulating", cached=False)]


def _fitted(
    design: Design,
    people: Sequence[Session],
    candidates: Sequence[Sequence[Setup]],
    scored: str,
    workers: Workers,
) -> tuple[list[Fits], list[str]]:
    """Each person's fits, and a note if any failed."""
    tasks = [
        fit_task(design, setup, person, scored, FitOptions.starts, hold_out=False)
        for person, setups in zip(people, candidates, strict=True)
        for setup in setups
    ]
    outcomes = workers.run(tasks, "Fitting simulated people")
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    if len(failures) == len(outcomes):
        raise SortalError(f"Every fit failed. The first: {failures[0]}")
    notes = []
    if failures:
        notes.append(
            f"{len(failures)} of {len(outcomes)} fits failed, and are left out. The first: "
            f"{failures[0]}"
        )
    in_order = iter(outcomes)
    return [{setup.name: next(in_order).result for setup in setups} for setups in candidates], notes


def _estimates(
    truths: Sequence[Truth], people: Sequence[Session], fits: Sequence[Fits]
) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": setup.name, "person": number + 1, "condition": condition_name(person.condition)}
        | {"parameter": parameter.name, "log": parameter.log, "true": truth[parameter.name]}
        | {"estimate": found["value"], "low": found["low"], "high": found["high"]}
        for (setup, number, truth), person, own in zip(truths, people, fits, strict=True)
        for parameter in setup.free
        if (fit := own[setup.name]) and (found := fit["estimates"][parameter.name])
    )


def _summary(estimates: pd.DataFrame, setups: Sequence[Setup]) -> pd.DataFrame:
    rows = []
    for (model, parameter), everyone in (
        estimates.groupby(["model", "parameter"], sort=False) if len(estimates) else ()
    ):
        groups = [
            (name, own)
            for name, own in everyone.groupby("condition")
            if _FEWEST_PER_CONDITION <= len(own) < len(everyone)
        ]
        for condition, own in [("all", everyone), *groups]:
            varies = min(own["true"].nunique(), own["estimate"].nunique()) > 1
            correlation = (
                float(np.corrcoef(own["true"].rank(), own["estimate"].rank())[0, 1])
                if varies
                else 0.0
            )
            verdict = (
                "good"
                if correlation >= _WELL_RECOVERED
                else "rough"
                if correlation >= _IDENTIFIED
                else "not identified"
            )
            covered = (own["low"] <= own["true"]) & (own["true"] <= own["high"])
            rows.append(
                {"model": model, "parameter": parameter, "condition": condition, "n": len(own)}
                | {"rank_correlation": correlation, "coverage": covered.mean(), "verdict": verdict}
            )
    fitted = {row["model"] for row in rows}
    rows += [
        {"model": setup.name, "parameter": parameter.name, "condition": "all", "n": 0}
        | {"rank_correlation": np.nan, "coverage": np.nan, "verdict": "not identified"}
        for setup in setups
        if setup.name not in fitted
        for parameter in setup.free
    ]
    return pd.DataFrame(rows)


def _confusion(true_models: Sequence[str], fits: Sequence[Fits]) -> pd.DataFrame:
    names = list(dict.fromkeys(true_models))
    bic = pd.DataFrame(
        [
            [information_criteria(fit)[1] if fit else np.nan for fit in map(own.get, names)]
            for own in fits
        ],
        index=pd.Index(true_models, name="true_model"),
        columns=names,
    ).dropna()
    best = bic.le(bic.min(axis=1) + 1e-6, axis=0)
    return best.div(best.sum(axis=1), axis=0).groupby("true_model", sort=False).mean().reset_index()


def _stamp(study: Study) -> list[Any]:
    return [
        code_digest(),
        study.design.model_dump(
            mode="json", exclude={"analysis", "exclude", "texts", "timing", "display", "name"}
        ),
    ]


def _save(study: Study, recovery: Recovery) -> None:
    stems = {"parameters": "recovery", "confusion": "confusion", "estimates": "recovery_estimates"}
    files: Files = {
        study.results_folder / f"{stem}.csv": table_file(getattr(recovery, name), simulated=True)
        for name, stem in stems.items()
    }
    tables = {name: getattr(recovery, name).to_dict("list") for name in stems}
    saved = json.dumps({"stamp": _stamp(study), "tables": tables, "notes": recovery.notes})
    save_results(study, files | {study.results_folder / _SAVED: saved})


def saved_recovery(study: Study) -> Recovery | None:
    """The last recovery, unless the design or the code has changed since."""
    try:
        saved = json.loads((study.results_folder / _SAVED).read_bytes())
        tables = {name: pd.DataFrame(columns) for name, columns in saved["tables"].items()}
        return Recovery(**tables, notes=saved["notes"]) if saved["stamp"] == _stamp(study) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
