"""Transfer responses against what the fitted models predict, with predictive intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.seeds import random_stream
from ...study.tables.table import natural_order
from ...study.trial import Trial
from ..measures.predictions import ByRun
from .chart import Chart
from .curves import by_condition

_SIMULATIONS, _MOST_NAMED = 200, 10


def transfer_figure(
    name: str, dataset: Dataset, label: int, models: Mapping[str, ByRun]
) -> Chart | None:
    design, panels = dataset.design, []
    rng = random_stream(design.seed, "predictive", label)
    for title, runs in by_condition(dataset).items():
        cells: dict[str, list[tuple[int, int]]] = {}
        for number, run in runs.items():
            for row in run.transfer_rows if all(number in each for each in models.values()) else ():
                if run.responses[row].value:
                    cells.setdefault(_cell_of(run.trials[row], design), []).append((number, row))
        if not cells:
            continue
        order, places = sorted(cells, key=natural_order), list(range(len(cells)))
        observed = [
            float(
                np.mean(
                    [
                        runs[number].responses[row].value == design.labels[label]
                        for number, row in cells[cell]
                    ]
                )
            )
            for cell in order
        ]
        series: list[dict[str, Any]] = [
            {"name": "People", "x": places, "y": observed, "is_data": True, "markers": True}
        ]
        for model, predictions in models.items():
            # Sorted, so that the draws do not depend on the order of the people.
            chances = [
                np.sort([predictions[number][row, label] for number, row in cells[cell]])
                for cell in order
            ]
            shares = [
                (rng.random((_SIMULATIONS, len(each))) < each).mean(axis=1) for each in chances
            ]
            low, high = np.quantile(shares, [0.025, 0.975], axis=1).tolist()
            series.append(
                {
                    "name": model,
                    "x": places,
                    "y": [float(each.mean()) for each in chances],
                    "low": low,
                    "high": high,
                }
            )
        panels.append(
            {"title": title, "series": series}
            | ({"ticks": order} if len(order) <= _MOST_NAMED else {})
        )
    x_label = ", ".join([*design.analysis.transfer_by, *(["context"] if design.contexts else [])])
    data = {
        "panels": panels,
        "x_label": x_label if design.analysis.transfer_by else "Transfer item",
        "y_label": f"P({design.labels[label]})",
        "y_range": (-0.03, 1.03),
        "columns": 1 if len(panels) <= 3 else 2,
    }
    caption = (
        f"Transfer responses and the fitted models. Bands hold the middle 95% of {_SIMULATIONS} "
        "simulations from each person's fitted parameters."
    )
    return Chart(name, caption, "lines", data) if panels else None


def _cell_of(trial: Trial, design: Design) -> str:
    facts = trial.features | trial.tags
    values = (facts.get(name, "") for name in design.analysis.transfer_by or design.dimensions)
    names = [f"{value:g}" if isinstance(value, float) else value for value in values]
    return "\n".join(filter(None, [" ".join(names), trial.context]))
