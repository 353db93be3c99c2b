"""The findings that open a report, and `tests.csv`, which has a row for each of its tests."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from .document import Bullets, ReportTable, Section, Text, blocks_in

DECLARED = "Declared analyses"  # the title of the section whose findings lead

_TEST_COLUMNS = (
    *("analysis", "measure", "effect", "method", "df1", "df2", "statistic", "p"),
    *("p_holm", "estimate", "low", "high", "bf10", "declared"),
)


def with_summary(sections: Sequence[Section]) -> list[Section]:
    """The first section says who was analysed, and its finding leads."""
    first, *others = sections
    declared = [
        text for section in others if section.title == DECLARED for text in section.findings
    ]
    explored = [
        text for section in others if section.title != DECLARED for text in section.findings
    ]
    if nulls := [measure for section in others for measure in section.nulls]:
        explored.append(
            f"No effect was reliable on {'; '.join(dict.fromkeys(nulls))}. That does not show "
            "that there is none."
        )
    summary = Section("Findings", list(map(Text, first.findings)))
    if declared:
        summary.blocks.append(Bullets("Declared", declared, is_numbered=True))
    if explored:
        title = "Exploratory" if declared else "Exploratory, since study.toml declares no analysis"
        summary.blocks.append(Bullets(title, explored))
    return [summary, *(replace(section, findings=[]) for section in sections)]


def table_of_tests(
    name: str, caption: str, frame: pd.DataFrame, measure: str, method: str, *effect: str
) -> ReportTable:
    """A table whose rows also go to `tests.csv`. `effect` names the columns that say what a row
    tests. There, the degrees of freedom and p are the corrected ones, and a t or χ² has only
    df1."""
    tests = [
        {
            "analysis": name,
            "measure": measure,
            "effect": "; ".join(str(row[column]) for column in effect),
            "method": method,
            "df1": row.get("epsilon_gg", 1) * row.get("df1", row.get("df", math.nan)),
            "df2": row.get("epsilon_gg", 1) * row.get("df2", math.nan),
            "statistic": next(row[key] for key in ("F", "t", "chi2", "statistic") if key in row),
            "p": row.get("p_gg", row["p"]),
            "estimate": row.get("estimate", row.get("mean")),
        }
        | {column: row.get(column) for column in ("p_holm", "low", "high", "bf10")}
        for row in frame.to_dict("records")
    ]
    return ReportTable(name, caption, frame, tests=tests)


def all_tests(sections: Sequence[Section]) -> pd.DataFrame:
    rows = [
        test | {"declared": section.title == DECLARED}
        for section in sections
        for table in blocks_in([section], ReportTable)
        for test in table.tests
    ]
    return pd.DataFrame(rows, columns=_TEST_COLUMNS)
