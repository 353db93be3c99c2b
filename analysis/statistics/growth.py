"""A mixed model of change over blocks, with groups and covariates: its terms, and their tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from ...study.design.analyses import BLOCK
from ...study.errors import SortalError
from . import ALPHA
from .cells import Cells, Floats, combinations, terms
from .factorial import weights
from .mixed import MixedFit, Rows, fit_linear, fit_logistic

_MOST_CROSSED = 24  # cells; beyond it, the factors enter without their interactions


@dataclass(frozen=True)
class Growth:
    tests: pd.DataFrame
    estimates: pd.DataFrame  # each group's level at the middle block, and its change per block
    spread: Floats  # the SDs of people's intercepts, and of their slopes per block
    middle: float
    trouble: str


def fit_growth(cells: Cells, trials: pd.DataFrame, *, is_binary: bool) -> Growth:
    """`trials` has a `person` (their row in the cells), a `block` and a `value`.

    A Wald F has the error degrees of freedom of an ANOVA on people, since every term either
    differs between people or has a slope for each.
    """
    groups = trials.groupby(["person", "block"])["value"]
    table = groups.agg(["size", "mean"]).reset_index()
    middle, unit = trials["block"].mean(), trials["block"].std()
    person, time = table["person"].to_numpy(), ((table["block"] - middle) / unit).to_numpy()
    crossed = [t for t in terms(cells.between) if len(t) < 2 or len(cells.counts) <= _MOST_CROSSED]
    codes = {term: weights(cells.between, term).T for term in crossed}
    codes = {term: each / np.abs(each).max() for term, each in codes.items()}
    columns = {term: each[cells.group][person] for term, each in codes.items()}
    columns |= {(*term, BLOCK): each * time[:, None] for term, each in columns.items()}
    columns |= {
        (name,): (each / each.std())[person, None] for name, each in cells.covariates.items()
    }
    rows = Rows(
        person,
        np.hstack([*columns.values()]),
        time,
        table["size"].to_numpy(float),
        table["mean"].to_numpy(),
    )
    if not unit > 0 or np.linalg.matrix_rank(rows.fixed) < rows.fixed.shape[1]:
        raise SortalError("Some group has trials in only one block, so its slope has no estimate.")
    within = float(((trials["value"] - groups.transform("mean")) ** 2).sum())
    fit = fit_logistic(rows) if is_binary else fit_linear(rows, within)
    if fit.trouble:
        return Growth(pd.DataFrame(), pd.DataFrame(), np.zeros(2), middle, fit.trouble)
    ends = np.cumsum([each.shape[1] for each in columns.values()])
    places = {
        term: slice(end - each.shape[1], end)
        for (term, each), end in zip(columns.items(), ends, strict=True)
    }
    tests = pd.DataFrame(
        {"effect": ":".join(term)} | _wald(fit, place, cells.df)
        for term, place in places.items()
        if term
    )
    estimates = _by_group(cells, fit, np.hstack([*codes.values()]), unit)
    return Growth(tests, estimates, np.sqrt(fit.spread.diagonal()) / [1, unit], middle, "")


def _wald(fit: MixedFit, place: slice, df: int) -> dict[str, float]:
    beta = fit.coefficients[place]
    f = float(beta @ np.linalg.solve(fit.covariance[place, place], beta)) / len(beta)
    return {"df1": len(beta), "df2": df, "F": f, "p": float(fdtrc(len(beta), df, f))}


def _by_group(cells: Cells, fit: MixedFit, codes: Floats, unit: float) -> pd.DataFrame:
    rows, size = [], codes.shape[1]
    for cell, code in zip(combinations(cells.between), codes, strict=True):
        for term, first, scale in (("level", 0, 1), ("change per block", size, unit)):
            place = slice(first, first + size)
            value = code @ fit.coefficients[place] / scale
            se = np.sqrt(code @ fit.covariance[place, place] @ code) / scale
            reach = se * stdtrit(cells.df, 1 - ALPHA / 2)
            rows.append(
                {"cell": ", ".join(cell.values()) or "everyone", "term": term, "estimate": value}
                | {"se": se, "low": value - reach, "high": value + reach}
            )
    return pd.DataFrame(rows)
