"""Type III ANOVA for any number of between and within factors, as R's afex computes it.

An effect is a hypothesis L μ M = 0 about the unweighted cell means μ, with L over the between
cells and an orthonormal M over the within cells. With D = diag(1 / n) and residuals R:

    SS = tr((L μ M)ᵀ (L D Lᵀ)⁻¹ (L μ M))      S = (R M)ᵀ (R M)      SS error = tr S
    Greenhouse-Geisser ε = (tr S)² / (columns of M × tr S²)

With covariates, μ is adjusted to their means, and D gains the uncertainty of their slopes.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from scipy.optimize import brentq
from scipy.special import fdtrc, ncfdtr

from ...study.design.values import Condition
from . import ALPHA
from .cells import Cells, Floats, Levels


@dataclass(frozen=True)
class Effect:
    df1: int
    df2: int
    ss: float
    ss_error: float
    epsilon: float

    @property
    def f(self) -> float:
        return self.ss / self.df1 / (self.ss_error / self.df2) if self.ss_error else math.nan

    def p(self, *, corrected: bool) -> float:
        scale = self.epsilon if corrected else 1
        return float(fdtrc(self.df1 * scale, self.df2 * scale, self.f))

    @property
    def partial_eta2(self) -> float:
        return self.ss / (self.ss + self.ss_error) if self.ss_error else math.nan


@cache
def _helmert(n_levels: int) -> Floats:
    return np.asarray(helmert(n_levels), dtype=float)


def weights(levels: Levels, compared: Collection[str], at: Condition | None = None) -> Floats:
    """Orthogonal rows over cells: contrasts on the compared factors, the level given in `at` for
    others, and the mean over the rest."""
    rows = np.ones((1, 1))
    for name, names in levels.items():
        if name in compared:
            part = _helmert(len(names))
        elif at and name in at:
            part = np.eye(len(names))[[names.index(at[name])]]
        else:
            part = np.full((1, len(names)), 1 / len(names))
        # The Kronecker product; np.kron's overhead would dominate a power simulation.
        rows = (rows[:, None, :, None] * part[None, :, None, :]).reshape(len(rows) * len(part), -1)
    return rows


def _hypothesis(
    cells: Cells, factors: Collection[str], at: Condition | None
) -> tuple[Floats, Floats]:
    """L μ and L D Lᵀ; or a covariate's slopes, and their variance."""
    if places := [place for place, name in enumerate(cells.covariates) if name in factors]:
        return cells.slopes[places], cells.slope_covariance[np.ix_(places, places)]
    over_groups = weights(cells.between, factors, at)
    return over_groups @ cells.means, cells.covariance_of(over_groups)


def measure_effect(cells: Cells, factors: Collection[str], at: Condition | None = None) -> Effect:
    m = weights(cells.within, factors, at).T
    m = m / np.linalg.norm(m, axis=0)
    over_cells, covariance = _hypothesis(cells, factors, at)
    estimate, n_within = over_cells @ m, m.shape[1]
    ss = np.sum(estimate * np.linalg.solve(covariance, estimate))
    error = cells.residuals @ m
    scatter = error.T @ error
    ss_error = float(np.trace(scatter))
    if ss_error <= 1e-20 * cells.df * np.trace(cells.error_covariance):  # rounding alone
        return Effect(len(estimate) * n_within, cells.df * n_within, float(ss), 0, 1)
    epsilon = ss_error**2 / (n_within * np.sum(scatter**2)) if n_within > 1 else 1.0
    return Effect(
        len(estimate) * n_within, cells.df * n_within, float(ss), ss_error, float(epsilon)
    )


def all_effects(cells: Cells) -> dict[str, Effect]:
    return {name: measure_effect(cells, term) for name, term in cells.terms.items()}


def anova_table(cells: Cells) -> pd.DataFrame:
    return _table_of(cells, all_effects(cells))


def _table_of(cells: Cells, effects: dict[str, Effect]) -> pd.DataFrame:
    all_error = float(np.sum(cells.residuals**2))
    rows = [
        {
            "effect": name,
            "df1": effect.df1,
            "df2": effect.df2,
            "F": effect.f,
            "p": effect.p(corrected=False),
            "epsilon_gg": effect.epsilon,
            "p_gg": effect.p(corrected=True),
            "partial_eta2": effect.partial_eta2,
            "generalized_eta2": effect.ss / (effect.ss + all_error),
        }
        for name, effect in effects.items()
    ]
    return pd.DataFrame(rows)


def effects_table(cells: Cells) -> pd.DataFrame:
    """The ANOVA's table, with the interval of each effect's size and its mean square error."""
    effects, rows = all_effects(cells), []
    for effect in effects.values():
        df1, df2 = effect.df1 * effect.epsilon, effect.df2 * effect.epsilon
        rows.append((*partial_eta2_interval(effect.f, df1, df2), effect.ss_error / df2))
    return _table_of(cells, effects).join(
        pd.DataFrame(rows, columns=["eta2_low", "eta2_high", "mse"])
    )


def partial_eta2_interval(f: float, df1: float, df2: float) -> tuple[float, float]:
    """The 95% interval, from the noncentralities λ that make F just plausible: λ / (λ + df2)."""

    def limit(level: float) -> float:
        def excess(noncentrality: float) -> float:
            return float(np.nan_to_num(ncfdtr(df1, df2, noncentrality, f))) - level

        if excess(0) <= 0:
            return 0.0
        high = 10 + 2 * f * df1
        while excess(high) > 0:
            high *= 2
        noncentrality = brentq(excess, 0, high)
        return noncentrality / (noncentrality + df2)

    if not f * df1 < 1e7:  # undefined, or beyond the reach of the noncentral F
        return math.nan, math.nan
    return limit(1 - ALPHA / 2), limit(ALPHA / 2)
