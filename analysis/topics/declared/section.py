from collections.abc import Iterator

import pandas as pd

from ....study.design.analyses import DeclaredTest
from ....study.design.schema import Design
from ....study.errors import listed, series
from ...reporting.document import Block, Section, Text, warning
from ...reporting.formats import effect_name, number
from ...reporting.sentences import Row, capital, evidence, f_test, interval, subject, t_test
from ...reporting.summary import DECLARED, table_of_tests
from ...statistics import ALPHA
from ..shared.anova import Anova, NoTest
from ..shared.anova_section import (
    difference_between,
    effect_in_words,
    interaction_plot,
    kind_of,
    shown_effects,
)
from .tables import Declared, TTest

_MEASURES = {
    "ttc": "trials to criterion",
    "efficiency": "log efficiency",
    "error_efficiency": "log error efficiency",
    "context_effect": "the effect of context",
    "rt": "median response time (s)",
    "rating": "mean rating",
    "accuracy": "accuracy",
}


def describe(declared: Declared, _: Design) -> Iterator[Section]:
    section, (answers, changes) = Section(DECLARED), declared
    if changes:
        text = f"Since the first session, the plan has changed: {listed(changes, 12)}."
        section.blocks.append(warning(text))
    elif answers and changes is None:
        text = "The data were imported, so whether these were declared before it is not known."
        section.blocks.append(Text(text))
    elif answers:
        text = "These were in the design when the first session ran, and the plan has not changed."
        section.blocks.append(Text(text))
    for place, (test, result, is_late) in enumerate(answers, 1):
        answer, blocks = _answer(f"declared_{place}", test, result)
        late = "(Declared after the first session.)" if is_late else ""
        section.findings.append(" ".join(filter(None, [test.question, answer, late])))
        section.blocks += [Text(f"{place}. {section.findings[-1]}"), *blocks]
    yield section


def _measure_name(test: DeclaredTest) -> str:
    name = _MEASURES.get(test.measure) or f"the share of “{test.response}” responses"
    limits = [f"{factor}: {series(levels, 'or')}" for factor, levels in test.where.items()]
    limits += [
        f"{dimension} from {low:g} to {high:g}" for dimension, (low, high) in test.ranges.items()
    ]
    phases = f" in {series(test.phases)}" if test.phases else ""
    return name + phases + (f" ({'; '.join(limits)})" if limits else "")


def _answer(
    name: str, test: DeclaredTest, result: Anova | TTest | NoTest
) -> tuple[str, list[Block]]:
    measure, figures = _measure_name(test), []
    if isinstance(result, NoTest):
        return f"The test of {measure} could not be made. {result.reason}", []
    if isinstance(result, Anova):
        is_declared = [set(term) == set(test.effect) for term in result.terms.values()]
        (effect,) = result.effects[is_declared].to_dict("records")
        words, frame = _effect(result, effect), shown_effects(result)[is_declared]
        method = f"Type III {kind_of(result)}"
        figures = interaction_plot(name, measure, result, test.effect)
    else:
        words, compared = _contrast(test, result) if test.contrast else _against(result)
        frame = pd.DataFrame([{"effect": compared} | result.row])
        method = "planned contrast" if test.contrast else "one-sample t test"
    caption = f"The declared test of {measure} ({result.n_people} people)."
    table = table_of_tests(name, caption, frame, measure, method, "effect")
    return f"{subject(measure)} {words}.", [table, *figures, *map(warning, result.warnings)]


def _effect(anova: Anova, effect: Row) -> str:
    if effect["p_gg"] < ALPHA:
        return effect_in_words(anova, effect)
    (factor, *others), size = anova.terms[effect["effect"]], ""
    if not others and len(levels := anova.levels[factor]) == 2:
        gap = difference_between(anova, factor, levels[0])
        size = f"{evidence(gap)}; {gap['contrast']} = {number(gap['estimate'])}, {interval(gap)}"
    return f"showed no reliable effect of {effect_name(effect['effect'])} ({f_test(effect)}{size})"


def _contrast(test: DeclaredTest, result: TTest) -> tuple[str, str]:
    row = result.row
    first, second = (
        ", ".join(cell.values()) or "the rest" for cell in (test.contrast, test.versus)
    )
    words = (
        f"was {_direction(row, 0)} for {first} than for {second} "
        f"({number(result.reference + row['estimate'])} against {number(result.reference)}; "
        f"difference {number(row['estimate'])}, {interval(row)}; {t_test(row)})"
    )
    return words, f"{first} − {second}"


def _against(result: TTest) -> tuple[str, str]:
    row, value = result.row, result.reference
    words = (
        f"was {number(row['estimate'])}, {interval(row)}, which is {_direction(row, value)} than "
        f"{number(value)} ({t_test(row)}). Of {result.n_people:,} people, {result.n_above:,} were "
        f"above that and {result.n_below:,} below"
    )
    return words, f"against {value:.4g}"


def _direction(row: Row, null: float) -> str:
    word = "higher" if row["estimate"] > null else "lower"
    return word if row["p"] < ALPHA else f"not reliably {word}"


def declaration(test: DeclaredTest) -> str:
    """The test as a pre-registration states it."""
    if test.effect:
        how = f"the {' × '.join(test.effect)} term of a Type III ANOVA"
    elif test.contrast:
        rest = ", ".join(test.versus.values()) or "the mean of the other cells"
        how = f"a two-sided contrast of {', '.join(test.contrast.values())} with {rest}"
    else:
        how = f"a two-sided t test against {test.against}"
    return " ".join(filter(None, [test.question, f"{capital(_measure_name(test))}: {how}."]))
