"""EXIT (Kruschke, 2001). Equation numbers are those of the paper's appendix, and follow catlearn.

    x_i   1 if cue i is present, and else 0, shaped (cues,). The last cue, a bias, is always present
    s_i   its salience: `bias_salience` for the bias, and 1 for the others
    E_ji  cue i of exemplar node j, shaped (nodes, cues). Each distinct training item is a node
    h_j   the activation of node j
    V_ji  the weight from node j to cue i's gain, shaped (nodes, cues). It starts at 0
    g_i   cue i's gain, or bid for attention. g⁰ is the gain before feedback shifts it
    a_i   the attention to cue i
    W     the associations from cues to labels, shaped (labels, cues). They start at 0
    o, e  the labels' activations W a (Eq. 1), and their errors t − o against targets of 1 or 0

P(k) ∝ exp(φ o_k) (Eq. 2). After feedback, attention shifts, and then ΔW = l_weight e aᵀ (Eq. 8).
"""

import numpy as np

from ...compiled import Floats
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
from ...trials import Trials
from ..cues import CODING, cues_of
from ..networks import DECISIVENESS, softmax
from . import kernel


def exemplar_activation(x: Floats, nodes: Floats, salience: Floats, c: float) -> Floats:
    """Eq. 3: h_j = exp(−c Σ_i s_i |E_ji − x_i|)"""
    return np.exp(-c * np.abs(nodes - x) @ salience)


def initial_gains(x: Floats, salience: Floats, hidden: Floats, gain_weights: Floats) -> Floats:
    """Eq. 4: g⁰_i = x_i s_i exp(Σ_j h_j V_ji)"""
    log_gains = np.clip(hidden @ gain_weights, -kernel.LARGEST_LOG_GAIN, kernel.LARGEST_LOG_GAIN)
    return np.asarray(x * salience * np.exp(log_gains))


def attention(gains: Floats, power: float) -> Floats:
    """Eq. 5: a = g / ‖g‖_P, where ‖g‖_P = (Σ_i g_i^P)^(1/P)"""
    return np.asarray(gains / np.linalg.norm(gains, power))


def shifted_gains(
    gains: Floats, x: Floats, weights: Floats, target: Floats, power: float, l_gain: float
) -> Floats:
    """Eq. 7: g_i ← [g_i + l_gain ((eᵀW)_i x_i − (e·o) a_i^(P−1)) / ‖g‖_P]₊

    A step that would leave no cue any gain is not taken.
    """
    shares = attention(gains, power)
    output = weights @ shares
    error = target - output
    slope = (error @ weights - error @ output * shares ** (power - 1)) * x
    shifted: Floats = np.maximum(gains + l_gain * slope / np.linalg.norm(gains, power), 0)
    return shifted if shifted.any() else gains


def gain_weight_change(first: Floats, last: Floats, hidden: Floats, nodes: Floats) -> Floats:
    """Eq. 9 as catlearn computes it: ΔV_ji / l_ex = (g_i − g⁰_i) g⁰_i h_j E_ji"""
    return np.asarray(np.outer(hidden, (last - first) * first) * nodes)


class Exit(CompiledModel):
    """Cues compete for attention, which shifts at once to reduce an error. Exemplars learn that
    shift, and the associations from cues to categories are learnt under it."""

    name = "exit"
    learns_attention = True
    has_many_peaks = has_narrow_peaks = True
    crowding = {"phi": 2, "l_gain": 2.5, "l_weight": 2, "l_ex": 5}
    needs_nominal_dimensions = True
    settings = (
        CODING,
        Setting("iterations", 10, limits=(1, 1000),
                description="The steps by which attention shifts after each feedback."),
    )  # fmt: skip
    parameters = (
        Parameter("c", 2.87, (0.1, 20), log=True, typical=(0.5, 5),
                  description="Specificity: how little the attention that is learnt for one item "
                  "generalises to similar items."),
        Parameter("P", 2.48, (1, 8), log=True, limits=(1, 20), typical=(1.5, 4),
                  description="Attentional capacity. At 1, attention to one cue is taken wholly "
                  "from the others; at higher values, cues compete less."),
        Parameter("phi", 4.42, (0.3, 20), log=True, typical=(2, 6), description=DECISIVENESS),
        Parameter("l_gain", 4.42, (0.01, 10), log=True, limits=FROM_ZERO, typical=(0.2, 5),
                  description="How fast attention shifts after an error, within the trial."),
        Parameter("l_weight", 0.222, (0.001, 1), log=True, limits=FROM_ZERO, typical=(0.03, 0.3),
                  description="The learning rate of the associations from cues to categories."),
        Parameter("l_ex", 1.13, (0.003, 3), log=True, limits=FROM_ZERO, typical=(0.05, 1.5),
                  description="How fast exemplars learn a shift of attention, for later trials."),
        Parameter("bias_salience", 0.401, (0.01, 2), log=True, free=False,
                  description="The salience of a cue that is always present, and so learns the "
                  "base rates. Every other cue has a salience of 1."),
    )  # fmt: skip

    def n_scouts(self, trials: Trials) -> int:
        return 2  # a run costs six of ATRIUM's

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        return self._run_plainly(trials, values)[0]

    def inner_states(self, trials: Trials, values: Values, seed: int) -> States:
        """The attention that the item draws before feedback. It is 0 for an absent cue."""
        by_cue, cues = self._run_plainly(trials, values)[1][:, :-1], trials.space.cues
        is_of = cues_of(trials, values).dimension[:, None] == np.arange(len(cues))
        return attention_states(cues, by_cue @ is_of)

    def _run_plainly(self, trials: Trials, values: Values) -> tuple[Floats, Floats]:
        """Each trial's beliefs and attention."""
        cues, power = cues_of(trials, values), values["P"]
        present, nodes = _with_bias(cues.present), _with_bias(cues.nodes)
        salience = np.append(np.ones(cues.present.shape[1]), values["bias_salience"])
        weights, gain_weights = np.zeros((trials.n_labels, len(salience))), np.zeros(nodes.shape)
        beliefs, attended = np.empty((len(trials), trials.n_labels)), np.empty(present.shape)
        for trial, (x, label) in enumerate(zip(present, trials.label, strict=True)):
            hidden = exemplar_activation(x, nodes, salience, values["c"])
            first = gains = initial_gains(x, salience, hidden, gain_weights)
            attended[trial] = attention(gains, power)
            beliefs[trial] = softmax(values["phi"] * weights @ attended[trial])
            if label >= 0:
                target = np.eye(trials.n_labels)[label]
                for _ in range(values["iterations"]):
                    gains = shifted_gains(gains, x, weights, target, power, values["l_gain"])
                shares = attention(gains, power)
                weights += values["l_weight"] * np.outer(target - weights @ shares, shares)
                gain_weights += values["l_ex"] * gain_weight_change(first, gains, hidden, nodes)
        return beliefs, attended

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        cues = cues_of(trials, values)
        sets = set_table(values, varied, [parameter.name for parameter in self.parameters])
        return kernel.run(trials, cues, _with_bias(cues.nodes), values["iterations"], sets)


def _with_bias(present: Floats) -> Floats:
    return np.column_stack([present, np.ones(len(present))])
