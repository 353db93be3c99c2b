"""DIVA's equations, compiled across sets."""

from typing import NamedTuple

from ...compiled import Floats, Ints, Mask, kernel, step
from ...lanes.functions import exp
from ...lanes.layout import beliefs_by_set, in_blocks, lane_arrays
from ...lanes.vectors import LaneArray, Lanes, as_lanes, clear, maximum, minimum, multiply_add
from ..network_steps import dot, logistic, softmax_into
from .equations import LEAST_ERROR, MOST_FOCUS, Inputs, Network


def run(inputs: Inputs, labels: Ints, sets: Floats, networks: Network) -> Floats:
    """The networks' mean beliefs, for each row (learning_rate, beta_val, phi) of `sets`."""
    (n_labels, n_hidden, n_features), blocks = networks.decoders.shape[1:], in_blocks(sets)
    net = Network(*lane_arrays(networks.encoder.shape[1:], networks.decoders.shape[1:]))
    shapes = (n_hidden,), (n_labels, n_features), (n_features,), (n_labels,)
    beliefs, *state = lane_arrays((len(labels), n_labels, len(blocks)), *shapes)
    _run(inputs, labels, networks, (blocks, net, Activity(*state), beliefs))
    return beliefs_by_set(beliefs, len(sets))


class Activity(NamedTuple):
    hidden: LaneArray
    errors: LaneArray  # (labels, features) each reconstruction minus its target
    focus: LaneArray
    choice: LaneArray


@step
def _reconstruct(x: Floats, is_binary: Mask, net: Network, state: Activity) -> None:
    hidden, errors = state.hidden, state.errors
    hidden[0] = 1.0
    for unit in range(len(hidden) - 1):
        total = net.encoder[0, unit]
        for feature in range(len(x)):
            total = multiply_add(2 * x[feature] - 1, net.encoder[1 + feature, unit], total)
        hidden[1 + unit] = logistic(total)
    for label in range(len(errors)):
        for feature in range(len(x)):
            errors[label, feature] = dot(hidden, net.decoders[label, :, feature])
    for label in range(len(errors)):
        for feature in range(len(x)):
            if is_binary[feature]:
                errors[label, feature] = logistic(errors[label, feature]) - x[feature]
            else:
                errors[label, feature] -= 2 * x[feature] - 1


@step
def _choose(beta: Lanes, phi: Lanes, state: Activity) -> None:
    (n_labels, n_features), total = state.errors.shape, 0.0
    per_pair = beta * (2 / (n_labels * (n_labels - 1)))
    for feature in range(n_features):
        gaps = 0.0
        for label in range(n_labels):
            for other in range(label):
                gaps += abs(state.errors[label, feature] - state.errors[other, feature])
        state.focus[feature] = minimum(exp(per_pair * gaps), MOST_FOCUS)
        total += state.focus[feature]
    for label in range(n_labels):
        error = 0.0
        for feature in range(n_features):
            squared = state.errors[label, feature] * state.errors[label, feature]
            error = multiply_add(state.focus[feature], maximum(squared, LEAST_ERROR), error)
        state.choice[label] = total / error
    softmax_into(state.choice, phi, state.choice)


@step
def _learn(x: Floats, label: int, rate: Lanes, net: Network, state: Activity) -> None:
    errors = state.errors[label]
    for unit in range(len(state.hidden)):
        activation, weights = state.hidden[unit], net.decoders[label, unit]
        pace, blame = -2 * rate * activation, dot(weights, errors)
        for feature in range(len(x)):
            weights[feature] = multiply_add(pace, errors[feature], weights[feature])
        if unit:
            change, encoder = pace * blame * (1 - activation), net.encoder[:, unit - 1]
            encoder[0] += change
            for feature in range(len(x)):
                encoder[1 + feature] = multiply_add(
                    change, 2 * x[feature] - 1, encoder[1 + feature]
                )


@step
def _start(networks: Network, run: int, net: Network) -> None:
    for row in range(net.encoder.shape[0]):
        for unit in range(net.encoder.shape[1]):
            net.encoder[row, unit] = networks.encoder[run, row, unit]
    for label in range(net.decoders.shape[0]):
        for unit in range(net.decoders.shape[1]):
            for feature in range(net.decoders.shape[2]):
                net.decoders[label, unit, feature] = networks.decoders[run, label, unit, feature]


@kernel
def _run(
    inputs: Inputs,
    labels: Ints,
    networks: Network,
    arrays: tuple[Floats, Network, Activity, Floats],
) -> None:
    blocks, net, state, beliefs = as_lanes(arrays)
    n_runs = len(networks.encoder)
    clear(beliefs)
    for block in range(len(blocks)):
        rate, beta, phi = blocks[block]
        for run in range(n_runs):
            _start(networks, run, net)
            for trial, label in enumerate(labels):
                _reconstruct(inputs.values[trial], inputs.is_binary, net, state)
                if label >= 0:
                    _learn(inputs.values[trial], label, rate, net, state)
                _choose(beta, phi, state)  # from the errors of before learning
                for response in range(len(state.choice)):
                    beliefs[trial, response, block] += state.choice[response] * (1 / n_runs)
