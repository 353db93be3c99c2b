"""ALCOVE (Kruschke, 1992). Equation numbers follow catlearn.

    x_i      the stimulus on cue i, scaled to 0..1
    node_ji  exemplar node j on cue i. There is one node for each distinct training item
    α_i      attention to cue i, shaped (cues,). It starts at 1 / cues, and never falls below 0
    h_j      the activation of node j, shaped (nodes,)
    w_kj     the association from node j to label k, shaped (labels, nodes). It starts at 0
    o_k      the activation of label k, Σ_j w_kj h_j
    e_k      its error against a humble teacher (Eq. 4b): see `networks.humble_error`

`distances` holds |x_i − node_ji|, shaped (nodes, cues). Associations and attention both learn from
the state of before the trial.
"""

from dataclasses import replace

import numpy as np

from ...compiled import Floats
from ...model import (
    FROM_ZERO,
    CompiledModel,
    Parameter,
    States,
    Values,
    Varied,
    attention_states,
    set_table,
)
from ...trials import Trials, exemplars
from ..networks import DECISIVENESS, DISTANCE_METRIC, humble_error, softmax
from . import kernel


def hidden_activation(distances: Floats, attention: Floats, c: float, r: float = 1) -> Floats:
    """Eq. 1: h_j = exp(−c d_j), where d_j = (Σ_i α_i |x_i − node_ji|^r)^(1/r)"""
    return np.exp(-c * (distances**r @ attention) ** (1 / r))


def distance_slopes(distances: Floats, attention: Floats, r: float) -> Floats:
    """∂d_j/∂α_i. With r = 1 it is |x_i − node_ji|; otherwise it is taken as 0 where d_j is 0."""
    if r == 1:
        return distances
    sums = distances**r @ attention
    factors = np.power(sums, 1 / r - 1, out=np.zeros_like(sums), where=sums > 0)
    return np.asarray(factors[:, None] * distances**r / r)


def choice_probabilities(output: Floats, phi: float) -> Floats:
    """Eq. 3: P(k) ∝ exp(φ o_k)"""
    return softmax(phi * output)


def weight_change(error: Floats, hidden: Floats, lambda_w: float) -> Floats:
    """Eq. 5: Δw_kj = λ_w e_k h_j"""
    return lambda_w * np.outer(error, hidden)


def attention_change(
    blame: Floats, hidden: Floats, slopes: Floats, c: float, lambda_a: float
) -> Floats:
    """Eq. 6: Δα_i = −λ_a c Σ_j blame_j h_j ∂d_j/∂α_i, where blame_j = Σ_k e_k w_kj"""
    return -lambda_a * c * (blame * hidden) @ slopes


EXEMPLAR_PARAMETERS = (
    Parameter("c", 5.8219, (0.3, 30), log=True, typical=(2, 10),
              description="Specificity: how steeply an exemplar's activation falls with its "
              "distance from the stimulus. Higher values generalise less."),
    Parameter("phi", 1.9539, (0.2, 12), log=True, typical=(1, 4), description=DECISIVENESS),
    Parameter("lambda_w", 0.0754, (0.002, 0.8), log=True, limits=FROM_ZERO, typical=(0.02, 0.3),
              description="The learning rate of the associations from exemplars to categories."),
    Parameter("lambda_a", 0.9856, (0.0005, 2), log=True, limits=FROM_ZERO, typical=(0.003, 0.3),
              description="The learning rate of attention. At 0, attention stays even."),
)  # fmt: skip


class Alcove(CompiledModel):
    """Remembered exemplars are associated with categories. Errors change those associations, and
    shift attention towards the dimensions that matter."""

    name = "alcove"
    parameters = (*EXEMPLAR_PARAMETERS, replace(DISTANCE_METRIC, defers_to_other_models=True))
    learns_attention = True

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        return self._run_plainly(trials, values)[0]

    def inner_states(self, trials: Trials, values: Values, seed: int) -> States:
        return attention_states(trials.space.cues, self._run_plainly(trials, values)[1])

    def _run_plainly(self, trials: Trials, values: Values) -> tuple[Floats, Floats]:
        """Each trial's beliefs and attention."""
        items, c, r = exemplars(trials), values["c"], values["r"]
        n_cues, n_nodes = items.nodes.shape
        attention, weights = np.full(n_cues, 1 / n_cues), np.zeros((trials.n_labels, n_nodes))
        beliefs, attended = (np.empty((len(trials), n)) for n in (trials.n_labels, n_cues))
        for trial, label in enumerate(trials.label):
            distances = items.distances(trial)
            hidden = hidden_activation(distances, attention, c, r)
            output = weights @ hidden
            beliefs[trial], attended[trial] = choice_probabilities(output, values["phi"]), attention
            if label >= 0:
                error = humble_error(output, label)
                slopes = distance_slopes(distances, attention, r)
                change = attention_change(error @ weights, hidden, slopes, c, values["lambda_a"])
                attention = np.maximum(attention + change, 0)
                weights = weights + weight_change(error, hidden, values["lambda_w"])
        return beliefs, attended

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        return kernel.run(
            trials, set_table(values, varied, ["c", "phi", "lambda_w", "lambda_a", "r"])
        )
