"""The equations of `equations.run_plainly`, compiled, for all the runs."""

import numpy as np

from ...compiled import Floats, Ints, kernel, quick_dot, step
from .equations import Constants, Draws, Percepts


def run(percepts: Percepts, labels: Ints, params: Constants, draws: Draws) -> tuple[Floats, Floats]:
    """On each trial, the share of runs that respond with the second label; and the last weights."""
    n_rules, counts = percepts.discriminants.shape[1], np.zeros(len(labels))
    weights = draws.weights.copy()
    _run(percepts, labels, params, draws, weights, np.empty(n_rules), np.empty(n_rules), counts)
    return counts / len(weights), weights


@step
def _next_rule(
    saliences: Floats,
    rule: int,
    draws: Draws,
    trial: int,
    learner: int,
    params: Constants,
    shares: Floats,
) -> int:
    total = 0.0
    for other in range(len(saliences)):
        weight = saliences[other] + (params.perscon if other == rule else 0.0)
        weight += draws.boost[trial, learner] if other == draws.boosted[trial, learner] else 0.0
        total += weight if params.decsto == 1 else weight**params.decsto
        shares[other] = total
    for other in range(len(saliences)):
        if shares[other] > draws.pick[trial, learner] * total:
            return other
    return len(saliences) - 1


@step
def _reinforce(
    weights: Floats, cortex: Floats, striatum: float, above: float, params: Constants
) -> None:
    """`above` is the dopamine over its baseline."""
    strong = max(striatum - params.nmda, 0.0)
    growth = strong * params.alphaw * max(above, 0.0)
    weak = max(max(params.nmda - striatum, 0.0) - params.ampa, 0.0)
    loss = strong * params.betaw * max(-above, 0.0) + params.gammaw * weak
    for unit in range(len(weights) if growth or loss else 0):
        headroom = max(params.wmax - weights[unit], 0.0)
        change = cortex[unit] * (growth * headroom - loss * weights[unit])
        weights[unit] = min(max(weights[unit] + change, 0.0), params.wmax)


@kernel
def _run(
    percepts: Percepts,
    labels: Ints,
    params: Constants,
    draws: Draws,
    weights: Floats,
    saliences: Floats,
    shares: Floats,
    counts: Floats,
) -> None:
    for learner in range(len(weights)):
        saliences.fill(1 / len(saliences))
        rule, trust, other_trust = draws.first_rule[learner], params.etrust, params.itrust
        predicted, reward, largest_gap = params.prep, params.prer, 0.0
        for trial, label in enumerate(labels):
            h, cortex = percepts.discriminants[trial, rule], percepts.activations[trial]
            first = (
                quick_dot(weights[learner, 0], cortex)
                + params.invar * draws.noise[trial, 1, learner]
            )
            second = (
                quick_dot(weights[learner, 1], cortex)
                + params.invar * draws.noise[trial, 2, learner]
            )
            by_rule = h >= params.envar * draws.noise[trial, 0, learner]
            by_procedure = second >= first
            largest_gap = max(largest_gap, abs(second - first))
            confidence = abs(second - first) / largest_gap if largest_gap else 0.0
            follows_rule = trust * abs(h) / params.emaxval > other_trust * confidence
            counts[trial] += by_rule if follows_rule else by_procedure
            if label < 0:
                continue
            if by_rule == label:
                saliences[rule] += params.corcon
                trust += params.ocp * (1 - trust)
            else:
                saliences[rule] = max(saliences[rule] - params.errcon, 0.0)
                trust *= 1 - params.oep
                rule = _next_rule(saliences, rule, draws, trial, learner, params, shares)
            other_trust = 1 - trust
            predicted += 0.025 * (reward - predicted)
            reward = 1.0 if by_procedure == label else -1.0
            above = min(max(0.2 + 0.8 * (reward - predicted), 0.0), 1.0) - params.dbase
            _reinforce(weights[learner, 0], cortex, first, above, params)
            _reinforce(weights[learner, 1], cortex, second, above, params)
