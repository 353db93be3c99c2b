from collections.abc import Iterator

import pandas as pd

from ....modeling.setups import Setup
from ....study.design.schema import Design
from ....study.errors import counted, listed, series
from ...figures.chart import Chart, line, strip_panel
from ...reporting.document import Finding, ReportTable, Section, Text
from ...reporting.formats import effect_name
from ...reporting.tested import table_of_tests
from ...statistics import ALPHA
from ..shared.anova import Anova, NoTest
from ..shared.anova_section import add_anova, interaction_plot
from .tables import Criterion

_LAST = 99  # a finding's rank


def describe(phases: list[Criterion], design: Design) -> Iterator[Section]:
    for place, criterion in enumerate(phases, 1):
        where = f" in {criterion.phase}" if len(phases) > 1 else ""
        suffix = f"_{place}" if place > 1 else ""
        yield _ttc_section(criterion, where, suffix, bool(design.repeated))
        if criterion.observer:
            yield _efficiency_section(criterion, criterion.observer, where, suffix)


def _ttc_section(criterion: Criterion, where: str, suffix: str, is_repeated: bool) -> Section:
    section = Section(f"Trials to criterion{where}")
    people = criterion.people
    measure = f"trials to criterion{where}"
    panels = [strip_panel(people, "Person's trials to criterion", "ttc", "censored")]
    caption = "Each person's trials to criterion"
    if criterion.observer and _constant_of_model(criterion) is None:
        panels += [
            strip_panel(people, "Observer's trials to criterion", "model_ttc", "model_censored"),
            strip_panel(people, "Efficiency", "efficiency", "censored", log=True),
        ]
        caption += ", an ideal observer's on the same trials, and the ratio of the two (efficiency)"
    caption += ". Bars are medians. Open circles ran out of trials."
    figure = Chart(
        f"ttc_and_efficiency{suffix}", caption, "strips", {"panels": panels, "groups": list(people)}
    )
    caption = "Trials to criterion (ttc) and efficiency by condition."
    summary = ReportTable(f"ttc{suffix}_by_condition", caption, criterion.summary)
    section.blocks += [figure, summary]
    n_learners, n_failed, n_stopped = criterion.summary[
        ["learners", "non-learners", "stopped"]
    ].sum()
    total = counted(n_learners + n_failed + n_stopped, "problem" if is_repeated else "participant")
    count = f"{n_learners} of {total}"
    text = (
        (
            f"The criterion{where} was reached in {count}"
            if is_repeated
            else f"{count} reached the criterion{where}"
        )
        + (f"; {n_failed} ran out of trials" if n_failed else "")
        + (f"; {n_stopped} stopped early." if n_stopped else ".")
    )
    section.findings.append(Finding(text, [figure, summary]))
    if not criterion.has_one_rule:
        section.warn(
            f"People had different criteria or caps in {criterion.phase}, so their trials to "
            "criterion are not comparable."
        )
    plot = interaction_plot(f"ttc{suffix}", measure, criterion.anova)
    add_anova(section, f"ttc{suffix}", measure, criterion.anova, figures=plot, is_central=True)
    section.blocks += plot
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
        if reason := criterion.regression.reason:
            section.blocks.append(Text(f"A censored regression could not be fitted. {reason}"))
        return
    name, (tests, medians, n, cautions) = f"ttc{suffix}_censored", criterion.regression
    caption = "Censored regression on log trials to criterion: Type III likelihood-ratio tests."
    table = table_of_tests(
        name,
        caption,
        tests,
        "trials to criterion",
        "censored regression",
        "effect",
        n=n,
        cautions=cautions,
    )
    caption = "Median trials to criterion that the regression estimates."
    section.blocks += [table, ReportTable(f"{name}_medians", caption, medians)]
    if isinstance(criterion.anova, Anova):
        both = criterion.anova.effects.merge(tests, on="effect", suffixes=("_anova", ""))
        differing = both["effect"][(both["p_anova"] < ALPHA) != (both["p"] < ALPHA)]
        text = "The ANOVA and the censored regression agree on every effect at the .05 level."
        if len(differing):
            text = (
                "An ANOVA of trials to criterion and a censored regression, which takes logs and "
                "allows for people who never reached the criterion, disagree about "
                f"{series(map(effect_name, differing))}."
            )
            section.findings.append(Finding(text, [table], rank=_LAST))
        section.blocks.append(Text(text, is_warning=len(differing) > 0))


def _constant_of_model(criterion: Criterion) -> int | None:
    """The observer's trials to criterion, if they are the same wherever it has them."""
    ttcs = pd.concat(rows["model_ttc"] for rows in criterion.people.values()).dropna()
    return int(ttcs.iloc[0]) if len(ttcs) > 1 and ttcs.nunique() == 1 else None


def efficiency_method(observer: Setup) -> str:
    seeds = ", and its median over five seeds was taken" if observer.is_sampled else ""
    return (
        "For efficiency (Kittur, Holyoak & Hummel, 2006), the observer saw each participant's own "
        f"trials and gave the most probable label{seeds}."
    )


def _efficiency_section(criterion: Criterion, observer: Setup, where: str, suffix: str) -> Section:
    meaning = (
        f"Efficiency is the trials to criterion of an ideal observer (the model “{observer.name}”) "
        "over the person's, on the same trials. Its log is 0 when they are as fast as each other."
    )
    limits = (
        " It can exceed 1, since a model is ideal only where its assumptions hold. A non-learner's "
        "is an upper bound."
    )
    section = Section(
        f"Efficiency{where}",
        [Text(meaning + limits)],
        meaning=meaning,
        method=[efficiency_method(observer)],
    )
    unreached = {name: rows["model_censored"].eq(True) for name, rows in criterion.people.items()}
    if beyond := [name for name, flags in unreached.items() if 2 * flags.sum() >= len(flags)]:
        which = f" ({listed(beyond, 6)})" if len(beyond) < len(unreached) else ""
        section.warn(
            f"The observer cannot learn this design in the trials available{which}, so "
            "efficiencies there are missing or biased, and no effect on them is stated.",
            "It may need more trials or declared dependencies; or choose another model with "
            "--observer.",
        )
    if n_unreached := sum(int(flags.sum()) for flags in unreached.values()):
        text = (
            f"The observer did not reach the criterion on {counted(n_unreached, 'sequence')}. "
            "Those people have no efficiency; participants.csv gives a lower bound where there "
            "is one."
        )
        section.blocks.append(Text(text))
    if constant := _constant_of_model(criterion):
        text = (
            f"The observer's trials to criterion are {constant:,} wherever it has them, so "
            "efficiency only restates each person's. Error efficiency is finer."
        )
        section.blocks.append(Text(text))
    name, anova = f"log_efficiency{suffix}", criterion.efficiency_anova
    about = None if constant or beyond else bool
    add_anova(section, name, f"log efficiency{where}", anova, about=about, is_folded=bool(constant))
    return section
