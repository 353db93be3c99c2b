import math
from collections.abc import Iterator

import pandas as pd

from ....study.design.analyses import DeclaredTest
from ....study.design.schema import Design
from ....study.errors import listed, series
from ...reporting.document import Evidence, Finding, ReportTable, Section, Test, Text
from ...reporting.formats import number
from ...reporting.sentences import capital, cell_name, interval, quoted, too_few
from ...reporting.tested import DECLARED, table_of_tests
from ...statistics import ALPHA
from ..shared.anova import Anova, NoTest
from ..shared.anova_section import interaction_plot, kind_of, shown_effects
from ..shared.effect_sentences import effect_in_words, no_effect_in_words
from .tables import Declared, TTest

_MEASURES = {
    "ttc": "trials to criterion",
    "efficiency": "log efficiency",
    "error_efficiency": "log error efficiency",
    "context_effect": "the effect of context",
    "rt": "median response time (s)",
    "rating": "the mean rating",
    "accuracy": "accuracy",
}


def describe(declared: Declared, _: Design) -> Iterator[Section]:
    section, (answers, changes) = Section(DECLARED), declared
    if changes:
        section.warn(
            "The plan has changed since the first session.", f"The changes: {listed(changes, 12)}."
        )
    elif answers and changes is None:
        section.meaning = (
            "The data were imported, so whether these were declared before it is not known."
        )
    elif answers:
        section.meaning = (
            "These were in the design when the first session ran, and the plan has not changed."
        )
    section.blocks += [Text(section.meaning)] if section.meaning else []
    for place, (test, result, is_late) in enumerate(answers, 1):
        answer, evidence = _answer(f"declared_{place}", test, result)
        late = "It was declared after the first session." if is_late else ""
        text = " ".join(filter(None, [test.question, answer, late]))
        section.findings.append(Finding(text, evidence))
        section.blocks += [Text(f"{place}. {text}"), *evidence]
        section.blocks += [] if isinstance(result, NoTest) else map(Text, result.notes)
    yield section


def _measure_name(test: DeclaredTest) -> str:
    name = _MEASURES.get(test.measure) or f"the share of “{test.response}” responses"
    limits = [
        f"{factor} {series((f'“{level}”' for level in levels), 'or')}"
        for factor, levels in test.where.items()
    ]
    limits += [
        f"{dimension} from {low:g} to {high:g}" for dimension, (low, high) in test.ranges.items()
    ]
    phases = f" in {series(test.phases)}" if test.phases else ""
    return name + phases + (f" for {series(limits)}" if limits else "")


def _answer(
    name: str, declared: DeclaredTest, result: Anova | TTest | NoTest
) -> tuple[str, list[Evidence]]:
    measure = _measure_name(declared)
    if isinstance(result, NoTest):
        return f"The test of {measure} could not be made. {result.reason}", []

    def table_of(frame: pd.DataFrame, method: str) -> ReportTable:
        caption = f"The declared test of {measure} ({result.n_people} people)."
        return table_of_tests(
            name,
            caption,
            frame,
            measure,
            method,
            "effect",
            n=result.n_people,
            cautions=result.cautions,
        )

    if isinstance(result, Anova):
        is_declared = [set(term) == set(declared.effect) for term in result.terms.values()]
        table = table_of(shown_effects(result)[is_declared], f"Type III {kind_of(result)}")
        (test,) = table.tests
        in_words = effect_in_words if test["p"] < ALPHA else no_effect_in_words
        words = in_words(measure, result, result.terms[test["effect"]], test)
        return words, [*interaction_plot(name, measure, result, declared.effect), table]
    first, second = (
        ", ".join(cell.values()) or "the rest" for cell in (declared.contrast, declared.versus)
    )
    effect = f"{first} − {second}" if declared.contrast else f"against {result.reference:.4g}"
    method = "planned contrast" if declared.contrast else "one-sample t test"
    table = table_of(pd.DataFrame([{"effect": effect} | result.row]), method)
    subject = f"the number of {measure}" if measure.startswith("trials") else measure
    return (_contrast if declared.contrast else _against)(
        subject, declared, result, *table.tests
    ), [table]


def _contrast(subject: str, declared: DeclaredTest, result: TTest, test: Test) -> str:
    first = cell_name(declared.contrast)
    second = cell_name(declared.versus) if declared.versus else "the other cells"
    means = (
        f"{capital(subject)} was {number(result.reference + test['estimate'])} for {first}, and "
        f"{number(result.reference)} for {second}; the difference was {number(test['estimate'])}, "
        f"{interval(test)}."
    )
    side = "higher" if test["estimate"] > 0 else "lower"
    return f"{means} {_conclusion(f'The first was reliably {side}', 'they differed', result, test)}"


def _against(subject: str, declared: DeclaredTest, result: TTest, test: Test) -> str:
    value = number(result.reference)
    value = f"chance ({value})" if declared.against == "chance" else value
    side = "above" if test["estimate"] > result.reference else "below"
    mean = f"{capital(subject)} was {number(test['estimate'])}, {interval(test)}."
    conclusion = _conclusion(
        f"That was reliably {side} {value}", f"it differed from {value}", result, test
    )
    counts = f"Of these people, {result.n_above:,} were above it and {result.n_below:,} below."
    return f"{mean} {conclusion} {counts}"


def _conclusion(found: str, in_question: str, result: TTest, test: Test) -> str:
    if test["p"] < ALPHA:
        return f"{found}, {quoted(test, result.smallest_group)}."
    if math.isnan(test["p"]):
        return f"{capital(quoted(test))}."
    opening = (
        too_few(result.n_people, result.smallest_group) or "There was no reliable evidence that"
    )
    return f"{opening} {in_question}, {quoted(test)}."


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
