"""DIVA's equations, compiled."""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Ints, Mask, kernel, step
from ..networks import softmax_into
from .equations import LEAST_ERROR, MOST_FOCUS, Inputs, Network


def run(inputs: Inputs, labels: Ints, sets: Floats, networks: Network) -> Floats:
    """The networks' mean beliefs, for each row (learning_rate, beta_val, phi) of `sets`."""
    n_labels, n_hidden, n_features = networks.decoders.shape[1:]
    net = Network(networks.encoder[0].copy(), networks.decoders[0].copy())
    shapes = (n_hidden, (n_labels, n_features), n_features, n_features, n_labels, n_labels)
    beliefs = np.zeros((len(sets), len(labels), n_labels))
    _run(inputs, labels, sets, networks, net, Activity(*map(np.empty, shapes)), beliefs)
    return beliefs


class Activity(NamedTuple):
    hidden: Floats
    outputs: Floats  # (labels, features)
    target: Floats
    focus: Floats
    closeness: Floats  # 1 / each category's error
    choice: Floats


@step
def _reconstruct(x: Floats, is_binary: Mask, net: Network, state: Activity) -> None:
    state.hidden[0] = 1.0
    for unit in range(1, len(state.hidden)):
        total = net.encoder[0, unit - 1]
        for feature in range(len(x)):
            total += (2 * x[feature] - 1) * net.encoder[1 + feature, unit - 1]
        state.hidden[unit] = 1 / (1 + math.exp(-total))
    for feature in range(len(x)):
        state.target[feature] = x[feature] if is_binary[feature] else 2 * x[feature] - 1
        for label in range(len(state.outputs)):
            total = 0.0
            for unit in range(len(state.hidden)):
                total += state.hidden[unit] * net.decoders[label, unit, feature]
            state.outputs[label, feature] = (
                1 / (1 + math.exp(-total)) if is_binary[feature] else total
            )


@step
def _choose(beta: float, phi: float, state: Activity) -> None:
    (n_labels, n_features), total = state.outputs.shape, 0.0
    for feature in range(n_features):
        gaps = 0.0
        for label in range(n_labels):
            for other in range(label):
                gaps += abs(state.outputs[label, feature] - state.outputs[other, feature])
        diversity = gaps * 2 / (n_labels * (n_labels - 1))
        state.focus[feature] = min(math.exp(beta * diversity), MOST_FOCUS)
        total += state.focus[feature]
    for label in range(n_labels):
        error = 0.0
        for feature in range(n_features):
            squared = (state.outputs[label, feature] - state.target[feature]) ** 2
            error += state.focus[feature] * max(squared, LEAST_ERROR)
        state.closeness[label] = total / error
    softmax_into(state.closeness, phi, state.choice)


@step
def _learn(x: Floats, label: int, rate: float, net: Network, state: Activity) -> None:
    for unit in range(len(state.hidden)):
        activation, blame = state.hidden[unit], 0.0
        for feature in range(len(x)):
            delta = 2 * (state.outputs[label, feature] - state.target[feature])
            blame += net.decoders[label, unit, feature] * delta
            net.decoders[label, unit, feature] -= rate * activation * delta
        if unit:
            change = rate * blame * activation * (1 - activation)
            net.encoder[0, unit - 1] -= change
            for feature in range(len(x)):
                net.encoder[1 + feature, unit - 1] -= change * (2 * x[feature] - 1)


@kernel
def _run(
    inputs: Inputs,
    labels: Ints,
    sets: Floats,
    networks: Network,
    net: Network,
    state: Activity,
    beliefs: Floats,
) -> None:
    n_runs = len(networks.encoder)
    for number, (rate, beta, phi) in enumerate(sets):
        for start in range(n_runs):
            for index in range(net.encoder.size):
                net.encoder.flat[index] = networks.encoder[start].flat[index]
            for index in range(net.decoders.size):
                net.decoders.flat[index] = networks.decoders[start].flat[index]
            for trial, label in enumerate(labels):
                _reconstruct(inputs.values[trial], inputs.is_binary, net, state)
                _choose(beta, phi, state)
                for response in range(len(state.choice)):
                    beliefs[number, trial, response] += state.choice[response] / n_runs
                if label >= 0:
                    _learn(inputs.values[trial], label, rate, net, state)
