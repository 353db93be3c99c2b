"""EXIT's equations, compiled. Absent cues have no gain, so they are skipped."""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Ints, kernel, step
from ...trials import Trials
from ..cues import Cues
from ..networks import softmax_into

LARGEST_LOG_GAIN = 20.0  # at fast rates the gains would overflow


def run(trials: Trials, cues: Cues, nodes: Floats, iterations: int, sets: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row of the model's parameters in `sets`."""
    (n_nodes, n_cues), n_labels = nodes.shape, trials.n_labels
    state = State(
        np.empty((n_labels, n_cues)),
        np.empty((n_cues, n_nodes)),
        np.empty(n_cues, dtype=np.int64),
        *(np.empty(size) for size in (n_nodes, 2 * n_cues, *[n_cues] * 5, n_labels)),
    )
    beliefs = np.empty((len(sets), len(trials), n_labels))
    sizes = cues.nodes.sum(axis=1).astype(np.int64)
    _run(cues, nodes.T.copy(), sizes, trials.label, iterations, sets, state, beliefs)
    return beliefs


class State(NamedTuple):
    weights: Floats  # (labels, cues)
    gain_weights: Floats  # (cues, nodes)
    active: Ints  # the cues that are present; the five arrays after `decays` follow its order
    hidden: Floats
    decays: Floats  # exp(−c m), for each number m of cues that two items can differ by
    first_gains: Floats
    gains: Floats
    shifted: Floats
    attention: Floats
    powers: Floats  # a^(P−1)
    output: Floats


@step
def _attend(n_active: int, power: float, state: State) -> float:
    """Sets the attention, its powers and the output, and returns the norm of the gains."""
    total = 0.0
    for place in range(n_active):
        state.powers[place] = state.gains[place] ** (power - 1)
        total += state.powers[place] * state.gains[place]
    norm: float = total ** (1 / power)
    for place in range(n_active):
        state.attention[place] = state.gains[place] / norm
        state.powers[place] *= norm / total
    for label in range(len(state.output)):
        output = 0.0
        for place in range(n_active):
            output += state.weights[label, state.active[place]] * state.attention[place]
        state.output[label] = output
    return norm


@step
def _shift(n_active: int, target: int, rate: float, state: State) -> None:
    agreement, highest = 0.0, 0.0
    for label in range(len(state.output)):
        agreement += ((label == target) - state.output[label]) * state.output[label]
    for place in range(n_active):
        slope = -agreement * state.powers[place]
        for label in range(len(state.output)):
            slope += ((label == target) - state.output[label]) * state.weights[
                label, state.active[place]
            ]
        state.shifted[place] = max(0.0, state.gains[place] + rate * slope)
        highest = max(highest, state.shifted[place])
    for place in range(n_active if highest > 0 else 0):
        state.gains[place] = state.shifted[place]


@step
def _activate(cues: Cues, sizes: Ints, trial: int, bias_salience: float, state: State) -> int:
    """Sets the active cues, the exemplar nodes and the gains, and gives the number of cues."""
    n_active, bias = 0, cues.present.shape[1]
    for cue in range(bias):
        if cues.present[trial, cue]:
            state.active[n_active] = cue
            n_active += 1
    for node in range(len(sizes)):
        n_shared = cues.n_shared[cues.item_of_trial[trial], node]
        state.hidden[node] = state.decays[n_active + sizes[node] - 2 * n_shared]
    state.active[n_active] = bias
    for place in range(n_active + 1):
        total = 0.0
        for node in range(len(sizes)):
            total += state.hidden[node] * state.gain_weights[state.active[place], node]
        gain = math.exp(max(-LARGEST_LOG_GAIN, min(total, LARGEST_LOG_GAIN)))
        state.gains[place] = gain * bias_salience if place == n_active else gain
        state.first_gains[place] = state.gains[place]
    return n_active + 1


@kernel
def _run(
    cues: Cues,
    nodes: Floats,
    sizes: Ints,
    labels: Ints,
    iterations: int,
    sets: Floats,
    state: State,
    beliefs: Floats,
) -> None:
    for number, (c, power, phi, l_gain, l_weight, l_ex, bias_salience) in enumerate(sets):
        state.weights.fill(0.0)
        state.gain_weights.fill(0.0)
        for n_different in range(len(state.decays)):
            state.decays[n_different] = math.exp(-c * n_different)
        for trial, target in enumerate(labels):
            n_active = _activate(cues, sizes, trial, bias_salience, state)
            norm = _attend(n_active, power, state)
            softmax_into(state.output, phi, beliefs[number, trial])
            if target < 0:
                continue
            for _ in range(iterations):
                _shift(n_active, target, l_gain / norm, state)
                norm = _attend(n_active, power, state)
            for place in range(n_active):
                cue, first = state.active[place], state.first_gains[place]
                for label in range(len(state.output)):
                    error = (label == target) - state.output[label]
                    state.weights[label, cue] += l_weight * error * state.attention[place]
                change = l_ex * (state.gains[place] - first) * first
                for node in range(len(sizes)):
                    state.gain_weights[cue, node] += change * state.hidden[node] * nodes[cue, node]
