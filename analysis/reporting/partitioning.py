"""The report's section on whether people partitioned their knowledge by context."""

import math
from collections.abc import Mapping
from typing import Any

from ..data.scores import rows_by_condition
from ..figures.chart import Chart
from ..figures.strips import strip_panel
from ..pipeline import Analysis
from ..statistics.factorial import ALPHA
from ..topics.partitioning.context_effect import effect_by_condition
from .document import ReportTable, Section, Text
from .formats import p_statement, share
from .inference import add_anova
from .tested import tests_in


def partitioning_section(analysis: Analysis) -> Section:
    dataset, effects, section = (
        analysis.dataset,
        analysis.context_effects,
        Section("Use of the context"),
    )
    if "context_effect" not in effects:
        return section
    table, groups = effect_by_condition(dataset, effects), rows_by_condition(dataset, effects)
    panel = strip_panel(groups, "Effect of context", "context_effect") | {"marker_x": 0}
    section.blocks += [
        Text(
            "No model enters this measure. It uses the transfer items whose nearest training "
            "item has one label in one context and another in another: up to "
            f"{effects['context_items'].max()} a person. The effect is how much more often that "
            "label was given in its own context than in the other. It is 0 for someone who "
            "ignores the context, and 1 for someone who always follows it."
        ),
        Chart(
            "context_effect",
            "The effect of context at transfer, a dot for each person. Bars are medians.",
            "strips",
            {"panels": [panel], "groups": list(groups)},
        ),
        ReportTable(
            "context_effect",
            "The mean effect against 0, Holm-corrected over conditions. A person has an effect "
            "if a one-sided sign test over their own items gives p < .05.",
            table,
            tests=tests_in(table, "the effect of context", "one-sample t test", "condition"),
        ),
    ]
    said = [_sentence(row, len(table) > 1) for row in table.to_dict("records")]
    section.findings.append(" ".join(said))
    add_anova(
        section,
        "context_effect",
        "the effect of context",
        dataset,
        effects["context_effect"],
        is_finding=shows_partitioning(analysis),
    )
    return section


def shows_partitioning(analysis: Analysis) -> bool:
    effects = analysis.context_effects
    return "context_effect" in effects and bool(
        effect_by_condition(analysis.dataset, effects)["partitions"].any()
    )


def _sentence(row: Mapping[Any, Any], is_one_of_several: bool) -> str:
    interval = (
        "" if math.isnan(row["low"]) else f", 95% CI [{share(row['low'])}, {share(row['high'])}]"
    )
    correction = "Holm-corrected " if is_one_of_several else ""
    figures = (
        f"(mean effect {share(row['mean'])}{interval}, {correction}{p_statement(row['p_holm'])})"
    )
    if row["partitions"]:
        text = (
            f"people partitioned their knowledge: transfer answers followed the context {figures}."
        )
    elif row["p_holm"] < ALPHA:
        text = f"transfer answers went against the context {figures}."
    else:
        text = f"transfer answers showed no reliable effect of context {figures}."
    return (
        f"In the {row['condition']} condition, {text}"
        if is_one_of_several
        else text[0].upper() + text[1:]
    )
