"""Type III ANOVA for any number of between and within factors, as R's afex computes it.

An effect is a hypothesis L μ M = 0 about the unweighted cell means μ, with L over the between
cells and an orthonormal M over the within cells. With D = diag(1 / n) and residuals R:

    SS = tr((L μ M)ᵀ (L D Lᵀ)⁻¹ (L μ M))      S = (R M)ᵀ (R M)      SS error = tr S
    Greenhouse-Geisser ε = (tr S)² / (columns of M × tr S²)
"""

import itertools
import logging
import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from scipy.optimize import brentq
from scipy.special import fdtrc, ncfdtr

from ...study.design.values import Condition
from ...study.tables.table import loose
from .cells import Cells, Floats, Levels, arrange

logger = logging.getLogger("sortal")

ALPHA = 0.05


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
    for name, each in levels.items():
        if name in compared:
            part = _helmert(len(each))
        elif at and name in at:
            part = np.eye(len(each))[[each.index(at[name])]]
        else:
            part = np.full((1, len(each)), 1 / len(each))
        # The Kronecker product; np.kron's overhead would dominate a power simulation.
        rows = (rows[:, None, :, None] * part[None, :, None, :]).reshape(len(rows) * len(part), -1)
    return rows


def measure_effect(cells: Cells, factors: Collection[str], at: Condition | None = None) -> Effect:
    over_groups, m = weights(cells.between, factors, at), weights(cells.within, factors, at).T
    m = m / np.linalg.norm(m, axis=0)
    estimate = over_groups @ cells.means @ m
    ss = np.sum(estimate * np.linalg.solve(over_groups / cells.counts @ over_groups.T, estimate))
    error, n_within = cells.residuals @ m, m.shape[1]
    scatter = error.T @ error
    ss_error = float(np.trace(scatter))
    if ss_error <= 1e-20 * np.sum(cells.residuals**2):  # rounding alone
        return Effect(len(over_groups) * n_within, cells.df * n_within, float(ss), 0, 1)
    epsilon = ss_error**2 / (n_within * np.sum(scatter**2)) if n_within > 1 else 1.0
    return Effect(
        len(over_groups) * n_within, cells.df * n_within, float(ss), ss_error, float(epsilon)
    )


def terms(factors: Collection[str]) -> list[tuple[str, ...]]:
    return [
        term for size in range(len(factors) + 1) for term in itertools.combinations(factors, size)
    ]


def all_effects(cells: Cells) -> dict[str, Effect]:
    return {
        ":".join(outer + inner): measure_effect(cells, outer + inner)
        for inner in terms(cells.within)
        for outer in terms(cells.between)
        if outer + inner
    }


def anova_table(cells: Cells) -> pd.DataFrame:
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
        for name, effect in all_effects(cells).items()
    ]
    return pd.DataFrame(rows)


def id_columns(names: Iterable[object]) -> list[str]:
    """The columns whose names say that they identify people."""
    pattern = r"(participant|subject|subj|person|pp) ?(id|nr|number)?|id|pid"
    return [name for name in names if isinstance(name, str) and re.fullmatch(pattern, loose(name))]


def anova(
    data: pd.DataFrame,
    dv: str,
    *,
    between: Sequence[str] = (),
    within: Sequence[str] = (),
    subject: str | None = None,
) -> pd.DataFrame:
    """One row for each effect. Anyone who is left out is named in a logged warning."""
    between, within = ([names] if isinstance(names, str) else names for names in (between, within))
    cells = arrange(data, dv, between, within, subject)
    for note in cells.notes:
        logger.warning(note)
    for name in id_columns(data.columns) if subject is None else ():
        if data[name].duplicated().any():
            logger.warning(
                f"Every row counts as another person, but '{name}' repeats. If those rows are one "
                f"person's, the p values are wrong: add --subject {name}."
            )
    return anova_table(cells)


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
