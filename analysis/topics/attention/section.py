from collections.abc import Iterator

import pandas as pd

from ....study.design.schema import Design
from ...figures.chart import MOST_LINES, Chart, line
from ...fitting.names import model_title
from ...reporting.document import Folded, ReportTable, Section, Text
from ..shared.course_section import phase_number
from .tables import Attention

_ABOUT = (
    "This is the model's attention at each person's fitted values. It is inferred from their "
    "responses, and is no measure of where they looked. `sortal predict --states --fitted` gives "
    "it for each trial."
)


def describe(phases: list[Attention], design: Design) -> Iterator[Section]:
    section = Section("Attention", [Text(_ABOUT)])
    for model, blocks, curves in phases:
        name = f"attention_{phase_number(design, blocks.phase)}"
        parts = {dimension: pd.concat(by_condition) for dimension, by_condition in curves.items()}
        table = pd.concat(parts, names=["dimension", "condition", "block"])
        panels = [
            {"title": condition, "series": _highest_lines(rows.droplevel("condition"))}
            for condition, rows in table.groupby("condition", sort=False)
        ]
        what = f"Each dimension's share of the attention of {model_title(model)} in {blocks.phase}"
        caption = f"{what}: means over the people still in the phase."
        if len(curves) > MOST_LINES:
            caption += f" A panel has the {MOST_LINES} dimensions with the most."
        axes = {"x_label": blocks.axis_label, "y_label": "Share of attention", "y_range": (0, 1.03)}
        shown = ReportTable(name, f"{what}.", table.reset_index())
        section.blocks += [
            Chart(name, caption, "lines", {"panels": panels} | axes),
            Folded("Attention by block, as a table", [shown]),
        ]
    yield section


def _highest_lines(rows: pd.DataFrame) -> list[dict[str, object]]:
    highest = rows["mean"].groupby("dimension", sort=False).mean().nlargest(MOST_LINES).index
    return [
        line(str(dimension), curve.droplevel("dimension")[["mean"]])
        for dimension, curve in rows.groupby("dimension", sort=False)
        if dimension in highest
    ]
