"""Each model's predictions for a design's items, as a figure and a table."""

import pandas as pd

from ...study.design.values import EVERYONE
from ...study.tables.table import free_names
from ..figures.chart import Chart, line
from ..fitting.names import model_label
from ..reporting.document import Block, ReportTable, Text, folded_if_long
from ..reporting.formats import number
from .disagreement import ITEM_KEYS, MIDDLE

_MOST_DRAWN, _MOST_PANELS, _MOST_UNFOLDED = 24, 6, 40


def prediction_blocks(name: str, predictions: pd.DataFrame) -> list[Block]:
    """The figure has the items and the phases in which the models differ most."""
    parts = [rows for _, rows in predictions.groupby(["condition", "phase"], sort=False)]
    drawn = sorted(range(len(parts)), key=lambda place: -parts[place]["gap"].max())[:_MOST_PANELS]
    caption = (
        "Each model's probability of the response in brackets: the mean over simulated people with "
        f"typical values, and the middle {MIDDLE:.0%} of them."
    )
    caption += " An item without a name of its own is given by its values."
    data = {"panels": [_panel(parts[place]) for place in sorted(drawn)], "columns": 1}
    axes = {"x_label": "Item", "y_label": "Probability", "y_range": (-0.03, 1.03)}
    table = _wide(predictions)
    shown = ReportTable(
        name, "Each model's mean probability of the response.", table, simulated=True
    )
    return [
        *_largest_gap(predictions),
        Chart(name, caption, "lines", data | axes, simulated=True),
        folded_if_long(shown, "Every item's predictions", _MOST_UNFOLDED),
    ]


def _largest_gap(predictions: pd.DataFrame) -> list[Text]:
    worst = predictions.sort_values("gap", ascending=False, kind="stable").iloc[0]
    if predictions["model"].nunique() < 2:
        return []
    where = "" if worst["condition"] == EVERYONE else f" ({worst['condition']})"
    text = (
        f"On average the models differ most on the item {worst['item']} in {worst['phase']}{where}"
    )
    return [Text(f"{text}, by {number(worst['gap'])}.")]


def _panel(rows: pd.DataFrame) -> dict[str, object]:
    names = rows["item"] + "\n(" + rows["response"] + ")"
    widest = rows["gap"].groupby(names, sort=False).first().nlargest(_MOST_DRAWN).index
    ticks = [name for name in names.unique() if name in widest]
    placed = rows[names.isin(ticks)].set_index(names[names.isin(ticks)].map(ticks.index))
    first = rows.iloc[0]
    title = first["phase"] + ("" if first["condition"] == EVERYONE else f": {first['condition']}")
    series = [
        line(model_label(str(model)), points, markers=True, bars=True, joined=False)
        for model, points in placed.groupby("model", sort=False)
    ]
    return {"title": title, "ticks": ticks, "series": series}


def _wide(predictions: pd.DataFrame) -> pd.DataFrame:
    keys = [*ITEM_KEYS, "gap"]
    predictions = predictions.assign(model=predictions["model"].map(model_label))
    names = free_names(keys, predictions["model"].unique(), "the table of predictions")
    means = predictions.pivot_table("mean", keys, "model", sort=False).rename(columns=names)
    table = means.rename_axis(columns=None).reset_index()
    return table[[*ITEM_KEYS, *names.values(), "gap"]]
