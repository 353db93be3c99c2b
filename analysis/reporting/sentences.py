"""Tests, factors and levels as a sentence gives them."""

import math
from collections.abc import Mapping
from typing import Any

from ...study.design.values import Condition
from ...study.errors import series
from .document import Test
from .formats import bayes_factor, degrees, number, p_statement, share, statistic

Row = Mapping[Any, Any]

FEWEST_TO_TELL = 10  # people in a group, below which a test that finds nothing says little
_VERY_FEW = 5


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def level_name(factor: str, level: str) -> str:
    return f"{factor} “{level}”"


def cell_name(cell: Condition) -> str:
    first, *others = (level_name(factor, level) for factor, level in cell.items())
    return f"{first} with {series(others)}" if others else first


def quoted(test: Test, smallest_group: int | None = None) -> str:
    """Such as "F(1, 18) = 96.81, p < .001, η²p = .84, n = 20"."""
    parts = ["no test was possible, since people's scores did not vary"]
    if not math.isnan(test["statistic"]):
        dfs = ", ".join(degrees(test[df]) for df in ("df1", "df2") if not math.isnan(test[df]))
        parts = [
            f"{test['symbol']}({dfs}) = {statistic(test['statistic'])}",
            p_statement(test["p"]),
        ]
    elif not math.isnan(test["p"]):
        parts = [f"{p_statement(test['p'])} by a sign test"]
    if not math.isnan(test["partial_eta2"]):
        parts.append(f"η²p = {share(test['partial_eta2'])}")
    if not math.isnan(test["bf10"]):
        factor = bayes_factor(test["bf10"])
        parts.append(f"BF₁₀ {factor}" if factor[0] in "<>" else f"BF₁₀ = {factor}")
    parts.append(f"n = {test['n']:,}")
    if smallest_group and smallest_group < min(_VERY_FEW, test["n"]):
        parts.append(
            "where one group is one person"
            if smallest_group == 1
            else f"with {smallest_group} in the smallest group"
        )
    return ", ".join(parts)


def too_few(n_people: int, smallest_group: int) -> str:
    """The opening of a sentence on a test that found nothing, if it could hardly have found
    more."""
    if smallest_group >= FEWEST_TO_TELL:
        return ""
    where = " in the smallest group" if smallest_group < n_people else ""
    return f"With {people(smallest_group)}{where}, there were too few to tell whether"


def interval(row: Row) -> str:
    return f"95% CI [{number(row['low'])}, {number(row['high'])}]"
