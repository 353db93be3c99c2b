"""The ideal observer of Kittur, Holyoak and Hummel (2006), and a version with limits.

Eq. 5 as printed divides by n(C), and then does not sum to one; `denominator=printed` gives it.
The observer guesses until it has seen every category (footnote 2).

The paper only proposes the limits, so their equations are ours: counts shrink by `retention` on
each trial, a trial adds `encoding` to them, and only the `capacity` most diagnostic cues are used.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..compiled import Floats, Ints, kernel, step
from ..model import Model, Parameter, Setting, Values, Varied, needs_nominal, set_table
from ..trials import Space, Trials, first_informed_trial, nominal_cues

# The equations. A cue's `counts` are (labels, values), under one combination of its parents.


def feature_likelihood(counts: Floats, n_given: Floats) -> Floats:
    """Eqs. 3 and 5: P(F | C, parents) = (n(F, C, parents) + 1) / (n(C, parents) + values)"""
    return np.asarray((counts + 1) / (n_given[:, None] + counts.shape[1]))


def category_posterior(likelihoods: Floats) -> Floats:
    """Eqs. 2 and 4: P(C | F) ∝ Π_i P(F_i | C, parents of i), for `likelihoods` of (cues, labels)"""
    joint: Floats = likelihoods.prod(axis=0)
    return np.asarray(joint / joint.sum())


def diagnosticity(counts: Floats) -> float:
    """Ours: the mutual information of the cue and the category, times the trials counted."""
    p = feature_likelihood(counts, counts.sum(axis=1))
    return float(counts.sum() * (p * np.log(p / p.mean(axis=0))).sum(axis=1).mean())


class Observer(Model):
    family = "observer"
    name = "observer"
    learns_from_inference = True
    settings = (Setting("denominator", "conditional", ("conditional", "printed")),)
    fitted_response_rules = ("determinism", "lapse")

    def why_unsuitable(self, space: Space, settings: Values) -> str | None:
        return needs_nominal(space)

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        codes, sizes = nominal_cues(trials)
        parents = _parents(trials.space)
        counts = [
            defaultdict[bytes, Floats](partial(np.zeros, (trials.n_labels, n))) for n in sizes
        ]
        beliefs = np.full((len(trials), trials.n_labels), 1 / trials.n_labels)
        for trial, (item, label) in enumerate(zip(codes, trials.label, strict=True)):
            now = [tables[item[own].tobytes()] for tables, own in zip(counts, parents, strict=True)]
            if trial >= first_informed_trial(trials):
                worth = [round(sum(map(diagnosticity, each.values())), 11) for each in counts]
                ranked = np.argsort(np.negative(worth), kind="stable")
                likelihoods = []
                for cue in ranked[: int(values.get("capacity", len(sizes)))]:
                    given = (
                        counts[cue].values() if values["denominator"] == "printed" else [now[cue]]
                    )
                    n_given = np.sum(list(given), axis=(0, 2))
                    likelihoods.append(feature_likelihood(now[cue], n_given)[:, item[cue]])
                beliefs[trial] = category_posterior(np.array(likelihoods))
            for table in (table for tables in counts for table in tables.values()):
                table *= values.get("retention", 1)
            for table, value in zip(now, item, strict=True) if label >= 0 else ():
                table[label, value] += values.get("encoding", 1)
        return beliefs

    def predict(self, trials: Trials, values: Values, seed: int) -> Floats:
        tables = trials.derived(_tables)
        n_cues = len(tables.n_values)
        beliefs = np.ones((len(trials), trials.n_labels))
        _observe(
            tables,
            trials.label,
            trials.derived(first_informed_trial),
            values["denominator"] == "printed",
            float(values.get("retention", 1)),
            float(values.get("encoding", 1)),
            int(values.get("capacity", n_cues)),
            np.zeros((trials.n_labels, tables.first[-1] + 1)),
            np.zeros(n_cues),
            beliefs,
        )
        return beliefs

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        tables = trials.derived(_tables)
        unlimited = {"retention": 1, "encoding": 1, "capacity": len(tables.n_values)}
        sets = set_table({**unlimited, **values}, varied, list(unlimited))
        beliefs = np.ones((len(sets), len(trials), trials.n_labels))
        _observe_each(
            tables,
            trials.label,
            trials.derived(first_informed_trial),
            values["denominator"] == "printed",
            sets,
            np.empty((trials.n_labels, tables.first[-1] + 1)),
            np.empty(len(tables.n_values)),
            beliefs,
        )
        return beliefs


class LimitedObserver(Observer):
    name = "limited-observer"

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        n_cues = len(space.cues)
        return (
            Parameter("retention", 1, (0.5, 1), limits=(0, 1), typical=(0.85, 1)),
            Parameter("encoding", 1, (0.005, 1), log=True, limits=(0, 1), typical=(0.03, 1)),
            Parameter(
                "capacity", n_cues, (1, n_cues), integer=True, free=False, limits=(1, math.inf)
            ),
        )


def _parents(space: Space) -> list[list[int]]:
    named = (
        space.dimensions[cue].depends_on if cue in space.dimensions else () for cue in space.cues
    )
    return [list(map(space.cues.index, names)) for names in named]


# The same, compiled.


class Tables(NamedTuple):
    """Where each count lives in a category's row. A group is one cue under one combination of
    its parents' values: a total, followed by a count for each value."""

    group: Ints  # (trials, cues)
    value: Ints  # (trials, cues)
    n_values: Ints  # (cues,)
    first: Ints  # (cues + 1,) where each cue's groups begin; the last place holds n(C)


