"""The document that `sortal power --model` writes."""

from collections.abc import Sequence

import pandas as pd

from ...modeling.setups import Setup
from ...study.errors import series
from ..figures.chart import Chart, line
from ..fitting.names import model_label, model_title
from ..fitting.verdict import DECISIVE, FEWEST_PEOPLE
from ..reporting.document import Finding, ReportTable, Section, Text
from .model_power import ModelPower
from .power_sheet import TARGET_POWER

_CURVES = {
    "p_named_right": "It is named the best",
    "p_right": "It has the most evidence",
    "p_named_wrong": "A rival is named the best",
}
_ABOUT = (
    "These are estimates of what `sortal fit --hierarchical` would conclude. In each simulated "
    "study everyone follows one model, with values drawn from its typical ranges. A model is named "
    f"the best if it leads every rival by {DECISIVE} in log evidence, and there are "
    f"{FEWEST_PEOPLE} people. Real people fit no model so well, so take these sizes as the least "
    "that you need."
)


def typical_ranges(setups: Sequence[Setup]) -> ReportTable:
    rows = [
        (setup.name, parameter.name, *(parameter.typical or parameter.search))
        for setup in setups
        for parameter in setup.free
    ]
    frame = pd.DataFrame(rows, columns=["model", "parameter", "lowest", "highest"])
    return ReportTable("ranges", "The ranges from which people's values were drawn.", frame)


def model_power_sections(
    found: ModelPower, setups: Sequence[Setup], n_studies: int
) -> list[Section]:
    section, panels = Section("Telling the models apart", [Text(_ABOUT)]), []
    if found.rough:
        section.warn(
            f"One session pins down {series(map(model_title, found.rough))} so closely that this "
            "estimate is rough. Check it with `sortal recover --hierarchical`."
        )
    for model, rows in found.table.groupby("true_model", sort=False):
        curves, enough = rows.set_index("n"), rows["n"][rows["p_named_right"] >= TARGET_POWER]
        lines = [line(name, curves, column, markers=True) for column, name in _CURVES.items()]
        panels.append({"title": f"True model: {model_label(str(model))}", "series": lines})
        size = enough.min() if len(enough) else f"more than {rows['n'].max()}"
        text = f"If {model_title(str(model))} is true, then of the sizes tried it takes {size}"
        section.findings.append(Finding(f"{text} people per cell to name it in 80% of studies."))
    data = {"panels": panels, "x_label": "People per cell", "y_label": "Share of studies"}
    caption = f"What becomes of the true model, in {n_studies:,} simulated studies of each size."
    names = {"n": "people per cell", "p_right": "most evidence", "p_wrong": "a rival has more"}
    names |= {"p_named_right": "named the best", "p_named_wrong": "a rival is named"}
    section.blocks += [
        Chart(
            "model_power",
            caption,
            "lines",
            data | {"y_range": (-0.03, 1.03), "level": TARGET_POWER},
        ),
        ReportTable("model_power", caption, found.table.rename(columns=names)),
        typical_ranges(setups),
    ]
    return [section]
