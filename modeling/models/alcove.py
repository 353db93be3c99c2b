"""ALCOVE (Kruschke, 1992): exemplar nodes, with attention and associations learnt from error.

There is one hidden node for each distinct training item. Both kinds of learning use the state of
before the trial.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import Floats, Ints, kernel
from ..model import Model, Parameter, Values, Varied, set_table
from ..trials import Exemplars, Trials, exemplars
from .networks import humble_error, softmax

# The equations. `distances` is (nodes, cues), and `weights` is (labels, nodes).


def hidden_activation(distances: Floats, attention: Floats, c: float) -> Floats:
    """h_j = exp(−c Σ_i α_i |x_i − node_ji|)"""
    return np.exp(-c * distances @ attention)


def choice_probabilities(output: Floats, phi: float) -> Floats:
    """P(k) ∝ exp(φ o_k), where o = W h"""
    return softmax(phi * output)


def weight_change(error: Floats, hidden: Floats, lambda_w: float) -> Floats:
    """Δw_kj = λ_w e_k h_j"""
    return lambda_w * np.outer(error, hidden)


def attention_change(
    blame: Floats, hidden: Floats, distances: Floats, c: float, lambda_a: float
) -> Floats:
    """Δα_i = −λ_a c Σ_j blame_j h_j |x_i − node_ji|, where blame_j = Σ_k e_k w_kj"""
    return -lambda_a * c * (blame * hidden) @ distances


EXEMPLAR_PARAMETERS = (
    Parameter("c", 5.8219, (0.3, 30), log=True, typical=(2, 10)),
    Parameter("phi", 1.9539, (0.2, 12), log=True, typical=(1, 4)),
    Parameter(
        "lambda_w", 0.0754, (0.002, 0.8), log=True, limits=(0, math.inf), typical=(0.02, 0.3)
    ),
    Parameter(
        "lambda_a", 0.9856, (0.0005, 2), log=True, limits=(0, math.inf), typical=(0.003, 0.3)
    ),
)


class Alcove(Model):
    name = "alcove"
    parameters = EXEMPLAR_PARAMETERS

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        items, k = exemplars(trials), _rates(values)
        attention, weights = _untrained(items, trials.n_labels)
        beliefs = np.empty((len(trials), trials.n_labels))
        for trial, label in enumerate(trials.label):
            distances = items.distances(trial)
            hidden = hidden_activation(distances, attention, k.c)
            output = weights @ hidden
            beliefs[trial] = choice_probabilities(output, k.phi)
            if label >= 0:
                error = humble_error(output, label)
                change = attention_change(error @ weights, hidden, distances, k.c, k.lambda_a)
                attention = np.maximum(attention + change, 0)
                weights = weights + weight_change(error, hidden, k.lambda_w)
        return beliefs

    def predict(self, trials: Trials, values: Values, seed: int) -> Floats:
        items = trials.derived(exemplars)
        n_nodes, beliefs = items.nodes.shape[1], np.empty((len(trials), trials.n_labels))
        room = np.empty(n_nodes), np.empty(n_nodes), np.empty(trials.n_labels)
        _learn(
            items,
            trials.label,
            *_rates(values),
            *_untrained(items, trials.n_labels),
            *room,
            beliefs,
        )
        return beliefs

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        items, sets = trials.derived(exemplars), set_table(values, varied, Rates._fields)
        n_nodes, beliefs = items.nodes.shape[1], np.empty((len(sets), len(trials), trials.n_labels))
        room = np.empty(n_nodes), np.empty(n_nodes), np.empty(trials.n_labels)
        _learn_each(items, trials.label, sets, *_untrained(items, trials.n_labels), *room, beliefs)
        return beliefs


class Rates(NamedTuple):
    c: float
    phi: float
    lambda_w: float
    lambda_a: float


def _rates(values: Values) -> Rates:
    return Rates(values["c"], values["phi"], values["lambda_w"], values["lambda_a"])


def _untrained(items: Exemplars, n_labels: int) -> tuple[Floats, Floats]:
    """Attention is even, and the weights are 0."""
    n_cues, n_nodes = items.nodes.shape
    return np.full(n_cues, 1 / n_cues), np.zeros((n_labels, n_nodes))


# The same, compiled.


@kernel
def _learn(
    items: Exemplars,
    labels: Ints,
    c: float,
    phi: float,
    lambda_w: float,
    lambda_a: float,
    attention: Floats,
    weights: Floats,
    hidden: Floats,
    blame: Floats,
    output: Floats,
    beliefs: Floats,
) -> None:
    points, caps, nodes = items.points, items.caps, items.nodes
    (n_cues, n_nodes), n_labels = nodes.shape, len(weights)
    for trial in range(len(labels)):
        for node in range(n_nodes):
            hidden[node], blame[node] = 0.0, 0.0
        for cue in range(n_cues):
            x, cap, scale = points[trial, cue], caps[cue], c * attention[cue]
            for node in range(n_nodes):
                hidden[node] -= scale * min(abs(x - nodes[cue, node]), cap)
        for node in range(n_nodes):
            hidden[node] = math.exp(hidden[node])

        highest, total = -math.inf, 0.0
        for label in range(n_labels):
            activation = 0.0
            for node in range(n_nodes):
                activation += weights[label, node] * hidden[node]
            output[label], highest = activation, max(highest, activation)
        for label in range(n_labels):
            beliefs[trial, label] = math.exp(phi * (output[label] - highest))
            total += beliefs[trial, label]
        for label in range(n_labels):
            beliefs[trial, label] /= total
        if labels[trial] < 0:
            continue

        for label in range(n_labels):
            if label == labels[trial]:
                error = max(0.0, 1 - output[label])
            else:
                error = min(0.0, -1 - output[label])
            for node in range(n_nodes):
                blame[node] += error * weights[label, node] * hidden[node]
                weights[label, node] += lambda_w * error * hidden[node]
        for cue in range(n_cues):
            x, cap, slope = points[trial, cue], caps[cue], 0.0
            for node in range(n_nodes):
                slope += blame[node] * min(abs(x - nodes[cue, node]), cap)
            attention[cue] = max(0.0, attention[cue] - lambda_a * c * slope)


@kernel
def _learn_each(
    items: Exemplars,
    labels: Ints,
    sets: Floats,
    attention: Floats,
    weights: Floats,
    hidden: Floats,
    blame: Floats,
    output: Floats,
    beliefs: Floats,
) -> None:
    for number, (c, phi, lambda_w, lambda_a) in enumerate(sets):
        attention.fill(1 / len(attention))
        weights.fill(0.0)
        _learn(
            items,
            labels,
            c,
            phi,
            lambda_w,
            lambda_a,
            attention,
            weights,
            hidden,
            blame,
            output,
            beliefs[number],
        )