def _tables(trials: Trials) -> Tables:
    codes, sizes = nominal_cues(trials)
    groups, first = np.empty_like(codes, order="C"), [0]
    for cue, parents in enumerate(_parents(trials.space)):
        combination, n_met = np.zeros(len(codes), dtype=np.int64), 1
        for parent in parents:
            met, combination = np.unique(
                combination * sizes[parent] + codes[:, parent], return_inverse=True
            )
            n_met = len(met)
        groups[:, cue] = first[-1] + combination * (sizes[cue] + 1)
        first.append(first[-1] + n_met * (sizes[cue] + 1))
    return Tables(groups, groups + 1 + codes, np.array(sizes), np.array(first))


@step
def _diagnosticity(counts: Floats, tables: Tables, cue: int) -> float:
    """The information that a cue gives about the category, given its parents, so far."""
    n_labels, n_values = len(counts), tables.n_values[cue]
    information = 0.0
    for group in range(tables.first[cue], tables.first[cue + 1], n_values + 1):
        weight = 0.0
        for label in range(n_labels):
            weight += counts[label, group]
        for value in range(group + 1, group + 1 + n_values):
            mean, mean_p_log_p = 0.0, 0.0
            for label in range(n_labels):
                p = (counts[label, value] + 1) / (counts[label, group] + n_values)
                mean += p / n_labels
                mean_p_log_p += p * math.log(p) / n_labels
            information += weight * (mean_p_log_p - mean * math.log(mean))
    return information


@step
def _within_capacity(worth: Floats, cue: int, capacity: int) -> bool:
    better = 0
    for other in range(len(worth)):
        gap = worth[other] - worth[cue]
        better += gap > 1e-12 or (gap >= -1e-12 and other < cue)  # a tie goes to the earlier cue
    return better < capacity


@kernel
def _observe(
    tables: Tables,
    labels: Ints,
    first_informed: int,
    printed: bool,
    retention: float,
    encoding: float,
    capacity: int,
    counts: Floats,
    worth: Floats,
    beliefs: Floats,
) -> None:
    n_labels, n_cues, category_total = len(counts), len(worth), tables.first[-1]
    for trial in range(len(labels)):
        if trial >= first_informed:
            if capacity < n_cues:
                for cue in range(n_cues):
                    worth[cue] = _diagnosticity(counts, tables, cue)
            for cue in range(n_cues):
                if capacity < n_cues and not _within_capacity(worth, cue, capacity):
                    continue
                given = category_total if printed else tables.group[trial, cue]
                total = 0.0
                for label in range(n_labels):
                    seen = counts[label, tables.value[trial, cue]]
                    beliefs[trial, label] *= (seen + 1) / (
                        counts[label, given] + tables.n_values[cue]
                    )
                    total += beliefs[trial, label]
                if total < 1e-100:
                    for label in range(n_labels):
                        beliefs[trial, label] /= total
        total = 0.0
        for label in range(n_labels):
            total += beliefs[trial, label]
        for label in range(n_labels):
            beliefs[trial, label] /= total
            if retention != 1:
                for place in range(counts.shape[1]):
                    counts[label, place] *= retention
        if labels[trial] >= 0:
            counts[labels[trial], category_total] += encoding
            for cue in range(n_cues):
                counts[labels[trial], tables.group[trial, cue]] += encoding
                counts[labels[trial], tables.value[trial, cue]] += encoding


@kernel
def _observe_each(
    tables: Tables,
    labels: Ints,
    first_informed: int,
    printed: bool,
    sets: Floats,
    counts: Floats,
    worth: Floats,
    beliefs: Floats,
) -> None:
    for number, (retention, encoding, capacity) in enumerate(sets):
        counts.fill(0.0)
        _observe(
            tables,
            labels,
            first_informed,
            printed,
            retention,
            encoding,
            int(capacity),
            counts,
            worth,
            beliefs[number],
        )
