"""The findings that open a report, and the list of its tests."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..topics.declared.section import DECLARED
from .document import Bullets, ReportTable, Section, Text, blocks_in
from .tested import TEST_COLUMNS


def with_summary(sections: Sequence[Section]) -> list[Section]:
    """The first section says who was analysed, and its finding leads."""
    first, *others = sections
    declared = [text for each in others if each.title == DECLARED for text in each.findings]
    explored = [text for each in others if each.title != DECLARED for text in each.findings]
    if nulls := [what for each in others for what in each.nulls]:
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
    return [summary, *(replace(each, findings=[]) for each in sections)]


def all_tests(sections: Sequence[Section]) -> pd.DataFrame:
    """A test's `analysis` is the name of its table."""
    tables = blocks_in(sections, ReportTable)
    rows = [
        {"analysis": table.name, "declared": False} | row for table in tables for row in table.tests
    ]
    return pd.DataFrame(rows, columns=TEST_COLUMNS)
