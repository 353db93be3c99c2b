import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from contourpy import contour_generator

from ....modeling.setups import Setup
from ....modeling.trials import Trials, training_items
from ....study.dataset import Dataset
from ....study.design.values import condition_name, matches
from ...data.scores import ByCondition, conditions_of, rows_by_condition
from ...fitting.parts import answered, stretches_of
from ...statistics.contrasts import holm
from ...statistics.counts import N_SHUFFLES, compare_counts
from ..base import Analysis
from .classification import measure, strategy_of

_MOST_PEOPLE, _GRID = 120, 41  # whose bounds are traced; points along each dimension

Lines = list[list[list[float]]]


class PersonBounds(NamedTuple):
    """A person's responses in their last stretch, with its bound and those of earlier ones."""

    participant: str
    model: str
    points: list[list[float]]
    responses: list[int]
    earlier: Lines
    last: Lines


@dataclass(frozen=True)
class StrategyTables:
    length: int  # of a stretch
    kinds: dict[str, str | None]  # each model's strategy
    classes: ByCondition  # with each row's `participant`
    counts: pd.DataFrame
    tests: pd.DataFrame
    n_shuffles: int
    recovery: pd.DataFrame
    bounds: dict[str, list[PersonBounds]]  # by condition


def compute(analysis: Analysis) -> StrategyTables | None:
    dataset, design, (setups, classes, simulated) = (
        analysis.dataset,
        analysis.dataset.design,
        analysis.measured(measure),
    )
    if classes.empty:
        return None
    kinds = {setup.name: strategy_of(setup) for setup in setups}
    groups = rows_by_condition(
        dataset, classes.assign(participant=conditions_of(dataset)["participant"])
    )
    is_plane = len(design.dimensions) == len(design.dimensions_of("continuous")) == 2
    n_traced = max(1, _MOST_PEOPLE // len(groups)) if is_plane else 0
    return StrategyTables(
        length=analysis.plan.options.every or 0,
        kinds=kinds,
        classes=groups,
        counts=pd.DataFrame(
            {"condition": condition, "stretch": stretch}
            | {kind: int((people["strategy"] == kind).sum()) for kind in kinds.values()}
            for condition, rows in groups.items()
            for stretch, people in rows.groupby("stretch")
        ),
        tests=count_tests(dataset, classes),
        n_shuffles=N_SHUFFLES,
        recovery=pd.DataFrame(
            {"condition": condition, "true_model": model, "true_strategy": kinds[str(model)]}
            | {"n": len(cases), "same_model": (cases["model"] == model).mean()}
            | {str(kind): (cases["model"].map(kinds) == kind).mean() for kind in kinds.values()}
            for condition, rows in rows_by_condition(dataset, simulated).items()
            for model, cases in rows.groupby("true_model", sort=False)
        ),
        bounds={
            condition: [
                _person_bounds(analysis, rows.loc[[run]]) for run in rows.index.unique()[:n_traced]
            ]
            for condition, rows in groups.items()
        },
    )


def count_tests(dataset: Dataset, classes: pd.DataFrame) -> pd.DataFrame:
    """For each between-subjects factor and stretch. A person's problems are tested apart."""
    design, conditions, rows = dataset.design, conditions_of(dataset), []
    for problem in design.problems:
        runs = [
            number for number, run in enumerate(dataset.runs) if matches(problem, run.condition)
        ]
        where = f"{condition_name(problem)}, " if problem else ""
        for stretch, people in classes[classes.index.isin(runs)].groupby("stretch"):
            levels = conditions.loc[people.index, design.between]
            for factor in design.between:
                if levels[factor].nunique() > 1 and people["strategy"].nunique() > 1:
                    strata = ["\n".join(row) for row in levels.drop(columns=factor).to_numpy()]
                    test = compare_counts(list(people["strategy"]), list(levels[factor]), strata)
                    about = {
                        "effect": factor,
                        "place": f"{where}stretch {stretch}",
                        "n": len(people),
                    }
                    rows.append(about | test._asdict())
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(list(table["p"]))) if rows else table


def _person_bounds(analysis: Analysis, classes: pd.DataFrame) -> PersonBounds:
    plan, run, last = analysis.plan, analysis.runs[classes.index[0]], classes.iloc[-1]
    setups = {setup.name: setup for setup in plan.setups}
    rows = answered(
        run, stretches_of(run, plan.scored, plan.options.every or 0)[last["stretch"] - 1]
    )
    *earlier, final = (
        _bound_lines(setups[model].at(json.loads(values)), run.trials)
        for model, values in classes[["model", "parameters"]].to_numpy()
    )
    points, responses = run.trials.features[rows].tolist(), run.choices[rows].tolist()
    lines = [line for bound in earlier for line in bound]
    return PersonBounds(last["participant"], last["model"], points, responses, lines, final)


def _bound_lines(setup: Setup, trials: Trials) -> Lines:
    """Where the two labels are equally likely."""
    xs, ys = np.linspace(trials.features.min(axis=0), trials.features.max(axis=0), _GRID).T
    points = np.column_stack([axis.ravel() for axis in np.meshgrid(xs, ys)])
    zeros = np.zeros(len(points), dtype=np.int64)
    grid = replace(
        trials, features=points, context=zeros, label=zeros - 1, planned=training_items(trials)
    )
    p_second = setup.predict(grid, 0)[:, 1].reshape(_GRID, _GRID)
    lines: Any = contour_generator(xs, ys, p_second).lines(0.5)
    return [line.round(6).tolist() for line in lines]
