"""The observer's equations, compiled."""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Ints, kernel, step
from ...trials import Trials, first_informed_trial, nominal_cues


def run(trials: Trials, is_printed: bool, sets: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row (retention, encoding, capacity)."""
    tables, first_informed = trials.derived(_tables), trials.derived(first_informed_trial)
    counts = np.empty((trials.n_labels, tables.first[-1] + 1))
    information = np.empty(len(tables.n_values))
    beliefs = np.ones((len(sets), len(trials), trials.n_labels))
    _run(tables, trials.label, first_informed, is_printed, sets, counts, information, beliefs)
    return beliefs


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
    for cue, parents in enumerate(trials.space.parents):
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
def _within_capacity(information: Floats, cue: int, capacity: float) -> bool:
    better = 0
    for other in range(len(information)):
        gap = information[other] - information[cue]
        better += gap > 1e-12 or (gap >= -1e-12 and other < cue)  # a tie goes to the earlier cue
    return better < capacity


@kernel
def _run(
    tables: Tables,
    labels: Ints,
    first_informed: int,
    is_printed: bool,
    sets: Floats,
    counts: Floats,
    information: Floats,
    all_beliefs: Floats,
) -> None:
    n_labels, n_cues, category_total = len(counts), len(information), tables.first[-1]
    for number, (retention, encoding, capacity) in enumerate(sets):
        beliefs = all_beliefs[number]
        counts.fill(0.0)
        for trial in range(len(labels)):
            if trial >= first_informed:
                if capacity < n_cues:
                    for cue in range(n_cues):
                        information[cue] = _diagnosticity(counts, tables, cue)
                for cue in range(n_cues):
                    if capacity < n_cues and not _within_capacity(information, cue, capacity):
                        continue
                    given = category_total if is_printed else tables.group[trial, cue]
                    total, n_values = 0.0, tables.n_values[cue]
                    for label in range(n_labels):
                        seen = counts[label, tables.value[trial, cue]]
                        beliefs[trial, label] *= (seen + 1) / (counts[label, given] + n_values)
                        total += beliefs[trial, label]
                    if total < 1e-100:  # or a product over many cues would underflow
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
