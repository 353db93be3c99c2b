"""ATRIUM's parameters and settings. The mathematics is in `equations`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...compiled import Floats
from ...model import (
    ANY_NUMBER,
    FROM_ZERO,
    CompiledModel,
    Parameter,
    Setting,
    States,
    Values,
    Varied,
    attention_states,
    choice_parameter,
    needs_contexts,
    set_table,
)
from ...trials import Space, Trials, exemplars, unit_features
from ..alcove.model import EXEMPLAR_PARAMETERS, hidden_activation
from . import equations, kernel
from .equations import Constants, Network


class Atrium(CompiledModel):
    """A rule and ALCOVE's exemplars each suggest a category. A gate learns, item by item, which of
    them to trust, so that it can learn a rule with exceptions."""

    name = "atrium"
    learns_attention = True
    has_many_peaks = has_narrow_peaks = True
    crowding = dict.fromkeys(["phi", "lambda_w", "lambda_a", "lambda_r", "lambda_g"], 2.5)
    settings = (
        Setting("rules", "single", ("single", "gated"),
                description="single is the published model, with one rule on one dimension. gated "
                "has two diagonal rules, which the gate can learn to use in different contexts."),
        Setting("gate_trains_attention", "auto", ("auto", "no", "yes"),
                description="Whether attention also learns from the gate's errors. In the "
                "published model it does not. auto is no for single, and yes for gated."),
    )  # fmt: skip
    parameters = (
        *EXEMPLAR_PARAMETERS[:-1],
        replace(EXEMPLAR_PARAMETERS[-1], search=(0.0005, 5)),  # the published rate is near 4
        Parameter("lambda_r", 0.2, (0.005, 2), log=True, limits=FROM_ZERO, typical=(0.05, 1),
                  description="The learning rate of the associations from a rule to categories."),
        Parameter("lambda_g", 0.2, (0.005, 2), log=True, limits=FROM_ZERO, typical=(0.05, 1),
                  description="The learning rate of the gate."),
        Parameter("gamma_r", 20, (1, 100), log=True, free=False,
                  description="The rule's gain: how sharp its boundary is."),
        Parameter("gamma_g", 1, (0.1, 10), log=True, free=False,
                  description="The gate's gain: how decisively it chooses one module."),
        Parameter("beta_g", 0, (-5, 5), free=False, limits=ANY_NUMBER,
                  description="The gate's bias: above 0 it favours exemplars, and below 0 rules."),
        Parameter("cost_e", 1, (0.1, 10), log=True, free=False,
                  description="How heavily the exemplar module's errors count against it."),
        Parameter("cost_r", 1, (0.1, 10), log=True, free=False,
                  description="How heavily a rule module's errors count against it."),
    )  # fmt: skip

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        if settings["rules"] == "single":
            return [
                *self.parameters,
                choice_parameter("rule_dimension", space.dimensions, "The rule's dimension."),
                Parameter("beta_r", -0.5, (-1, 0), free=False, limits=ANY_NUMBER,
                          description="The rule's bias: minus its boundary's place on a scale of "
                          "0 to 1. So -0.5 puts the boundary in the middle."),
            ]  # fmt: skip
        parameters = list(self.parameters)
        # The defaults are the partitioning task's boundaries, y = x ± 0.2.
        for rule, bias in ((1, -0.2 / 2**0.5), (2, 0.2 / 2**0.5)):
            parameters += [
                Parameter(f"angle_{rule}", 135, (0, 180), free=False, limits=ANY_NUMBER,
                          description=f"The direction across rule {rule}'s boundary, in degrees "
                          "from the first dimension's axis."),
                Parameter(f"beta_r_{rule}", bias, (-0.7, 0.7), free=False, limits=ANY_NUMBER,
                          description=f"Rule {rule}'s bias: minus the distance, in that "
                          "direction, from the centre of the space to its boundary."),
            ]  # fmt: skip
        return parameters

    def why_unsuitable(self, space: Space, settings: Values) -> str | None:
        if settings["rules"] == "single":
            return None
        return needs_contexts(space) if len(space.dimensions) > 1 else "it needs two dimensions"

    def n_scouts(self, trials: Trials) -> int:
        return 6

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        return self._run_plainly(trials, values)[0]

    def inner_states(self, trials: Trials, values: Values, seed: int) -> States:
        _, attention, rule_share = self._run_plainly(trials, values)
        return attention_states(trials.space.cues, attention) | {"rule_share": rule_share}

    def _run_plainly(self, trials: Trials, values: Values) -> tuple[Floats, Floats, Floats]:
        """Each trial's beliefs, its attention, and the share of the gate that goes to rules."""
        items, net = exemplars(trials), _untrained(trials, values)
        params = Constants(*_constants(values, {})[0])
        beliefs = np.empty((len(trials), trials.n_labels))
        attended, rule_share = np.empty((len(trials), len(net.attention))), np.empty(len(trials))
        for trial, rules in enumerate(_rule_activations(trials, values)):
            distances, label = items.distances(trial), trials.label[trial]
            hidden = hidden_activation(distances, net.attention, params.c)
            rule_nodes = np.column_stack([rules, 1 - rules])
            outputs = equations.module_outputs(hidden, rule_nodes, net)
            gates = equations.gate(hidden, net, params)
            beliefs[trial] = equations.choice_probabilities(outputs, gates, params.phi)
            attended[trial], rule_share[trial] = net.attention, gates[1:].sum()
            if label >= 0:
                net = equations.after_learning(distances, rule_nodes, label, net, params)
        return beliefs, attended, rule_share

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        boundaries = _boundaries(trials.space, values, varied)
        boundaries *= set_table(values, varied, ["gamma_r"])[:, None]
        return kernel.run(trials, _constants(values, varied), boundaries, _n_gated(values))


