"""SUSTAIN's equations, compiled across sets.

Each set recruits its own clusters. So the loops run over as many slots as any set has filled, a
cluster's number is held in lanes, and each change is masked to the sets that it concerns.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Ints, kernel, step
from ...lanes.functions import exp, power
from ...lanes.layout import beliefs_by_set, in_blocks, lane_arrays
from ...lanes.vectors import (
    LaneArray,
    LaneMask,
    Lanes,
    any_lane,
    as_lanes,
    clear,
    maximum,
    minimum,
    where,
)
from ...trials import Trials, nominal_cues
from ..network_steps import softmax_into

_NONE = -1.0  # in place of a cluster's number or its label


def run(trials: Trials, recompute: bool, sets: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row (r, beta, d, eta)."""
    (stimuli, n_units), blocks = trials.derived(_one_hot_places), in_blocks(sets)
    (n_trials, n_cues), n_labels = stimuli.shape, trials.n_labels
    by_cluster = (n_trials, n_units), (n_trials, n_labels), (n_trials,), (n_trials,)
    shapes = (n_cues,), (n_cues,), *by_cluster, (n_labels,)
    beliefs, *net = lane_arrays((n_trials, n_labels, len(blocks)), *shapes)
    _run(stimuli, trials.label, recompute, (blocks, Network(*net), beliefs))
    return beliefs_by_set(beliefs, len(sets))


class Network(NamedTuple):
    tuning: LaneArray  # (cues,) λ
    emphasis: LaneArray  # (cues,) λ^r / Σ λ^r
    position: LaneArray  # (slots, values of all cues)
    weights: LaneArray  # (slots, labels)
    label: LaneArray  # (slots,) the label that recruited its cluster, if it has one
    activation: LaneArray  # (slots,)
    output: LaneArray  # (labels,)


def _one_hot_places(trials: Trials) -> tuple[Ints, int]:
    codes, sizes = nominal_cues(trials)
    return np.ascontiguousarray(codes + np.cumsum([0, *sizes[:-1]])), sum(sizes)


@step
def _emphasise(net: Network, r: Lanes) -> None:
    highest, total = 0.0, 0.0
    for cue in range(len(net.tuning)):
        highest = maximum(highest, net.tuning[cue])
    for cue in range(len(net.tuning)):
        net.emphasis[cue] = power(net.tuning[cue] / highest, r)
        total += net.emphasis[cue]
    for cue in range(len(net.tuning)):
        net.emphasis[cue] /= total


@step
def _activate(net: Network, stimulus: Ints, n_slots: int) -> None:
    for slot in range(n_slots):
        activation = 0.0
        for cue, unit in enumerate(stimulus):
            # A cue's units sum to 1, so μ is what is missing from the stimulus's own unit.
            activation += net.emphasis[cue] * exp(net.tuning[cue] * (net.position[slot, unit] - 1))
        net.activation[slot] = activation


@step
def _compete(net: Network, n_slots: int, beta: Lanes) -> tuple[Lanes, Lanes]:
    """The winning cluster and its output."""
    winner, highest, inhibition = 0.0, net.activation[0], 1.0
    for slot in range(n_slots):
        # The oldest wins a tie.
        wins = (net.label[slot] > _NONE) & (net.activation[slot] > highest * (1 + 1e-13))
        winner, highest = where(wins, slot, winner), where(wins, net.activation[slot], highest)
    for slot in range(n_slots):
        is_rival = (net.label[slot] > _NONE) & ~(winner == slot)
        inhibition += where(is_rival, power(net.activation[slot] / highest, beta), 0.0)
    return winner, highest / inhibition


@step
def _set_output(net: Network, n_slots: int, winner: Lanes, strength: Lanes) -> None:
    for label in range(len(net.output)):
        weight = 0.0
        for slot in range(n_slots):
            weight = where(winner == slot, net.weights[slot, label], weight)
        net.output[label] = weight * strength


