"""Trials to criterion for person and model on the same sequence, and their ratio."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import model_ttc
from ...modeling.setups import Setup
from ...modeling.trials import Space, TrainingItems, encode, indices_of
from ...study.dataset import Dataset
from ...study.design.criterion import trials_to_criterion
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.seeds import model_seed
from ...study.storage.session import Session
from ...study.trial import Trial
from ..data.scores import Row, by_run
from .runs import Run

_COLUMNS = (
    *("status", "ttc", "censored", "model_ttc", "model_censored", "efficiency", "log_efficiency"),
    *("efficiency_lower_bound", "efficiency_upper_bound", "censored_at", "note"),
)


def default_observer(design: Design) -> str:
    if not design.dimensions_of("continuous"):
        return "observer"
    return "hierarchical-rmc" if len(design.contexts) > 1 else "rmc"


def criterion_phases(dataset: Dataset) -> list[str]:
    """The phases in which anyone had a criterion."""
    had_one = {phase.name for run in dataset.runs for phase in run.phases if phase.criterion}
    return [phase.name for phase in dataset.design.main_phases if phase.name in had_one]


def ttc_task(
    observer: Setup,
    design: Design,
    trials: Sequence[Trial],
    phase: Phase,
    planned: TrainingItems | None,
) -> Task[int | None]:
    rows = np.flatnonzero([trial.phase == phase.name for trial in trials])
    answers = indices_of([trials[row].answer for row in rows.tolist()], design.labels)
    rule = Phase(
        name="-", feedback=True, **phase.model_dump(include={"block", "max_trials", "criterion"})
    )
    sliding, seed = design.analysis.ttc == "sliding", model_seed(design.seed)
    encoded = encode(trials, Space.of(design), planned)
    return Task(model_ttc, observer, encoded, rows, answers, rule, sliding, seed)


def _trials_for_model(run: Session, phase: str) -> list[Trial]:
    """The person's own trials, and then the rest of their planned ones, to the phase's end."""
    shown = [row for row, trial in enumerate(run.trials) if trial.phase == phase]
    planned = [trial for trial in run.planned(phase) if not trial.role]
    return [*run.trials[: shown[-1] + 1], *planned[len(shown) :]]


def efficiency_table(
    dataset: Dataset, runs: Sequence[Run], phase: str, observer: Setup | None, workers: Workers
) -> pd.DataFrame:
    """A row for each run, which is empty if its phase had no criterion."""
    design, rows, replayed, tasks = dataset.design, {}, [], []
    for run in runs:
        session = run.session
        rule = next(
            (rule for rule in session.phases if rule.name == phase and rule.criterion), None
        )
        if rule is None:
            continue
        cap = dataset.cap(session, phase)
        rows[run.number] = person_ttc(session, rule, cap, sliding=design.analysis.ttc == "sliding")
        if observer and not rule.only_classifies:
            what = "gives the labels" if rule.has_new_labels else "answers the inference trials"
            rows[run.number]["note"] = f"No model {what} of {phase}."
        elif observer and session.scores(phase):
            trials = _trials_for_model(session, phase)
            replayed.append((run.number, sum(trial.phase == phase for trial in trials), cap))
            tasks.append(ttc_task(observer, design, trials, rule, run.trials.planned))
    outcomes = workers.run(tasks, "Replaying the observer")
    for (number, available, cap), outcome in zip(replayed, outcomes, strict=True):
        if outcome.failure:
            rows[number]["note"] = outcome.failure
        else:
            rows[number] |= _against_model(rows[number], outcome.result, min(available, cap), cap)
    return efficiency_rows(rows, len(runs))


def efficiency_rows(rows: Mapping[int, Row], n_runs: int) -> pd.DataFrame:
    whole_numbers = dict.fromkeys(("ttc", "model_ttc", "censored_at"), "Int64")
    return by_run(rows, n_runs, _COLUMNS).astype(whole_numbers)


def person_ttc(run: Session, phase: Phase, cap: int, *, sliding: bool) -> Row:
    scores = run.scores(phase.name)
    if ttc := trials_to_criterion(scores, phase, sliding=sliding):
        return {"status": "learner", "ttc": ttc, "censored": False}
    if len(scores) >= cap:
        return {"status": "non-learner", "ttc": cap + 1, "censored": True, "censored_at": cap}
    # No ttc at all: in any mean, a small number here would pass for fast learning.
    return {"status": "stopped", "censored": True, "censored_at": len(scores)}


def _against_model(person: Row, ttc: int | None, available: int, cap: int) -> Row:
    row: Row = {"model_censored": ttc is None}
    if ttc is None:
        if available >= cap:
            row["model_ttc"] = cap + 1
        if not person["censored"]:
            row["efficiency_lower_bound"] = (available + 1) / person["ttc"]
        return row
    row["model_ttc"] = ttc
    if person["censored"]:
        row["efficiency_upper_bound"] = ttc / (person["censored_at"] + 1)
    if "ttc" in person:
        row |= {"efficiency": ttc / person["ttc"], "log_efficiency": math.log(ttc / person["ttc"])}
    return row
