"""SUSTAIN (Love, Medin & Gureckis, 2004), learning with feedback on nominal dimensions.

A wrong or tied answer recruits a cluster on the stimulus. Only one cluster learns on a trial.

`after_recruiting=keep` learns from the o of before the recruitment, as catlearn does, so that its
published parameters carry over. `recompute` takes o from the new cluster.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..compiled import Floats, Ints, kernel, step
from ..model import Model, Parameter, Setting, Values, Varied, needs_nominal, set_table
from ..trials import Space, Trials, nominal_cues
from .networks import humble_error, softmax

# The equations. A stimulus or a cluster's position has a unit for each value of each cue.


def distances_to(positions: Floats, stimulus: Floats, first_units: Ints) -> Floats:
    """μ_ji = ½ Σ |x − position_j| over cue i's units, as (clusters, cues)"""
    return np.asarray(np.add.reduceat(np.abs(positions - stimulus), first_units, axis=1) / 2)


def cluster_activation(mu: Floats, tuning: Floats, r: float) -> Floats:
    """A_j = Σ_i λ_i^r exp(−λ_i μ_ji) / Σ_i λ_i^r"""
    return np.asarray(np.exp(-tuning * mu) @ tuning**r / np.sum(tuning**r))


def competition(activation: Floats, beta: float) -> tuple[int, float]:
    """The most active cluster, or the oldest of a tie, and its output A^(β+1) / Σ_j A_j^β"""
    winner = int(np.argmax(activation * (1 + 1e-13) >= activation.max()))
    return winner, float(activation[winner] ** (beta + 1) / np.sum(activation**beta))


def choice_probabilities(output: Floats, d: float) -> Floats:
    """P(k) ∝ exp(d o_k), where o is the winner's weights times its output"""
    return softmax(d * output)


def weight_change(output: Floats, label: int, cluster_output: float, eta: float) -> Floats:
    """Δw_k = η (target_k − o_k) × the cluster's output, with humble targets of 1 and 0"""
    return eta * humble_error(output, label, absent=0) * cluster_output


def position_change(position: Floats, stimulus: Floats, eta: float) -> Floats:
    """Δposition = η (x − position)"""
    return eta * (stimulus - position)


def tuning_change(mu: Floats, tuning: Floats, eta: float) -> Floats:
    """Δλ_i = η exp(−λ_i μ_i) (1 − λ_i μ_i)"""
    return eta * np.exp(-tuning * mu) * (1 - tuning * mu)


class _PlainNetwork:
    def __init__(self, sizes: Sequence[int], n_labels: int, values: Values) -> None:
        self.values, self.first_units = values, np.cumsum([0, *sizes[:-1]])
        self.tuning, self.recruited_by = np.ones(len(sizes)), np.empty(0, dtype=np.int64)
        self.positions, self.weights = np.empty((0, sum(sizes))), np.empty((0, n_labels))

    def respond(self, stimulus: Floats) -> tuple[int, float]:
        mu = distances_to(self.positions, stimulus, self.first_units)
        return competition(
            cluster_activation(mu, self.tuning, self.values["r"]), self.values["beta"]
        )

    def recruit(self, stimulus: Floats, label: int) -> None:
        self.positions = np.vstack([self.positions, stimulus])
        self.weights = np.vstack([self.weights, np.zeros(self.weights.shape[1])])
        self.recruited_by = np.append(self.recruited_by, label)

    def learn(self, stimulus: Floats, label: int) -> None:
        if is_first := not len(self.positions):
            self.recruit(stimulus, label)
        cluster, strength = self.respond(stimulus)
        output, eta = self.weights[cluster] * strength, self.values["eta"]
        if not is_first and np.delete(output, label).max() >= output[label]:
            is_twin = (self.positions == stimulus).all(axis=1) & (self.recruited_by == label)
            if is_twin.any():  # it stands in for a new cluster, and outputs nothing unless it won
                twin = int(is_twin.argmax())
                cluster, strength = twin, strength if twin == cluster else 0.0
            else:
                self.recruit(stimulus, label)
                cluster, strength = self.respond(stimulus)
                if self.values["after_recruiting"] == "recompute":
                    output = self.weights[cluster] * strength
        mu = distances_to(self.positions, stimulus, self.first_units)[cluster]
        self.weights[cluster] += weight_change(output, label, strength, eta)
        self.positions[cluster] += position_change(self.positions[cluster], stimulus, eta)
        self.tuning += tuning_change(mu, self.tuning, eta)


