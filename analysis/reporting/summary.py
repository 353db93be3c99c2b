"""The findings that open a report, and the references that close it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from .declared import DECLARED
from .document import Bullets, ReportTable, Section, Text, blocks_in
from .tested import TEST_COLUMNS

# Each is listed if the pattern that cites it is in the text.
_REFERENCES = {
    r"Bates": (
        "Bates, D., Mächler, M., Bolker, B., & Walker, S. (2015). Fitting linear mixed-effects "
        "models using lme4. Journal of Statistical Software, 67(1), 1–48."
    ),
    r"Kittur": (
        "Kittur, A., Holyoak, K. J., & Hummel, J. E. (2006). Using ideal observers in higher-order "
        "human category learning. Proceedings of the 28th Annual Conference of the Cognitive "
        "Science Society."
    ),
    r"Navarro": (
        "Navarro, D. J. (2010). Learning the context of a category. Advances in Neural "
        "Information Processing Systems, 23."
    ),
    r"Rouder": (
        "Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. (2009). Bayesian t "
        "tests for accepting and rejecting the null hypothesis. Psychonomic Bulletin & Review, "
        "16, 225–237."
    ),
}


def with_summary(sections: Sequence[Section]) -> list[Section]:
    """The first section says who was analysed, and its finding leads."""
    first, *others = sections
    declared = [text for each in others if each.title == DECLARED for text in each.findings]
    explored = [text for each in others if each.title != DECLARED for text in each.findings]
    if nulls := [what.rstrip(",") for each in others for what in each.nulls]:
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


def reference_section(sections: Sequence[Section]) -> Section:
    text = " ".join(
        [
            *(each.text for each in blocks_in(sections, Text)),
            *(each.caption for each in blocks_in(sections, ReportTable)),
        ]
    )
    return Section(
        "References", [Text(each) for cited, each in _REFERENCES.items() if re.search(cited, text)]
    )


def all_tests(sections: Sequence[Section]) -> pd.DataFrame:
    """A test's `analysis` is the name of its table."""
    tables = blocks_in(sections, ReportTable)
    rows = [
        {"analysis": table.name, "declared": False} | row for table in tables for row in table.tests
    ]
    return pd.DataFrame(rows, columns=TEST_COLUMNS)
