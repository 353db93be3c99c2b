"""Tests as a sentence quotes them."""

import math
from collections.abc import Mapping
from typing import Any

from .formats import degrees, number, p_statement

Row = Mapping[Any, Any]

_NO_TEST = "no error variance, so no test"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def subject(measure: str) -> str:
    """A measure's name, as it opens a sentence with a singular verb."""
    return capital(f"the number of {measure}" if measure.startswith("trials") else measure)


def f_test(effect: Row) -> str:
    if math.isnan(effect["F"]):
        return _NO_TEST
    df1, df2 = (degrees(effect[df] * effect["epsilon_gg"]) for df in ("df1", "df2"))
    return f"F({df1}, {df2}) = {effect['F']:.2f}, {p_statement(effect['p_gg'])}"


def t_test(row: Row, p: str = "p") -> str:
    if math.isnan(row["t"]):
        return _NO_TEST
    return f"t({row['df']}) = {number(row['t'])}, {p_statement(row[p])}{evidence(row)}"


def interval(row: Row) -> str:
    return f"95% CI [{number(row['low'])}, {number(row['high'])}]"


def evidence(row: Row) -> str:
    factor = row["bf10"]
    if math.isnan(factor):
        return ""
    if factor > 1000:
        return ", BF₁₀ > 1,000"
    return f", BF₁₀ = {number(factor)}" if factor >= 1 else f", BF₀₁ = {number(1 / factor)}"
