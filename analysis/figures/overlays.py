"""Means over people with their 95% intervals, with the conditions on one pair of axes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...study.dataset import Dataset
from ...study.design.analyses import BLOCK
from ...study.errors import counted
from ..data.blocks import Bins, bin_size, bins_of
from ..data.scores import rows_by_condition
from ..data.trials import Scores, TrialTable
from .chart import Chart

_MOST_OVERLAID, _MOST_PANELS, _FEWEST_IN_MEAN = 7, 12, 3


def _means(
    name: str, scores: "pd.Series[float]", along: "pd.Series[Any]", levels: list[Any]
) -> dict[str, Any]:
    """A point needs a few people, unless there are no more."""
    found = (
        scores.groupby(along.to_numpy())
        .agg(["mean", "sem", "count"])
        .reindex(levels)
        .reset_index(drop=True)
    )
    found = found[found["count"] >= min(_FEWEST_IN_MEAN, max(found["count"].max(), 1))]
    reach = (found["sem"] * stdtrit(np.maximum(found["count"] - 1, 1), 0.975)).fillna(0)
    ends = {"y": found["mean"], "low": found["mean"] - reach, "high": found["mean"] + reach}
    return {"name": name, "x": found.index.tolist(), "markers": True} | {
        key: each.tolist() for key, each in ends.items()
    }


def _curves(
    name: str, caption: str, dataset: Dataset, scores: Scores, bins: Bins, axes: dict[str, Any]
) -> Chart | None:
    """There is none of one point."""
    if scores.within is None or BLOCK not in scores.within:
        return None
    table = scores.values.to_frame("score").assign(
        block=scores.within[BLOCK].astype(int).to_numpy()
    )
    groups = rows_by_condition(dataset, table.dropna())
    lines = [
        _means(title, own["score"], own["block"], [*range(bins.count + 1)])
        for title, own in groups.items()
    ]
    if max(len(each["x"]) for each in lines) < 2:
        return None
    if len(lines) > _MOST_OVERLAID * _MOST_PANELS:
        lines = [_means("everyone", table["score"], table["block"], [*range(bins.count + 1)])]
    size = len(lines) if len(lines) <= _MOST_OVERLAID else _panel_size(dataset, len(lines))
    panels = [
        {"title": "", "series": lines[first : first + size], "has_legend": size < len(lines)}
        for first in range(0, len(lines), size)
    ]
    data = {
        "panels": panels,
        "x_label": f"Block of {counted(bins.size, 'trial')}",
        "columns": 2,
    } | axes
    return Chart(name, caption, "lines", data)


def _panel_size(dataset: Dataset, count: int) -> int:
    """A panel has the levels of the last factors, as far as they fit."""
    size = 1
    for levels in reversed(dataset.design.factors.values()):
        if size * len(levels) <= _MOST_OVERLAID:
            size *= len(levels)
    return size if size > 1 and count / size <= _MOST_PANELS else _MOST_OVERLAID


def _whole_phase(trials: TrialTable, phase: str, *, may_fill: bool) -> Bins:
    """To the end of the longest log, which the ANOVA may not reach."""
    bins = bins_of(trials, phase, may_fill=may_fill)
    size = bin_size(trials, phase, bins.longest)
    return replace(bins, size=size, count=max(1, round(bins.longest / size)))


def learning_curves(name: str, trials: TrialTable, phase: str) -> Chart | None:
    bins, kept = _whole_phase(trials, phase, may_fill=True), trials.among([phase])
    caption = (
        f"Accuracy in {phase}: means over people, with 95% intervals. The dotted line is chance."
    )
    if bins.after:
        caption += " Those who reached the criterion count as error-free from then on."
    elif any(run.phase(phase).criterion for run in trials.dataset.runs if run.scores(phase)):
        caption += (
            " A block has only those still in the phase, so a curve can fall as learners leave."
        )
    axes = {
        "y_label": "Proportion correct",
        "y_range": (0, 1.03),
        "level": float(trials.chance[kept].mean()),
    }
    return _curves(name, caption, trials.dataset, bins.accuracy(trials, kept, {}), bins, axes)


def time_curves(name: str, trials: TrialTable, phase: str) -> Chart | None:
    bins = _whole_phase(trials, phase, may_fill=False)
    scores = trials.scores(trials.rt, trials.among([phase]), {BLOCK: bins.of(trials)}, is_time=True)
    caption = (
        f"Response time in {phase}: means of the medians of those still in it, with 95% intervals."
    )
    return _curves(name, caption, trials.dataset, scores, bins, {"y_label": "Seconds"})


def profile_figure(
    name: str, what: str, y_label: str, dataset: Dataset, scores: Scores
) -> Chart | None:
    """Along the first item column. Its lines are a second one's levels, or else the conditions."""
    if scores.within is None or not len(scores.within.columns):
        return None
    along, *others = scores.within.columns
    ticks = [
        level for level in scores.within[along].cat.categories if level in set(scores.within[along])
    ]
    table = scores.values.to_frame("score").assign(
        along=scores.within[along].array, by=scores.within[others[-1]].array if others else ""
    )
    table = (
        table.rename_axis("run")
        .groupby(["run", "along", "by"], observed=True)
        .mean()
        .reset_index(["along", "by"])
    )
    groups, panels = rows_by_condition(dataset, table), []
    for title, rows in groups.items():
        lines = [
            _means(f"{others[-1]}: {level}" if others else title, own["score"], own["along"], ticks)
            | {"bars": True}
            for level, own in rows.groupby("by", observed=True)
        ]
        panels.append({"title": title if len(groups) > 1 else "", "series": lines, "ticks": ticks})
    if not others and len(panels) <= _MOST_OVERLAID:
        panels = [panels[0] | {"title": "", "series": [each["series"][0] for each in panels]}]
    data = {"panels": panels, "x_label": along, "y_label": y_label, "y_range": (-0.03, 1.03)}
    caption = f"{what[0].upper()}{what[1:]}: means over people, with 95% intervals."
    return Chart(name, caption, "lines", data) if len(panels) <= _MOST_PANELS else None