def _constants(values: Values, varied: Varied) -> Floats:
    """A row of `Constants` for each set. With `auto`, the gate trains attention only in the gated
    model, whose gate must come to attend to the context."""
    choice = values["gate_trains_attention"]
    through_gate = choice == "yes" or (choice == "auto" and values["rules"] == "gated")
    return set_table({**values, "through_gate": through_gate}, varied, Constants._fields)


def _rule_activations(trials: Trials, values: Values) -> Floats:
    """Shaped (trials, rules)."""
    features = unit_features(trials)
    if values["rules"] == "single":
        inputs = features[:, [int(values["rule_dimension"]) - 1]] + values["beta_r"]
    else:
        angles = np.radians([values["angle_1"], values["angle_2"]])
        inputs = (features[:, :2] - 0.5) @ [np.cos(angles), np.sin(angles)]
        inputs += [values["beta_r_1"], values["beta_r_2"]]
    return equations.rule_activation(inputs, values["gamma_r"])


def _boundaries(space: Space, values: Values, varied: Varied) -> Floats:
    """x + β_r as a weight for each dimension and then a constant: (sets, rules, dimensions + 1)."""
    if values["rules"] == "single":
        chosen, bias = set_table(values, varied, ["rule_dimension", "beta_r"]).T
        is_chosen = chosen[:, None] == np.arange(1, len(space.dimensions) + 1)
        return np.column_stack([is_chosen, bias])[:, None]
    angles = np.radians(set_table(values, varied, ["angle_1", "angle_2"]))
    boundaries = np.zeros((*angles.shape, len(space.dimensions) + 1))
    boundaries[:, :, 0], boundaries[:, :, 1] = np.cos(angles), np.sin(angles)
    centres = boundaries.sum(axis=2) / 2
    boundaries[:, :, -1] = set_table(values, varied, ["beta_r_1", "beta_r_2"]) - centres
    return boundaries


def _n_gated(values: Values) -> int:
    """The modules whose gate weights are learnt."""
    return 1 if values["rules"] == "single" else 3


def _untrained(trials: Trials, values: Values) -> Network:
    n_cues, n_nodes = trials.derived(exemplars).nodes.shape
    n_rules = 1 if values["rules"] == "single" else 2
    return Network(
        attention=np.full(n_cues, 1 / n_cues),
        weights=np.zeros((trials.n_labels, n_nodes)),
        rule_weights=np.zeros((n_rules, trials.n_labels, 2)),
        gate_weights=np.zeros((_n_gated(values), n_nodes)),
    )
