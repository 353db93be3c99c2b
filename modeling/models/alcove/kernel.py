"""ALCOVE's equations, compiled."""

import math

import numpy as np

from ...compiled import Floats, Ints, kernel, step
from ...trials import Exemplars, Trials, exemplars
from ..networks import dot, one_humble_error, softmax_into


def run(trials: Trials, sets: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row (c, phi, lambda_w, lambda_a, r)."""
    items, n_labels = trials.derived(exemplars), trials.n_labels
    (n_cues, n_nodes), beliefs = items.nodes.shape, np.empty((len(sets), len(trials), n_labels))
    state = np.empty(n_cues), np.empty((n_labels, n_nodes)), np.empty((3, n_nodes))
    _run(items, trials.label, sets, *state, np.empty(n_labels), beliefs)
    return beliefs


@step
def _power(gap: float, r: float) -> float:
    return gap * gap if r == 2 else gap**r


@step
def _activate(
    items: Exemplars, trial: int, c: float, r: float, attention: Floats, by_node: Floats
) -> None:
    """Sets the rows of `by_node`: h_j, a blame of 0, and the factor by which r scales ∂d_j/∂α_i."""
    hidden, blame, factors = by_node[0], by_node[1], by_node[2]
    for node in range(len(hidden)):
        hidden[node], blame[node], factors[node] = 0.0, 0.0, 1.0
    for cue in range(len(attention)):
        x, cap, nodes = items.points[trial, cue], items.caps[cue], items.nodes[cue]
        if r == 1:
            for node in range(len(hidden)):
                hidden[node] += attention[cue] * min(abs(x - nodes[node]), cap)
        else:
            for node in range(len(hidden)):
                hidden[node] += attention[cue] * _power(min(abs(x - nodes[node]), cap), r)
    for node in range(len(hidden) if r != 1 else 0):
        total = hidden[node]
        hidden[node] = math.sqrt(total) if r == 2 else total ** (1 / r)
        factors[node] = hidden[node] / (r * total) if total > 0 else 0.0
    for node in range(len(hidden)):
        hidden[node] = math.exp(-c * hidden[node])


@step
def _attend(
    items: Exemplars, trial: int, rate: float, r: float, attention: Floats, by_node: Floats
) -> None:
    blame, factors = by_node[1], by_node[2]
    for cue in range(len(attention)):
        x, cap, nodes, slope = items.points[trial, cue], items.caps[cue], items.nodes[cue], 0.0
        if r == 1:
            for node in range(len(blame)):
                slope += blame[node] * min(abs(x - nodes[node]), cap)
        else:
            for node in range(len(blame)):
                slope += blame[node] * factors[node] * _power(min(abs(x - nodes[node]), cap), r)
        attention[cue] = max(0.0, attention[cue] - rate * slope)


@kernel
def _run(
    items: Exemplars,
    labels: Ints,
    sets: Floats,
    attention: Floats,
    weights: Floats,
    by_node: Floats,
    output: Floats,
    beliefs: Floats,
) -> None:
    hidden, blame = by_node[0], by_node[1]
    for number, (c, phi, lambda_w, lambda_a, r) in enumerate(sets):
        attention.fill(1 / len(attention))
        weights.fill(0.0)
        for trial, target in enumerate(labels):
            _activate(items, trial, c, r, attention, by_node)
            for label in range(len(output)):
                output[label] = dot(weights[label], hidden)
            softmax_into(output, phi, beliefs[number, trial])
            if target < 0:
                continue
            for label in range(len(output)):
                error = one_humble_error(output[label], label == target)
                for node in range(len(hidden)):
                    blame[node] += error * weights[label, node] * hidden[node]
                    weights[label, node] += lambda_w * error * hidden[node]
            _attend(items, trial, lambda_a * c, r, attention, by_node)
