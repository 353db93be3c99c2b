"""Transfer responses against what the fitted models predict, with predictive intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...study.dataset import Dataset
from ...study.seeds import random_stream
from ...study.tables.table import natural_order
from ..data.items import item_name
from ..fitting.predictions import ByRun
from .chart import Chart
from .curves import by_condition

_SIMULATIONS, _MOST_NAMED = 200, 45


def transfer_figure(
    name: str, dataset: Dataset, label: str | None, models: Mapping[str, ByRun]
) -> Chart | None:
    """With no label, it shows the share of right answers."""
    design, panels = dataset.design, []
    rng = random_stream(design.seed, "predictive", label or "")
    for title, runs in by_condition(dataset).items():
        # For each response to an item: whether it was the label, and each model's chance of that.
        cells: dict[str, list[list[float]]] = {}
        for number, run in runs.items():
            for row in run.transfer_rows if all(number in each for each in models.values()) else ():
                trial, choice = run.trials[row], run.responses[row].value
                if choice and (wanted := label or trial.answer):
                    chances = (
                        each[number][row, design.labels.index(wanted)] for each in models.values()
                    )
                    cells.setdefault(item_name(trial, design, "\n"), []).append(
                        [choice == wanted, *chances]
                    )
        if not cells:
            continue
        order, places = sorted(cells, key=natural_order), list(range(len(cells)))
        # Sorted, so that the draws do not depend on the order of the people.
        items = [np.sort(cells[cell], axis=0) for cell in order]
        observed, *fitted = np.array([each.mean(axis=0) for each in items]).T.tolist()
        series: list[dict[str, Any]] = [
            {"name": "People", "x": places, "y": observed, "is_data": True, "markers": True}
        ]
        for column, (model, means) in enumerate(zip(models, fitted, strict=True), 1):
            shares = [
                (rng.random((_SIMULATIONS, len(each))) < each[:, column]).mean(axis=1)
                for each in items
            ]
            low, high = np.quantile(shares, [0.025, 0.975], axis=1).tolist()
            series.append({"name": model, "x": places, "y": means, "low": low, "high": high})
        panels.append(
            {"title": title, "series": series}
            | ({"ticks": order} if len(order) <= _MOST_NAMED else {})
        )
    x_label = ", ".join([*design.analysis.transfer_by, *(["context"] if design.contexts else [])])
    data = {
        "panels": panels,
        "x_label": x_label if design.analysis.transfer_by else "Transfer item",
        "y_label": f"P({label})" if label else "Proportion correct",
        "y_range": (-0.03, 1.03),
        "columns": 1 if len(panels) <= 3 else 2,
    }
    caption = (
        f"Transfer responses and the fitted models. Bands hold the middle 95% of {_SIMULATIONS} "
        "simulations from each person's fitted parameters."
    )
    return Chart(name, caption, "lines", data) if panels else None
