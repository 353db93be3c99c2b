"""The document that `sortal power` writes."""

from collections.abc import Sequence

import pandas as pd

from ..figures.chart import Chart
from ..reporting.document import Finding, Folded, ReportTable, Section, Text, warning
from ..reporting.formats import effect_name
from .declared_power import DECLARED_TEST

TARGET_POWER = 0.8


def power_sections(
    power: pd.DataFrame,
    assumed: pd.DataFrame,
    difficulty: pd.DataFrame,
    simulations: int,
    notes: Sequence[str] = (),
    gaps: Sequence[str] = (),
) -> list[Section]:
    sections = [_power_section(power, assumed, simulations)] if len(power) else []
    if notes or gaps:
        sections.insert(0, Section("Declared tests", [*map(warning, gaps), *map(Text, notes)]))
    if len(difficulty):
        caption = (
            "The model's trials to criterion on planned sequences. One that it did not learn "
            "scores the cap plus one."
        )
        table = ReportTable("difficulty", caption, difficulty)
        sections.append(Section("How hard each condition is", [table]))
    return sections


def _power_section(power: pd.DataFrame, assumed: pd.DataFrame, simulations: int) -> Section:
    section, panels = Section("Power"), []
    is_declared = power["analysis"].str.startswith(DECLARED_TEST)
    declared_first = pd.concat([power[is_declared], power[~is_declared]])
    for analysis, rows in declared_first.groupby("analysis", sort=False):
        series, needs = [], []
        for effect, curve in rows.groupby("effect", sort=False):
            name, sizes = effect_name(str(effect)), curve["per_cell"]
            enough = sizes[curve["power"] >= TARGET_POWER]
            needs.append(f"{name}, {enough.min() if len(enough) else f'more than {sizes.max()}'}")
            columns = {"x": "per_cell", "y": "power", "low": "low", "high": "high"}
            series.append(
                {"name": name, "markers": True}
                | {key: curve[column].tolist() for key, column in columns.items()}
            )
        panels.append({"title": analysis, "series": series})
        text = (
            f"{analysis}: of the sizes tried, the people per cell for 80% power: "
            f"{'; '.join(needs)}."
        )
        if (worst := rows["untestable"].max()) >= 0.01:
            text += (
                f" Up to {worst:.0%} of the studies could not be tested this way, mostly for want "
                "of a learner in some cell, and count as finding nothing."
            )
        section.findings.append(Finding(text))
    data = {
        "panels": panels,
        "x_label": "People per cell",
        "y_label": "Power",
        "y_range": (0, 1.03),
        "level": TARGET_POWER,
    }
    section.blocks += [
        Chart(
            "power",
            f"Power at α = .05, from {simulations:,} simulated studies of each size. Bands are "
            "95% Monte Carlo intervals.",
            "lines",
            data,
        ),
        ReportTable("assumed", "The population that was assumed.", assumed),
        Folded(
            "All figures", [ReportTable("power", "Power, with 95% Monte Carlo intervals.", power)]
        ),
    ]
    if "correlation_within_a_person" in assumed:
        section.blocks.append(
            Text(
                "Each person gives a score in every within-subject cell, so “people per cell” "
                "counts the people in each between-subjects group."
            )
        )
    if "share_beyond_the_cap" in assumed:
        section.blocks.append(
            Text(
                "Trials to criterion are drawn from a lognormal with this mean and SD, rounded "
                "up as they would be scored, and cut at the cap. The intervals cover the "
                "simulation's error only: means taken from a small pilot are far less certain."
            )
        )
    return section
