"""Checks of what an ANOVA assumes, and warnings where its error rate is known to drift."""

import math
from typing import Any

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
    rows: list[dict[str, Any]] = []
    if 3 <= len(residuals) <= 5000 and np.ptp(residuals) > 1e-9 * np.abs(cells.scores).max():
        statistic, p = shapiro(residuals)
        rows.append(
            {
                "assumption": "Normal residuals",
                "test": "Shapiro-Wilk W",
                "statistic": statistic,
                "p": p,
            }
        )
    if len(cells.counts) > 1 and cells.counts.min() >= 3:
        rows.append(
            {"assumption": "Equal variances", "test": "Brown-Forsythe F"}
            | _brown_forsythe(cells, residuals)
        )
    for term in terms(cells.within):
        if found := _mauchly(cells, term):
            rows.append(
                {"assumption": f"Sphericity of {':'.join(term)}", "test": "Mauchly W"} | found
            )
    return pd.DataFrame(rows, columns=["assumption", "test", "statistic", "p"])


def _brown_forsythe(cells: Cells, residuals: Floats) -> dict[str, float]:
    from scipy.stats import levene

    groups = (residuals[cells.group == group] for group in range(len(cells.counts)))
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic, p = map(float, levene(*groups, center="median"))
    return (
        {"statistic": statistic, "p": p}
        if np.isfinite(statistic)
        else dict.fromkeys(("statistic", "p"), np.nan)
    )


def _mauchly(cells: Cells, term: tuple[str, ...]) -> dict[str, float]:
    error = cells.residuals @ weights(cells.within, term).T
    k, n = error.shape[1], cells.df
    roots = np.linalg.eigvalsh(error.T @ error)
    if k < 2 or n < k or roots[0] <= 1e-12 * roots[-1]:
        return {}
    log_w = float(np.log(roots / roots.mean()).sum())
    rho, df = 1 - (2 * k**2 + k + 2) / (6 * k * n), k * (k + 1) / 2 - 1
    # Box's series, to its second term.
    second = (
        (k + 2) * (k - 1) * (k - 2) * (2 * k**3 + 6 * k**2 + 3 * k + 2) / (288 * (n * k * rho) ** 2)
    )
    first_p, next_p = chdtrc(df, -n * rho * log_w), chdtrc(df + 4, -n * rho * log_w)
    return {"statistic": math.exp(log_w), "p": float(first_p + second * (next_p - first_p))}


def cautions(cells: Cells, checks: pd.DataFrame) -> list[str]:
    failed = set(checks.loc[checks["p"] < ALPHA, "assumption"])
    # An effect's real variance, over the one that pooling the cells' errors assumes.
    squares = np.bincount(cells.group, weights=(cells.residuals**2).sum(axis=1))
    own = squares / np.maximum(cells.counts - 1, 1)
    misjudged = np.mean(own / cells.counts) / (squares.sum() / cells.df * np.mean(1 / cells.counts))
    uneven = not 0.87 < misjudged < 1.15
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
        warnings.append("Sphericity fails; the p values shown are corrected for it.")
    if cells.counts.min() < 10:
        warnings.append(
            "A cell has fewer than 10 people: too few to check the assumptions, or the 5% error "
            "rate."
        )
    return warnings
