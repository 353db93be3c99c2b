import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from ....study.dataset import Dataset
from ....study.design.analyses import BLOCK, PERSON_MEASURES, DeclaredTest
from ....study.design.changes import plan_changes
from ....study.design.schema import Design
from ....study.design.values import applies
from ....study.trial import OLD
from ...data.blocks import blocks_of
from ...data.cells import cells_of
from ...data.scores import rows_by_condition
from ...data.trials import Scores
from ...statistics.arranging import UntestableError
from ...statistics.assumptions import assumption_checks, cautions
from ...statistics.contrasts import against, difference, mean_of
from .. import criterion, error_efficiency, partitioning
from ..base import Analysis
from ..shared.anova import Anova, NoTest, anova_of_cells

_NO_SCORES = "Nobody has this measure."


@dataclass(frozen=True)
class TTest:
    """`reference` is the mean that a contrast's cells are set against, or the value tested."""

    row: dict[str, float]
    reference: float
    n_people: int
    smallest_group: int
    notes: Sequence[str]
    cautions: list[str]
    n_above: int = 0
    n_below: int = 0


class Answer(NamedTuple):
    test: DeclaredTest
    result: Anova | TTest | NoTest
    is_late: bool  # declared after the first session


class Declared(NamedTuple):
    answers: list[Answer]
    plan_changes: list[str] | None  # since the first session; None if the data were imported


def declared_tests(design: Design) -> list[DeclaredTest]:
    """A planned contrast names no measure, and is of the study's main one."""
    phases = (version.phase for version in design.versions())
    has_criterion = any(phase.criterion and not phase.practice for phase in phases)
    contrasts = (
        DeclaredTest(measure="ttc" if has_criterion else "accuracy", contrast=contrast)
        for contrast in design.analysis.contrasts
    )
    return [*design.analysis.tests, *contrasts]


def compute(analysis: Analysis) -> Declared:
    design, first, answers = analysis.dataset.design, _first_design(analysis.dataset), []
    for test in declared_tests(design):
        try:
            result = _result_of(analysis, test)
        except UntestableError as error:
            result = NoTest(error.reason)
        answers.append(
            Answer(test, result, first is not None and test not in declared_tests(first))
        )
    return Declared(answers, plan_changes(first, design) if first else None)


def _first_design(dataset: Dataset) -> Design | None:
    """An export has no dates. There, the session whose plan is least like today's stands in."""
    everyone = [*dataset.sessions, *(session for session, _ in dataset.excluded)]
    ran = [session for session in everyone if session.design.runnable]
    if all(session.record.started for session in ran):
        return min(ran, key=lambda session: session.record.started or "").design if ran else None
    return max(
        (session.design for session in ran),
        key=lambda design: len(plan_changes(design, dataset.design)),
    )


def _result_of(analysis: Analysis, test: DeclaredTest) -> Anova | TTest | NoTest:
    is_personal = test.measure in PERSON_MEASURES
    scores, chance = (_person_scores if is_personal else _trial_scores)(analysis, test)
    cells = cells_of(analysis.dataset, scores)
    for factor in test.compared:
        if factor not in cells.levels:
            return NoTest(f"The data have only one level of {factor}.")
    for factor, level in [*test.contrast.items(), *test.versus.items()]:
        if level not in cells.levels[factor]:
            return NoTest(f"The data have no {factor} '{level}'.")
    if test.effect:
        return anova_of_cells(analysis.dataset, cells)
    means = cells.scores.mean(axis=1)
    about = cells.notes, cautions(cells, assumption_checks(cells))
    if test.contrast:
        row = difference(cells, test.contrast, test.versus or None)
        return TTest(
            row,
            mean_of(cells, test.contrast) - row["estimate"],
            len(means),
            int(cells.counts.min()),
            *about,
        )
    value = chance if test.against == "chance" else float(test.against or 0)
    if math.isnan(value):
        return NoTest("Chance is not known, since trials seem to have offered only some labels.")
    n_above, n_below = (means > value + 1e-12).sum(), (means < value - 1e-12).sum()
    return TTest(against(cells, value), value, len(means), len(means), *about, n_above, n_below)


def _person_scores(analysis: Analysis, test: DeclaredTest) -> tuple[Scores, float]:
    """The scores, and their chance level."""
    phases = analysis.measured(criterion.measure)
    table = next(
        (phases[name] for name in phases if name in (test.phases or phases)), pd.DataFrame()
    )
    if test.measure == "error_efficiency":
        table = analysis.measured(error_efficiency.measure)
    elif test.measure == "context_effect":
        table = analysis.measured(partitioning.measure)
    column = f"log_{test.measure}" if "efficiency" in test.measure else test.measure
    runs = [
        number
        for number in table.index
        if applies(test.where, analysis.dataset.runs[number].condition)
    ]
    if column not in table or table[column][runs].isna().all():
        raise UntestableError(_NO_SCORES)
    return Scores(table[column][runs].astype(float)), 0


def _trial_scores(analysis: Analysis, test: DeclaredTest) -> tuple[Scores, float]:
    """The scores, and their chance level."""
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
    is_recognition = labels == [OLD] and OLD not in design.labels
    values = {
        "accuracy": trials.accuracy,
        "rt": trials.rt,
        "rating": trials.rating,
        "response": trials.said_old if is_recognition else trials.share_of(labels),
    }[test.measure]
    if values[kept].isna().all():
        raise UntestableError(_NO_SCORES)
    chance = 0.5 if is_recognition else len(labels) / len(design.labels)
    if is_accuracy := test.measure == "accuracy":
        groups = rows_by_condition(
            analysis.dataset, trials.scores(trials.chance, kept).rows().dropna()
        )
        chance = pd.Series([rows["score"].mean() for rows in groups.values()], dtype=float).mean()
    by = {
        name: trials.column(name) for name in test.compared if name not in (*design.factors, BLOCK)
    }
    if BLOCK in test.effect:
        phase = (test.phases or [design.main_phases[0].name])[0]
        blocks = blocks_of(trials, phase, is_accuracy=is_accuracy and not by)
        if is_accuracy:
            return blocks.accuracy(trials, kept, by), chance
        by[BLOCK] = blocks.of(trials)
    return trials.scores(values, kept, by, is_time=test.measure == "rt"), chance
