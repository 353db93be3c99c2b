from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from ....study.dataset import Dataset
from ....study.design.phases import Phase
from ....study.design.schema import Design
from ....study.design.values import EVERYONE
from ....study.trial import RECOGNITION
from ...data.blocks import blocks_of
from ...data.cells import cells_of
from ...data.scores import ByCondition, Row, conditions_of, mean_over_people, rows_by_condition
from ...data.trials import Scores, TrialTable
from ...fitting.observer import criterion_phases
from ...statistics.arranging import UntestableError
from ...statistics.contrasts import against, holm, one_sample
from ..base import Analysis, Columns
from ..shared.anova import Anova, NoTest, anova_of
from ..shared.course import Course, curves_of, mixed_models


class AccuracyCourse(NamedTuple):
    course: Course
    chance: float
    has_criterion: bool


class Chance(NamedTuple):
    """Accuracy against chance in each phase: over everyone, and in each condition."""

    everyone: pd.DataFrame
    conditions: pd.DataFrame


@dataclass(frozen=True)
class Learning:
    courses: dict[str, AccuracyCourse]  # by phase
    scored_phases: list[str]
    overall: Anova | NoTest | None  # None if conditions differ in the phases that it would cover
    by_phase: dict[str, Anova | NoTest]  # if several phases have right answers
    chance: Chance
    confusions: dict[str, ByCondition]  # by phase, if there are more than two labels
    has_criterion: bool


def columns(analysis: Analysis) -> Columns:
    yield analysis.scores[["n_trials", "n_misses", "accuracy"]], ""
    for phase, accuracy in _accuracy_by_phase(analysis.dataset).items():
        yield accuracy.to_frame("accuracy"), f"_{phase}"
    yield analysis.scores.loc[:, "median_rt":], ""


def compute(analysis: Analysis) -> Learning:
    dataset, design = analysis.dataset, analysis.dataset.design
    # Inference and recognition have topics of their own.
    phases = [p for p in design.phases if not (only_infers(p) or RECOGNITION in p.kinds)]
    accuracy = _accuracy_by_phase(dataset)
    frame = analysis.trials.frame[analysis.trials.accuracy.notna()]
    scored = list(frame["phase"][frame["asked"] != RECOGNITION].unique())
    overall = analysis.scores["accuracy"]
    if len(scored) == 1 and scored[0] in accuracy:
        overall = accuracy.pop(scored[0]).rename("accuracy")
    return Learning(
        scored_phases=scored,
        courses=accuracy_courses(analysis.trials, phases),
        overall=anova_of(dataset, overall) if _has_like_phases(design) else None,
        by_phase={
            phase.name: anova_of(
                dataset, accuracy[phase.name].dropna().rename(f"accuracy_{phase.name}")
            )
            for phase in phases
            if phase.name in accuracy
        },
        chance=against_chance(analysis.trials, phases),
        confusions={
            phase: table
            for phase in scored
            if len(design.labels) > 2 and len(table := _confusions(analysis.trials, phase))
        },
        has_criterion=bool(criterion_phases(dataset)),
    )


def only_infers(phase: Phase) -> bool:
    return set(phase.kinds) == {"inference"}


def _accuracy_by_phase(dataset: Dataset) -> dict[str, "pd.Series[float]"]:
    """Each run's accuracy in each phase with right answers, if there are several."""
    runs = dataset.runs
    phases = dict.fromkeys(trial.phase for run in runs for trial in run.trials if trial.answer)
    return {
        phase: pd.Series([run.accuracy(phase) for run in runs], dtype=float)
        for phase in phases
        if len(phases) > 1
    }


def _has_like_phases(design: Design) -> bool:
    """Whether all conditions have the same kinds of trial and feedback, in the same order."""
    sequences = {
        tuple(
            (phase.kinds, phase.feedback)
            for phase in design.phases_in(condition)
            if not phase.practice
        )
        for condition in design.conditions
    }
    return len(sequences) == 1


def accuracy_courses(trials: TrialTable, phases: Iterable[Phase]) -> dict[str, AccuracyCourse]:
    """Of those phases that have feedback, and answers to score."""
    dataset, courses = trials.dataset, {}
    for phase in (phase.name for phase in phases if phase.feedback):
        kept = trials.among([phase])
        if trials.accuracy[kept].isna().all():
            continue
        blocks = blocks_of(trials, phase, is_accuracy=True)
        course = Course(
            blocks,
            curves_of(dataset, blocks.whole_phase.accuracy(trials, kept)),
            anova_of(dataset, blocks.accuracy(trials, kept)) if blocks.count > 1 else None,
            list(mixed_models(trials, blocks, trials.accuracy, is_binary=True)),
        )
        has_criterion = any(run.phase(phase).criterion for run in dataset.runs if run.scores(phase))
        courses[phase] = AccuracyCourse(course, float(trials.chance[kept].mean()), has_criterion)
    return courses


def against_chance(trials: TrialTable, phases: Iterable[Phase]) -> Chance:
    """The tests of single conditions are Holm-corrected over the conditions of a phase."""
    pooled, rows = [], []
    for phase in phases:
        kept = trials.among([phase.name])
        scores = trials.scores(trials.accuracy, kept).rows()
        scores = scores.assign(chance=trials.scores(trials.chance, kept).values).dropna()
        groups = rows_by_condition(trials.dataset, scores)
        pooled += [
            {"phase": phase.name} | row
            for row in everyone_against_chance(trials.dataset, scores, groups)
        ]
        rows += [
            {
                "phase": phase.name,
                "condition": condition,
                "n": len(people),
                "chance": people["chance"].mean(),
            }
            | one_sample(people["score"], people["chance"].mean())
            for condition, people in groups.items()
            if len(people) > 1
        ]
    everyone, conditions = (
        pd.DataFrame(table).drop(columns="se", errors="ignore").rename(columns={"estimate": "mean"})
        for table in (pooled, rows)
    )
    if rows:
        conditions["p_holm"] = conditions.groupby("phase")["p"].transform(lambda p: holm(list(p)))
    return Chance(everyone, conditions)


def everyone_against_chance(
    dataset: Dataset, scores: pd.DataFrame, groups: ByCondition
) -> Iterator[Row]:
    """Conditions count equally, as in an ANOVA. If they are too small for that, people do."""
    try:
        cells = cells_of(dataset, Scores(scores["score"]))
    except UntestableError:
        people = scores.groupby(conditions_of(dataset)["participant"]).mean()
        if len(people) > 1:
            chance = people["chance"].mean()
            yield {"n": len(people), "chance": chance} | one_sample(people["score"], chance)
    else:
        chance = fmean(rows["chance"].mean() for rows in groups.values())
        yield {"n": len(cells.scores), "chance": chance} | against(cells, chance)


def _confusions(trials: TrialTable, phase: str) -> ByCondition:
    """A row for each right label and a column for each response, with its mean share. Conditions
    are pooled, unless they have different labels."""
    labels = trials.dataset.design.labels
    kept = trials.among([phase]) & trials.accuracy.notna() & trials.share_of(labels).notna()
    everyone = trials.frame[kept].set_index("run")
    groups, tables = rows_by_condition(trials.dataset, everyone), {}
    if len({frozenset(rows["answer"]) for rows in groups.values()}) == 1:
        groups = {EVERYONE: everyone}
    for condition, rows in groups.items():
        chosen = {label: rows.assign(score=rows["response"] == label) for label in labels}
        shares = {label: mean_over_people(chosen[label], ["answer"])["mean"] for label in labels}
        tables[condition] = pd.DataFrame(shares).reindex(labels).dropna()
    return tables
