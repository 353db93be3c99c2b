"""A mixed model of change over blocks, with groups and covariates: its terms, and their tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from ...study.design.analyses import BLOCK
from ...study.design.values import EVERYONE
from . import ALPHA
from .arranging import UntestableError
from .cells import Cells, Floats, combinations, terms
from .factorial import weights
from .mixed import MixedFit, Rows, fit_linear, fit_logistic

_MOST_CROSSED = 24  # cells; beyond it, the factors enter without their interactions


@dataclass(frozen=True)
class Growth:
    tests: pd.DataFrame
    estimates: pd.DataFrame  # each group's level at the middle block, and its change per block
    sds: Floats  # of people's intercepts, and of their slopes per block
    middle: float  # the mean block, at which groups are compared
    failure: str  # why there are no estimates, if there are none


def fit_growth(cells: Cells, trials: pd.DataFrame, *, is_binary: bool) -> Growth:
    """`trials` has a `person` (their row in the cells), a `block` and a `value`.

    A Wald F has the error degrees of freedom of an ANOVA on people, since every term either
    differs between people or has a slope for each.
    """
    groups = trials.groupby(["person", "block"])["value"]
    table = groups.agg(["size", "mean"]).reset_index()
    middle, block_sd = trials["block"].mean(), trials["block"].std()
    person, time = table["person"].to_numpy(), ((table["block"] - middle) / block_sd).to_numpy()
    crossed = [t for t in terms(cells.between) if len(t) < 2 or len(cells.counts) <= _MOST_CROSSED]
    codes = {term: weights(cells.between, term).T for term in crossed}
    codes = {term: code / np.abs(code).max() for term, code in codes.items()}
    columns = {term: code[cells.group][person] for term, code in codes.items()}
    columns |= {(*term, BLOCK): values * time[:, None] for term, values in columns.items()}
    columns |= {
        (name,): (values / values.std())[person, None] for name, values in cells.covariates.items()
    }
    rows = Rows(
        person,
        np.hstack([*columns.values()]),
        time,
        table["size"].to_numpy(float),
        table["mean"].to_numpy(),
    )
    if not block_sd > 0 or np.linalg.matrix_rank(rows.fixed) < rows.fixed.shape[1]:
        raise UntestableError(
            "Some group has trials in only one block, so its slope has no estimate."
        )
    within = float(((trials["value"] - groups.transform("mean")) ** 2).sum())
    fit = fit_logistic(rows) if is_binary else fit_linear(rows, within)
    if fit.failure:
        return Growth(pd.DataFrame(), pd.DataFrame(), np.zeros(2), middle, fit.failure)
    ends = np.cumsum([values.shape[1] for values in columns.values()])
    places = {
        term: slice(end - values.shape[1], end)
        for (term, values), end in zip(columns.items(), ends, strict=True)
    }
    tests = pd.DataFrame(
        {"effect": ":".join(term)} | _wald(fit, place, cells.df)
        for term, place in places.items()
        if term
    )
    estimates = _by_group(cells, fit, np.hstack([*codes.values()]), block_sd)
    return Growth(
        tests, estimates, np.sqrt(fit.random_covariance.diagonal()) / [1, block_sd], middle, ""
    )


def _wald(fit: MixedFit, place: slice, df: int) -> dict[str, float]:
    beta = fit.coefficients[place]
    f = float(beta @ np.linalg.solve(fit.covariance[place, place], beta)) / len(beta)
    return {"df1": len(beta), "df2": df, "F": f, "p": float(fdtrc(len(beta), df, f))}


def _by_group(cells: Cells, fit: MixedFit, codes: Floats, block_sd: float) -> pd.DataFrame:
    rows, size = [], codes.shape[1]
    for cell, code in zip(combinations(cells.between), codes, strict=True):
        for term, first, scale in (("level", 0, 1), ("change per block", size, block_sd)):
            place = slice(first, first + size)
            value = code @ fit.coefficients[place] / scale
            se = np.sqrt(code @ fit.covariance[place, place] @ code) / scale
            half_width = se * stdtrit(cells.df, 1 - ALPHA / 2)
            rows.append(
                {"cell": ", ".join(cell.values()) or EVERYONE, "term": term, "estimate": value}
                | {"se": se, "low": value - half_width, "high": value + half_width}
            )
    return pd.DataFrame(rows)
