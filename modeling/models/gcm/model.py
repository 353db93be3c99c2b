"""The generalized context model (Nosofsky, 1986), over every presentation so far.

    x_i   the stimulus on cue i, scaled to 0..1
    y_ji  exemplar j on cue i. Each earlier trial with feedback is an exemplar
    w_i   the attention weight of cue i, shaped (cues,). The weights are divided by their sum
    s_j   the similarity of the stimulus to exemplar j
    m_j   the strength of exemplar j in memory

`distances` holds |x_i − y_ji|, shaped (exemplars, cues). The model guesses until it has seen every
category, since a category with no exemplars would otherwise be impossible.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...compiled import Floats, Ints
from ...model import (
    FROM_ZERO,
    CompiledModel,
    Parameter,
    Setting,
    States,
    Values,
    Varied,
    attention_states,
    set_table,
)
from ...trials import Probes, Space, Trials, exemplars_met, first_informed_trial, with_probes
from ..guess import bias_parameters, biases
from ..networks import DISTANCE_METRIC, faded_sums
from . import kernel


def similarity_to(distances: Floats, weights: Floats, c: float, r: float, p: float) -> Floats:
    """s_j = exp(−c (Σ_i w_i |x_i − y_ji|^r)^(p/r))"""
    return np.exp(-c * (distances**r @ weights) ** (p / r))


def memory_strength(lags: Ints, decay: float) -> Floats:
    """m_j = exp(−decay × the trials since exemplar j)"""
    return np.asarray(np.exp(-decay * lags))


def choice_probabilities(evidence: Floats, bias: Floats, gamma: float) -> Floats:
    """P(k) ∝ bias_k evidence_k^γ, where evidence_k = Σ m_j s_j over category k's exemplars"""
    strength = (evidence / evidence.max(axis=1, keepdims=True)) ** gamma * bias
    return np.asarray(strength / strength.sum(axis=1, keepdims=True))


WEIGHTS_SETTING = Setting(
    "attention_weights", "fitted", ("fitted", "fixed"),
    description="Whether a fit estimates the attention weights, or leaves them as they are set.",
)  # fmt: skip


def weight_parameters(space: Space, settings: Values) -> list[Parameter]:
    is_fitted = settings["attention_weights"] == "fitted"
    return [
        Parameter(f"w_{cue}", 1, (0.02, 50), log=True, limits=FROM_ZERO, typical=(0.2, 5),
                  free=is_fitted and place > 0,
                  description=f"The attention weight of {cue}. Only the weights' ratios matter, so "
                  "a fit holds the first at 1.")
        for place, cue in enumerate(space.cues)
    ]  # fmt: skip


def attention_weights(space: Space, values: Values, varied: Varied) -> Floats:
    """Shaped (sets, cues). Each set sums to 1."""
    weights = set_table(values, varied, [f"w_{cue}" for cue in space.cues])
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(totals > 0, totals, 1))


def fixed_attention(trials: Trials, values: Values) -> States:
    weights = attention_weights(trials.space, values, {})
    return attention_states(trials.space.cues, weights.repeat(len(trials), axis=0))


class Gcm(CompiledModel):
    """Every item that has been taught is remembered. A category is chosen according to the summed
    similarity of its members to the stimulus."""

    name = "gcm"
    learns_from_inference = True
    waits_for_every_label = True
    settings = (
        WEIGHTS_SETTING,
        Setting("recency", "no", ("no", "yes"),
                description="With yes, older exemplars fade, and a fit estimates decay."),
    )  # fmt: skip

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        fades = settings["recency"] == "yes"
        return [
            Parameter("c", 5, (0.3, 100), log=True, typical=(3, 20),
                      description="Sensitivity: how steeply similarity falls with distance."),
            Parameter("gamma", 1, (0.1, 20), log=True, typical=(0.7, 3),
                      description="Response scaling. At 1, responses match the categories' shares "
                      "of the summed similarity; higher values are more deterministic."),
            DISTANCE_METRIC,
            Parameter("p", 1, (1, 2), free=False, limits=(0.1, 10), defers_to_other_models=True,
                      description="The similarity gradient: 1 is exponential, and 2 Gaussian."),
            Parameter("decay", 0.05 if fades else 0, (0.0005, 2), log=True, free=fades,
                      limits=(0, 20), typical=(0.005, 0.3), defers_to_other_models=True,
                      description="Forgetting: each trial multiplies an exemplar's strength in "
                      "memory by exp(-decay)."),
            *weight_parameters(space, settings),
            *bias_parameters(space, free=False),
        ]  # fmt: skip

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        items, weights = exemplars_met(trials), attention_weights(trials.space, values, {})[0]
        evidence = np.ones((len(trials), trials.n_labels))
        for trial in range(first_informed_trial(trials), len(trials)):
            taught = np.flatnonzero(trials.label[:trial] >= 0)
            distances = items.distances(trial)[items.node_of_trial[taught]]
            similarity = similarity_to(distances, weights, values["c"], values["r"], values["p"])
            strength = memory_strength(taught[-1] - taught, values["decay"])
            evidence[trial] = np.bincount(trials.label[taught], strength * similarity)
        return choice_probabilities(evidence, biases(trials.space, values, {}), values["gamma"])

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        space, sets = trials.space, set_table(values, varied, ["c", "r", "p", "decay", "gamma"])
        weights = attention_weights(space, values, varied)
        return kernel.run(trials, sets, weights, biases(space, values, varied))

    def has_similarity(self, space: Space, values: Values) -> bool:
        return True

    def log_similarities(
        self, trials: Trials, probes: Probes, values: Values, varied: Varied, seed: int
    ) -> Floats:
        """log evidence_k. A trace is all the presentations of one item under one label."""
        probed, rows = with_probes(trials, probes)
        traces, points = trials.derived(kernel.traces_of), probed.derived(exemplars_met).points
        gaps = np.minimum(np.abs(points[rows, None] - traces.items.nodes.T), traces.items.caps)
        stored = traces.of_trial[:, None] == np.arange(gaps.shape[1])
        is_member = stored.T @ (trials.label[:, None] == np.arange(trials.n_labels))
        # Memory fades only up to the last trial that stored an exemplar.
        ends = np.maximum.accumulate(
            np.append(0, (1 + np.arange(len(trials))) * stored.any(axis=1))
        )
        strengths = lru_cache(1)(
            lambda decay: faded_sums(stored, ends[probes.rows], np.exp(-decay))
        )
        sets = set_table(values, varied, ["c", "r", "p", "decay"])
        evidence = [
            (strengths(decay) * similarity_to(gaps, weights, c, r, p)) @ is_member
            for (c, r, p, decay), weights in zip(
                sets, attention_weights(trials.space, values, varied), strict=True
            )
        ]
        logs = np.log(np.clip(evidence, 1e-300, None))
        return np.where((probes.rows < first_informed_trial(trials))[:, None], np.nan, logs)

    def inner_states(self, trials: Trials, values: Values, seed: int) -> States:
        return fixed_attention(trials, values)
