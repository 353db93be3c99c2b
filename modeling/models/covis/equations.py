"""COVIS (Ashby, Paul & Maddox, 2011), one run at a time. Equation numbers follow catlearn.

The rule system holds one rule at a time, "a high value on this cue means the second label":

    h     the discriminant, x − decbound on the rule's cue (Eq. 1), where x is scaled to 0..1
    Z     each rule's salience, shaped (rules,). It rises after a right answer (Eq. 2), and falls
          after a wrong one (Eq. 3)

The procedural system associates regions of the stimulus space with responses:

    I_j   the activation of cortical unit j, shaped (units,)
    W_kj  the synapse from cortical unit j to striatal unit k, shaped (2, units)
    S_k   the activation of striatal unit k, Σ_j W_kj I_j plus noise (Eq. 9)
    R, Q  the reward, which is 1 or −1, and its running prediction (Eq. 12)
    D     the dopamine that is released

θ_E and θ_P are the trust in the rule (explicit) system and in the procedural one. θ_E rises when
the rule is right (Eq. 15), and falls when it is wrong (Eq. 16). Each system learns from its own
answer, 0 or 1, whichever of them gave the response. `model.py` describes the parameters.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import Floats, Ints


class Constants(NamedTuple):
    corcon: float
    errcon: float
    perscon: float
    decsto: float
    envar: float
    emaxval: float
    dbase: float
    alphaw: float
    betaw: float
    gammaw: float
    nmda: float
    ampa: float
    wmax: float
    invar: float
    prep: float
    prer: float
    etrust: float
    itrust: float
    ocp: float
    oep: float


class Percepts(NamedTuple):
    """What each system makes of each trial's item, before any noise."""

    discriminants: Floats  # (trials, rules): h = ±(x − decbound)
    activations: Floats  # (trials, units)


class Draws(NamedTuple):
    """All that is random. The last axis, or the first of `weights`, is of runs."""

    first_rule: Ints
    weights: Floats  # (runs, 2, units)
    noise: Floats  # (trials, 3, runs): standard normal; the rule's, then each striatal unit's
    boosted: Ints  # (trials, runs): the rule that gets a boost after an error
    boost: Floats  # (trials, runs): Poisson(lambda)
    pick: Floats  # (trials, runs): uniform


def cortical_activations(distances: Floats, sconst: float) -> Floats:
    """Eq. 8: I_j = exp(−‖x − unit_j‖² / sconst), for `distances` of (trials, units, cues)"""
    return np.asarray(np.exp(-(distances**2).sum(axis=2) / sconst))


def rule_responds(
    h: float, gap: float, largest_gap: float, trusts: Floats, params: Constants
) -> bool:
    """Whether θ_E |h| / emaxval > θ_P gap / (the largest gap so far), where gap = |S₁ − S₂|"""
    return bool(trusts[0] * abs(h) / params.emaxval > trusts[1] * gap / (largest_gap or 1))


def next_rule(
    saliences: Floats, rule: int, boosted: int, boost: float, pick: float, params: Constants
) -> int:
    """Eqs. 4, 5 and 7: after an error, a rule is picked in proportion to its weight^decsto. Its
    weight is Z, plus perscon for the current rule and a Poisson boost for a random one."""
    weights = saliences.copy()
    weights[rule] += params.perscon
    weights[boosted] += boost
    shares = np.cumsum(weights**params.decsto)
    return min(int((shares <= pick * shares[-1]).sum()), len(shares) - 1)


def dopamine(reward: float, predicted: float) -> float:
    """Eq. 14: D = 0.2 + 0.8 (R − Q), held within 0..1"""
    return min(max(0.2 + 0.8 * (reward - predicted), 0), 1)


def weight_change(
    weights: Floats, cortex: Floats, striatum: Floats, released: float, params: Constants
) -> Floats:
    """Eq. 10: ΔW_kj = I_j ([S_k − nmda]₊ (alphaw [D − dbase]₊ [wmax − W]₊ − betaw [dbase − D]₊ W)
    − gammaw [[nmda − S_k]₊ − ampa]₊ W)"""
    strong = np.maximum(striatum - params.nmda, 0)[:, None]
    weak = np.maximum(np.maximum(params.nmda - striatum, 0) - params.ampa, 0)[:, None]
    growth = params.alphaw * max(released - params.dbase, 0) * np.maximum(params.wmax - weights, 0)
    loss = params.betaw * max(params.dbase - released, 0) * weights
    return np.asarray(cortex * (strong * (growth - loss) - params.gammaw * weak * weights))


def run_plainly(
    percepts: Percepts, labels: Ints, params: Constants, draws: Draws, run: int
) -> Ints:
    """The response on each trial."""
    n_rules = percepts.discriminants.shape[1]
    saliences, rule = np.full(n_rules, 1 / n_rules), draws.first_rule[run]
    weights, trusts = draws.weights[run], np.array([params.etrust, params.itrust])
    predicted, reward, largest_gap = params.prep, params.prer, 0.0
    responses = np.empty(len(labels), dtype=np.int64)
    for trial, label in enumerate(labels):
        h, cortex = percepts.discriminants[trial, rule], percepts.activations[trial]
        noise = draws.noise[trial, :, run]
        striatum = weights @ cortex + params.invar * noise[1:]
        by_rule, by_procedure = h >= params.envar * noise[0], striatum[1] >= striatum[0]
        gap = abs(striatum[1] - striatum[0])
        largest_gap = max(largest_gap, gap)
        responses[trial] = (
            by_rule if rule_responds(h, gap, largest_gap, trusts, params) else by_procedure
        )
        if label < 0:
            continue
        if by_rule == label:
            saliences[rule] += params.corcon
            trust = trusts[0] + params.ocp * (1 - trusts[0])
        else:
            saliences[rule] = max(saliences[rule] - params.errcon, 0)
            trust = trusts[0] * (1 - params.oep)
            boosted, boost = draws.boosted[trial, run], draws.boost[trial, run]
            rule = next_rule(saliences, rule, boosted, boost, draws.pick[trial, run], params)
        trusts = np.array([trust, 1 - trust])
        predicted += 0.025 * (reward - predicted)
        reward = 1 if by_procedure == label else -1
        change = weight_change(weights, cortex, striatum, dopamine(reward, predicted), params)
        weights = np.clip(weights + change, 0, params.wmax)  # a step can overshoot
    return responses
