"""Generalization maps: the responses to each transfer item, in the plane of two dimensions."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.design.values import Features
from ...study.storage.session import Session
from ..fitting.predictions import ByRun
from ..statistics.cells import Floats
from .chart import Chart


def item_means(
    runs: Mapping[int, Session], label: int, design: Design, model: ByRun
) -> dict[tuple[Any, ...], Floats]:
    """For each (context, *features): the share of people's responses, and the model's mean."""
    pairs: dict[tuple[Any, ...], list[tuple[float, float]]] = {}
    for number, run in runs.items():
        for row in run.transfer_rows if number in model else ():
            trial, response = run.trials[row], run.responses[row]
            predicted = model[number][row, label]
            if response.value and not np.isnan(predicted):
                item = (trial.context, *_coordinates(design, trial.features))
                pairs.setdefault(item, []).append(
                    (response.value == design.labels[label], predicted)
                )
    return {item: np.mean(pairs[item], axis=0) for item in sorted(pairs)}


def _coordinates(design: Design, features: Features) -> list[float]:
    return [
        dimension.values.index(str(features[name])) + 1
        if dimension.values
        else float(features[name])
        for name, dimension in design.dimensions.items()
    ]


def mapped_labels(design: Design) -> range:
    """With two labels, the second's share only mirrors the first's."""
    return range(1 if len(design.labels) == 2 else len(design.labels))


def map_figure(
    name: str,
    caption: str,
    design: Design,
    groups: Mapping[str, Mapping[int, Session]],
    label: int,
    model: ByRun,
    layout: str,
) -> Chart | None:
    """`layout` is 'beside', 'overlaid' or 'people'. Only a design with two dimensions has a map."""
    if len(design.dimensions) != 2:
        return None
    contexts, panels = design.contexts or ("",), []
    sources = ("People", "Model") if layout == "beside" else ("",)
    for group, runs in groups.items():
        means = item_means(runs, label, design, model)
        taught = {
            (t.context, *_coordinates(design, t.features), t.taught == design.labels[label])
            for run in itertools.islice(runs.values(), 8)
            for t in run.trials
            if t.taught
        }
        for place, source in enumerate(sources if means else ()):
            for context in contexts:
                items = [item for item in means if item[0] == context]
                panel = {
                    "title": "\n".join(
                        filter(
                            None,
                            [
                                source,
                                group * (group != "everyone"),
                                context and f"{context} context",
                            ],
                        )
                    ),
                    "x": [item[1] for item in items],
                    "y": [item[2] for item in items],
                    "values": [float(means[item][place]) for item in items],
                    "training": [
                        each[1:]
                        for each in sorted(taught)
                        if each[0] == context and len(taught) <= 200
                    ],
                }
                panels.append(
                    panel
                    | (
                        {"inner": [float(means[item][1]) for item in items]}
                        if layout == "overlaid"
                        else {}
                    )
                )
    x_label, y_label = (axis_name(design, name) for name in design.dimensions)
    columns = 3 if len(contexts) == 3 else 4 if len(contexts) < 3 else len(contexts)
    data = {
        "panels": panels,
        "columns": columns,
        "x_label": x_label,
        "y_label": y_label,
        "ticks": [dimension.values for dimension in design.dimensions.values()],
        "boundaries": design.analysis.boundaries,
        "colour_label": f"P({design.labels[label]})",
    }
    dots = (
        f" Small dots are items trained{' in that context' * bool(design.contexts)}, filled for "
        f"{design.labels[label]}."
    )
    dots += " Dashed lines are the boundaries." * bool(design.analysis.boundaries)
    return Chart(name, caption + dots, "maps", data) if panels else None


def axis_name(design: Design, dimension: str) -> str:
    """The user's; or else the feature that shows the dimension, if it is the same for everyone."""
    features = design.stimulus.features if design.stimulus else {}
    is_fixed = "dimensions" not in design.counterbalance and not (
        design.stimulus and design.stimulus.then
    )
    shown = [name for name, each in features.items() if each.dimension == dimension and is_fixed]
    name = f"{shown[0]} ({dimension})" if shown and shown[0] != dimension else dimension
    return design.analysis.axis_names.get(dimension, name.replace("_", " "))


def no_predictions(dataset: Dataset) -> ByRun:
    """For maps of people alone."""
    n_labels = len(dataset.design.labels)
    return {
        number: np.zeros((len(run.trials), n_labels)) for number, run in enumerate(dataset.runs)
    }
