"""Checks of what an ANOVA assumes, and warnings where its error rate is known to drift."""

import math

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from . import ALPHA
from .cells import Cells, Floats, terms
from .factorial import weights


def assumption_checks(cells: Cells) -> pd.DataFrame:
    """Normality and equal variances are checked on each person's mean over the within cells."""
    from scipy.stats import shapiro  # slow to import, and not needed until here

    residuals = cells.residuals.mean(axis=1)
    rows: list[tuple[str, str, float, float]] = []
    if 3 <= len(residuals) <= 5000 and np.ptp(residuals) > 1e-9 * np.abs(cells.scores).max():
        rows.append(("Normal residuals", "Shapiro-Wilk W", *shapiro(residuals)))
    if len(cells.counts) > 1 and cells.counts.min() >= 3:
        rows.append(("Equal variances", "Brown-Forsythe F", *_brown_forsythe(cells, residuals)))
    for term in terms(cells.within):
        if test := _mauchly(cells, term):
            rows.append((f"Sphericity of {':'.join(term)}", "Mauchly W", *test))
    return pd.DataFrame(rows, columns=["assumption", "test", "statistic", "p"])


def _brown_forsythe(cells: Cells, residuals: Floats) -> tuple[float, float]:
    from scipy.stats import levene

    groups = (residuals[cells.group == group] for group in range(len(cells.counts)))
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic, p = map(float, levene(*groups, center="median"))
    return (statistic, p) if np.isfinite(statistic) else (np.nan, np.nan)


def _mauchly(cells: Cells, term: tuple[str, ...]) -> tuple[float, float] | None:
    """W and its p, or None where sphericity cannot fail or cannot be tested."""
    error = cells.residuals @ weights(cells.within, term).T
    k, n = error.shape[1], cells.df
    eigenvalues = np.linalg.eigvalsh(error.T @ error)
    if k < 2 or n < k or eigenvalues[0] <= 1e-12 * eigenvalues[-1]:
        return None
    log_w = float(np.log(eigenvalues / eigenvalues.mean()).sum())
    rho, df = 1 - (2 * k**2 + k + 2) / (6 * k * n), k * (k + 1) / 2 - 1
    # Box's series, to its second term.
    second = (
        (k + 2) * (k - 1) * (k - 2) * (2 * k**3 + 6 * k**2 + 3 * k + 2) / (288 * (n * k * rho) ** 2)
    )
    first_p, next_p = chdtrc(df, -n * rho * log_w), chdtrc(df + 4, -n * rho * log_w)
    return math.exp(log_w), float(first_p + second * (next_p - first_p))


def cautions(cells: Cells, checks: pd.DataFrame) -> list[str]:
    failed = set(checks.loc[checks["p"] < ALPHA, "assumption"])
    # The ratio of an effect's sampling variance to what the pooled error implies for it.
    squares = np.bincount(cells.group, weights=(cells.residuals**2).sum(axis=1))
    variances = squares / np.maximum(cells.counts - 1, 1)
    ratio = np.mean(variances / cells.counts) / (
        squares.sum() / cells.df * np.mean(1 / cells.counts)
    )
    uneven = not 0.87 < ratio < 1.15
    warnings = []
    if "Normal residuals" in failed:
        warnings.append(
            "The residuals are not normal, so the p values and intervals are approximate."
        )
    if "Equal variances" in failed or uneven:
        warnings.append(
            "The cells' variances differ, so a test may reject a true null more or less than 5% of "
            "the time, above all with unequal cells or for a contrast."
        )
    if any(name.startswith("Sphericity") for name in failed):
        warnings.append("Sphericity fails; the degrees of freedom and p are corrected for it.")
    if cells.counts.min() < 10:
        warnings.append(
            "A cell has fewer than 10 people: too few to check the assumptions, or the 5% error "
            "rate."
        )
    return warnings
