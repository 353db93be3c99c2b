"""The document that `sortal power` writes."""

from pathlib import Path
from typing import TYPE_CHECKING

from ...modeling.parallel.workers import Workers
from ...study.storage.folder import Study
from ..saving import save_table
from .document import Chart, Folded, ReportTable, Section, Text, save_document
from .formats import effect_name

if TYPE_CHECKING:
    from ..commands.power import Power

_TARGET = 0.8


def save_power_sheet(study: Study, found: "Power", simulations: int, workers: Workers) -> Path:
    results, sections = study.results_folder, []
    if len(found.power):
        sections.append(_power_section(found, simulations))
    if len(found.difficulty):
        caption = (
            "The model's trials to criterion on planned sequences. One that it did not learn "
            "scores the cap plus one."
        )
        sections.append(
            Section(
                "How hard each condition is", [ReportTable("difficulty", caption, found.difficulty)]
            )
        )
    save_table(found.power, results / "power.csv", simulated=True)
    title = f"Planning: {study.design.name}"
    return save_document(
        results / "power.html", title, sections, workers, simulated=True, assets=results / "power"
    )


def _power_section(found: "Power", simulations: int) -> Section:
    section, panels = Section("Power"), []
    for analysis, rows in found.power.groupby("analysis", sort=False):
        series, needs = [], []
        for effect, own in rows.groupby("effect", sort=False):
            name, enough = effect_name(str(effect)), own.loc[own["power"] >= _TARGET, "per_cell"]
            needs.append(
                f"{name}, "
                f"{enough.min() if len(enough) else 'more than ' + str(own['per_cell'].max())}"
            )
            columns = {"x": "per_cell", "y": "power", "low": "low", "high": "high"}
            series.append(
                {"name": name, "markers": True}
                | {key: own[column].tolist() for key, column in columns.items()}
            )
        panels.append({"title": analysis, "series": series})
        section.findings.append(
            f"{analysis}: of the sizes tried, the people per cell for 80% power: "
            f"{'; '.join(needs)}."
        )
        if (worst := rows["untestable"].max()) >= 0.01:
            section.findings[-1] += (
                f" Up to {worst:.0%} of the studies could not be tested this way, mostly for want "
                "of a learner in some cell, and count as finding nothing."
            )
    data = {
        "panels": panels,
        "x_label": "People per cell",
        "y_label": "Power",
        "y_range": (0, 1.03),
        "level": _TARGET,
    }
    section.blocks += [
        Chart(
            "power",
            f"Power at α = .05, from {simulations:,} simulated studies of each size. Bands are "
            "95% Monte Carlo intervals.",
            "lines",
            data,
        ),
        ReportTable("assumed", "The population that was assumed.", found.assumed),
        Folded(
            "All figures",
            [ReportTable("power", "Power, with 95% Monte Carlo intervals.", found.power)],
        ),
    ]
    if "share_beyond_the_cap" in found.assumed:
        section.blocks.append(
            Text(
                "Trials to criterion are drawn from a lognormal with this mean and SD, rounded "
                "up as they would be scored, and cut at the cap. The intervals cover the "
                "simulation's error only: means taken from a small pilot are far less certain."
            )
        )
    return section