class Sustain(Model):
    name = "sustain"
    parameters = (
        Parameter("r", 9.01245, (0.1, 30), log=True, limits=(0, math.inf), typical=(2, 15)),
        Parameter("beta", 1.252233, (0.1, 15), log=True, limits=(0, math.inf), typical=(0.7, 5)),
        Parameter("d", 16.924073, (0.5, 60), log=True, typical=(4, 25)),
        Parameter("eta", 0.092327, (0.003, 0.9), log=True, limits=(0, 1), typical=(0.03, 0.3)),
    )
    settings = (Setting("after_recruiting", "keep", ("keep", "recompute")),)

    def why_unsuitable(self, space: Space, settings: Values) -> str | None:
        return needs_nominal(space)

    def is_smooth(self, settings: Values) -> bool:
        return False

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        codes, sizes = nominal_cues(trials)
        network = _PlainNetwork(sizes, trials.n_labels, values)
        beliefs = np.full((len(trials), trials.n_labels), 1 / trials.n_labels)
        for trial, (item, label) in enumerate(zip(codes, trials.label, strict=True)):
            stimulus = np.zeros(sum(sizes))
            stimulus[network.first_units + item] = 1
            if len(network.positions):
                winner, strength = network.respond(stimulus)
                beliefs[trial] = choice_probabilities(
                    network.weights[winner] * strength, values["d"]
                )
            if label >= 0:
                network.learn(stimulus, label)
        return beliefs

    def predict(self, trials: Trials, values: Values, seed: int) -> Floats:
        beliefs: Floats = self.predict_many(trials, values, {}, seed)[0]
        return beliefs

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        stimuli, n_units = trials.derived(_one_hot_places)
        (most, n_cues), n_labels = stimuli.shape, trials.n_labels
        network = Network(
            tuning=np.empty(n_cues),
            emphasis=np.empty(n_cues),
            position=np.empty((most, n_units)),
            weights=np.empty((most, n_labels)),
            label=np.empty(most, dtype=np.int64),
            activation=np.empty(most),
            output=np.empty(n_labels),
        )
        sets = set_table(values, varied, ["r", "beta", "d", "eta"])
        beliefs = np.full((len(sets), len(trials), n_labels), 1 / n_labels)
        _learn_each(
            stimuli, trials.label, sets, values["after_recruiting"] == "recompute", network, beliefs
        )
        return beliefs


# The same, compiled.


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


@step
def _learn(
    stimuli: Ints,
    labels: Ints,
    r: float,
    beta: float,
    d: float,
    eta: float,
    recompute: bool,
    net: Network,
    beliefs: Floats,
) -> None:
    n_clusters, n_labels = 0, beliefs.shape[1]
    for trial in range(len(labels)):
        stimulus, label, first = stimuli[trial], labels[trial], n_clusters == 0
        if first and label < 0:
            continue
        if first:
            _recruit(net, stimulus, label, 0)
            n_clusters = 1
        _emphasise(net, r)
        learner, out = _compete(net, stimulus, n_clusters, beta)
        highest, total = -math.inf, 0.0
        for other in range(n_labels):
            net.output[other] = net.weights[learner, other] * out
            highest = max(highest, net.output[other])
        for other in range(n_labels):
            beliefs[trial, other] = math.exp(d * (net.output[other] - highest))
            total += beliefs[trial, other]
        wrong = False
        for other in range(n_labels):
            beliefs[trial, other] /= total
            wrong = wrong or (other != label and net.output[other] == highest)
        if label < 0:
            continue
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


@kernel
def _learn_each(
    stimuli: Ints, labels: Ints, sets: Floats, recompute: bool, net: Network, beliefs: Floats
) -> None:
    for number, (r, beta, d, eta) in enumerate(sets):
        net.tuning.fill(1.0)
        _learn(stimuli, labels, r, beta, d, eta, recompute, net, beliefs[number])
