"""Whether the context changed people's answers at transfer. No model is involved.

Someone who partitions their knowledge answers an item from what they learnt in the context at hand.
So an item is telling if its nearest training item has one label in one context and another in
another. The effect is how much more often that label is given in its own context than in the other.
"""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ....study.dataset import Dataset
from ....study.design.items import items_for
from ....study.design.schema import Design
from ....study.design.values import Features, applies
from ....study.storage.session import Session
from ...data.scores import Row, by_run, rows_by_condition
from ...statistics.bayes import bayes_factor
from ...statistics.contrasts import holm
from ...statistics.factorial import ALPHA

Point = tuple[str | float, ...]


def context_effects(dataset: Dataset) -> pd.DataFrame:
    """By run, from −1 to 1. It is empty unless telling items were answered in several contexts."""
    from scipy.stats import binomtest

    if len(dataset.design.contexts) < 2:
        return pd.DataFrame(index=range(len(dataset.runs)))
    nearest = cache(partial(_nearest_labels, dataset.design, _taught_by_context(dataset)))
    rows: dict[int, Row] = {}
    for number, run in enumerate(dataset.runs):
        effects = np.array(
            [
                each
                for each in (
                    _item_effect(nearest(item), own)
                    for item, own in _answers(run, dataset.design).items()
                )
                if each is not None
            ]
        )
        if len(effects):
            n_changed = int(np.count_nonzero(effects))
            p = (
                binomtest(int((effects > 0).sum()), n_changed, alternative="greater").pvalue
                if n_changed
                else 1
            )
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
        pairs = (
            pair
            for pair in itertools.product(phases, design.conditions)
            if applies(pair[0].only, pair[1])
        )
        taught = [
            (i.features, i.label, i.context) for pair in pairs for i in items_for(design, *pair)
        ]
    else:
        taught = [
            (t.features, t.taught, t.context)
            for run in dataset.runs
            for t in run.trials
            if t.taught
        ]
    for features, label, context in taught:
        counts.setdefault((_point(features, design), label), Counter())[context] += 1
    return {
        context: [item for item, own in counts.items() if own[context] == max(own.values())]
        for context in design.contexts
    }


def _nearest_labels(
    design: Design, taught: Mapping[str, list[tuple[Point, str]]], item: Point
) -> dict[str, str]:
    """In each context that has one nearest label. Dimensions count alike, by their spans."""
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
        own, start = squares[start : start + len(items)], start + len(items)
        labels = {
            items[place][1] for place in np.flatnonzero(own <= own.min(initial=np.inf) + 1e-12)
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
        share(nearest[own], own) - share(nearest[own], other)
        for own, other in itertools.permutations([each for each in nearest if each in answers], 2)
        if nearest[own] != nearest[other]
    ]
    return round(statistics.fmean(changes), 12) if changes else None


def effect_by_condition(dataset: Dataset, effects: pd.DataFrame) -> pd.DataFrame:
    """Each condition's mean, tested against 0. `partitions` is the report's verdict."""
    rows = []
    for name, own in rows_by_condition(dataset, effects.dropna(subset="context_effect")).items():
        scores, df = own["context_effect"].to_numpy(), len(own) - 1
        mean, se = scores.mean(), scores.std(ddof=1) / math.sqrt(len(own)) if df else math.nan
        if se > 1e-12:
            t, reach = mean / se, se * stdtrit(df, 1 - ALPHA / 2)
            p = 2 * stdtr(df, -abs(t))
        else:  # everyone has the same score, so only a sign test is left
            t, reach, p = math.nan, math.nan, min(1, 2 * 0.5 ** len(own)) if mean else 1
        rows.append(
            {
                "condition": name,
                "n": len(own),
                "mean": mean,
                "low": mean - reach,
                "high": mean + reach,
            }
            | {
                "df": df,
                "t": t,
                "p": float(p),
                "bf10": bayes_factor(t, df, len(own)),
                "people_with_an_effect": int((own["context_p"] < ALPHA).sum()),
            }
        )
    table = pd.DataFrame(rows)
    table.insert(8, "p_holm", holm(table["p"].tolist()))
    return table.assign(partitions=(table["p_holm"] < ALPHA) & (table["mean"] > 0))
