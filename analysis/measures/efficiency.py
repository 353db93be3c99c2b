"""Trials to criterion for person and model on the same sequence, and their ratio."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import model_ttc
from ...modeling.setups import Setup
from ...modeling.trials import Space, encode, indices_of
from ...study.design.criterion import trials_to_criterion
from ...study.design.schema import Design, Phase
from ...study.seeds import model_seed
from ...study.storage.roster import Roster
from ...study.storage.session import Session
from ...study.trial import Trial

Row = dict[str, Any]


def default_observer(design: Design) -> str:
    if not design.dimensions_of("continuous"):
        return "observer"
    return "hierarchical-rmc" if len(design.contexts) > 1 else "rmc"


def criterion_phases(design: Design, runs: Sequence[Session]) -> dict[str, str]:
    """The phases in which anyone had a criterion, each with the suffix of its columns."""
    had_one = {phase.name for run in runs for phase in run.design.phases if phase.criterion}
    names = [phase.name for phase in design.phases if phase.name in had_one]
    return {name: f"_{name}" * bool(place) for place, name in enumerate(names)}


def ttc_task(
    observer: Setup, design: Design, trials: Sequence[Trial], phase: Phase
) -> Task[int | None]:
    rows = np.flatnonzero([trial.phase == phase.name for trial in trials])
    answers = indices_of([trials[row].label for row in rows.tolist()], design.labels)
    rule = Phase(
        name="-", feedback=True, **phase.model_dump(include={"block", "max_trials", "criterion"})
    )
    sliding, seed = design.analysis.ttc == "sliding", model_seed(design.seed)
    return Task(
        model_ttc, observer, encode(trials, Space.of(design)), rows, answers, rule, sliding, seed
    )


def _trials_for_model(run: Session, phase: str) -> list[Trial]:
    """The person's own trials, and then the rest of their planned ones, to the phase's end."""
    shown = [row for row, trial in enumerate(run.trials) if trial.phase == phase]
    return [*run.trials[: shown[-1] + 1], *run.planned(phase, len(shown))]


def efficiency_rows(design: Design, roster: Roster, observer: Setup, workers: Workers) -> list[Row]:
    rows: list[Row] = [{} for _ in roster.runs]
    phases = criterion_phases(design, roster.runs)
    for name, suffix in phases.items():
        scored = {
            place: (run, _trials_for_model(run, name))
            for place, run in enumerate(roster.runs)
            if run.scores(name) and run.design.phase(name).criterion
        }
        tasks = [
            ttc_task(observer, design, trials, run.design.phase(name))
            for run, trials in scored.values()
        ]
        outcomes = dict(zip(scored, workers.run(tasks, "Replaying the observer"), strict=True))
        for place, run in enumerate(roster.runs):
            if not any(phase.name == name and phase.criterion for phase in run.design.phases):
                continue
            cap = roster.cap(run, name)
            row = person_ttc(
                run, run.design.phase(name), cap, sliding=design.analysis.ttc == "sliding"
            )
            if place in outcomes and outcomes[place].failure:
                row["note"] = outcomes[place].failure
            elif place in outcomes:
                available = sum(trial.phase == name for trial in scored[place][1])
                row |= _against_model(row, outcomes[place].result, min(available, cap), cap)
            rows[place] |= {f"{column}{suffix}": value for column, value in row.items()}
    return rows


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
