"""SUSTAIN's equations, compiled."""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Ints, kernel, step
from ...trials import Trials, nominal_cues
from ..networks import softmax_into


def run(trials: Trials, recompute: bool, sets: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row (r, beta, d, eta)."""
    stimuli, n_units = trials.derived(_one_hot_places)
    (n_trials, n_cues), n_labels = stimuli.shape, trials.n_labels
    network = Network(
        tuning=np.empty(n_cues),
        emphasis=np.empty(n_cues),
        position=np.empty((n_trials, n_units)),
        weights=np.empty((n_trials, n_labels)),
        label=np.empty(n_trials, dtype=np.int64),
        activation=np.empty(n_trials),
        output=np.empty(n_labels),
    )
    beliefs = np.full((len(sets), n_trials, n_labels), 1 / n_labels)
    _run(stimuli, trials.label, sets, recompute, network, beliefs)
    return beliefs


class Network(NamedTuple):
    tuning: Floats  # (cues,) λ
    emphasis: Floats  # (cues,) λ^r / Σ λ^r
    position: Floats  # (clusters, values of all cues)
    weights: Floats  # (clusters, labels)
    label: Ints  # (clusters,) the label that recruited each
    activation: Floats  # (clusters,)
    output: Floats  # (labels,)


def _one_hot_places(trials: Trials) -> tuple[Ints, int]:
    codes, sizes = nominal_cues(trials)
    return np.ascontiguousarray(codes + np.cumsum([0, *sizes[:-1]])), sum(sizes)


@step
def _compete(net: Network, stimulus: Ints, n_clusters: int, beta: float) -> tuple[int, float]:
    """The winning cluster and its output."""
    winner = 0
    for cluster in range(n_clusters):
        activation = 0.0
        for cue in range(len(stimulus)):
            # A cue's units sum to 1, so μ is what is missing from the stimulus's own unit.
            mu = 1 - net.position[cluster, stimulus[cue]]
            activation += net.emphasis[cue] * (math.exp(-net.tuning[cue] * mu) if mu else 1.0)
        net.activation[cluster] = activation
        if activation > net.activation[winner] * (1 + 1e-13):  # the oldest wins a tie
            winner = cluster
    inhibition = 1.0
    for cluster in range(n_clusters):
        if cluster != winner:
            inhibition += (net.activation[cluster] / net.activation[winner]) ** beta
    return winner, net.activation[winner] / inhibition


@step
def _recruit(net: Network, stimulus: Ints, label: int, cluster: int) -> None:
    net.position[cluster].fill(0.0)
    net.weights[cluster].fill(0.0)
    for place in stimulus:
        net.position[cluster, place] = 1.0
    net.label[cluster] = label


@step
def _cluster_at(net: Network, stimulus: Ints, label: int, n_clusters: int) -> int:
    for cluster in range(n_clusters):
        same = net.label[cluster] == label
        for place in stimulus:
            same = same and net.position[cluster, place] == 1
        if same:
            return cluster
    return -1


@step
def _adapt(net: Network, stimulus: Ints, label: int, cluster: int, out: float, eta: float) -> None:
    for other in range(len(net.output)):
        o = net.output[other]
        target = max(o, 1.0) if other == label else min(o, 0.0)
        net.weights[cluster, other] += eta * (target - o) * out
    moved = False
    for cue in range(len(stimulus)):
        mu = 1 - net.position[cluster, stimulus[cue]]
        moved = moved or mu != 0
        net.tuning[cue] += eta * math.exp(-net.tuning[cue] * mu) * (1 - net.tuning[cue] * mu)
    if moved:
        unit = 0
        for place in range(net.position.shape[1]):
            x = unit < len(stimulus) and place == stimulus[unit]
            unit += x
            net.position[cluster, place] += eta * (x - net.position[cluster, place])


@step
def _emphasise(net: Network, r: float) -> None:
    highest, total = 0.0, 0.0
    for tuning in net.tuning:
        highest = max(highest, tuning)
    for cue in range(len(net.tuning)):
        net.emphasis[cue] = (net.tuning[cue] / highest) ** r
        total += net.emphasis[cue]
    for cue in range(len(net.tuning)):
        net.emphasis[cue] /= total


@kernel
def _run(
    stimuli: Ints, labels: Ints, sets: Floats, recompute: bool, net: Network, all_beliefs: Floats
) -> None:
    for number, (r, beta, d, eta) in enumerate(sets):
        net.tuning.fill(1.0)
        beliefs, n_clusters, n_labels = all_beliefs[number], 0, len(net.output)
        for trial in range(len(labels)):
            stimulus, label, first = stimuli[trial], labels[trial], n_clusters == 0
            if first and label < 0:
                continue
            if first:
                _recruit(net, stimulus, label, 0)
                n_clusters = 1
            _emphasise(net, r)
            learner, out = _compete(net, stimulus, n_clusters, beta)
            for other in range(n_labels):
                net.output[other] = net.weights[learner, other] * out
            softmax_into(net.output, d, beliefs[trial])
            if label < 0:
                continue
            wrong = False
            for other in range(n_labels):
                wrong = wrong or (other != label and net.output[other] >= net.output[label])
            if wrong and not first:
                twin = _cluster_at(net, stimulus, label, n_clusters)
                if twin >= 0:
                    learner, out = twin, (out if twin == learner else 0.0)
                else:
                    _recruit(net, stimulus, label, n_clusters)
                    n_clusters += 1
                    learner, out = _compete(net, stimulus, n_clusters, beta)
                    if recompute:
                        for other in range(n_labels):
                            net.output[other] = net.weights[learner, other] * out
            _adapt(net, stimulus, label, learner, out, eta)
