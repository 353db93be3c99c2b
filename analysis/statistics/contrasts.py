"""Cell means, simple effects and contrasts, as R's emmeans gives them for an afex model.

Error is pooled over the between cells. A contrast on within cells has its own error term, so it
does not rest on sphericity.
"""

import gc
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ...study.design.values import Condition, matches
from .cells import Cells, Floats, combinations, describe
from .factorial import ALPHA, measure_effect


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


def _mean_of(cells: Cells, pattern: Condition) -> Floats:
    """Weights, shaped like the cell means, that average the cells which fit a pattern."""
    inside = np.array([matches(pattern, cell) for cell in combinations(cells.levels)], dtype=float)
    weights: Floats = (inside / inside.sum()).reshape(cells.means.shape)
    return weights


def _estimate(cells: Cells, weights: Floats) -> dict[str, Any]:
    covariance = cells.residuals.T @ cells.residuals / cells.df
    variance = np.sum(np.sum(weights @ covariance * weights, axis=1) / cells.counts)
    value, se = float(np.sum(weights * cells.means)), math.sqrt(max(variance, 0))
    reach = se * float(stdtrit(cells.df, 1 - ALPHA / 2))
    t = value / se if se > 1e-10 * np.abs(cells.residuals).max() else math.nan
    p = float(2 * stdtr(cells.df, -abs(t)))
    return {
        "estimate": value,
        "se": se,
        "low": value - reach,
        "high": value + reach,
        "df": cells.df,
        "t": t,
        "p": p,
    }


def cell_means(cells: Cells) -> pd.DataFrame:
    rows = []
    for number, cell in enumerate(combinations(cells.levels)):
        group, column = divmod(number, cells.scores.shape[1])
        own = cells.scores[cells.group == group, column]
        found = _estimate(cells, _mean_of(cells, cell))
        rows.append(
            {"cell": ", ".join(cell.values()), "n": len(own), "mean": found["estimate"]}
            | {"sd": own.std(ddof=1) if len(own) > 1 else math.nan}
            | {name: found[name] for name in ("se", "low", "high")}
        )
    return pd.DataFrame(rows)


def pairwise(cells: Cells) -> pd.DataFrame:
    """Each factor's levels in pairs, over the other factors. Holm's family is one factor."""
    families = []
    for factor, levels in cells.levels.items():
        family = pd.DataFrame(
            {"factor": factor, "contrast": f"{first} − {second}"}
            | _estimate(cells, _mean_of(cells, {factor: first}) - _mean_of(cells, {factor: second}))
            for first, second in itertools.combinations(levels, 2)
        )
        families.append(family.assign(p_holm=holm(family["p"].tolist())))
    return pd.concat(families, ignore_index=True)


def planned(cells: Cells, patterns: Sequence[Condition]) -> pd.DataFrame:
    """For each pattern that applies, the cells that fit it against the mean of the rest."""
    rows = []
    for pattern in patterns:
        fits = [matches(pattern, cell) for cell in combinations(cells.levels)]
        if any(fits) and not all(fits):
            inside = _mean_of(cells, pattern)
            outside = (inside == 0) / np.sum(inside == 0)
            name = f"{', '.join(pattern.values())} − the rest"
            rows.append({"contrast": name} | _estimate(cells, inside - outside))
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p"].tolist())) if rows else table


def simple_effects(cells: Cells) -> pd.DataFrame:
    """Each factor at each combination of the others. Holm's family is one factor's tests."""
    families = []
    for factor in cells.levels if len(cells.levels) > 1 else ():
        rows = []
        for at in combinations(
            {name: each for name, each in cells.levels.items() if name != factor}
        ):
            effect = measure_effect(cells, [factor], at)
            rows.append(
                {"factor": factor, "at": describe(at), "F": effect.f, "p": effect.p(corrected=True)}
                | {"df1": effect.df1 * effect.epsilon, "df2": effect.df2 * effect.epsilon}
            )
        family = pd.DataFrame(rows)[["factor", "at", "df1", "df2", "F", "p"]]
        families.append(family.assign(p_holm=holm(family["p"].tolist())))
    return pd.concat(families, ignore_index=True) if families else pd.DataFrame()
