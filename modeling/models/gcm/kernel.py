"""The GCM's equations, compiled across sets.

Presentations of one item under one label make one trace, whose strength is their sum. Attention
never changes, so an item's similarities are kept, and worked out again only after a new trace.

On continuous dimensions few items come twice, and an exp for each pair would take most of the time.
But with r = p = 1, similarity is a product over the cues of exp(∓a x) exp(±a y), where a = c w and
the signs say which of x and y is larger. So each item needs only its own exps, here its `halves`.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Indices, Ints, kernel, step
from ...lanes.functions import exp, power
from ...lanes.layout import beliefs_by_set, in_blocks, lane_arrays
from ...lanes.vectors import (
    LaneArray,
    LaneMask,
    Lanes,
    all_lanes,
    any_lane,
    as_lanes,
    clear,
    maximum,
    minimum,
    multiply_add,
    where,
)
from ...trials import Exemplars, Trials, exemplars_met, first_informed_trial
from ..network_steps import dot, measure_gaps

_MOST_SIMILARITIES = 2**14  # that are kept: a megabyte
# With more cues a product is no quicker. Within the other two limits, it cannot overflow.
_MOST_FACTORS, _STEEPEST, _FURTHEST = 4, 100.0, 2.0


def run(trials: Trials, sets: Floats, weights: Floats, biases: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row (c, r, p, decay, gamma) of `sets`, with
    its row of attention weights and of biases."""
    traces, blocks = trials.derived(traces_of), in_blocks(sets)
    n_cues, n_traces = traces.items.nodes.shape
    n_kept = min(n_traces, _MOST_SIMILARITIES // max(n_traces, 1))
    shapes = (n_traces,), (n_kept + 1, n_traces), (trials.n_labels,)
    halves = (n_cues, n_traces if traces.n_factored else 0, 2), (n_cues, 2)
    beliefs, *state = lane_arrays((len(trials), trials.n_labels, len(blocks)), *shapes, *halves)
    arrays = blocks, in_blocks(weights), in_blocks(biases), State(*state), beliefs
    room = np.empty((n_cues, n_traces)), np.empty(n_kept + 1, dtype=np.int64)
    _run(traces, trials.derived(first_informed_trial), *room, arrays)
    return beliefs_by_set(beliefs, len(sets))


class Traces(NamedTuple):
    items: Exemplars  # with a node for each trace, in order of first appearance
    by_label: Indices  # (labels, traces + 1) each one's traces in order, and then a number past all
    of_trial: Ints  # (trials,) the trace that it strengthens, or -1
    n_factored: int  # the first trials, whose similarities can be taken as products


class State(NamedTuple):
    strength: LaneArray  # (traces,)
    similarities: LaneArray  # (items that are kept + 1 for any other, traces)
    evidence: LaneArray  # (labels,)
    halves: LaneArray  # (cues, traces, 2) exp(a y) and exp(−a y)
    own_halves: LaneArray  # (cues, 2) exp(−a x) and exp(a x)


def traces_of(trials: Trials) -> Traces:
    items, places = exemplars_met(trials), dict[tuple[int, int], int]()
    of_trial = [
        places.setdefault((node, label), len(places)) if label >= 0 else -1
        for node, label in zip(items.node_of_trial.tolist(), trials.label.tolist(), strict=True)
    ]
    nodes, labels = np.array(list(places), dtype=np.int64).reshape(-1, 2).T
    items = items._replace(nodes=np.ascontiguousarray(items.nodes[:, nodes]))
    is_member = np.append(labels, -1) == np.arange(trials.n_labels)[:, None]
    by_label = np.sort(np.where(is_member, np.arange(len(labels) + 1), len(labels)))
    can_factor = np.isinf(items.caps).all() and len(items.caps) <= _MOST_FACTORS
    is_near = can_factor & (np.abs(items.points) <= _FURTHEST).all(axis=1)
    n_factored = int(np.logical_and.accumulate(is_near).sum())
    return Traces(items, by_label.astype(np.uint32), np.array(of_trial, dtype=np.int64), n_factored)


@step
def _compare(
    gaps: Floats, weights: LaneArray, c: Lanes, r: Lanes, p: Lanes, result: LaneArray
) -> None:
    """Similarities, relative to the nearest trace's, or all could be 0."""
    nearest, gradient = math.inf, p / r
    if all_lanes((r == 1) & (p == 1)):
        for trace in range(len(result)):
            result[trace] = distance = dot(weights, gaps[:, trace])
            nearest = minimum(nearest, distance)
    else:
        for trace in range(len(result)):
            total = 0.0
            for cue in range(len(weights)):
                total = multiply_add(weights[cue], power(gaps[cue, trace], r), total)
            result[trace] = distance = power(total, gradient)
            nearest = minimum(nearest, distance)
    for trace in range(len(result)):
        result[trace] = exp(c * (nearest - result[trace]))


@step
def _multiply(
    items: Exemplars, trial: int, factors: LaneMask, state: State, result: LaneArray
) -> None:
    """Similarities from the halves, in the lanes that `factors` marks."""
    for cue in range(len(items.caps)):
        x, nodes = items.points[trial, cue], items.nodes[cue]
        halves, own = state.halves[cue], state.own_halves[cue]
        for trace in range(len(result)):
            side = np.uint32(nodes[trace] > x)
            factor = halves[trace, side] * own[side]
            result[trace] = where(factors, factor * result[trace] if cue else factor, result[trace])


@step
def _summed(members: Indices, strength: LaneArray, similarity: LaneArray) -> Lanes:
    total = 0.0
    for trace in members:
        if trace >= len(similarity):
            break
        total += strength[trace] * similarity[trace]
    return total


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
    blocks, weights, biases, state, beliefs = as_lanes(arrays)
    strength, similarities, evidence, halves, own_halves = state
    for block in range(len(blocks)):
        c, r, p, decay, gamma = blocks[block]
        n_traces, last_stored, spare = 0, 0, len(n_compared) - 1
        can_factor = (r == 1) & (p == 1) & (c <= _STEEPEST)
        clear(strength)
        for row in range(len(n_compared)):
            n_compared[row] = 0
        for trial, stored in enumerate(traces.of_trial):
            factors = can_factor & (trial < traces.n_factored)
            for cue in range(len(halves) if any_lane(factors) else 0):
                half = exp(c * weights[block, cue] * traces.items.points[trial, cue])
                own_halves[cue, 0], own_halves[cue, 1] = 1 / half, half
                if stored >= 0:
                    halves[cue, stored, 0], halves[cue, stored, 1] = half, 1 / half
            for label in range(len(evidence)):
                evidence[label] = 1.0
            if trial >= first_informed:
                item = traces.items.node_of_trial[trial]
                row = item if 0 <= item < spare else spare
                similarity = similarities[row, :n_traces]
                if row == spare or n_compared[row] < n_traces:
                    if not all_lanes(factors):
                        measure_gaps(traces.items, trial, n_traces, gaps)
                        _compare(gaps, weights[block], c, r, p, similarity)
                    if any_lane(factors):
                        _multiply(traces.items, trial, factors, state, similarity)
                    n_compared[row] = n_traces
                for label in range(len(evidence)):
                    evidence[label] = _summed(traces.by_label[label], strength, similarity)
            _choose(evidence, gamma, biases[block], beliefs[trial, :, block])
            if stored < 0:
                continue
            # Traces fade only when one is stored, or a long test would leave nothing.
            if any_lane(decay > 0):
                kept, last_stored = exp(-decay * (trial - last_stored)), trial
                for trace in range(n_traces):
                    strength[trace] *= kept
            strength[stored] += 1
            n_traces = max(n_traces, stored + 1)
