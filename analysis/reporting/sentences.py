"""Results in words: the direction and size of an effect first, and its test after."""

import math
from collections.abc import Mapping
from typing import Any

from ...study.design.analyses import BLOCK
from ...study.design.values import condition_name
from ...study.errors import series
from ..statistics.cells import Cells
from ..statistics.contrasts import difference, marginal_means
from .formats import degrees, effect_name, number, p_statement, share

Row = Mapping[Any, Any]

_MOST_NAMED = 6  # levels


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def subject(measure: str) -> str:
    """A measure's name, as it opens a sentence with a singular verb."""
    return capital(f"the number of {measure}" if measure.startswith("trials") else measure)


def f_test(effect: Row) -> str:
    if math.isnan(effect["F"]):
        return "no error variance, so no test"
    first, second = (degrees(effect[df] * effect.get("epsilon_gg", 1)) for df in ("df1", "df2"))
    return (
        f"F({first}, {second}) = {effect['F']:.2f}, {p_statement(effect.get('p_gg', effect['p']))}"
    )


def interval(row: Row) -> str:
    return f"95% CI [{number(row['low'])}, {number(row['high'])}]"


def t_test(row: Row, p: str = "p") -> str:
    if math.isnan(row["t"]):
        return "no error variance, so no test"
    return f"t({row['df']}) = {number(row['t'])}, {p_statement(row[p])}{evidence(row)}"


def evidence(row: Row) -> str:
    factor = row.get("bf10", math.nan)
    if math.isnan(factor):
        return ""
    if factor > 1000:
        return ", BF₁₀ > 1,000"
    return f", BF₁₀ = {number(factor)}" if factor >= 1 else f", BF₀₁ = {number(1 / factor)}"


def described(cells: Cells, effect: Row) -> str:
    """What an effect looks like, with its test: "was higher for a than for b (...)"."""
    factors = cells.terms[effect["effect"]]
    test = f"{f_test(effect)}, η²p = {share(effect['partial_eta2'])}"
    if len(factors) == 1 and factors[0] in cells.covariates:
        slope = cells.slopes[[*cells.covariates].index(factors[0])].mean()
        return (
            f"{'rose' if slope > 0 else 'fell'} by {number(abs(slope))} for each unit of "
            f"{factors[0]} ({test})"
        )
    if len(factors) == 1:
        return _main_effect(cells, factors[0], test)
    return (
        "showed an interaction of "
        f"{effect_name(effect['effect'])}{_simple_differences(cells, factors)} ({test})"
    )


def _main_effect(cells: Cells, factor: str, test: str) -> str:
    means = marginal_means(cells, factor)
    if factor == BLOCK:
        first, *_, last = means.values()
        return (
            f"went from {number(first)} in the first block to {number(last)} in the last ({test})"
        )
    ranked = sorted(means, key=means.__getitem__, reverse=True)
    if len(ranked) == 2:
        high, low = ranked
        gap = difference(cells, {factor: high}, {factor: low})
        return (
            f"was higher for {_level(factor, high)} than for {_level(factor, low)} "
            f"({number(means[high])} against {number(means[low])}; difference "
            f"{number(gap['estimate'])}, {interval(gap)}; {test}{evidence(gap)})"
        )
    named = [f"{number(means[level])} for {condition_name({factor: level})}" for level in ranked]
    span = series(named) if len(named) <= _MOST_NAMED else f"from {named[0]} down to {named[-1]}"
    return f"differed by {factor}: {span} ({test})"


def _level(factor: str, level: str) -> str:
    return f"{factor} {level}" if len(level) < 3 or level in ("yes", "true", "false") else level


def _simple_differences(cells: Cells, factors: tuple[str, ...]) -> str:
    """One factor's difference at each level of the other, if there are few."""
    if len(factors) != 2 or not cells.levels.keys() >= set(factors):
        return ""
    inner, outer = sorted(factors, key=lambda name: (name != BLOCK, len(cells.levels[name])))
    levels = cells.levels[inner]
    if (inner != BLOCK and len(levels) > 2) or len(cells.levels[outer]) > _MOST_NAMED:
        return ""
    first, second = (levels[-1], levels[0]) if inner == BLOCK else levels
    gaps = []
    for at in cells.levels[outer]:
        gap = difference(cells, {inner: first, outer: at}, {inner: second, outer: at})
        gaps.append(f"{number(gap['estimate'])} for {_level(outer, at)}")
    what = (
        "the last block minus the first"
        if inner == BLOCK
        else f"{_level(inner, first)} minus {_level(inner, second)}"
    )
    return f": {what} was {series(gaps)}"
