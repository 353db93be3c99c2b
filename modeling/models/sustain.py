"""SUSTAIN (Love, Medin & Gureckis, 2004), learning with feedback on nominal dimensions.

    μ_i = half the distance on dimension i       A = Σ λ_i^r exp(−λ_i μ_i) / Σ λ_i^r
    the most active cluster outputs A^(β+1) / Σ A^β       o = w × output       P = softmax(d o)

A wrong or tied answer recruits a cluster on the stimulus. Only one cluster learns on a trial:

    Δposition = η (x − position)     Δλ = η exp(−λμ) (1 − λμ)     Δw = η (target − o) × output

`after_recruiting=keep` learns from the o of before the recruitment, as catlearn does, so that its
published parameters carry over. `recompute` takes o from the new cluster.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import Floats, Ints, kernel, step
from ..model import Model, Parameter, Setting, Values, needs_nominal
from ..trials import Space, Trials, nominal_cues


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

    def predict(self, trials: Trials, values: Values, seed: int) -> Floats:
        stimuli, n_units = trials.derived(_one_hot_places)
        (most, n_cues), n_labels = stimuli.shape, trials.n_labels
        network = Network(
            tuning=np.ones(n_cues),
            emphasis=np.empty(n_cues),
            position=np.zeros((most, n_units)),
            weights=np.zeros((most, n_labels)),
            label=np.empty(most, dtype=np.int64),
            activation=np.empty(most),
            output=np.empty(n_labels),
        )
        beliefs = np.full((len(trials), n_labels), 1 / n_labels)
        r, beta, d, eta = values["r"], values["beta"], values["d"], values["eta"]
        recompute = values["after_recruiting"] == "recompute"
        _learn(stimuli, trials.label, r, beta, d, eta, recompute, network, beliefs)
        return beliefs
