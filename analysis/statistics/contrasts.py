"""Cell means and contrasts, as R's emmeans gives them for an afex model; and simple effects.

Error is pooled over the between cells. A contrast on within cells has its own error term, so it
does not rest on sphericity. A simple effect is a univariate F with the Greenhouse-Geisser
correction, so for a within factor of over two levels it is not emmeans's multivariate
`joint_tests`."""

import gc
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ...study.design.values import Condition, matches
from . import ALPHA
from .bayes import bayes_factor
from .cells import Cells, Floats, combinations, describe
from .factorial import measure_effect, weights


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's adjustment. A test that could not be made stays NaN, and is not counted."""
    from statsmodels.stats.multitest import multipletests

    p = np.array(p_values, dtype=float)
    made = ~np.isnan(p)
    if made.any():
        gc.freeze()  # statsmodels collects garbage on each call, which would walk every trial
        p[made] = multipletests(p[made], method="holm")[1]
        gc.unfreeze()
    return p


def mean_weights(cells: Cells, pattern: Condition) -> Floats:
    """Weights, shaped like the cell means, that average the cells which fit a pattern."""
    return weights(cells.between, (), pattern).T @ weights(cells.within, (), pattern)


def _interval(cells: Cells, over_cells: Floats) -> dict[str, float]:
    variance = np.sum(cells.covariance_of(over_cells.T) * cells.error_covariance)
    value, se = float(np.sum(over_cells * cells.means)), math.sqrt(max(variance, 0))
    half_width = se * float(stdtrit(cells.df, 1 - ALPHA / 2))
    return {"estimate": value, "se": se, "low": value - half_width, "high": value + half_width}


def _t_test(cells: Cells, over_cells: Floats, null: float = 0) -> dict[str, Any]:
    row = _interval(cells, over_cells)
    has_error = row["se"] > 1e-10 * max(np.abs(cells.residuals).max(), 1e-3 * abs(row["estimate"]))
    t = (row["estimate"] - null) / row["se"] if has_error else math.nan
    bf10 = bayes_factor(t, cells.df, _effective_n(cells, over_cells))
    return row | {"df": cells.df, "t": t, "p": float(2 * stdtr(cells.df, -abs(t))), "bf10": bf10}


def _effective_n(cells: Cells, over_cells: Floats) -> float:
    """Only a contrast that takes the same score from everyone has a standardized size."""
    over_groups = over_cells[:, np.abs(over_cells).sum(axis=0).argmax()]
    over_groups = over_groups / max(over_groups.clip(0).sum(), (-over_groups).clip(0).sum())
    score = over_groups @ over_cells / (over_groups @ over_groups)
    if np.abs(np.outer(over_groups, score) - over_cells).max() > 1e-12:
        return math.nan
    return 1 / cells.covariance_of(over_groups[None]).item()


def marginal_means(cells: Cells, factors: Sequence[str]) -> pd.DataFrame:
    """The means over all other factors, with their intervals, indexed by these factors' levels."""
    patterns = combinations({factor: cells.levels[factor] for factor in factors})
    index = pd.DataFrame(patterns).set_index(list(factors)).index
    return pd.DataFrame(
        [_interval(cells, mean_weights(cells, pattern)) for pattern in patterns], index
    )


def mean_of(cells: Cells, pattern: Condition) -> float:
    return float(np.sum(mean_weights(cells, pattern) * cells.means))


def against(cells: Cells, value: float) -> dict[str, Any]:
    """The t test of the mean of all cells against a value."""
    return _t_test(cells, mean_weights(cells, {}), value)


def one_sample(scores: "pd.Series[float]", value: float) -> dict[str, Any]:
    """The t test of two or more people's scores against a value."""
    one_group = np.zeros(len(scores), dtype=np.int64)
    return against(Cells({}, {}, np.array(scores, np.float64)[:, None], one_group), value)


def difference(cells: Cells, first: Condition, second: Condition | None) -> dict[str, Any]:
    """The t test of the cells that fit one pattern against those that fit another, or the rest."""
    inside = mean_weights(cells, first)
    outside = mean_weights(cells, second) if second else (inside == 0) / np.sum(inside == 0)
    return _t_test(cells, inside - outside)


def cell_means(cells: Cells) -> pd.DataFrame:
    of_groups = cells.covariance_of(np.eye(len(cells.counts))).diagonal()
    means = cells.means.ravel()
    se = np.sqrt(np.outer(of_groups, cells.error_covariance.diagonal())).ravel()
    half_width = se * stdtrit(cells.df, 1 - ALPHA / 2)
    return pd.DataFrame(
        {
            "cell": [", ".join(cell.values()) for cell in combinations(cells.levels)],
            "n": np.repeat(cells.counts, cells.scores.shape[1]),
            "mean": means,
            "sd": pd.DataFrame(cells.scores).groupby(cells.group).std().to_numpy().ravel(),
            "se": se,
            "low": means - half_width,
            "high": means + half_width,
        }
    )


def pairwise(cells: Cells) -> pd.DataFrame:
    """Each factor's levels in pairs, over the other factors. Holm's family is one factor."""
    families = []
    for factor, levels in cells.levels.items():
        family = pd.DataFrame(
            {"factor": factor, "contrast": f"{first} − {second}"}
            | difference(cells, {factor: first}, {factor: second})
            for first, second in itertools.combinations(levels, 2)
        )
        families.append(family.assign(p_holm=holm(family["p"].tolist())))
    return pd.concat(families, ignore_index=True) if families else pd.DataFrame()


def planned(cells: Cells, patterns: Sequence[Condition]) -> pd.DataFrame:
    """For each pattern that applies, the cells that fit it against the mean of the rest."""
    rows = []
    for pattern in patterns:
        fits = [matches(pattern, cell) for cell in combinations(cells.levels)]
        if any(fits) and not all(fits):
            name = f"{', '.join(pattern.values())} − the rest"
            rows.append({"contrast": name} | difference(cells, pattern, None))
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p"].tolist())) if rows else table


def simple_effects(cells: Cells) -> pd.DataFrame:
    """Each factor at each combination of the others. Holm's family is one factor's tests."""
    families = []
    for factor in cells.levels if len(cells.levels) > 1 else ():
        rows = []
        for at in combinations(
            {name: levels for name, levels in cells.levels.items() if name != factor}
        ):
            effect = measure_effect(cells, [factor], at)
            rows.append(
                {"factor": factor, "at": describe(at), "F": effect.f, "p": effect.p(corrected=True)}
                | {"df1": effect.df1 * effect.epsilon, "df2": effect.df2 * effect.epsilon}
            )
        family = pd.DataFrame(rows)[["factor", "at", "df1", "df2", "F", "p"]]
        families.append(family.assign(p_holm=holm(family["p"].tolist())))
    return pd.concat(families, ignore_index=True) if families else pd.DataFrame()
