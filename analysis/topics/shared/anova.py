"""The ANOVA of a measure on the design's factors, with every table that goes beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from ....study.dataset import Dataset
from ...data.cells import cells_of
from ...data.scores import conditions_of
from ...data.trials import Scores
from ...statistics.arranging import UntestableError
from ...statistics.assumptions import assumption_checks, cautions
from ...statistics.cells import Cells, Levels
from ...statistics.contrasts import cell_means, marginal_means, pairwise, planned, simple_effects
from ...statistics.factorial import effects_table

_MOST_CELLS = 256  # for simple effects


class NoTest(NamedTuple):
    """The `reason` is a sentence, or empty where there was nothing to compare."""

    reason: str = ""


@dataclass(frozen=True)
class Anova:
    n_people: int
    smallest_group: int
    levels: Levels
    has_within: bool
    terms: dict[str, tuple[str, ...]]  # the factors of each effect
    effects: pd.DataFrame
    slopes: dict[str, float]  # of each covariate
    marginal_means: dict[frozenset[str], pd.DataFrame]  # of each factor, and each pair of them
    cell_means: pd.DataFrame
    planned: pd.DataFrame
    simple_effects: pd.DataFrame
    pairwise: pd.DataFrame
    assumptions: pd.DataFrame
    notes: Sequence[str]  # on who was left out
    cautions: list[str]
    levels_without_scores: tuple[tuple[str, str], ...] = ()  # (factor, level)

    def means_by(self, *factors: str) -> pd.DataFrame:
        """An `estimate`, `low` and `high`, indexed by these factors' levels."""
        means = self.marginal_means[frozenset(factors)]
        return means.reorder_levels(list(factors)) if len(factors) > 1 else means


def anova_of(dataset: Dataset, scores: "Scores | pd.Series[float]") -> Anova | NoTest:
    scores = scores if isinstance(scores, Scores) else Scores(scores)
    try:
        cells = cells_of(dataset, scores, to_compare=True)
    except UntestableError as error:
        return NoTest(error.reason)
    everyone = conditions_of(dataset)
    scored = everyone.loc[scores.values.dropna().index]
    lacking = (
        (factor, level)
        for factor in dataset.design.factors
        for level in everyone.loc[~everyone[factor].isin(scored[factor]), factor].unique()
    )
    return replace(anova_of_cells(dataset, cells), levels_without_scores=tuple(lacking))


def anova_of_cells(dataset: Dataset, cells: Cells) -> Anova:
    checks = assumption_checks(cells)
    return Anova(
        n_people=len(cells.scores),
        smallest_group=int(cells.counts.min()),
        levels=cells.levels,
        has_within=bool(cells.within),
        terms=cells.terms,
        effects=effects_table(cells),
        slopes=dict(zip(cells.covariates, cells.slopes.mean(axis=1), strict=True)),
        marginal_means={
            frozenset(term): marginal_means(cells, term)
            for term in cells.terms.values()
            if len(term) <= 2 and cells.levels.keys() >= set(term)
        },
        cell_means=cell_means(cells),
        planned=planned(cells, dataset.design.analysis.contrasts),
        simple_effects=simple_effects(cells) if cells.means.size <= _MOST_CELLS else pd.DataFrame(),
        pairwise=pairwise(cells),
        assumptions=checks,
        notes=cells.notes,
        cautions=cautions(cells, checks),
    )
