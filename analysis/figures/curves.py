"""Learning curves: accuracy by block, for people and for fitted models."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...study.design.criterion import trials_to_criterion
from ...study.design.schema import Design, condition_name
from ...study.errors import counted
from ...study.seeds import random_stream
from ...study.storage.session import Session
from ..statistics.cells import Floats
from .chart import Chart

Predictions = Mapping[str, Mapping[str, Floats]]
"""By model and participant: P(label), with a row for each trial of their log."""

_SIMULATIONS = 200
_FEWEST_IN_MEAN = 3


def predictions_by_person(
    table: pd.DataFrame, design: Design, runs: Sequence[Session]
) -> Predictions:
    lengths: dict[str, int] = {}
    for run in runs:
        lengths[run.participant] = max([lengths.get(run.participant, 0), *run.numbers])
    found: dict[str, dict[str, Floats]] = {}
    if len(table):
        values = table[[f"p_{label}" for label in design.labels]].to_numpy()
        trials = table["trial"].to_numpy()
        places: Any = table.groupby(["model", "participant"], sort=False).indices
        for (model, participant), rows in places.items():
            full = np.full((lengths[participant], len(design.labels)), np.nan)
            full[trials[rows] - 1] = values[rows]
            found.setdefault(model, {})[participant] = full
    return found


def by_condition(design: Design, runs: Sequence[Session]) -> dict[str, list[Session]]:
    groups = {
        condition_name(each): [run for run in runs if run.condition == each]
        for each in design.conditions
    }
    return {name: own for name, own in groups.items() if own}


def scored_rows(run: Session, phase: str) -> list[int]:
    return [row for row, trial in enumerate(run.trials) if trial.phase == phase and trial.label]


def block_size(design: Design, runs: Sequence[Session], phase: str) -> int:
    """The design's, or else one that gives about a dozen points."""
    return (
        design.phase(phase).block
        or math.ceil(max(len(scored_rows(run, phase)) for run in runs) / 12)
        or 1
    )


def by_block(values: Floats, size: int) -> Floats:
    """Means over the last axis, in blocks. A last block under half full is dropped."""
    starts = np.arange(0, values.shape[-1], size)
    if len(starts) == 0:
        return values
    means: Floats = np.add.reduceat(values, starts, axis=-1) / np.minimum(
        size, values.shape[-1] - starts
    )
    return means[..., : max(1, math.floor(values.shape[-1] / size + 0.5))]


def accuracy_curve(run: Session, phase: str, size: int) -> Floats:
    correct = [run.trials[row].label == run.responses[row].label for row in scored_rows(run, phase)]
    return by_block(np.array(correct, dtype=float), size)


def _group_mean(curves: Sequence[Floats], after_end: Sequence[float]) -> Floats:
    longest = max(curve.shape[-1] for curve in curves)
    padded = np.empty((len(curves), *curves[0].shape[:-1], longest))
    for row, curve, filler in zip(padded, curves, after_end, strict=True):
        row[..., : curve.shape[-1]], row[..., curve.shape[-1] :] = curve, filler
    remaining = (~np.isnan(padded)).reshape(len(curves), -1, longest)[:, 0].sum(axis=0)
    means: Floats = np.nanmean(padded, axis=0)[..., remaining >= min(len(curves), _FEWEST_IN_MEAN)]
    return means


def curve_figure(
    name: str, design: Design, runs: Sequence[Session], phase: str, models: Predictions
) -> Chart | None:
    runs = [
        run
        for run in runs
        if scored_rows(run, phase) and all(run.participant in each for each in models.values())
    ]
    if not runs:
        return None
    size = block_size(design, runs, phase)
    error_free = design.analysis.after_criterion == "error-free"
    panels = []
    for title, own in by_condition(design, runs).items():
        learnt = [trials_to_criterion(run.scores(phase), run.design.phase(phase)) for run in own]
        after_end = [1.0 if error_free and ttc else math.nan for ttc in learnt]
        curves = [accuracy_curve(run, phase, size) for run in own]
        mean = _group_mean(curves, after_end)
        x = list(range(1, len(mean) + 1))
        series: list[dict[str, Any]] = [
            {"name": "People", "x": x, "y": mean.tolist(), "is_data": True, "markers": len(x) == 1}
        ]
        for model, predictions in models.items():
            simulated = _group_mean(
                [_simulated(run, phase, size, design, predictions) for run in own], after_end
            )
            low, high = np.quantile(simulated, [0.025, 0.975], axis=0).tolist()
            series.append(
                {
                    "name": model,
                    "x": x,
                    "y": simulated.mean(axis=0).tolist(),
                    "low": low,
                    "high": high,
                }
            )
        faint = [] if models else [curve.tolist() for curve in curves]
        panels.append({"title": f"{title}\n(n = {len(own)})", "series": series, "faint": faint})
    whose = (
        "Learners count as error-free in the blocks after their phase ended."
        if error_free
        else (
            "A block's mean covers only the people still in the phase, so it can fall as "
            "learners leave; it ends when too few remain."
        )
    )
    about = (
        (
            f"Lines and bands are the mean and middle 95% of {_SIMULATIONS} simulations from each "
            "person's fitted parameters, on their own trials."
        )
        if models
        else "Grey lines are people, and the black line is their mean."
    )
    data = {
        "panels": panels,
        "x_label": f"Block of {counted(size, 'trial')}",
        "y_label": "Proportion correct",
    }
    return Chart(
        name,
        f"Learning curves in {phase}. {about} {whose}",
        "lines",
        data | {"y_range": (0, 1.03), "share_x": True, "level": 1 / len(design.labels)},
    )


def _simulated(
    run: Session, phase: str, size: int, design: Design, predictions: Mapping[str, Floats]
) -> Floats:
    rows = scored_rows(run, phase)
    places = [run.numbers[row] - 1 for row in rows]
    chance = predictions[run.participant][
        places, [design.labels.index(run.trials[row].label) for row in rows]
    ]
    rng = random_stream(design.seed, "overlay", *(response.label for response in run.responses))
    return by_block(
        (rng.random((_SIMULATIONS, len(rows))) < np.nan_to_num(chance)).astype(float), size
    )
