from collections.abc import Iterator

import pandas as pd

from ....study.design.schema import Design
from ....study.errors import counted, series
from ...figures.chart import Chart, line, strip_panel
from ...reporting.document import ReportTable, Section, Text, warning
from ...reporting.formats import effect_name
from ...reporting.summary import table_of_tests
from ...statistics import ALPHA
from ..shared.anova import Anova, NoTest
from ..shared.anova_section import add_anova, interaction_plot
from .tables import Criterion


def describe(phases: list[Criterion], design: Design) -> Iterator[Section]:
    for place, criterion in enumerate(phases, 1):
        where = f" in {criterion.phase}" if len(phases) > 1 else ""
        suffix = f"_{place}" if place > 1 else ""
        yield _ttc_section(criterion, where, suffix, "run" if design.repeated else "participant")
        if criterion.observer:
            yield _efficiency_section(criterion, where, suffix)


def _ttc_section(criterion: Criterion, where: str, suffix: str, unit: str) -> Section:
    section = Section(f"Trials to criterion{where}")
    people = criterion.people
    observer = criterion.observer
    n_learners, n_failed, n_stopped = criterion.summary[
        ["learners", "non-learners", "stopped"]
    ].sum()
    section.findings.append(
        f"{n_learners} of {counted(n_learners + n_failed + n_stopped, unit)} reached the "
        f"criterion{where}"
        + (f"; {n_failed} ran out of trials" if n_failed else "")
        + (f"; {n_stopped} stopped early." if n_stopped else ".")
    )
    panels = [
        strip_panel(people, "Person's trials to criterion", "ttc", "censored"),
        strip_panel(people, "Model's trials to criterion", "model_ttc", "model_censored"),
        strip_panel(people, "Efficiency", "efficiency", "censored", log=True),
    ]
    and_model = f", for the model ({observer}) on the same sequence, and their ratio" * bool(
        observer
    )
    caption = (
        f"Trials to criterion (ttc) for each person{and_model}. Bars are medians. Open circles ran "
        "out of trials, and score the cap plus one. People who stopped early have no score."
    )
    data = {"panels": panels if observer else panels[:1], "groups": list(people)}
    section.blocks.append(Chart(f"ttc_and_efficiency{suffix}", caption, "strips", data))
    caption = "Trials to criterion and efficiency by condition."
    section.blocks.append(ReportTable(f"ttc{suffix}_by_condition", caption, criterion.summary))
    if not criterion.has_one_rule:
        section.warn(
            f"People had different criteria or caps in {criterion.phase}, so their trials to "
            "criterion are not comparable."
        )
    add_anova(section, f"ttc{suffix}", f"trials to criterion{where}", criterion.anova)
    section.blocks += interaction_plot(
        f"ttc{suffix}", f"trials to criterion{where}", criterion.anova
    )
    if criterion.survival:
        _add_censored(section, criterion, suffix)
    return section


def _add_censored(section: Section, criterion: Criterion, suffix: str) -> None:
    curves = [line(name, curve, "share", steps=True) for name, curve in criterion.survival.items()]
    axes = {"x_label": "Trial", "y_label": "Share at criterion", "y_range": (0, 1.03)}
    caption = (
        "Kaplan-Meier curves. Non-learners are censored at the cap, and people who stopped early "
        "where they stopped."
    )
    data = {"panels": [{"title": "", "series": curves}], **axes}
    section.blocks.append(Chart(f"kaplan_meier{suffix}", caption, "lines", data))
    if isinstance(criterion.regression, NoTest):
        section.blocks.append(
            Text(f"There is no censored regression. {criterion.regression.reason}")
        )
        return
    name, (tests, medians, caution) = f"ttc{suffix}_censored", criterion.regression
    caption = "Censored regression on log trials to criterion: Type III likelihood-ratio tests."
    section.blocks += [
        table_of_tests(
            name, caption, tests, "trials to criterion", "censored regression", "effect"
        ),
        ReportTable(
            f"{name}_medians", "Median trials to criterion that the regression estimates.", medians
        ),
        *([warning(caution)] if caution else []),
    ]
    if isinstance(criterion.anova, Anova):
        both = criterion.anova.effects.merge(tests, on="effect", suffixes=("_anova", ""))
        differing = both["effect"][(both["p_anova"] < ALPHA) != (both["p"] < ALPHA)]
        if len(differing):
            section.warn(
                "The ANOVA and the censored regression disagree about "
                f"{series(map(effect_name, differing))}. They differ in scale (trials or log "
                "trials) and in how they treat people who never reached the criterion."
            )
        else:
            text = "The ANOVA and the censored regression agree on every effect at the .05 level."
            section.blocks.append(Text(text))


def _efficiency_section(criterion: Criterion, where: str, suffix: str) -> Section:
    meaning = (
        f"Efficiency is the trials to criterion of the model ({criterion.observer}) over the "
        "person's. It can exceed 1, since a model is ideal only where its assumptions hold. A "
        "non-learner's is an upper bound."
    )
    section = Section(f"Efficiency{where}", [Text(meaning)])
    unreached = {name: rows["model_censored"].eq(True) for name, rows in criterion.people.items()}
    if beyond := [name for name, flags in unreached.items() if 2 * flags.sum() >= len(flags)]:
        section.warn(
            f"The model ({criterion.observer}) cannot learn this design in the trials available "
            f"({'; '.join(beyond)}), so efficiencies there are missing or biased. It may need more "
            "trials or declared dependencies; or choose another model with --observer."
        )
    if n_unreached := sum(int(flags.sum()) for flags in unreached.values()):
        text = (
            f"The model did not reach the criterion on {counted(n_unreached, 'sequence')}. Those "
            "people have no efficiency; participants.csv gives a lower bound where there is one."
        )
        section.blocks.append(warning(text))
    model_ttcs = pd.concat(rows["model_ttc"] for rows in criterion.people.values()).dropna()
    if restates := len(model_ttcs) > 1 and model_ttcs.nunique() == 1:
        text = (
            f"The model's trials to criterion are {int(model_ttcs.iloc[0]):,} wherever it has "
            "them, so efficiency only restates each person's. Error efficiency is finer."
        )
        section.blocks.append(warning(text))
    name, measure = f"log_efficiency{suffix}", f"log efficiency{where}"
    add_anova(section, name, measure, criterion.efficiency_anova, is_finding=not restates)
    return section
