"""The report's sections on trials to criterion, and on the efficiencies that go with them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...study.dataset import Dataset
from ...study.errors import SortalError, counted, series
from ..data.cells import cells_of
from ..data.scores import rows_by_condition
from ..data.trials import Scores
from ..figures.chart import Chart
from ..figures.strips import strip_panel
from ..pipeline import Analysis
from ..statistics.factorial import ALPHA
from ..statistics.survival import (
    FEWEST_FOR_CHI_SQUARE,
    censored_cells,
    censored_tests,
    kaplan_meier,
)
from .document import ReportTable, Section, Text, warning
from .efficiency import efficiency_section, error_efficiency_section
from .formats import effect_name
from .inference import add_anova, interaction_plot
from .tested import tests_in


def criterion_sections(analysis: Analysis) -> Iterator[Section]:
    dataset = analysis.dataset
    observer = analysis.plan.observer.name if analysis.plan.observer else ""
    for place, (name, everyone) in enumerate(analysis.efficiency.items(), 1):
        table = everyone[everyone["censored"].notna()]
        where = f" in {name}" if len(analysis.efficiency) > 1 else ""
        tag = f"_{place}" if place > 1 else ""
        yield _ttc_section(dataset, table, name, where, tag, observer)
        if observer:
            yield efficiency_section(dataset, table, where, tag, observer)
    if observer:
        yield error_efficiency_section(dataset, analysis.errors, observer)


def _ttc_section(
    dataset: Dataset, table: pd.DataFrame, phase: str, where: str, tag: str, observer: str
) -> Section:
    section, groups = Section(f"Trials to criterion{where}"), rows_by_condition(dataset, table)
    counts = table["status"].value_counts()
    learners, failed, stopped = (
        int(counts.get(name, 0)) for name in ("learner", "non-learner", "stopped")
    )
    unit = "run" if dataset.design.repeated else "participant"
    section.findings.append(
        f"{learners} of {counted(len(table), unit)} reached the criterion{where}"
        + (f"; {failed} ran out of trials" if failed else "")
        + (f"; {stopped} stopped early" if stopped else "")
        + "."
    )
    summary = pd.DataFrame(
        {
            "condition": name,
            "learners": int((rows["status"] == "learner").sum()),
            "non-learners": int((rows["status"] == "non-learner").sum()),
            "stopped": int((rows["status"] == "stopped").sum()),
            "mean_ttc_of_learners": rows.loc[rows["status"] == "learner", "ttc"]
            .astype(float)
            .mean(),
            "mean_ttc": rows["ttc"].astype(float).mean(),
            "mean_model_ttc": rows["model_ttc"].astype(float).mean(),
            "mean_efficiency": rows["efficiency"].astype(float).mean(),
        }
        for name, rows in groups.items()
    )
    and_model = (
        f", for the model ({observer}) on the same sequence, and their ratio" if observer else ""
    )
    panels = [
        strip_panel(groups, "Person's trials to criterion", "ttc", "censored"),
        strip_panel(groups, "Model's trials to criterion", "model_ttc", "model_censored"),
        strip_panel(groups, "Efficiency", "efficiency", "censored") | {"log": True},
    ]
    section.blocks += [
        Chart(
            f"ttc_and_efficiency{tag}",
            f"Trials to criterion (ttc) for each person{and_model}. Bars are medians. Open "
            "circles ran out of trials, and score the cap plus one. People who stopped early "
            "have no score.",
            "strips",
            {"panels": panels if observer else panels[:1], "groups": list(groups)},
        ),
        ReportTable(
            f"ttc{tag}_by_condition", "Trials to criterion and efficiency by condition.", summary
        ),
    ]
    rules = {
        (p.block, p.max_trials, p.criterion)
        for run in dataset.runs
        for p in run.phases
        if p.name == phase and p.criterion
    }
    if len(rules) > 1:
        text = (
            f"People had different criteria or caps in {phase}, so their trials to criterion "
            "are not comparable."
        )
        section.blocks.append(warning(text))
        section.findings.append(text)
    anova = add_anova(section, f"ttc{tag}", f"trials to criterion{where}", dataset, table["ttc"])
    section.blocks += interaction_plot(
        f"ttc{tag}", f"trials to criterion{where}", dataset, table["ttc"]
    )
    _add_censored(section, dataset, table, anova, tag)
    return section


def _add_censored(
    section: Section, dataset: Dataset, table: pd.DataFrame, anova: pd.DataFrame | None, tag: str
) -> None:
    table = table.assign(reached=table["status"] == "learner")
    table["time"] = (
        table["ttc"].astype(float).where(table["reached"], table["censored_at"].astype(float))
    )
    table = table[table["time"] > 0]
    if table.empty:
        return
    curves = []
    for name, rows in rows_by_condition(dataset, table).items():
        times, remaining = kaplan_meier(rows["time"].to_numpy(), rows["reached"].to_numpy())
        curves.append(
            {
                "name": name,
                "x": [0, *times.tolist()],
                "y": [0, *(1 - remaining).tolist()],
                "steps": True,
            }
        )
    data = {
        "panels": [{"title": "", "series": curves}],
        "x_label": "Trial",
        "y_label": "Share at criterion",
        "y_range": (0, 1.03),
    }
    caption = (
        "Kaplan-Meier curves. Non-learners are censored at the cap, and people who stopped early "
        "where they stopped."
    )
    section.blocks.append(Chart(f"kaplan_meier{tag}", caption, "lines", data))
    try:
        if dataset.design.repeated:
            raise SortalError("It needs independent people, and each person did several problems.")
        cells = cells_of(dataset, Scores(table["time"]), to_compare=True)
        reached = table["reached"].to_numpy()
        tests, (medians, _) = censored_tests(cells, reached), censored_cells(cells, reached)
    except SortalError as reason:
        section.blocks.append(Text(f"There is no censored regression. {reason}"))
        return
    section.blocks += [
        ReportTable(
            f"ttc{tag}_censored",
            "Censored regression on log trials to criterion: Type III likelihood-ratio tests.",
            tests,
            tests=tests_in(tests, "trials to criterion", "censored regression", "effect"),
        ),
        ReportTable(
            f"ttc{tag}_censored_medians",
            "Median trials to criterion that the regression estimates.",
            medians,
        ),
    ]
    if np.bincount(cells.group, weights=reached).min() < FEWEST_FOR_CHI_SQUARE:
        section.blocks.append(
            warning(
                f"A cell has fewer than {FEWEST_FOR_CHI_SQUARE} learners, so these χ² tests may "
                "reject a true null more than 5% of the time."
            )
        )
    if anova is not None:
        both = anova.merge(tests, on="effect", suffixes=("_anova", ""))
        differing = both.loc[(both["p_anova"] < ALPHA) != (both["p"] < ALPHA), "effect"]
        if len(differing):
            text = (
                "The ANOVA and the censored regression disagree about "
                f"{series(map(effect_name, differing))}. They differ in scale (trials or log "
                "trials) and in how they treat people who never reached the criterion."
            )
            section.findings.append(text)
            section.blocks.append(warning(text))
        else:
            section.blocks.append(
                Text(
                    "The ANOVA and the censored regression agree on every effect at the .05 level."
                )
            )
