"""A term of an ANOVA in words: which effect, which way, how large, and on how many people."""

from ....study.design.analyses import BLOCK
from ....study.errors import series
from ...reporting.document import Test
from ...reporting.formats import number
from ...reporting.sentences import Row, capital, interval, level_name, quoted, too_few
from .anova import Anova

_MOST_NAMED = 6  # levels

Term = tuple[str, ...]


def effect_in_words(measure: str, anova: Anova, term: Term, test: Test) -> str:
    subject, result = _subject(measure, anova, term), quoted(test, anova.smallest_group)
    if len(term) > 1:
        return (
            f"{capital(_claim(subject, anova, term))}, {result}.{_simple_differences(anova, term)}"
        )
    return f"{capital(subject)} {_main_effect(anova, term[0])}, {result}."


def no_effect_in_words(measure: str, anova: Anova, term: Term, test: Test) -> str:
    """For a test that was not significant."""
    opening = too_few(anova.n_people, anova.smallest_group) or "There was no reliable evidence that"
    size, (factor, *others) = "", term
    if not others and len(levels := anova.levels.get(factor, [])) == 2:
        means, gap = anova.means_by(factor)["estimate"], _difference(anova, factor, levels[0])
        both = series(f"{number(means[level])} for “{level}”" for level in levels)
        size = f" It was {both}; the difference was {number(gap['estimate'])}, {interval(gap)}."
    return f"{opening} {_claim(_subject(measure, anova, term), anova, term)}, {quoted(test)}.{size}"


def _subject(measure: str, anova: Anova, term: Term) -> str:
    """The measure, with whatever it was adjusted for and whoever lacks it."""
    notes = (
        [f"adjusted for {series(covariates)}"]
        if (covariates := [name for name in anova.slopes if name not in term])
        else []
    )
    if lacking := [level_name(*level) for level in anova.levels_without_scores]:
        notes.append(f"without {series(lacking)}, where nobody has it")
    subject = f"the number of {measure}" if measure.startswith("trials") else measure
    opening = f"{subject[:-1]}; " if subject.endswith(")") else f"{subject} ("
    return f"{opening}{'; '.join(notes)})" if notes else subject


def _claim(subject: str, anova: Anova, term: Term) -> str:
    """That there is an effect, with no word of its direction."""
    *first, last = sorted(
        term, key=lambda factor: (factor != BLOCK, len(anova.levels.get(factor, ())))
    )
    if not first:
        return f"{subject} {'changed over blocks' if last == BLOCK else f'depended on {last}'}"
    if len(first) > 1:
        return f"{subject} showed an interaction of {series(term)}"
    effect = "the change over blocks in" if first == [BLOCK] else f"the effect of {first[0]} on"
    return f"{effect} {subject} depended on {last}"


def _main_effect(anova: Anova, factor: str) -> str:
    if (slope := anova.slopes.get(factor)) is not None:
        return (
            f"{'rose' if slope > 0 else 'fell'} by {number(abs(slope))} for each unit of {factor}"
        )
    means = anova.means_by(factor)["estimate"]
    if factor == BLOCK:
        first, *_, last = map(number, means)
        return (
            f"changed over blocks, from {first} in block {means.index[0]} to {last} in block "
            f"{means.index[-1]}"
        )
    named = [
        f"“{level}” ({number(means[level])})"
        for level in means.sort_values(ascending=False, kind="stable").index
    ]
    if len(named) == 2:
        gap = _difference(anova, factor, str(means.idxmax()))
        return (
            f"was higher for {factor} {named[0]} than for {named[1]}, by "
            f"{number(gap['estimate'])}, {interval(gap)}"
        )
    between = f", then {series(named[1:-1])}" if len(named) <= _MOST_NAMED else ""
    return (
        f"depended on {factor}: it was highest for {named[0]}{between}, and lowest for {named[-1]}"
    )


def _difference(anova: Anova, factor: str, first: str) -> Row:
    """The pairwise contrast of a factor with two levels, as this level minus the other."""
    (row,) = anova.pairwise[anova.pairwise["factor"] == factor].to_dict("records")
    if first == anova.levels[factor][0]:
        return row
    return {"estimate": -row["estimate"], "low": -row["high"], "high": -row["low"]}


def _simple_differences(anova: Anova, term: Term) -> str:
    """A sentence on one factor's difference at each level of the other, if there are few."""
    if frozenset(term) not in anova.marginal_means:
        return ""
    inner, outer = sorted(term, key=lambda name: (name != BLOCK, len(anova.levels[name])))
    levels, means = anova.levels[inner], anova.means_by(inner, outer)["estimate"]
    if (inner != BLOCK and len(levels) > 2) or len(anova.levels[outer]) > _MOST_NAMED:
        return ""
    if inner == BLOCK:
        first, second = levels[-1], levels[0]
        what = f"From block {second} to block {first}, the change"
    else:
        first, second = levels
        what = f"The difference, {level_name(inner, first)} minus “{second}”,"
    gaps = (
        f"{number(means[first, at] - means[second, at])} for {level_name(outer, at)}"
        for at in anova.levels[outer]
    )
    return f" {what} was {series(gaps)}."
