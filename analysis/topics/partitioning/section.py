import math
from collections.abc import Iterator

from ....study.design.schema import Design
from ...figures.chart import Chart, strip_panel
from ...reporting.document import Finding, Section, Text
from ...reporting.formats import number
from ...reporting.sentences import interval, quoted, too_few
from ...reporting.tested import table_of_tests
from ..shared.anova_section import add_anova
from .tables import Partitioning

_FEW_ITEMS = 30
_MEASURE = "the effect of context"


def describe(partitioning: Partitioning, _: Design) -> Iterator[Section]:
    people, tests, anova = partitioning
    n_items = max(rows["context_items"].fillna(0).max() for rows in people.values())
    meaning = (
        "Someone who partitions their knowledge answers from what they learnt in the context at "
        f"hand. Up to {n_items} transfer items a person could show this. The effect of context on "
        "them is 0 for someone who ignores the context, and 1 for someone who always follows it."
    )
    detail = (
        " No model enters this measure. It uses the items whose nearest training item has one "
        "label in one context and another in another, and is how much more often that label was "
        "given in its own context than in the other."
    )
    panel = strip_panel(people, "Effect of context", "context_effect", marker_x=0)
    caption = "The effect of context at transfer, a dot for each person. Bars are medians."
    figure = Chart("context_effect", caption, "strips", {"panels": [panel], "groups": list(people)})
    caption = (
        "The mean effect against 0, Holm-corrected over conditions. A person has an effect if a "
        "one-sided sign test over their own items gives p < .05."
    )
    table = table_of_tests(
        "context_effect", caption, tests, _MEASURE, "one-sample t test", "condition"
    )
    section = Section(
        "Use of the context", [Text(meaning + detail), figure, table], meaning=meaning
    )
    few = f", but {n_items} items say little of one person" if n_items < _FEW_ITEMS else ""
    for test, n_shown in zip(table.tests, tests["people_with_an_effect"], strict=True):
        where = f" in the “{test['effect']}” condition" if len(tests) > 1 else ""
        mean = f"The mean effect of context{where} was {number(test['estimate'])}"
        mean += "" if math.isnan(test["low"]) else f", {interval(test)}"
        direction = "followed" if test["estimate"] > 0 else "went against"
        text = (
            f"{mean}: on average, transfer answers {direction} the context, {quoted(test)}. That "
            f"is a finding about the mean. Tested alone, {n_shown} of the {test['n']} showed "
            f"it{few}."
        )
        unsure = too_few(test["n"], test["n"]) or "There was no reliable evidence that"
        otherwise = f"{mean}. {unsure} answers followed the context, {quoted(test)}."
        section.findings.append(
            Finding(text, [figure, table], test, otherwise, f"{_MEASURE}{where}")
        )
    section.exhibits.append(figure)
    add_anova(
        section,
        "context_effect",
        _MEASURE,
        anova,
        about=bool if tests["partitions"].any() else None,
        figures=[figure],
    )
    yield section
