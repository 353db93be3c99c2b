import math
from collections.abc import Iterator

from ....study.design.schema import Design
from ...figures.chart import Chart, strip_panel
from ...reporting.document import Section, Text
from ...reporting.formats import p_statement, share
from ...reporting.sentences import Row, capital
from ...reporting.summary import table_of_tests
from ...statistics import ALPHA
from ..shared.anova_section import add_anova
from .tables import Partitioning

_MEASURE = "the effect of context"


def describe(partitioning: Partitioning, _: Design) -> Iterator[Section]:
    section, (people, tests, anova) = Section("Use of the context"), partitioning
    panel = strip_panel(people, "Effect of context", "context_effect", marker_x=0)
    n_items = max(rows["context_items"].fillna(0).max() for rows in people.values())
    caption = (
        "The mean effect against 0, Holm-corrected over conditions. A person has an effect if a "
        "one-sided sign test over their own items gives p < .05."
    )
    section.blocks += [
        Text(
            "No model enters this measure. It uses the transfer items whose nearest training "
            f"item has one label in one context and another in another: up to {n_items} a "
            "person. The effect is how much more often that label was given in its own context "
            "than in the other. It is 0 for someone who ignores the context, and 1 for someone "
            "who always follows it."
        ),
        Chart(
            "context_effect",
            "The effect of context at transfer, a dot for each person. Bars are medians.",
            "strips",
            {"panels": [panel], "groups": list(people)},
        ),
        table_of_tests(
            "context_effect", caption, tests, _MEASURE, "one-sample t test", "condition"
        ),
    ]
    section.findings.append(
        " ".join(_sentence(row, len(tests) > 1) for row in tests.to_dict("records"))
    )
    add_anova(
        section, "context_effect", _MEASURE, anova, is_finding=bool(tests["partitions"].any())
    )
    yield section


def _sentence(row: Row, is_one_of_several: bool) -> str:
    interval = (
        "" if math.isnan(row["low"]) else f", 95% CI [{share(row['low'])}, {share(row['high'])}]"
    )
    p = "Holm-corrected " * is_one_of_several + p_statement(row["p_holm"])
    if row["partitions"]:
        text = "people partitioned their knowledge: transfer answers followed the context"
    elif row["p_holm"] < ALPHA:
        text = "transfer answers went against the context"
    else:
        text = "transfer answers showed no reliable effect of context"
    text += f" (mean effect {share(row['mean'])}{interval}, {p})."
    return f"In the {row['condition']} condition, {text}" if is_one_of_several else capital(text)
