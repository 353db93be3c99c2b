"""Whether the context changed people's answers at transfer. No model is involved.

Someone who partitions their knowledge answers an item from what they learnt in the context at hand.
So an item can show this if its nearest training item has one label in one context and another in
another. The effect is how much more often that label is given in its own context than in the other.
"""

import itertools
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from ....study.dataset import Dataset
from ....study.design.items import items_for
from ....study.design.schema import Design
from ....study.design.values import Features, applies
from ....study.storage.session import Session
from ...data.scores import Row, by_run

Point = tuple[str | float, ...]


def context_effects(dataset: Dataset) -> pd.DataFrame:
    """Each run's effect, from −1 to 1. It is empty unless contexts disagree about an item."""
    from scipy.stats import binomtest

    if len(dataset.design.contexts) < 2:
        return pd.DataFrame(index=range(len(dataset.runs)))
    nearest = cache(partial(_nearest_labels, dataset.design, _taught_by_context(dataset)))
    rows: dict[int, Row] = {}
    for number, run in enumerate(dataset.runs):
        answers = _answers(run, dataset.design).items()
        by_item = (_item_effect(nearest(item), by_context) for item, by_context in answers)
        effects = np.array([effect for effect in by_item if effect is not None])
        if len(effects):
            n_changed = int(np.count_nonzero(effects))
            n_following = int((effects > 0).sum())
            p = binomtest(n_following, n_changed, alternative="greater").pvalue if n_changed else 1
            rows[number] = {
                "context_effect": effects.mean(),
                "context_items": len(effects),
                "context_p": p,
            }
    table = by_run(rows, len(dataset.runs))
    return table.astype({"context_items": "Int64"}) if rows else table


def _point(features: Features, design: Design) -> Point:
    return tuple(features[name] for name in design.dimensions)


def _taught_by_context(dataset: Dataset) -> dict[str, list[tuple[Point, str]]]:
    """Each item belongs to the contexts in which it is commonest. They are those of the item table,
    before any shuffling, so that every condition is scored on the same items."""
    design, counts = dataset.design, dict[tuple[Point, str], Counter[str]]()
    if design.generators == ["items"]:
        phases = [phase for phase in design.main_phases if phase.feedback]
        taught = [
            (item.features, item.label, item.context)
            for phase, condition in itertools.product(phases, design.conditions)
            if applies(phase.only, condition)
            for item in items_for(design, phase, condition)
        ]
    else:
        taught = [
            (trial.features, trial.taught, trial.context)
            for run in dataset.runs
            for trial in run.trials
            if trial.taught
        ]
    for features, label, context in taught:
        counts.setdefault((_point(features, design), label), Counter())[context] += 1
    return {
        context: [item for item, times in counts.items() if times[context] == max(times.values())]
        for context in design.contexts
    }


def _nearest_labels(
    design: Design, taught: Mapping[str, list[tuple[Point, str]]], item: Point
) -> dict[str, str]:
    """The label of the nearest training item in each context, unless labels tie for that.
    Distances are in units of each dimension's range."""
    everything = [point for items in taught.values() for point, _ in items]
    if not everything:
        return {}
    columns = list(zip(*everything, strict=True))
    squares = np.zeros(len(everything))
    for value, column, dimension in zip(
        item, map(np.array, columns), design.dimensions.values(), strict=True
    ):
        if dimension.values:
            squares += column != value
        else:
            squares += ((column - value) / (np.ptp(dimension.range or column) or 1)) ** 2
    nearest, start = {}, 0
    for context, items in taught.items():
        distances, start = squares[start : start + len(items)], start + len(items)
        labels = {
            items[place][1]
            for place in np.flatnonzero(distances <= distances.min(initial=np.inf) + 1e-12)
        }
        if len(labels) == 1:
            (nearest[context],) = labels
    return nearest


def _answers(run: Session, design: Design) -> dict[Point, dict[str, list[str]]]:
    answers: dict[Point, dict[str, list[str]]] = {}
    for trial, response in ((run.trials[row], run.responses[row]) for row in run.transfer_rows):
        if response.value:
            by_context = answers.setdefault(_point(trial.features, design), {})
            by_context.setdefault(trial.context, []).append(response.value)
    return answers


def _item_effect(nearest: Mapping[str, str], answers: Mapping[str, Sequence[str]]) -> float | None:
    def share(label: str, context: str) -> float:
        return answers[context].count(label) / len(answers[context])

    changes = [
        share(nearest[home], home) - share(nearest[home], other)
        for home, other in itertools.permutations([name for name in nearest if name in answers], 2)
        if nearest[home] != nearest[other]
    ]
    return round(statistics.fmean(changes), 12) if changes else None
