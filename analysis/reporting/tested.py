"""The rows of `tests.csv`. Every test that a report prints or quotes is read from one."""

import math
from collections.abc import Sequence

import pandas as pd

from .document import ReportTable, Section, Test, blocks_in
from .formats import corrected_for_sphericity

DECLARED = "Declared tests"  # the title of the section whose findings lead

_COLUMNS = (
    *("analysis", "measure", "effect", "method", "df1", "df2", "statistic", "p"),
    *(
        "p_holm",
        "estimate",
        "low",
        "high",
        "bf10",
        "declared",
        "n",
        "partial_eta2",
        "p_exploratory",
    ),
)
_SYMBOLS = {"F": "F", "t": "t", "chi2": "χ²", "statistic": ""}


def table_of_tests(
    name: str,
    caption: str,
    frame: pd.DataFrame,
    measure: str,
    method: str,
    *effect: str,
    n: int | None = None,
    cautions: Sequence[str] = (),
) -> ReportTable:
    """A table whose rows also go to `tests.csv`, where a t or a χ² has only `df1`.

    `effect` names the columns that say what a row tests, and `n` counts the people, unless a
    column does.
    """
    statistic = next((column for column in _SYMBOLS if column in frame), "")
    corrected = corrected_for_sphericity(frame)
    rows = (dict(zip(corrected, row, strict=True)) for row in corrected.to_numpy(object).tolist())
    tests = [
        {
            "analysis": name,
            "measure": measure,
            "effect": "; ".join(str(row[column]) for column in effect),
            "method": method,
            "symbol": _SYMBOLS[statistic],
            "statistic": row[statistic],
            "df1": row.get("df1", row.get("df", math.nan)),
            "estimate": row.get("estimate", row.get("mean", math.nan)),
            "n": row.get("n", n),
        }
        | {
            column: row.get(column, math.nan)
            for column in ("df2", "p", "p_holm", "low", "high", "bf10", "partial_eta2")
        }
        for row in rows
    ]
    return ReportTable(name, caption, frame, tests=tests, cautions=cautions)


def tests_in(sections: Sequence[Section]) -> list[Test]:
    return [test for table in blocks_in(sections, ReportTable) for test in table.tests]


def all_tests(sections: Sequence[Section]) -> pd.DataFrame:
    rows = [
        test | {"declared": section.title == DECLARED}
        for section in sections
        for test in tests_in([section])
    ]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"n": "Int64"})
