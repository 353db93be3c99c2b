"""One error rate for everything that a report finds without having been asked."""

import math
from collections.abc import Sequence

import pandas as pd

from ..reporting.document import ReportTable, Section
from ..reporting.tested import DECLARED, tests_in
from ..statistics.contrasts import holm


def corrected_together(sections: Sequence[Section]) -> Section:
    """Give the test of each exploratory finding its `p_exploratory`, and list them all.

    A test that repeats a declared one is not in the family, and is not stated a second time.
    """
    declared = tests_in([section for section in sections if section.title == DECLARED])

    def is_declared(p: float) -> bool:
        return 0 < p < 1 and any(math.isclose(p, test["p"]) for test in declared)

    tests = (finding.test for section in sections for finding in section.findings if finding.test)
    family = [test for test in tests if not (math.isnan(test["p"]) or is_declared(test["p"]))]
    for test, p in zip(family, holm([test["p"] for test in family]), strict=True):
        test["p_exploratory"] = p
    columns = ["measure", "effect", "n", "symbol", "df1", "df2", "statistic", "p", "p_exploratory"]
    frame = pd.DataFrame(family, columns=columns).rename(columns={"symbol": "test"})
    caption = (
        "Every test that could have given an exploratory finding, with Holm's correction over "
        "them all."
    )
    return Section(
        "Exploratory tests", [ReportTable("exploratory", caption, frame)] if family else []
    )
