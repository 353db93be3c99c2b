"""The report's section on the two kinds of γ: the model's, and each person's."""

import numpy as np
import pandas as pd

from ...modeling.models.rmc.diagnostics import GOOD_R_HAT
from ..figures.chart import Chart
from ..figures.maps import map_figure
from ..measures.scores import rows_by_condition
from ..pipeline import Analysis
from .document import ReportTable, Section, Text, warning
from .formats import number
from .inference import add_anova
from .learning import strip_panel

_CLASSES = ("context-sensitive", "context-insensitive", "neither")


def gamma_section(analysis: Analysis) -> Section:
    people = pd.concat([analysis.transfer, analysis.gamma], axis=1)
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
            strip_panel(groups, "Person's γ", "person_gamma", "person_gamma_at_bound")
            | {"log": True, "marker_x": 1}
        )
    caption = (
        "γ by condition, a dot for each person. Bars are medians. Open circles lie on a bound of "
        "the search."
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
            f"From the stimuli alone, the model learnt a median γ of {'; '.join(learnt)}."
        )
        worst, least = people["model_rhat"].max(), people["model_ess"].min()
        text = (
            f"Over all chains, the largest R-hat was {worst:.3f} and the smallest effective "
            f"sample size {least:,.0f}."
        )
        section.blocks.append(Text(text, is_warning=worst > GOOD_R_HAT))
    if "person_gamma" in people:
        _add_people(section, analysis)
    return section


def _add_people(section: Section, analysis: Analysis) -> None:
    dataset, people = analysis.dataset, analysis.gamma
    counts = people["context_class"].value_counts()
    sensitive, insensitive, neither = (int(counts.get(kind, 0)) for kind in _CLASSES)
    section.findings.append(
        f"By their responses, {sensitive} were context-sensitive, {insensitive} "
        f"context-insensitive and {neither} neither."
    )
    accounts = "γ below 1 (sensitive) or above 1 (insensitive)"
    if analysis.plan.person_gamma and analysis.plan.person_gamma[1] == "training":
        accounts = "context-rmc (sensitive) or the same model blind to context (insensitive)"
    section.blocks.append(
        Text(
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
                analysis.transfer_predictions,
                "people",
            )
        ],
    )
    logged = people["person_gamma"].astype(float).map(np.log10).rename("log_gamma")
    tested = add_anova(section, "log_gamma", "people's own log10 γ", dataset, logged)
    on_bound = int(people["person_gamma_at_bound"].eq(True).sum())
    if tested is not None and on_bound:
        caveat = (
            f"{on_bound} of these γs lie on a bound of the search, so the means depend on that "
            "bound. Conditions also differ in how well they reveal γ, and that alone can "
            "separate them."
        )
        section.blocks.append(warning(caveat))
        section.findings[-1] += f" {caveat}"