@step
def _recruit(net: Network, stimulus: Ints, label: int, n_slots: int, waiting: LaneMask) -> int:
    """Put a cluster on the stimulus in each waiting set's first free slot, and count the slots."""
    slot, activation = 0, 0.0
    for cue in range(len(stimulus)):
        activation += net.emphasis[cue]
    while any_lane(waiting):
        if slot == n_slots:
            clear(net.position[slot])
            clear(net.weights[slot])
            net.label[slot], net.activation[slot], n_slots = _NONE, 1.0, n_slots + 1
        here = waiting & (net.label[slot] == _NONE)
        for unit in stimulus:
            net.position[slot, unit] = where(here, 1.0, net.position[slot, unit])
        net.label[slot] = where(here, label, net.label[slot])
        net.activation[slot] = where(here, activation, net.activation[slot])
        waiting, slot = waiting & ~here, slot + 1
    return n_slots


@step
def _cluster_at(net: Network, stimulus: Ints, label: int, n_slots: int) -> Lanes:
    """The oldest cluster of this label that lies on the stimulus."""
    found = _NONE
    for slot in range(n_slots - 1, -1, -1):
        same = net.label[slot] == label
        for unit in stimulus:
            same = same & (net.position[slot, unit] == 1)
        found = where(same, slot, found)
    return found


@step
def _adapt(
    net: Network,
    stimulus: Ints,
    label: int,
    n_slots: int,
    learner: Lanes,
    strength: Lanes,
    eta: Lanes,
) -> None:
    for cue, unit in enumerate(stimulus):
        mu = 0.0
        for slot in range(n_slots):
            mu = where(learner == slot, 1 - net.position[slot, unit], mu)
        net.tuning[cue] += eta * exp(-net.tuning[cue] * mu) * (1 - net.tuning[cue] * mu)
    for slot in range(n_slots):
        if not any_lane(learner == slot):
            continue
        rate, cue = where(learner == slot, eta, 0.0), 0
        for other in range(len(net.output)):
            output = net.output[other]
            target = maximum(output, 1.0) if other == label else minimum(output, 0.0)
            net.weights[slot, other] += rate * (target - output) * strength
        for unit in range(net.position.shape[1]):
            is_shown = cue < len(stimulus) and unit == stimulus[cue]
            cue += is_shown
            net.position[slot, unit] += rate * (is_shown - net.position[slot, unit])


@kernel
def _run(
    stimuli: Ints, labels: Ints, recompute: bool, arrays: tuple[Floats, Network, Floats]
) -> None:
    blocks, net, beliefs = as_lanes(arrays)
    for block in range(len(blocks)):
        (r, beta, d, eta), n_slots = blocks[block], 0
        for cue in range(len(net.tuning)):
            net.tuning[cue] = 1.0
        for trial, label in enumerate(labels):
            stimulus, learner, strength = stimuli[trial], 0.0, 0.0
            _emphasise(net, r)
            if n_slots:
                _activate(net, stimulus, n_slots)
                learner, strength = _compete(net, n_slots, beta)
            _set_output(net, n_slots, learner, strength)
            softmax_into(net.output, d, beliefs[trial, :, block])
            if label < 0:
                continue
            rival = -np.inf
            for other in range(len(net.output)):
                rival = rival if other == label else maximum(rival, net.output[other])
            is_wrong = rival >= net.output[label]
            if any_lane(is_wrong):
                twin = where(is_wrong, _cluster_at(net, stimulus, label, n_slots), _NONE)
                recruits = is_wrong & (twin == _NONE)
                if any_lane(recruits):  # the others' competition comes out as it did
                    n_slots = _recruit(net, stimulus, label, n_slots, recruits)
                    learner, strength = _compete(net, n_slots, beta)
                    if recompute:
                        _set_output(net, n_slots, learner, strength)
                strength = where((twin == _NONE) | (twin == learner), strength, 0.0)
                learner = where(twin == _NONE, learner, twin)
            _adapt(net, stimulus, label, n_slots, learner, strength, eta)
