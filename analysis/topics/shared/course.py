"""How a measure changes over a phase: its curves, an ANOVA on blocks, and mixed models."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ....study.dataset import Dataset
from ....study.design.analyses import BLOCK
from ....study.design.values import EVERYONE, Condition
from ...data.blocks import Blocks
from ...data.cells import cells_of
from ...data.scores import ByCondition, curve_along, rows_by_condition
from ...data.trials import Scores, TrialTable
from ...statistics.arranging import UntestableError
from ...statistics.growth import Growth, fit_growth
from .anova import Anova, NoTest

_MOST_CURVES = 84
_FEWEST_BLOCKS = 3  # for a mixed model


@dataclass(frozen=True)
class MixedModel:
    place: int  # of its problem, from 1
    problem: Condition
    growth: Growth | NoTest
    n_people: int = 0
    smallest_cell: int = 0
    has_uneven_lengths: bool = False


@dataclass(frozen=True)
class Course:
    blocks: Blocks  # those that the ANOVA covers
    curves: ByCondition  # to the end of the phase
    anova: Anova | NoTest | None  # None with fewer than two blocks
    mixed_models: list[MixedModel]


def curves_of(dataset: Dataset, scores: Scores) -> ByCondition:
    """Each condition's means by block, or everyone's if the conditions are too many to draw. A
    single point is no curve."""
    if BLOCK not in scores.factors:
        return {}
    rows = scores.rows(block=BLOCK).astype({"block": int}).dropna()
    groups = rows_by_condition(dataset, rows)
    groups = groups if len(groups) <= _MOST_CURVES else {EVERYONE: rows}
    curves = {condition: curve_along(group, "block") for condition, group in groups.items()}
    return curves if n_points(curves) > 1 else {}


def n_points(curves: ByCondition) -> int:
    return max(map(len, curves.values()), default=0)


def mixed_models(
    trials: TrialTable, blocks: Blocks, values: "pd.Series[float]", *, is_binary: bool
) -> Iterator[MixedModel]:
    """One for each problem, since a person's problems differ by more than a model allows for."""
    dataset, kept = trials.dataset, trials.among([blocks.phase]) & values.notna()
    # Time passes in the design's own blocks, but is counted in the phase's, as everywhere else.
    size = min(blocks.size, dataset.design.phase(blocks.phase).block or blocks.size)
    if trials.frame["place"][kept].max() // size + 1 < _FEWEST_BLOCKS:
        return
    for place, problem in enumerate(dataset.design.problems, 1):
        runs = [number for number, run in enumerate(dataset.runs) if run.problem == problem]
        in_problem = kept & trials.frame["run"].isin(runs)
        if not in_problem.any():
            continue
        frame, means = trials.frame[in_problem], trials.scores(values, in_problem)
        rows = {
            "person": means.values.index.get_indexer(pd.Index(frame["run"])),
            "block": (frame["place"] // size + 0.5) * size / blocks.size + 0.5,
            "value": values[in_problem],
        }
        try:
            cells = cells_of(dataset, means)
            growth = fit_growth(cells, pd.DataFrame(rows), is_binary=is_binary)
        except UntestableError as error:
            yield MixedModel(place, problem, NoTest(error.reason))
        else:
            is_uneven = frame.groupby("run")["place"].max().floordiv(size).std() > 1
            yield MixedModel(
                place, problem, growth, len(cells.scores), int(cells.counts.min()), bool(is_uneven)
            )
