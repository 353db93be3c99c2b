from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....modeling.parallel.workers import Workers
from ....modeling.setups import Setup
from ....study.dataset import Dataset
from ...data.cells import cells_of
from ...data.scores import ByCondition, rows_by_condition
from ...data.trials import Scores
from ...fitting.observer import criterion_phases, efficiency_rows, efficiency_table
from ...statistics.arranging import UntestableError
from ...statistics.survival import (
    FEWEST_FOR_CHI_SQUARE,
    censored_cells,
    censored_tests,
    kaplan_meier,
)
from ..base import Analysis, Columns
from ..shared.anova import Anova, NoTest, anova_of


class CensoredRegression(NamedTuple):
    tests: pd.DataFrame
    medians: pd.DataFrame
    n_people: int
    cautions: list[str]


@dataclass(frozen=True)
class Criterion:
    """Of one phase."""

    phase: str
    observer: Setup | None
    people: ByCondition
    summary: pd.DataFrame
    has_one_rule: bool  # everyone had the same criterion and cap
    anova: Anova | NoTest
    survival: ByCondition  # the share at criterion, by trial
    regression: CensoredRegression | NoTest
    efficiency_anova: Anova | NoTest


def measure(analysis: Analysis, workers: Workers) -> dict[str, pd.DataFrame]:
    """For each phase with a criterion, every run's trials to criterion and efficiency."""
    dataset, observer = analysis.dataset, analysis.plan.observer
    return {
        phase: efficiency_table(dataset, analysis.runs, phase, observer, workers)
        for phase in criterion_phases(dataset)
    }


def columns(analysis: Analysis) -> Columns:
    """The first phase's columns are always there, and have no suffix."""
    scores = analysis.scores
    (_, first), *later = analysis.measured(measure).items() or [
        ("", efficiency_rows({}, len(scores)))
    ]
    yield first.assign(status=first["status"].astype(object).fillna(scores["status"])), ""
    yield from ((table, f"_{phase}") for phase, table in later)


def compute(analysis: Analysis) -> list[Criterion]:
    return [
        _criterion(analysis, phase, table.loc[analysis.analysed].dropna(subset="censored"))
        for phase, table in analysis.measured(measure).items()
        if table.loc[analysis.analysed, "censored"].notna().any()
    ]


def _criterion(analysis: Analysis, phase: str, table: pd.DataFrame) -> Criterion:
    dataset, observer = analysis.dataset, analysis.plan.observer
    people = rows_by_condition(dataset, table)
    phases = (version for run in dataset.runs for version in run.phases if version.name == phase)
    rules = {(rule.block, rule.max_trials, rule.criterion) for rule in phases if rule.criterion}
    reached = table["status"] == "learner"
    time = table["ttc"].astype(float).where(reached, table["censored_at"].astype(float))
    times = pd.DataFrame({"time": time, "reached": reached})[time > 0]
    return Criterion(
        phase=phase,
        observer=observer,
        people=people,
        summary=pd.DataFrame({"condition": name} | _summary(rows) for name, rows in people.items()),
        has_one_rule=len(rules) <= 1,
        anova=anova_of(dataset, table["ttc"]),
        survival={
            name: _survival(rows) for name, rows in rows_by_condition(dataset, times).items()
        },
        regression=_regression(dataset, times),
        efficiency_anova=anova_of(dataset, table["log_efficiency"]),
    )


def _summary(people: pd.DataFrame) -> dict[str, object]:
    status, scores = people["status"], people[["ttc", "model_ttc", "efficiency"]].astype(float)
    return {
        "learners": int((status == "learner").sum()),
        "non-learners": int((status == "non-learner").sum()),
        "stopped": int((status == "stopped").sum()),
        "mean_ttc_of_learners": scores["ttc"][status == "learner"].mean(),
    } | {f"mean_{name}": mean for name, mean in scores.mean().items()}


def _survival(people: pd.DataFrame) -> pd.DataFrame:
    times, remaining = kaplan_meier(people["time"].to_numpy(), people["reached"].to_numpy())
    return pd.DataFrame({"share": [0, *(1 - remaining)]}, [0, *times])


def _regression(dataset: Dataset, times: pd.DataFrame) -> CensoredRegression | NoTest:
    if dataset.design.repeated:
        return NoTest("It needs independent people, and each person did several problems.")
    try:
        cells = cells_of(dataset, Scores(times["time"]), to_compare=True)
        reached = times["reached"].to_numpy()
        tests, (medians, _) = censored_tests(cells, reached), censored_cells(cells, reached)
    except UntestableError as error:
        return NoTest(error.reason)
    warning = (
        f"A cell has fewer than {FEWEST_FOR_CHI_SQUARE} learners, so a censored regression may "
        "reject a true null more than 5% of the time."
    )
    is_small = np.bincount(cells.group, weights=reached).min() < FEWEST_FOR_CHI_SQUARE
    return CensoredRegression(tests, medians, len(cells.scores), [warning] if is_small else [])
