"""Learning curves: people's accuracy by block, against that of fitted models."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.trials import indices_of
from ...study.dataset import Dataset
from ...study.design.criterion import trials_to_criterion
from ...study.design.logged import is_probabilistic
from ...study.design.schema import Design
from ...study.errors import counted
from ...study.seeds import random_stream
from ...study.storage.session import Session
from ...study.trial import CATEGORY
from ..data.scores import rows_by_condition
from ..fitting.predictions import ByRun
from ..statistics.cells import Floats
from .chart import Chart

_SIMULATIONS = 200
_FEWEST_IN_MEAN = 3


def by_condition(dataset: Dataset) -> dict[str, dict[int, Session]]:
    """Each condition's runs, by their numbers."""
    everyone = pd.DataFrame(index=range(len(dataset.runs)))
    return {
        name: {number: dataset.runs[number] for number in rows.index}
        for name, rows in rows_by_condition(dataset, everyone).items()
    }


def scored_rows(run: Session, phase: str) -> list[int]:
    return [row for row, trial in enumerate(run.trials) if trial.phase == phase and trial.answer]


def block_size(design: Design, runs: Sequence[Session], phase: str) -> int:
    """The user's, the design's, or else one that gives about a dozen points."""
    if design.analysis.bin:
        return design.analysis.bin
    if is_probabilistic(design):  # a block may be the whole phase, and ties in it are not scored
        blocks = max(
            ([run.trials[row].block for row in scored_rows(run, phase)] for run in runs), key=len
        )
        return min(blocks.count(1), math.ceil(len(blocks) / 4)) or 1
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
    correct = [
        run.trials[row].answer == run.responses[row].value for row in scored_rows(run, phase)
    ]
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
    name: str, dataset: Dataset, phase: str, models: Mapping[str, ByRun]
) -> Chart | None:
    def is_shown(number: int, run: Session) -> bool:
        rows = scored_rows(run, phase)
        return (
            bool(rows)
            and all(run.trials[row].asked == CATEGORY for row in rows)
            and all(number in each for each in models.values())
        )

    groups = {
        title: shown
        for title, runs in by_condition(dataset).items()
        if (shown := {number: run for number, run in runs.items() if is_shown(number, run)})
    }
    if not groups:
        return None
    design = dataset.design
    size = block_size(design, [run for runs in groups.values() for run in runs.values()], phase)
    error_free = design.analysis.after_criterion == "error-free"
    panels: list[dict[str, Any]] = []
    for title, numbered in groups.items():
        own = list(numbered.values())
        learnt = [trials_to_criterion(run.scores(phase), run.phase(phase)) for run in own]
        after_end = [1.0 if error_free and ttc else math.nan for ttc in learnt]
        curves = [accuracy_curve(run, phase, size) for run in own]
        mean = _group_mean(curves, after_end)
        x = list(range(1, len(mean) + 1))
        series: list[dict[str, Any]] = [
            {"name": "People", "x": x, "y": mean.tolist(), "is_data": True}
        ]
        for model, predictions in models.items():
            simulated = _group_mean(
                [
                    _simulated(run, phase, size, design, predictions[number])
                    for number, run in numbered.items()
                ],
                after_end,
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
        panels.append({"title": f"{title}\n(n = {len(own)})", "series": series})
    if not models or max(len(each["series"][0]["x"]) for each in panels) < 2:
        return None
    whose = (
        "Learners count as error-free in the blocks after their phase ended."
        if error_free
        else (
            "A block's mean covers only the people still in the phase, so it can fall as "
            "learners leave; it ends when too few remain."
        )
    )
    about = (
        f"Lines and bands are the mean and middle 95% of {_SIMULATIONS} simulations from each "
        "person's fitted parameters, on their own trials."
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


def _simulated(run: Session, phase: str, size: int, design: Design, predictions: Floats) -> Floats:
    rows = scored_rows(run, phase)
    chance = predictions[rows, indices_of([run.trials[row].answer for row in rows], design.labels)]
    rng = random_stream(design.seed, "overlay", *(response.value for response in run.responses))
    return by_block(
        (rng.random((_SIMULATIONS, len(rows))) < np.nan_to_num(chance)).astype(float), size
    )
