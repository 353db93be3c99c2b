"""The generalized context model (Nosofsky, 1986), over every presentation so far.

Weights are divided by their sum, so a fit holds the first at 1. It guesses until it has seen
every category, since a category with no exemplars would otherwise be impossible.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..compiled import Floats, Ints, kernel
from ..model import Model, Parameter, Setting, Values, Varied, set_table
from ..trials import Exemplars, Space, Trials, exemplars_met, first_informed_trial
from .guess import bias_parameters, biases

# The equations


def similarity_to(distances: Floats, weights: Floats, c: float, r: float) -> Floats:
    """s_j = exp(−c (Σ_i w_i |x_i − y_ji|^r)^(1/r)), for `distances` of (exemplars, cues)"""
    return np.exp(-c * (distances**r @ weights) ** (1 / r))


def choice_probabilities(evidence: Floats, bias: Floats, gamma: Floats | float) -> Floats:
    """P(k) ∝ bias_k evidence_k^γ, where evidence_k = Σ s_j over category k's exemplars"""
    ones = np.ones((bias.shape[-1], 1))  # a product sums short rows faster than sum() does
    strength = (evidence / (evidence @ ones)) ** gamma * bias
    return np.asarray(strength / (strength @ ones))


class Gcm(Model):
    name = "gcm"
    learns_from_inference = True
    settings = (Setting("attention_weights", "fitted", ("fitted", "fixed")),)

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        return [
            Parameter("c", 5, (0.3, 100), log=True, typical=(3, 20)),
            Parameter("gamma", 1, (0.1, 20), log=True, typical=(0.7, 3)),
            Parameter("r", 1, (1, 2), free=False, limits=(1, 10)),
            *(
                Parameter(
                    f"w_{cue}",
                    1,
                    (0.02, 50),
                    log=True,
                    free=place > 0 and settings["attention_weights"] == "fitted",
                    limits=(0, math.inf),
                    typical=(0.2, 5),
                )
                for place, cue in enumerate(space.cues)
            ),
            *bias_parameters(space, free=False),
        ]

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        items, weights = exemplars_met(trials), _weights(trials.space, values)
        evidence = np.ones((len(trials), trials.n_labels))
        for trial in range(first_informed_trial(trials), len(trials)):
            taught = np.flatnonzero(trials.label[:trial] >= 0)
            distances = items.distances(trial)[items.node_of_trial[taught]]
            similarity = similarity_to(distances, weights, values["c"], values["r"])
            evidence[trial] = np.bincount(trials.label[taught], similarity)
        return choice_probabilities(evidence, biases(trials.space, values, {}), values["gamma"])

    def predict(self, trials: Trials, values: Values, seed: int) -> Floats:
        items = trials.derived(exemplars_met)
        n_nodes = items.nodes.shape[1]
        evidence = np.ones((len(trials), trials.n_labels))
        _compare(
            items,
            trials.label,
            trials.derived(first_informed_trial),
            values["c"],
            values["r"],
            _weights(trials.space, values),
            np.zeros((trials.n_labels, n_nodes)),
            np.empty(n_nodes),
            evidence,
        )
        return choice_probabilities(evidence, biases(trials.space, values, {}), values["gamma"])

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        items, space = trials.derived(exemplars_met), trials.space
        weights = set_table(values, varied, [f"w_{cue}" for cue in space.cues])
        totals, n_nodes = weights.sum(axis=1, keepdims=True), items.nodes.shape[1]
        evidence = np.ones((len(weights), len(trials), trials.n_labels))
        _compare_each(
            items,
            trials.label,
            trials.derived(first_informed_trial),
            set_table(values, varied, ["c", "r"]),
            weights / np.where(totals > 0, totals, 1),
            np.empty((trials.n_labels, n_nodes)),
            np.empty(n_nodes),
            evidence,
        )
        gamma = set_table(values, varied, ["gamma"])[:, None]
        return choice_probabilities(evidence, biases(space, values, varied)[:, None], gamma)


def _weights(space: Space, values: Values) -> Floats:
    weights = np.array([values[f"w_{cue}"] for cue in space.cues])
    return np.asarray(weights / (weights.sum() or 1))


# The evidence, compiled. `memory` counts each item's presentations under each label.


@kernel
def _compare(
    items: Exemplars,
    labels: Ints,
    first_informed: int,
    c: float,
    r: float,
    weights: Floats,
    memory: Floats,
    similarity: Floats,
    evidence: Floats,
) -> None:
    n_seen = 0
    for trial in range(len(labels)):
        if trial >= first_informed:
            for node in range(n_seen):
                similarity[node] = 0.0
            for cue in range(len(weights)):
                x, cap = items.points[trial, cue], items.caps[cue]
                for node in range(n_seen):
                    gap = min(abs(x - items.nodes[cue, node]), cap)
                    similarity[node] += weights[cue] * (gap if r == 1 else gap**r)
            nearest = math.inf
            for node in range(n_seen):
                if r != 1:
                    similarity[node] **= 1 / r
                nearest = min(nearest, similarity[node])
            for node in range(n_seen):  # relative to the nearest, so that they cannot all vanish
                similarity[node] = math.exp(-c * (similarity[node] - nearest))
            for label in range(len(memory)):
                total = 0.0
                for node in range(n_seen):
                    total += memory[label, node] * similarity[node]
                evidence[trial, label] = total
        if labels[trial] >= 0:
            memory[labels[trial], items.node_of_trial[trial]] += 1
            n_seen = max(n_seen, items.node_of_trial[trial] + 1)


@kernel
def _compare_each(
    items: Exemplars,
    labels: Ints,
    first_informed: int,
    sets: Floats,
    weights: Floats,
    memory: Floats,
    similarity: Floats,
    evidence: Floats,
) -> None:
    for number, (c, r) in enumerate(sets):
        memory.fill(0.0)
        _compare(
            items,
            labels,
            first_informed,
            c,
            r,
            weights[number],
            memory,
            similarity,
            evidence[number],
        )
