"""SUSTAIN (Love, Medin & Gureckis, 2004), learning with feedback. Equation numbers follow catlearn.

    x           the stimulus, shaped (units,). It has a unit of 1 or 0 for each value of each cue
    position_j  cluster j's place in the same space. `positions` is (clusters, units)
    μ_ji        the distance from the stimulus to cluster j on cue i, from 0 to 1
    λ_i         the tuning of cue i, which acts as attention, shaped (cues,). It starts at 1
    A_j         the activation of cluster j
    w_jk        the association from cluster j to label k. It starts at 0
    o_k         the activation of label k: the winning cluster's w_k times its output (Eq. 7)

A wrong or tied answer recruits a cluster on the stimulus. Only one cluster learns on a trial.
"""

from collections.abc import Sequence

import numpy as np

from ...compiled import Floats, Ints
from ...model import (
    FROM_ZERO,
    PROPORTION,
    CompiledModel,
    Parameter,
    Setting,
    States,
    Values,
    Varied,
    attention_states,
    set_table,
)
from ...trials import Trials, nominal_cues
from ..networks import DECISIVENESS, humble_error, softmax
from . import kernel


def distances_to(positions: Floats, stimulus: Floats, first_units: Ints) -> Floats:
    """Eq. 4: μ_ji = ½ Σ |x − position_j| over cue i's units, as (clusters, cues)"""
    return np.asarray(np.add.reduceat(np.abs(positions - stimulus), first_units, axis=1) / 2)


def cluster_activation(mu: Floats, tuning: Floats, r: float) -> Floats:
    """Eq. 5: A_j = Σ_i λ_i^r exp(−λ_i μ_ji) / Σ_i λ_i^r"""
    return np.asarray(np.exp(-tuning * mu) @ tuning**r / np.sum(tuning**r))


def competition(activation: Floats, beta: float) -> tuple[int, float]:
    """Eq. 6: the most active cluster (the oldest of a tie), and its output A^(β+1) / Σ_j A_j^β"""
    winner = int(np.argmax(activation * (1 + 1e-13) >= activation.max()))
    return winner, float(activation[winner] ** (beta + 1) / np.sum(activation**beta))


def choice_probabilities(output: Floats, d: float) -> Floats:
    """Eq. 8: P(k) ∝ exp(d o_k)"""
    return softmax(d * output)


def weight_change(output: Floats, label: int, cluster_output: float, eta: float) -> Floats:
    """Eq. 14: Δw_k = η (t_k − o_k) × the cluster's output, with humble targets t (Eq. 9)"""
    return eta * humble_error(output, label, absent=0) * cluster_output


def position_change(position: Floats, stimulus: Floats, eta: float) -> Floats:
    """Eq. 12: Δposition = η (x − position)"""
    return eta * (stimulus - position)


def tuning_change(mu: Floats, tuning: Floats, eta: float) -> Floats:
    """Eq. 13: Δλ_i = η exp(−λ_i μ_i) (1 − λ_i μ_i)"""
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
            if is_twin.any():  # an identical cluster learns instead; its output is 0 if it lost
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


class Sustain(CompiledModel):
    """Items are stored in clusters, which compete to respond. It starts with one cluster, and
    recruits another whenever it makes an error."""

    name = "sustain"
    needs_nominal_dimensions = True
    learns_attention = True
    parameters = (
        Parameter("r", 9.01245, (0.1, 30), log=True, limits=FROM_ZERO, typical=(2, 15),
                  description="Attentional focus: how much the best-tuned dimensions dominate. At "
                  "0, all dimensions count alike."),
        Parameter("beta", 1.252233, (0.1, 15), log=True, limits=FROM_ZERO, typical=(0.7, 5),
                  description="Cluster competition. At higher values, the other clusters inhibit "
                  "the winning one less."),
        Parameter("d", 16.924073, (0.5, 60), log=True, typical=(4, 25), description=DECISIVENESS),
        Parameter("eta", 0.092327, (0.003, 0.9), log=True, limits=PROPORTION, typical=(0.03, 0.3),
                  description="The learning rate of the clusters' positions, their associations "
                  "and the dimensions' tuning."),
    )  # fmt: skip
    settings = (
        Setting("after_recruiting", "keep", ("keep", "recompute"),
                description="Which error a new cluster learns from. keep uses the one just made, "
                "as catlearn does, and recompute uses the new cluster's own."),
    )  # fmt: skip

    def is_smooth(self, settings: Values) -> bool:
        return False

    def n_scouts(self, trials: Trials) -> int:
        return 8  # its likelihood has a peak between each two jumps

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        return self._run_plainly(trials, values)[0]

    def inner_states(self, trials: Trials, values: Values, seed: int) -> States:
        _, tuning, n_clusters = self._run_plainly(trials, values)
        emphasis = (tuning / tuning.max(axis=1, keepdims=True)) ** values["r"]
        shares = emphasis / emphasis.sum(axis=1, keepdims=True)
        return attention_states(trials.space.cues, shares) | {"n_clusters": n_clusters}

    def _run_plainly(self, trials: Trials, values: Values) -> tuple[Floats, Floats, Floats]:
        """Each trial's beliefs, tuning and number of clusters."""
        codes, sizes = nominal_cues(trials)
        network = _PlainNetwork(sizes, trials.n_labels, values)
        beliefs = np.full((len(trials), trials.n_labels), 1 / trials.n_labels)
        tuning, n_clusters = np.empty(codes.shape), np.empty(len(trials))
        for trial, (item, label) in enumerate(zip(codes, trials.label, strict=True)):
            tuning[trial], n_clusters[trial] = network.tuning, len(network.positions)
            stimulus = np.zeros(sum(sizes))
            stimulus[network.first_units + item] = 1
            if len(network.positions):
                winner, strength = network.respond(stimulus)
                output = network.weights[winner] * strength
                beliefs[trial] = choice_probabilities(output, values["d"])
            if label >= 0:
                network.learn(stimulus, label)
        return beliefs, tuning, n_clusters

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        sets = set_table(values, varied, ["r", "beta", "d", "eta"])
        return kernel.run(trials, values["after_recruiting"] == "recompute", sets)
