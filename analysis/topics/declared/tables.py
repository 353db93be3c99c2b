"""The scores that a declared test is about."""

import pandas as pd

from ....study.design.analyses import BLOCK, OF_A_PERSON, DeclaredTest
from ....study.design.schema import Design
from ....study.design.values import applies
from ....study.errors import SortalError, series
from ...data.blocks import bins_of
from ...data.scores import rows_by_condition
from ...data.trials import Scores
from ...pipeline import Analysis

_NAMES = {
    "ttc": "trials to criterion",
    "efficiency": "log efficiency",
    "error_efficiency": "log error efficiency",
    "context_effect": "the effect of context",
    "rt": "median response time (s)",
    "rating": "mean rating",
    "accuracy": "accuracy",
}


def declared_tests(design: Design) -> list[DeclaredTest]:
    """A planned contrast that names no measure is of the study's main one."""
    has_criterion = any(
        each.phase.criterion and not each.phase.practice for each in design.versions()
    )
    contrasts = (
        DeclaredTest(measure="ttc" if has_criterion else "accuracy", contrast=each)
        for each in design.analysis.contrasts
    )
    return [*design.analysis.tests, *contrasts]


def measure_name(test: DeclaredTest) -> str:
    name = _NAMES.get(test.measure) or f"the share of “{test.response}” responses"
    limits = [f"{factor}: {series(own, 'or')}" for factor, own in test.where.items()]
    limits += [f"{each} from {low:g} to {high:g}" for each, (low, high) in test.ranges.items()]
    phases = f" in {series(test.phases)}" if test.phases else ""
    return name + phases + (f" ({'; '.join(limits)})" if limits else "")


def scores_for(analysis: Analysis, test: DeclaredTest) -> tuple[Scores, float]:
    """With the measure's chance level. Raises `SortalError` if the data have none of it."""
    if test.measure not in OF_A_PERSON:
        return _of_trials(analysis, test)
    values, runs = _of_each_run(analysis, test).astype(float), analysis.dataset.runs
    values = values.loc[
        [number for number in values.index if applies(test.where, runs[number].condition)]
    ]
    if values.isna().all():
        raise SortalError("Nobody has this measure.")
    return Scores(values), 0


def _of_each_run(analysis: Analysis, test: DeclaredTest) -> "pd.Series[float]":
    tables = [
        table for name, table in analysis.efficiency.items() if name in (test.phases or [name])
    ]
    table = {"error_efficiency": analysis.errors, "context_effect": analysis.context_effects}.get(
        test.measure, tables[0] if tables else pd.DataFrame()
    )
    column = f"log_{test.measure}" if "efficiency" in test.measure else test.measure
    return table[column] if column in table else pd.Series(dtype=float)


def _of_trials(analysis: Analysis, test: DeclaredTest) -> tuple[Scores, float]:
    trials, design = analysis.trials, analysis.dataset.design
    # Other levels do not enter a contrast, so nobody should be left out for lacking one.
    compared = {
        name: (level, test.contrast[name])
        for name, level in test.versus.items()
        if name not in design.factors and level != test.contrast[name]
    }
    kept = trials.among(test.phases, test.where) & trials.among((), compared)
    labels = design.analysis.recode.get(test.response or "", [test.response or ""])
    for name, (low, high) in test.ranges.items():
        kept &= trials.is_between(name, low, high)
    values = {
        "accuracy": trials.accuracy,
        "rt": trials.rt,
        "rating": trials.frame["rating"],
        "response": trials.share_of(labels),
    }[test.measure]
    chance = len(labels) / len(design.labels)
    if test.measure == "accuracy":
        by_run = trials.scores(trials.chance, kept).values.dropna()
        groups = rows_by_condition(analysis.dataset, by_run.to_frame()).values()
        chance = pd.Series([each["score"].mean() for each in groups], dtype=float).mean()
    if values[kept].isna().all():
        raise SortalError("Nobody has this measure.")
    by = {name: trials.fact(name) for name in test.compared if name not in (*design.factors, BLOCK)}
    if BLOCK in test.effect:
        phase = (test.phases or [design.main_phases[0].name])[0]
        bins = bins_of(trials, phase, may_fill=test.measure == "accuracy" and not by)
        if test.measure == "accuracy":
            return bins.accuracy(trials, kept, by), chance
        by[BLOCK] = bins.of(trials)
    return trials.scores(values, kept, by, is_time=test.measure == "rt"), chance
