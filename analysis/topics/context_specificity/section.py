from collections.abc import Iterator

from ....modeling.models.rmc.diagnostics import GOOD_R_HAT
from ....study.design.schema import Design
from ....study.errors import series
from ...figures.chart import Chart, strip_panel
from ...reporting.document import Finding, ReportTable, Section, Text, warning
from ...reporting.formats import number
from ..shared.map_figures import map_figure
from ..shared.population_section import HIERARCHICALLY, population_report
from .gamma import CLASSES, WIDEST_DETERMINED
from .tables import ContextSpecificity


def describe(gamma: ContextSpecificity, design: Design) -> Iterator[Section]:
    people, summary, panels = gamma.people, gamma.summary, []
    has_model = "model_gamma" in next(iter(people.values()))
    if has_model:
        panels.append(strip_panel(people, "Model's γ (posterior median)", "model_gamma", log=True))
    if "person's_γ" in summary:
        panels.append(
            strip_panel(
                people, "Person's γ", "person_gamma", "is_undetermined", log=True, marker_x=1
            )
        )
    caption = (
        "γ by condition, a dot for each person. Bars are medians. Open circles are not determined "
        f"by the responses: their 95% interval spans over a factor of {WIDEST_DETERMINED:,}."
    )
    meaning = (
        "The rational model (Navarro, 2010) groups items into clusters. Its parameter γ says how "
        "freely a cluster mixes contexts: the smaller γ, the more knowledge is tied to one context."
    )
    section = Section("Context specificity (γ)", meaning=meaning)
    figure = Chart("gamma", caption, "strips", {"panels": panels, "groups": list(people)})
    caption = "Medians, and the number of people in each class."
    table = ReportTable("gamma_by_condition", caption, summary)
    section.blocks += [
        Text(
            f"{meaning} The model's γ is what it learns from the training items alone: it says "
            "nothing about a person, and is not tested. A person's γ is fitted to their responses."
        ),
        figure,
        table,
    ]
    if has_model:
        medians = summary.set_index("condition")["model's_γ"].items()
        values = series(
            number(median) + f" in the “{condition}” condition" * (len(summary) > 1)
            for condition, median in medians
        )
        text = (
            f"From the stimuli alone, the model learnt a median γ of {values}. "
            f"{'Any difference' if len(summary) > 1 else 'That'} is about the model, not about "
            "people."
        )
        section.findings.append(Finding(text, [table]))
        text = (
            f"Over all chains, the largest R-hat was {gamma.largest_r_hat:.3f} and the smallest "
            f"effective sample size {gamma.smallest_sample:,.0f}."
        )
        section.blocks.append(Text(text, is_warning=gamma.largest_r_hat > GOOD_R_HAT))
    if gamma.class_map:
        caption = "People's generalization, by class."
        section.blocks.append(_classes(gamma))
        section.blocks += map_figure("generalization_by_class", caption, design, gamma.class_map)
    if gamma.population:
        # Point estimates would not do: conditions differ in how well they reveal γ.
        text = (
            "Conditions are compared in a population model of everyone's responses, which allows "
            "for how much each person's responses say about their γ."
        )
        blocks, findings = population_report("gamma", gamma.population, {"gamma": "people's own γ"})
        section.blocks += [
            Text(text),
            *map(warning, filter(None, [gamma.population.doubt])),
            *blocks,
        ]
        section.method = [
            "To compare conditions on γ, the rational model with contexts was fitted "
            f"{HIERARCHICALLY}"
        ]
        if gamma.shows_partitioning:
            section.findings += findings
        elif findings:
            text = (
                "Transfer gave no evidence of partitioning, so a difference in γ need not be one "
                "in the use of context. People who learn more slowly than the model can also get "
                "a small γ."
            )
            section.blocks.append(warning(text))
    yield section


def _classes(gamma: ContextSpecificity) -> Text:
    sensitive, insensitive, neither = gamma.summary[list(CLASSES)].sum()
    accounts = "γ below 1 (sensitive) or above 1 (insensitive)"
    if gamma.are_classed_on_training:
        accounts = "the model (sensitive) or the same model blind to context (insensitive)"
    return Text(
        f"By their responses, {sensitive} were context-sensitive, {insensitive} "
        f"context-insensitive and {neither} neither. A class needs odds of 3 to 1 for {accounts}, "
        "against the other and guessing together, and a person's γ on the same side of 1. "
        "“Neither” holds those who guessed and those whose responses leave it open. Where "
        "contexts were shuffled everyone is 'neither', since there was nothing to partition. "
        "Classes come from the responses, so they are described and not tested."
    )
