"""EXIT's equations, compiled across sets. Absent cues have no gain, so they are skipped."""

from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Indices, Ints, kernel, step
from ...lanes.functions import exp, log, quick_log
from ...lanes.layout import beliefs_by_set, in_blocks, lane_arrays
from ...lanes.vectors import LaneArray, Lanes, as_lanes, clear, maximum, minimum, where
from ...trials import Trials
from ..cues import Cues
from ..network_steps import dot, softmax_into

LARGEST_LOG_GAIN = 20.0  # at fast rates the gains would overflow
_LEAST_GAIN = 1e-300  # below which it counts as none


def run(trials: Trials, cues: Cues, nodes: Floats, iterations: int, sets: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row of the model's parameters in `sets`."""
    (n_nodes, n_cues), n_labels, blocks = nodes.shape, trials.n_labels, in_blocks(sets)
    learnt, by_cue = [(n_labels, n_cues), (n_cues, n_nodes)], [(n_cues,)] * 4
    shapes = *learnt, (n_nodes,), (2 * n_cues,), *by_cue, (n_labels,)
    beliefs, *state = lane_arrays((len(trials), n_labels, len(blocks)), *shapes)
    sizes, active = cues.nodes.sum(axis=1).astype(np.int64), np.empty(n_cues, dtype=np.uint32)
    arrays = blocks, State(*state), beliefs
    _run(cues, nodes.T.copy(), sizes, trials.label, iterations, active, arrays)
    return beliefs_by_set(beliefs, len(sets))


class State(NamedTuple):
    """The four arrays after `decays` are in the order of the cues that are present."""

    weights: LaneArray  # (labels, cues)
    gain_weights: LaneArray  # (cues, nodes)
    hidden: LaneArray
    decays: LaneArray  # exp(−c m), for each number m of cues that two items can differ by
    first_gains: LaneArray
    gains: LaneArray
    shifted: LaneArray
    powers: LaneArray  # g^(P−1)
    output: LaneArray


@step
def _attend(active: Indices, power: Lanes, state: State) -> tuple[Lanes, Lanes]:
    """Sets the powers and the output. Gives 1 / ‖g‖, and what turns g^(P−1) into a^(P−1)."""
    gains, powers, total = state.gains, state.powers, 0.0
    for place in range(len(active)):
        powers[place] = (power - 1) * quick_log(maximum(gains[place], _LEAST_GAIN))
    for place in range(len(active)):
        is_nothing = (gains[place] < _LEAST_GAIN) & (power > 1)
        powers[place] = where(is_nothing, 0.0, exp(powers[place]))
        total += powers[place] * gains[place]
    per_gain = exp(log(total) * (-1 / power))
    for label in range(len(state.output)):
        output = 0.0
        for place, cue in enumerate(active):
            output += state.weights[label, cue] * gains[place]
        state.output[label] = output * per_gain
    return per_gain, 1 / (total * per_gain)


@step
def _shift(active: Indices, target: int, rate: Lanes, per_power: Lanes, state: State) -> None:
    agreement, highest = 0.0, 0.0
    for label in range(len(state.output)):
        agreement += ((label == target) - state.output[label]) * state.output[label]
    for place, cue in enumerate(active):
        slope = -agreement * per_power * state.powers[place]
        for label in range(len(state.output)):
            slope += ((label == target) - state.output[label]) * state.weights[label, cue]
        state.shifted[place] = maximum(0.0, state.gains[place] + rate * slope)
        highest = maximum(highest, state.shifted[place])
    for place in range(len(active)):
        state.gains[place] = where(highest > 0, state.shifted[place], state.gains[place])


@step
def _list_active(cues: Cues, trial: int, room: Indices) -> int:
    """Lists the cues that are present, of which the last is the bias, and counts them."""
    n_active, bias = 0, cues.present.shape[1]
    for cue in range(bias):
        room[n_active] = cue
        n_active += cues.present[trial, cue] > 0
    room[n_active] = bias
    return n_active + 1


@step
def _activate(
    active: Indices, n_shared: Ints, sizes: Ints, bias_salience: Lanes, state: State
) -> None:
    """Sets the exemplar nodes and the gains."""
    n_cues = len(active) - 1
    for node in range(len(sizes)):
        state.hidden[node] = state.decays[n_cues + sizes[node] - 2 * n_shared[node]]
    for place, cue in enumerate(active):
        total = dot(state.hidden, state.gain_weights[cue])
        gain = exp(maximum(-LARGEST_LOG_GAIN, minimum(total, LARGEST_LOG_GAIN)))
        state.gains[place] = gain * bias_salience if place == n_cues else gain
        state.first_gains[place] = state.gains[place]


@kernel
def _run(
    cues: Cues,
    nodes: Floats,
    sizes: Ints,
    labels: Ints,
    iterations: int,
    room: Indices,
    arrays: tuple[Floats, State, Floats],
) -> None:
    blocks, state, beliefs = as_lanes(arrays)
    for block in range(len(blocks)):
        c, power, phi, l_gain, l_weight, l_ex, bias_salience = blocks[block]
        clear(state.weights)
        clear(state.gain_weights)
        for n_different in range(len(state.decays)):
            state.decays[n_different] = exp(-c * n_different)
        for trial, target in enumerate(labels):
            active, per_gain = room[: _list_active(cues, trial, room)], 0.0
            _activate(active, cues.n_shared[cues.item_of_trial[trial]], sizes, bias_salience, state)
            for n_shifts in range(iterations + 1 if target >= 0 else 1):
                per_gain, per_power = _attend(active, power, state)
                if n_shifts == 0:
                    softmax_into(state.output, phi, beliefs[trial, :, block])
                if n_shifts < iterations:
                    _shift(active, target, l_gain * per_gain, per_power, state)
            for place in range(len(active) if target >= 0 else 0):
                cue, first, gain = active[place], state.first_gains[place], state.gains[place]
                for label in range(len(state.output)):
                    error = (label == target) - state.output[label]
                    state.weights[label, cue] += l_weight * error * (gain * per_gain)
                change = l_ex * (gain - first) * first
                for node in range(len(sizes)):
                    state.gain_weights[cue, node] += change * state.hidden[node] * nodes[cue, node]
