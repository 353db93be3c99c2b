"""The rows of `tests.csv`: one for each test in a report."""

import math
from typing import Any

import pandas as pd

TEST_COLUMNS = (
    *("analysis", "measure", "effect", "method", "df1", "df2", "statistic", "p"),
    *("p_holm", "estimate", "low", "high", "bf10", "declared"),
)


def tests_in(frame: pd.DataFrame, measure: str, method: str, *effect: str) -> list[dict[str, Any]]:
    """`effect` names the columns that say what a row tests. The degrees of freedom and p are the
    corrected ones, and a t or a χ² has only `df1`."""
    rows = []
    for row in frame.to_dict("records"):
        epsilon = row.get("epsilon_gg", 1)
        rows.append(
            {
                "measure": measure,
                "effect": "; ".join(str(row[name]) for name in effect),
                "method": method,
                "df1": epsilon * row.get("df1", row.get("df", math.nan)),
                "df2": epsilon * row.get("df2", math.nan),
                "statistic": next(
                    row[name] for name in ("F", "t", "chi2", "statistic") if name in row
                ),
                "p": row.get("p_gg", row["p"]),
                "estimate": row.get("estimate", row.get("mean")),
            }
            | {name: row.get(name) for name in ("p_holm", "low", "high", "bf10")}
        )
    return rows
