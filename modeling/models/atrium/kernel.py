"""ATRIUM's equations, compiled."""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Ints, kernel, step
from ...trials import Exemplars
from ..networks import dot, one_humble_error, softmax_into
from .equations import Constants, Network


def run(items: Exemplars, rules: Floats, labels: Ints, sets: Floats, net: Network) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row of `Constants` in `sets`. `rules` holds
    the rules' activations as (sets, trials, rules), and `net` is overwritten."""
    (n_labels, n_nodes), n_modules = net.weights.shape, 1 + len(net.rule_weights)
    shapes = (n_nodes, n_nodes, (n_modules, n_labels), n_modules, n_modules, n_labels)
    beliefs = np.zeros((len(sets), len(labels), n_labels))
    _run(items, rules, labels, sets, net, Activity(*map(np.empty, shapes)), beliefs)
    return beliefs


class Activity(NamedTuple):
    hidden: Floats  # (nodes,)
    blame: Floats  # (nodes,) the objective's slope with respect to each hidden node
    output: Floats  # (modules, labels)
    gate: Floats  # (modules,)
    share: Floats  # (modules,) each module's share of the gate-weighted accuracy
    choice: Floats  # (labels,)


@step
def _activate(
    items: Exemplars, trial: int, rules: Floats, params: Constants, net: Network, state: Activity
) -> None:
    hidden = state.hidden
    for node in range(len(hidden)):
        hidden[node] = 0.0
    for cue in range(len(items.caps)):
        x, cap, scale = items.points[trial, cue], items.caps[cue], params.c * net.attention[cue]
        for node in range(len(hidden)):
            hidden[node] -= scale * min(abs(x - items.nodes[cue, node]), cap)
    for node in range(len(hidden)):
        hidden[node] = math.exp(hidden[node])
    for label in range(len(net.weights)):
        state.output[0, label] = dot(net.weights[label], hidden)
        for rule in range(len(rules)):
            large, small = net.rule_weights[rule, label, 0], net.rule_weights[rule, label, 1]
            state.output[1 + rule, label] = large * rules[rule] + small * (1 - rules[rule])
    for module in range(len(state.gate)):
        gated = module < len(net.gate_weights)
        state.gate[module] = dot(net.gate_weights[module], hidden) if gated else 0.0
    state.gate[0] += params.beta_g
    softmax_into(state.gate, params.gamma_g, state.gate)


@step
def _update(
    items: Exemplars,
    trial: int,
    rules: Floats,
    target: int,
    params: Constants,
    net: Network,
    state: Activity,
) -> None:
    hidden, blame, n_labels = state.hidden, state.blame, len(net.weights)
    for module in range(len(state.gate)):
        squared = 0.0
        for label in range(n_labels):
            squared += one_humble_error(state.output[module, label], label == target) ** 2
        cost = params.cost_r if module else params.cost_e
        state.share[module] = math.log(state.gate[module]) - 0.5 * cost * squared
    softmax_into(state.share, 1.0, state.share)

    for node in range(len(hidden)):
        blame[node] = 0.0
    for label in range(n_labels):
        slope = (
            state.share[0]
            * params.cost_e
            * one_humble_error(state.output[0, label], label == target)
        )
        for node in range(len(hidden)):
            blame[node] += slope * net.weights[label, node]
            net.weights[label, node] += params.lambda_w * slope * hidden[node]
        for rule in range(len(rules)):
            error = one_humble_error(state.output[1 + rule, label], label == target)
            change = params.lambda_r * state.share[1 + rule] * params.cost_r * error
            net.rule_weights[rule, label, 0] += change * rules[rule]
            net.rule_weights[rule, label, 1] += change * (1 - rules[rule])
    for module in range(len(net.gate_weights)):
        slope = params.gamma_g * (state.share[module] - state.gate[module])
        for node in range(len(hidden)):
            blame[node] += params.through_gate * slope * net.gate_weights[module, node]
            net.gate_weights[module, node] += params.lambda_g * slope * hidden[node]
    for cue in range(len(items.caps)):
        x, cap, slope = items.points[trial, cue], items.caps[cue], 0.0
        for node in range(len(hidden)):
            slope += blame[node] * hidden[node] * min(abs(x - items.nodes[cue, node]), cap)
        net.attention[cue] = max(0.0, net.attention[cue] - params.lambda_a * params.c * slope)


@kernel
def _run(
    items: Exemplars,
    rules: Floats,
    labels: Ints,
    sets: Floats,
    net: Network,
    state: Activity,
    beliefs: Floats,
) -> None:
    for number, row in enumerate(sets):
        net.attention.fill(1 / len(net.attention))
        net.weights.fill(0.0)
        net.rule_weights.fill(0.0)
        net.gate_weights.fill(0.0)
        c, phi, rate_w, rate_a, rate_r, rate_g, gamma_g, beta_g, cost_e, cost_r, switch = row
        params = Constants(
            c, phi, rate_w, rate_a, rate_r, rate_g, gamma_g, beta_g, cost_e, cost_r, switch
        )
        for trial, target in enumerate(labels):
            _activate(items, trial, rules[number, trial], params, net, state)
            for module in range(len(state.gate)):
                softmax_into(state.output[module], params.phi, state.choice)
                for label in range(len(state.choice)):
                    beliefs[number, trial, label] += state.gate[module] * state.choice[label]
            if target >= 0:
                _update(items, trial, rules[number, trial], target, params, net, state)
