"""The observer's equations, compiled across sets."""

from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Ints, Mask, kernel, step
from ...lanes.functions import quick_log
from ...lanes.layout import beliefs_by_set, in_blocks, lane_arrays
from ...lanes.vectors import LaneArray, LaneMask, Lanes, any_lane, as_lanes, clear, where
from ...trials import Trials, first_informed_trial, nominal_cues


def run(trials: Trials, is_printed: bool, sets: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row (retention, capacity, and the encoding
    of a feature and of a relation)."""
    tables, first_informed = trials.derived(tables_of), trials.derived(first_informed_trial)
    n_labels, blocks = trials.n_labels, in_blocks(sets)
    shapes = (n_labels, tables.first[-1] + 1), (len(tables.n_values),), (n_labels,)
    beliefs, *state = lane_arrays((len(trials), n_labels, len(blocks)), *shapes)
    _run(tables, trials.label, first_informed, is_printed, (blocks, *state, beliefs))
    return beliefs_by_set(beliefs, len(sets))


class Tables(NamedTuple):
    """Where each count lives in a category's row. A group is one cue under one combination of
    its parents' values: a total, followed by a count for each value."""

    group: Ints  # (trials, cues)
    value: Ints  # (trials, cues)
    n_values: Ints  # (cues,)
    first: Ints  # (cues + 1,) where each cue's groups begin; the last place holds n(C)
    is_relation: Mask  # (cues,)


def tables_of(trials: Trials) -> Tables:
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
    is_relation = trials.space.is_relation
    return Tables(groups, groups + 1 + codes, np.array(sizes), np.array(first), is_relation)


@step
def _diagnosticity(counts: LaneArray, tables: Tables, cue: int) -> Lanes:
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
                mean_p_log_p += p * quick_log(p) / n_labels
            information += weight * (mean_p_log_p - mean * quick_log(mean))
    return information


@step
def _within_capacity(information: LaneArray, cue: int, capacity: Lanes) -> LaneMask:
    better = 0.0
    for other in range(len(information)):
        gap = information[other] - information[cue]
        # A tie goes to the earlier cue.
        better += where(gap >= -1e-12 if other < cue else gap > 1e-12, 1.0, 0.0)
    return (better < capacity) | (capacity >= len(information))


@step
def _total(numbers: LaneArray) -> Lanes:
    total = 0.0
    for index in range(len(numbers)):
        total += numbers[index]
    return total


@kernel
def _run(
    tables: Tables, labels: Ints, first_informed: int, is_printed: bool, arrays: tuple[Floats, ...]
) -> None:
    blocks, counts, information, joint, beliefs = as_lanes(arrays)
    n_labels, n_cues, category_total = len(counts), len(information), tables.first[-1]
    for block in range(len(blocks)):
        retention, capacity, encoding, of_relation = blocks[block]
        is_limited, forgets = any_lane(capacity < n_cues), any_lane(retention < 1)
        clear(counts)
        for trial in range(len(labels)):
            for label in range(n_labels):
                joint[label] = 1.0
            for cue in range(n_cues if is_limited else 0):
                information[cue] = _diagnosticity(counts, tables, cue)
            for cue in range(n_cues if trial >= first_informed else 0):
                given = category_total if is_printed else tables.group[trial, cue]
                is_used = (
                    _within_capacity(information, cue, capacity) if is_limited else capacity > 0
                )
                for label in range(n_labels):
                    seen = counts[label, tables.value[trial, cue]]
                    likelihood = (seen + 1) / (counts[label, given] + tables.n_values[cue])
                    joint[label] *= where(is_used, likelihood, 1.0)
                total = _total(joint)
                if any_lane(total < 1e-100):  # or a product over many cues would underflow
                    for label in range(n_labels):
                        joint[label] /= where(total < 1e-100, total, 1.0)
            total = _total(joint)
            for label in range(n_labels):
                beliefs[trial, label, block] = joint[label] / total
                for place in range(counts.shape[1] if forgets else 0):
                    counts[label, place] *= retention
            if labels[trial] >= 0:
                counts[labels[trial], category_total] += encoding
                for cue in range(n_cues):
                    amount = of_relation if tables.is_relation[cue] else encoding
                    counts[labels[trial], tables.group[trial, cue]] += amount
                    counts[labels[trial], tables.value[trial, cue]] += amount
