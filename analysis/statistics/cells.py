"""Scores arranged by the cells of a factorial design."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...study.design.values import Condition

Floats = NDArray[np.float64]
Levels = dict[str, list[str]]


def combinations(levels: Levels) -> list[Condition]:
    return [dict(zip(levels, cell, strict=True)) for cell in itertools.product(*levels.values())]


def terms(factors: Collection[str]) -> list[tuple[str, ...]]:
    """The intercept, as (), then each main effect and each interaction."""
    return [
        term for size in range(len(factors) + 1) for term in itertools.combinations(factors, size)
    ]


def describe(cell: Condition) -> str:
    return ", ".join(f"{factor} = {level}" for factor, level in cell.items())


@dataclass(frozen=True)
class Cells:
    """People's scores in a factorial design. Cells are numbered in the order of `combinations`.

    scores: (people, within-subject cells).
    group: (people,), the number of each person's between-subjects cell.
    covariates: each is (people,) and centred, and has one slope for all groups.
    """

    between: Levels
    within: Levels
    scores: Floats
    group: NDArray[np.int64]
    notes: tuple[str, ...] = ()
    covariates: dict[str, Floats] = field(default_factory=dict)

    @property
    def levels(self) -> Levels:
        return self.between | self.within

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.group)

    @cached_property
    def terms(self) -> dict[str, tuple[str, ...]]:
        """The factors, and any covariate, of each effect that an ANOVA tests."""
        outer = [*terms(self.between), *((name,) for name in self.covariates)]
        crossed = (between + within for within in terms(self.within) for between in outer)
        return {":".join(term): term for term in crossed if term}

    def _group_means(self, values: Floats) -> Floats:
        totals = np.zeros((len(self.counts), values.shape[1]))
        np.add.at(totals, self.group, values)
        return totals / self.counts[:, None]

    @cached_property
    def covariate_columns(self) -> Floats:
        """(people, covariates)"""
        return np.array([*self.covariates.values()]).reshape(-1, len(self.scores)).T

    @cached_property
    def _covariate_means(self) -> Floats:
        return self._group_means(self.covariate_columns)

    @cached_property
    def covariates_within(self) -> Floats:
        return self.covariate_columns - self._covariate_means[self.group]

    @cached_property
    def slope_covariance(self) -> Floats:
        """The covariance of the covariates' slopes, divided by the error variance."""
        return np.asarray(np.linalg.inv(self.covariates_within.T @ self.covariates_within))

    @cached_property
    def slopes(self) -> Floats:
        """(covariates, within cells)"""
        return self.slope_covariance @ self.covariates_within.T @ self.scores

    @cached_property
    def means(self) -> Floats:
        """(between cells, within cells), at the covariates' means"""
        return self._group_means(self.scores) - self._covariate_means @ self.slopes

    def covariance_of(self, over_groups: Floats) -> Floats:
        """The covariance of contrasts on the groups' means, divided by the error variance. Each row
        of `over_groups` has one contrast's weights."""
        shift = over_groups @ self._covariate_means
        return over_groups / self.counts @ over_groups.T + shift @ self.slope_covariance @ shift.T

    @cached_property
    def residuals(self) -> Floats:
        return self.scores - self.means[self.group] - self.covariate_columns @ self.slopes

    @cached_property
    def error_covariance(self) -> Floats:
        return self.residuals.T @ self.residuals / self.df

    @property
    def df(self) -> int:
        return len(self.scores) - len(self.counts) - len(self.covariates)
