"""The report's section on the two kinds of γ: the model's, and each person's."""

import pandas as pd

from ...modeling.models.rmc.diagnostics import GOOD_R_HAT
from ..data.scores import rows_by_condition
from ..figures.chart import Chart
from ..figures.maps import map_figure, no_predictions
from ..figures.strips import strip_panel
from ..fitting.populations import Population
from ..pipeline import Analysis
from ..topics.context_specificity.gamma import WIDEST_DETERMINED
from .document import ReportTable, Section, Text, warning
from .formats import number
from .partitioning import shows_partitioning
from .populations import add_effects

_CLASSES = ("context-sensitive", "context-insensitive", "neither")


def gamma_section(analysis: Analysis) -> Section:
    people = pd.concat([analysis.transfer, analysis.gamma], axis=1)
    if "person_gamma" in people:
        people["is_open"] = people["person_gamma_determined"].eq(False)
    if "model_gamma" not in people and "person_gamma" not in people:
        return Section("")
    section = Section("Context specificity (γ)")
    groups = rows_by_condition(analysis.dataset, people)
    panels = []
    section.blocks.append(
        Text(
            "A small γ ties clusters to one context. The model's γ is what hierarchical-rmc "
            "learns from the training items alone: it says nothing about a person, and is not "
            "tested. A person's γ is fitted to their responses, through context-rmc."
        )
    )
    if "model_gamma" in people:
        panels.append(
            strip_panel(groups, "Model's γ (posterior median)", "model_gamma") | {"log": True}
        )
    if "person_gamma" in people:
        panels.append(
            strip_panel(groups, "Person's γ", "person_gamma", "is_open")
            | {"log": True, "marker_x": 1}
        )
    caption = (
        "γ by condition, a dot for each person. Bars are medians. Open circles are not "
        "determined by the responses: their 95% interval spans over a factor of "
        f"{WIDEST_DETERMINED:,}."
    )
    section.blocks.append(
        Chart("gamma", caption, "strips", {"panels": panels, "groups": list(groups)})
    )
    columns = {
        "model_gamma": "model's_γ",
        "model_clusters": "model's_clusters",
        "person_gamma": "person's_γ",
    }
    summary = pd.DataFrame(
        {"condition": name}
        | {
            title: rows[column].astype(float).dropna().median()
            for column, title in columns.items()
            if column in rows
        }
        | {
            kind: int((rows["context_class"] == kind).sum())
            for kind in _CLASSES
            if "context_class" in rows
        }
        | ({"undetermined_γ": int(rows["is_open"].sum())} if "is_open" in rows else {})
        for name, rows in groups.items()
    )
    section.blocks.append(
        ReportTable(
            "gamma_by_condition", "Medians, and the number of people in each class.", summary
        )
    )
    if "model_gamma" in people:
        learnt = (
            f"{number(row[columns['model_gamma']])} ({row['condition']})"
            for row in summary.to_dict("records")
        )
        section.findings.append(
            "From the stimuli alone, and no one's responses, the model learnt a median γ of "
            f"{'; '.join(learnt)}."
        )
        worst, least = people["model_rhat"].max(), people["model_ess"].min()
        text = (
            f"Over all chains, the largest R-hat was {worst:.3f} and the smallest effective "
            f"sample size {least:,.0f}."
        )
        section.blocks.append(Text(text, is_warning=worst > GOOD_R_HAT))
    if "context_class" in people:
        _add_classes(section, analysis)
    if analysis.gamma_population:
        _add_comparison(section, analysis, analysis.gamma_population)
    return section


def _add_classes(section: Section, analysis: Analysis) -> None:
    dataset, people = analysis.dataset, analysis.gamma
    counts = people["context_class"].value_counts()
    sensitive, insensitive, neither = (int(counts.get(kind, 0)) for kind in _CLASSES)
    accounts = "γ below 1 (sensitive) or above 1 (insensitive)"
    if analysis.plan.context_classes and analysis.plan.context_classes.scored == "training":
        accounts = "context-rmc (sensitive) or the same model blind to context (insensitive)"
    section.blocks.append(
        Text(
            f"By their responses, {sensitive} were context-sensitive, {insensitive} "
            f"context-insensitive and {neither} neither. "
            f"A class needs odds of 3 to 1 for {accounts}, against the other and guessing "
            "together. 'Neither' holds those who guessed and those whose responses leave it "
            "open, as many do when contexts were assigned at random. Classes come from the "
            "responses, so they are described and not tested."
        )
    )
    classes = {
        kind: {
            number: dataset.runs[number] for number in people.index[people["context_class"] == kind]
        }
        for kind in _CLASSES
    }
    groups = {f"{kind}\n(n = {len(own)})": own for kind, own in list(classes.items())[:2] if own}
    section.blocks += filter(
        None,
        [
            map_figure(
                "generalization_by_class",
                "People's generalization, by class.",
                dataset.design,
                groups,
                0,
                analysis.transfer_predictions or no_predictions(dataset),
                "people",
            )
        ],
    )


def _add_comparison(section: Section, analysis: Analysis, population: Population) -> None:
    """Point estimates would not do: conditions differ in how well they reveal γ."""
    section.blocks.append(
        Text(
            "Conditions are compared in a population model of everyone's responses, which allows "
            "for how much each person's responses say about their γ."
        )
    )
    findings = add_effects(section, "gamma", population, only="gamma")
    if shows_partitioning(analysis):
        section.findings += findings
    elif findings:
        section.blocks += [
            *map(Text, findings),
            warning(
                "Transfer gave no evidence of partitioning, so a difference in γ need not be one "
                "in the use of context. People who learn more slowly than the model can also get "
                "a small γ."
            ),
        ]
