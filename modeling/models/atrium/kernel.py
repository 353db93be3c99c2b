"""ATRIUM's equations, compiled across sets. Its exemplar module takes ALCOVE's steps."""

from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Ints, kernel, step
from ...lanes.layout import beliefs_by_set, in_blocks, lane_arrays
from ...lanes.vectors import LaneArray, as_lanes, clear
from ...trials import Exemplars, Trials, exemplars, unit_features
from ..alcove.kernel import activate, associate, attend
from ..network_steps import dot, logistic, measure_gaps, one_humble_error, softmax_into
from .equations import Constants, Network


def run(trials: Trials, sets: Floats, boundaries: Floats, n_gated: int) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row of `Constants` in `sets`. `boundaries`
    holds γ_r (x + β_r) as weights and a constant, shaped (sets, rules, dimensions + 1)."""
    items, n_labels, blocks = trials.derived(exemplars), trials.n_labels, in_blocks(sets)
    (n_cues, n_nodes), n_rules = items.nodes.shape, boundaries.shape[1]
    net = lane_arrays((n_cues,), (n_labels, n_nodes), (n_rules, n_labels, 2), (n_gated, n_nodes))
    by_node, by_module = [(n_nodes,)] * 2, [(1 + n_rules,)] * 3
    shapes = *by_node, (n_rules,), (1 + n_rules, n_labels), *by_module, (n_labels,)
    beliefs, *state = lane_arrays((len(trials), n_labels, len(blocks)), *shapes)
    arrays = blocks, in_blocks(boundaries), Network(*net), Activity(*state), beliefs
    _run(items, trials.derived(unit_features), trials.label, np.empty((n_cues, n_nodes)), arrays)
    return beliefs_by_set(beliefs, len(sets))


class Activity(NamedTuple):
    hidden: LaneArray  # (nodes,)
    blame: LaneArray  # (nodes,) the objective's slope with respect to each hidden node
    rules: LaneArray  # (rules,) each one's "large" node
    output: LaneArray  # (modules, labels)
    score: LaneArray  # (modules,) the log of the gate, but for a constant
    gate: LaneArray  # (modules,)
    share: LaneArray  # (modules,) each module's share of the gate-weighted accuracy
    choice: LaneArray  # (labels,)


@step
def _respond(params: Constants, net: Network, state: Activity, beliefs: LaneArray) -> None:
    hidden, rules = state.hidden, state.rules
    for label in range(len(beliefs)):
        state.output[0, label], beliefs[label] = dot(net.weights[label], hidden), 0.0
        for rule in range(len(rules)):
            large, small = net.rule_weights[rule, label, 0], net.rule_weights[rule, label, 1]
            state.output[1 + rule, label] = large * rules[rule] + small * (1 - rules[rule])
    for module in range(len(state.gate)):
        score = dot(net.gate_weights[module], hidden) if module < len(net.gate_weights) else 0.0
        state.score[module] = params.gamma_g * (score if module else score + params.beta_g)
    softmax_into(state.score, 1.0, state.gate)
    for module in range(len(state.gate)):
        softmax_into(state.output[module], params.phi, state.choice)
        for label in range(len(beliefs)):
            beliefs[label] += state.gate[module] * state.choice[label]


@step
def _learn(target: int, params: Constants, net: Network, state: Activity) -> None:
    """Changes every weight, and sets the blame. Each output becomes its error."""
    hidden, blame, rules, errors = state.hidden, state.blame, state.rules, state.output
    for module in range(len(state.gate)):
        for label in range(len(net.weights)):
            errors[module, label] = one_humble_error(errors[module, label], label == target)
        cost = params.cost_r if module else params.cost_e
        state.share[module] = state.score[module] - 0.5 * cost * dot(errors[module], errors[module])
    softmax_into(state.share, 1.0, state.share)
    for label in range(len(net.weights)):
        slope = state.share[0] * params.cost_e * errors[0, label]
        associate(slope, params.lambda_w * slope, hidden, net.weights[label], blame)
        for rule in range(len(rules)):
            change = (
                params.lambda_r * params.cost_r * state.share[1 + rule] * errors[1 + rule, label]
            )
            net.rule_weights[rule, label, 0] += change * rules[rule]
            net.rule_weights[rule, label, 1] += change * (1 - rules[rule])
    for module in range(len(net.gate_weights)):
        slope = params.gamma_g * (state.share[module] - state.gate[module])
        weights = net.gate_weights[module]
        associate(params.through_gate * slope, params.lambda_g * slope, hidden, weights, blame)


@kernel
def _run(
    items: Exemplars,
    features: Floats,
    labels: Ints,
    gaps: Floats,
    arrays: tuple[Floats, Floats, Network, Activity, Floats],
) -> None:
    blocks, boundaries, net, state, beliefs = as_lanes(arrays)
    for block in range(len(blocks)):
        c, phi, rate_w, rate_a, rate_r, rate_g, gamma_g, beta_g, cost_e, cost_r, switch = blocks[
            block
        ]
        params = Constants(
            c, phi, rate_w, rate_a, rate_r, rate_g, gamma_g, beta_g, cost_e, cost_r, switch
        )
        for cue in range(len(net.attention)):
            net.attention[cue] = 1 / len(net.attention)
        clear(net.weights)
        clear(net.rule_weights)
        clear(net.gate_weights)
        clear(state.blame)
        for trial, target in enumerate(labels):
            measure_gaps(items, trial, len(state.hidden), gaps)
            activate(gaps, c, net.attention, state.hidden)
            for rule in range(len(state.rules)):
                boundary = boundaries[block, rule]
                state.rules[rule] = logistic(dot(features[trial], boundary) + boundary[-1])
            _respond(params, net, state, beliefs[trial, :, block])
            if target >= 0:
                _learn(target, params, net, state)
                attend(gaps, rate_a * c, state.hidden, state.blame, net.attention)
