"""The baseline that ignores the stimulus: P(label k) = bias_k / Σ_l bias_l."""

from collections.abc import Sequence

import numpy as np

from ..compiled import Floats
from ..model import Bound, CompiledModel, Parameter, Values, Varied, set_table
from ..trials import Probes, Space, Trials
from .bounds.shapes import GUESS


def bias_parameters(space: Space, *, free: bool) -> list[Parameter]:
    return [
        Parameter(f"bias_{label}", 1, (0.02, 50), log=True, typical=(0.4, 2.5),
                  free=free and place > 0,
                  description=f"The bias towards answering {label}. Only the biases' ratios "
                  "matter, so a fit holds the first at 1.")
        for place, label in enumerate(space.labels)
    ]  # fmt: skip


def biases(space: Space, values: Values, varied: Varied) -> Floats:
    """Shaped (sets, labels)."""
    return set_table(values, varied, [f"bias_{label}" for label in space.labels])


class Guess(CompiledModel):
    """It ignores the stimulus and guesses, perhaps favouring one label. It is the baseline."""

    name = "guess"
    learns_from_inference = True
    ignores_items = True
    fitted_response_rules = ()

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        return bias_parameters(space, free=True)

    def n_scouts(self, trials: Trials) -> int:
        return 1  # its likelihood has one peak

    def bound(self, trials: Trials, values: Values) -> Bound | None:
        names = tuple(f"bias_{label}" for label in trials.space.labels)
        return Bound(GUESS, names, trials.features[:, :1].copy()) if len(names) == 2 else None

    def has_similarity(self, space: Space, values: Values) -> bool:
        return True

    def log_similarities(
        self, trials: Trials, probes: Probes, values: Values, varied: Varied, seed: int
    ) -> Floats:
        return np.zeros((len(set_table(values, varied, [])), probes.n_items, trials.n_labels))

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        bias = biases(trials.space, values, varied)[:, None]
        beliefs: Floats = (bias / bias.sum(axis=2, keepdims=True)).repeat(len(trials), axis=1)
        return beliefs
