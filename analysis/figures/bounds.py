"""Figures of people's strategies, and of their decision bounds over their responses."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from contourpy import contour_generator

from ...modeling.setups import Setup
from ...modeling.trials import Trials, training_items
from ...study.dataset import Dataset
from ..data.scores import rows_by_condition
from ..fitting.parts import answered, stretches_of
from ..fitting.runs import Run, encoded
from ..topics.strategies.classification import Strategies
from .chart import Chart
from .maps import axis_name

_PANELS, _MOST_PEOPLE, _GRID = 20, 120, 41


def strategy_figure(dataset: Dataset, strategies: Strategies, x_label: str) -> Chart:
    names, panels = [setup.name for setup in strategies.setups], []
    for condition, rows in rows_by_condition(dataset, strategies.classes).items():
        codes = rows.assign(code=rows["model"].map(names.index))
        table = codes.pivot(columns="stretch", values="code")
        table = table.reindex(columns=range(1, rows["stretch"].max() + 1))
        table = table.sort_values(list(table.columns[::-1]))
        people = [dataset.runs[number].participant for number in table.index]
        cells = table.fillna(-1).to_numpy().tolist()
        panels.append({"title": condition, "rows": people, "codes": cells})
    caption = "The bound that fitted each stretch best by BIC. A row is a person."
    return Chart(
        "strategies", caption, "tiles", {"panels": panels, "names": names, "x_label": x_label}
    )


def bound_figures(
    dataset: Dataset, strategies: Strategies, cutting: tuple[str, int]
) -> Iterator[Chart]:
    """Only a design with two dimensions, both continuous, has them."""
    design, setups = dataset.design, {setup.name: setup for setup in strategies.setups}
    if not len(design.dimensions) == len(design.dimensions_of("continuous")) == 2:
        return
    x_label, y_label = (axis_name(design, name) for name in design.dimensions)
    groups, numbers = rows_by_condition(dataset, strategies.classes), itertools.count(1)
    for condition, rows in groups.items():
        people = list(dict.fromkeys(rows.index))
        shown = people[: max(1, _MOST_PEOPLE // len(groups))]
        runs = encoded(design, [dataset.runs[number] for number in shown])
        panels = [
            _panel(run, rows.loc[[n]], setups, cutting) for n, run in zip(shown, runs, strict=True)
        ]
        caption = (
            f"Bounds ({condition}): each person's responses in their last stretch, with its bound "
            "in black and those of earlier stretches in grey."
        )
        if len(shown) < len(people):
            caption += f" These are the first {len(shown)} of {len(people)} people."
        for first in range(0, len(panels), _PANELS):
            data = {"panels": panels[first : first + _PANELS], "labels": design.labels}
            data |= {"x_label": x_label, "y_label": y_label}
            yield Chart(f"bounds_{next(numbers)}", caption, "bounds", data)


def _panel(
    run: Run, classes: pd.DataFrame, setups: dict[str, Setup], cutting: tuple[str, int]
) -> dict[str, Any]:
    stretches = classes.to_dict("records")
    rows = answered(run, stretches_of(run, *cutting)[stretches[-1]["stretch"] - 1])
    lines = [
        _bound_lines(setups[each["model"]].at(json.loads(each["parameters"])), run.trials)
        for each in stretches
    ]
    return {
        "title": f"{run.session.participant}\n{stretches[-1]['model']}",
        "points": run.trials.features[rows].tolist(),
        "responses": run.choices[rows].tolist(),
        "earlier": [line for own in lines[:-1] for line in own],
        "last": lines[-1],
    }


def _bound_lines(setup: Setup, trials: Trials) -> list[list[list[float]]]:
    """Where the two labels are equally likely."""
    xs, ys = np.linspace(trials.features.min(axis=0), trials.features.max(axis=0), _GRID).T
    points = np.column_stack([each.ravel() for each in np.meshgrid(xs, ys)])
    nothing = np.zeros(len(points), dtype=np.int64)
    grid = replace(
        trials, features=points, context=nothing, label=nothing - 1, planned=training_items(trials)
    )
    second = setup.predict(grid, 0)[:, 1].reshape(_GRID, _GRID)
    lines: Any = contour_generator(xs, ys, second).lines(0.5)
    return [line.round(6).tolist() for line in lines]
