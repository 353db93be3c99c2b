"""ATRIUM (Erickson & Kruschke, 1998). Equation numbers follow Schlegelmilch's draft for catlearn.

    x       the stimulus's position across a rule's boundary, on a scale of 0..1
    r       a rule's "large" node. Its "small" node is 1 − r. `rule_nodes` is (rules, 2)
    h       ALCOVE's exemplar nodes, shaped (nodes,). Eq. 3 halves the distance, and sortal does not
    m       a module: 0 is the exemplars, and the others are rules
    o_m, t  a module's outputs and their humble targets (Eq. 7), shaped (labels,)
    V       the weights from the exemplar nodes to the gate
    g_m     the gate's share for module m, shaped (modules,)
    σ       the logistic function

Every weight starts at 0, and follows the gradient of log Σ_m g_m A_m (Eq. 11), the log of the
gate-weighted accuracy. In the published model, attention follows only the part of that gradient
which runs through the outputs (Eq. 14), and not the part through the gate.

`rules=single` is the published model: one rule, whose gate weights stay 0, so the gate is logistic.
`rules=gated` reconstructs the model that Navarro (2010) describes, whose equations we have not
seen: two rules, each a line through the first two dimensions, and a gate that learns both.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import Floats
from ..alcove.model import attention_change, hidden_activation, weight_change
from ..networks import humble_error, softmax


class Constants(NamedTuple):
    """The values of the parameters, which `model.py` describes."""

    c: float
    phi: float
    lambda_w: float
    lambda_a: float
    lambda_r: float
    lambda_g: float
    gamma_g: float
    beta_g: float
    cost_e: float
    cost_r: float
    through_gate: float  # 1 if attention learns through the gate too, and else 0


class Network(NamedTuple):
    """All that is learnt."""

    attention: Floats  # (cues,)
    weights: Floats  # (labels, nodes)
    rule_weights: Floats  # (rules, labels, 2)
    gate_weights: Floats  # (gated modules, nodes)


def rule_activation(distance: Floats, gamma_r: Floats) -> Floats:
    """Eq. 1: r = σ(γ_r (x + β_r)), for a `distance` of x + β_r"""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * gamma_r * distance))


def module_outputs(hidden: Floats, rule_nodes: Floats, net: Network) -> Floats:
    """Eqs. 2 and 4: o_m = W_m × the module's nodes, as (modules, labels)"""
    return np.vstack([net.weights @ hidden, np.einsum("mkn,mn->mk", net.rule_weights, rule_nodes)])


def gate(hidden: Floats, net: Network, params: Constants) -> Floats:
    """Eq. 5: g = softmax(γ_g (V h + β_g)), where β_g favours the exemplar module"""
    scores = np.zeros(1 + len(net.rule_weights))
    scores[: len(net.gate_weights)] = net.gate_weights @ hidden
    scores[0] += params.beta_g
    return softmax(params.gamma_g * scores)


def choice_probabilities(outputs: Floats, gates: Floats, phi: float) -> Floats:
    """Eq. 6: P = Σ_m g_m softmax(φ o_m)"""
    return np.asarray(gates @ np.array([softmax(phi * output) for output in outputs]))


def responsibility(errors: Floats, gates: Floats, costs: Floats) -> Floats:
    """g_m A_m / Σ g A, where the accuracy A_m = exp(−½ cost_m ‖t − o_m‖²) (Eqs. 9 and 10)"""
    return softmax(np.log(gates) - 0.5 * costs * (errors**2).sum(axis=1))


def after_learning(
    distances: Floats, rule_nodes: Floats, label: int, net: Network, params: Constants
) -> Network:
    """One step up the gradient: Eq. 14 for attention, and Eqs. 13, 12 and 15 for the weights."""
    hidden = hidden_activation(distances, net.attention, params.c)
    gates = gate(hidden, net, params)
    errors = np.array(
        [humble_error(output, label) for output in module_outputs(hidden, rule_nodes, net)]
    )
    costs = np.array([params.cost_e, *[params.cost_r] * len(rule_nodes)])
    shares = responsibility(errors, gates, costs)
    by_output = (shares * costs)[:, None] * errors
    by_gate = params.gamma_g * (shares - gates)[: len(net.gate_weights)]
    blame = by_output[0] @ net.weights + params.through_gate * by_gate @ net.gate_weights
    return Network(
        np.maximum(
            net.attention + attention_change(blame, hidden, distances, params.c, params.lambda_a), 0
        ),
        net.weights + weight_change(by_output[0], hidden, params.lambda_w),
        net.rule_weights + params.lambda_r * by_output[1:, :, None] * rule_nodes[:, None, :],
        net.gate_weights + weight_change(by_gate, hidden, params.lambda_g),
    )
