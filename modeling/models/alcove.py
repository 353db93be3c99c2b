"""ALCOVE (Kruschke, 1992), with one hidden node for each distinct training item.

    h_j = exp(−c Σ_i α_i |x_i − node_ji|)      o = W h      P = softmax(φ o)
    ΔW = λ_w e hᵀ      Δα_i = −λ_a c Σ_j (eᵀW)_j h_j |x_i − node_ji|,  α ≥ 0

The error e is against humble targets of ±1, and both updates use the state before the trial.
"""

import math

import numpy as np

from ..compiled import Floats, Ints, kernel
from ..model import Model, Parameter, Values
from ..trials import Exemplars, Trials, exemplars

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
    work: Floats,
    output: Floats,
    beliefs: Floats,
) -> None:
    points, caps, nodes = items.points, items.caps, items.nodes
    (n_cues, n_nodes), n_labels = nodes.shape, len(weights)
    hidden, blame = work[0], work[1]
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


class Alcove(Model):
    name = "alcove"
    parameters = EXEMPLAR_PARAMETERS

    def predict(self, trials: Trials, values: Values, seed: int) -> Floats:
        items = trials.derived(exemplars)
        n_cues, n_nodes = items.nodes.shape
        beliefs = np.empty((len(trials), trials.n_labels))
        _learn(
            items,
            trials.label,
            values["c"],
            values["phi"],
            values["lambda_w"],
            values["lambda_a"],
            np.full(n_cues, 1 / n_cues),
            np.zeros((trials.n_labels, n_nodes)),
            np.empty((2, n_nodes)),
            np.empty(trials.n_labels),
            beliefs,
        )
        return beliefs
