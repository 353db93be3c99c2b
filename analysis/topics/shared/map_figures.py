"""Responses by item as figures: maps of two dimensions, and matrices."""

import itertools
from collections.abc import Mapping

import pandas as pd

from ....study.design.schema import Design
from ....study.design.values import EVERYONE
from ...figures.chart import Chart
from ...reporting.document import ReportTable
from .maps import ResponseMap


def map_figure(
    name: str, caption: str, design: Design, table: ResponseMap, *, is_overlaid: bool = False
) -> list[Chart]:
    """Any predictions have panels of their own, unless they are overlaid on people's."""
    if len(design.dimensions) != 2 or not table.items:
        return []
    contexts, panels = design.contexts or ("",), []
    for group, means in table.items.items():
        is_beside = "predicted" in means and not is_overlaid
        sources = {"People": "observed", "Model": "predicted"} if is_beside else {"": "observed"}
        for (source, column), context in itertools.product(sources.items(), contexts):
            items = means[[item[0] == context for item in means.index]]
            title = [source, group * (group != EVERYONE), context and f"{context} context"]
            panel = {
                "title": "\n".join(filter(None, title)),
                "x": [x for _, x, _ in items.index],
                "y": [y for _, _, y in items.index],
                "values": items[column].tolist(),
                "training": [item[1:] for item in table.training[group] if item[0] == context],
            }
            panels.append(panel | ({"inner": items["predicted"].tolist()} if is_overlaid else {}))
    data = axis_labels(design) | {
        "panels": panels,
        "columns": 4 if len(contexts) < 3 else len(contexts),
        "ticks": [dimension.values for dimension in design.dimensions.values()],
        "boundaries": design.analysis.boundaries,
        "colour_label": f"P({table.label})",
    }
    where = " in that context" if design.contexts else ""
    caption += f" Small dots are items trained{where}, filled for {table.label}."
    caption += " Dashed lines are the boundaries." if design.analysis.boundaries else ""
    return [Chart(name, caption, "maps", data)]


def matrix_with_table(
    name: str, caption: str, tables: Mapping[str, pd.DataFrame], rows: str
) -> tuple[Chart, ReportTable]:
    """Each condition's shares of responses, with a column for each label."""
    panels = [
        {"title": condition, "rows": list(shares.index), "columns": list(shares.columns)}
        | {"values": shares.to_numpy().tolist()}
        for condition, shares in tables.items()
    ]
    data = {"panels": panels, "x_label": "Response", "y_label": rows.capitalize()}
    frame = pd.concat(tables, names=["condition", rows]).reset_index(allow_duplicates=True)
    return Chart(name, caption, "matrices", data), ReportTable(
        name, caption, frame, is_verbatim=True
    )


def axis_labels(design: Design) -> dict[str, object]:
    """The user's names for two dimensions; or else their features, if everyone had the same."""
    stimulus, labels = design.stimulus, {}
    is_fixed = stimulus and "dimensions" not in design.counterbalance and not stimulus.then
    features = stimulus.features if stimulus and is_fixed else {}
    for axis, dimension in zip("xy", design.dimensions, strict=True):
        shown = [name for name, feature in features.items() if feature.dimension == dimension]
        name = f"{shown[0]} ({dimension})" if shown and shown[0] != dimension else dimension
        labels[f"{axis}_label"] = design.analysis.axis_names.get(dimension, name.replace("_", " "))
    return {**labels}
