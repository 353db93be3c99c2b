"""The GCM's equations, compiled across sets.

Presentations of one item under one label make one trace, whose strength is their sum. Attention
never changes, so an item's similarities are kept, and worked out again only after a new trace.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Indices, Ints, kernel, step
from ...lanes.functions import exp, power
from ...lanes.layout import beliefs_by_set, in_blocks, lane_arrays
from ...lanes.vectors import (
    LaneArray,
    Lanes,
    all_lanes,
    any_lane,
    as_lanes,
    clear,
    maximum,
    minimum,
    multiply_add,
)
from ...trials import Exemplars, Trials, exemplars_met, first_informed_trial
from ..network_steps import measure_gaps

_MOST_SIMILARITIES = 2**14  # that are kept: a megabyte


def run(trials: Trials, sets: Floats, weights: Floats, biases: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row (c, r, p, decay, gamma) of `sets`, with
    its row of attention weights and of biases."""
    traces, blocks = trials.derived(_traces), in_blocks(sets)
    n_cues, n_traces = traces.items.nodes.shape
    n_kept = min(n_traces, _MOST_SIMILARITIES // max(n_traces, 1))
    shapes = (n_traces,), (n_kept + 1, n_traces), (trials.n_labels,)
    beliefs, *state = lane_arrays((len(trials), trials.n_labels, len(blocks)), *shapes)
    arrays = blocks, in_blocks(weights), in_blocks(biases), State(*state), beliefs
    room = np.empty((n_cues, n_traces)), np.empty(n_kept + 1, dtype=np.int64)
    _run(traces, trials.derived(first_informed_trial), *room, arrays)
    return beliefs_by_set(beliefs, len(sets))


class Traces(NamedTuple):
    items: Exemplars  # with a node for each trace, in order of first appearance
    label: Indices  # (traces,)
    of_trial: Ints  # (trials,) the trace that it strengthens, or -1


class State(NamedTuple):
    strength: LaneArray  # (traces,)
    similarities: LaneArray  # (items that are kept + 1 for any other, traces)
    evidence: LaneArray  # (labels,)


def _traces(trials: Trials) -> Traces:
    items, places = exemplars_met(trials), dict[tuple[int, int], int]()
    of_trial = [
        places.setdefault((node, label), len(places)) if label >= 0 else -1
        for node, label in zip(items.node_of_trial.tolist(), trials.label.tolist(), strict=True)
    ]
    nodes, labels = np.array(list(places), dtype=np.int64).reshape(-1, 2).T
    items = items._replace(nodes=np.ascontiguousarray(items.nodes[:, nodes]))
    return Traces(items, labels.astype(np.uint32), np.array(of_trial, dtype=np.int64))


@step
def _compare(
    gaps: Floats, weights: LaneArray, c: Lanes, r: Lanes, p: Lanes, result: LaneArray
) -> None:
    """Similarities, relative to the nearest trace's, or all could be 0."""
    nearest, is_plain, gradient = math.inf, all_lanes((r == 1) & (p == 1)), p / r
    for trace in range(len(result)):
        distance = 0.0
        if is_plain:
            for cue in range(len(weights)):
                distance = multiply_add(weights[cue], gaps[cue, trace], distance)
        else:
            for cue in range(len(weights)):
                result[trace] = gaps[cue, trace]
                distance = multiply_add(weights[cue], power(result[trace], r), distance)
            distance = power(distance, gradient)
        result[trace], nearest = distance, minimum(nearest, distance)
    for trace in range(len(result)):
        result[trace] = exp(c * (nearest - result[trace]))


@step
def _choose(evidence: LaneArray, gamma: Lanes, biases: LaneArray, beliefs: LaneArray) -> None:
    highest, total = 0.0, 0.0
    for label in range(len(evidence)):
        highest = maximum(highest, evidence[label])
    for label in range(len(evidence)):
        evidence[label] = power(evidence[label] / highest, gamma) * biases[label]
        total += evidence[label]
    for label in range(len(evidence)):
        beliefs[label] = evidence[label] / total


@kernel
def _run(
    traces: Traces,
    first_informed: int,
    gaps: Floats,
    n_compared: Ints,
    arrays: tuple[Floats, Floats, Floats, State, Floats],
) -> None:
    blocks, weights, biases, (strength, similarities, evidence), beliefs = as_lanes(arrays)
    for block in range(len(blocks)):
        c, r, p, decay, gamma = blocks[block]
        n_traces, last_stored, spare = 0, 0, len(n_compared) - 1
        clear(strength)
        for row in range(len(n_compared)):
            n_compared[row] = 0
        for trial, stored in enumerate(traces.of_trial):
            for label in range(len(evidence)):
                evidence[label] = trial < first_informed
            if trial >= first_informed:
                item = traces.items.node_of_trial[trial]
                row = item if 0 <= item < spare else spare
                similarity = similarities[row, :n_traces]
                if row == spare or n_compared[row] < n_traces:
                    measure_gaps(traces.items, trial, n_traces, gaps)
                    _compare(gaps, weights[block], c, r, p, similarity)
                    n_compared[row] = n_traces
                for trace in range(n_traces):
                    evidence[traces.label[trace]] += strength[trace] * similarity[trace]
            _choose(evidence, gamma, biases[block], beliefs[trial, :, block])
            if stored < 0:
                continue
            if any_lane(
                decay > 0
            ):  # only when something is stored, or a long test would leave nothing
                kept, last_stored = exp(-decay * (trial - last_stored)), trial
                for trace in range(n_traces):
                    strength[trace] *= kept
            strength[stored] += 1
            n_traces = max(n_traces, stored + 1)
