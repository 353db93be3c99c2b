"""ALCOVE's equations, compiled across sets."""

from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Ints, kernel, step
from ...lanes.functions import exp, power
from ...lanes.layout import beliefs_by_set, in_blocks, lane_arrays
from ...lanes.vectors import (
    LaneArray,
    Lanes,
    all_lanes,
    as_lanes,
    clear,
    maximum,
    multiply_add,
    where,
)
from ...trials import Exemplars, Trials, exemplars
from ..network_steps import dot, measure_gaps, one_humble_error, softmax_into


def run(trials: Trials, sets: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row (c, phi, lambda_w, lambda_a, r)."""
    items, n_labels, blocks = trials.derived(exemplars), trials.n_labels, in_blocks(sets)
    n_cues, n_nodes = items.nodes.shape
    shapes = (n_cues,), (n_labels, n_nodes), (n_cues, n_nodes), *[(n_nodes,)] * 3, (n_labels,)
    beliefs, *state = lane_arrays((len(trials), n_labels, len(blocks)), *shapes)
    _run(items, trials.label, np.empty((n_cues, n_nodes)), (blocks, State(*state), beliefs))
    return beliefs_by_set(beliefs, len(sets))


class State(NamedTuple):
    attention: LaneArray  # (cues,)
    weights: LaneArray  # (labels, nodes)
    powers: LaneArray  # (cues, nodes) |x_i − node_ji|^r
    hidden: LaneArray  # (nodes,)
    factors: LaneArray  # (nodes,) by which r scales ∂d_j/∂α_i
    blame: LaneArray  # (nodes,)
    output: LaneArray  # (labels,)


@step
def activate(gaps: Floats, c: Lanes, attention: LaneArray, hidden: LaneArray) -> None:
    """Eq. 1 with city-block distance."""
    for node in range(len(hidden)):
        hidden[node] = -c * dot(attention, gaps[:, node])
    for node in range(len(hidden)):
        hidden[node] = exp(hidden[node])


@step
def _activate_with_metric(gaps: Floats, c: Lanes, r: Lanes, state: State) -> None:
    for node in range(len(state.hidden)):
        total = 0.0
        for cue in range(len(gaps)):
            state.powers[cue, node] = power(gaps[cue, node], r)
            total = multiply_add(state.attention[cue], state.powers[cue, node], total)
        distance = power(total, 1 / r)
        state.factors[node] = where(r == 1, 1.0, where(total > 0, distance / (r * total), 0.0))
        state.hidden[node] = exp(-c * distance)


@step
def associate(
    error: Lanes, change: Lanes, hidden: LaneArray, weights: LaneArray, blame: LaneArray
) -> None:
    """Add one output's part to each node's blame, and then change its weights by Eq. 5."""
    for node in range(len(hidden)):
        blame[node] = multiply_add(error, weights[node], blame[node])
        weights[node] = multiply_add(change, hidden[node], weights[node])


@step
def attend(
    gaps: LaneArray | Floats, rate: Lanes, hidden: LaneArray, blame: LaneArray, attention: LaneArray
) -> None:
    """Eq. 6. It leaves the blame at 0 for the next trial."""
    for node in range(len(hidden)):
        hidden[node] *= blame[node]
        blame[node] = 0.0
    for cue in range(len(attention)):
        attention[cue] = maximum(0.0, attention[cue] - rate * dot(hidden, gaps[cue]))


@kernel
def _run(
    items: Exemplars, labels: Ints, gaps: Floats, arrays: tuple[Floats, State, Floats]
) -> None:
    blocks, state, beliefs = as_lanes(arrays)
    attention, weights, powers, hidden, factors, blame, output = state
    for block in range(len(blocks)):
        c, phi, lambda_w, lambda_a, r = blocks[block]
        is_city_block = all_lanes(r == 1)
        clear(weights)
        clear(blame)
        for cue in range(len(attention)):
            attention[cue] = 1 / len(attention)
        for trial, target in enumerate(labels):
            measure_gaps(items, trial, len(hidden), gaps)
            if is_city_block:
                activate(gaps, c, attention, hidden)
            else:
                _activate_with_metric(gaps, c, r, state)
            for label in range(len(output)):
                output[label] = dot(weights[label], hidden)
            softmax_into(output, phi, beliefs[trial, :, block])
            if target < 0:
                continue
            for label in range(len(output)):
                error = one_humble_error(output[label], label == target)
                associate(error, lambda_w * error, hidden, weights[label], blame)
            if is_city_block:
                attend(gaps, lambda_a * c, hidden, blame, attention)
            else:
                for node in range(len(hidden)):
                    blame[node] *= factors[node]
                attend(powers, lambda_a * c, hidden, blame, attention)
