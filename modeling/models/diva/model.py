"""DIVA's parameters, inputs and starting weights. The mathematics is in `equations`."""

from collections.abc import Sequence

import numpy as np

from ....study.seeds import random_stream
from ...compiled import Floats
from ...model import (
    FROM_ZERO,
    CompiledModel,
    Parameter,
    Setting,
    SimulatedModel,
    Values,
    Varied,
    set_table,
)
from ...trials import Space, Trials, unit_features
from ..networks import DECISIVENESS
from . import kernel
from .equations import Inputs, Network


class Diva(SimulatedModel, CompiledModel):
    """Each category learns to reconstruct its members from a shared hidden layer, and the one that
    reconstructs an item best is chosen. Its focusing is Conaway and Kurtz's (2014)."""

    name = "diva"
    is_fitted_by_spline = False  # with its weights drawn once, it is smooth and quick

    def settings_for(self, space: Space) -> Sequence[Setting]:
        hidden = Setting("n_hidden", 3, limits=(1, 200), description="Units in the hidden layer.")
        return *self.run_settings(runs=3), hidden

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        # A linear output runs away at rates that a logistic one can take.
        fastest = 1 / (1 + settings["n_hidden"]) if space.continuous else 1.5
        usual = 0.2 * fastest if space.continuous else 0.35
        return (
            Parameter("learning_rate", usual, (0.003 * fastest, fastest), log=True,
                      limits=FROM_ZERO, typical=(0.05 * fastest, 0.4 * fastest),
                      description="The learning rate of all the network's weights."),
            Parameter("beta_val", 5, (0.1, 50), log=True, limits=FROM_ZERO, typical=(1, 15),
                      description="Focusing: how much more a feature counts when the categories "
                      "reconstruct it differently. At 0, all features count alike."),
            Parameter("phi", 0.2, (0.005, 10), log=True, typical=(0.05, 0.6),
                      description=DECISIVENESS),
        )  # fmt: skip

    def n_scouts(self, trials: Trials) -> int:
        return 1  # its peaks differ by less than its Monte Carlo error

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        networks = random_networks(trials, values["n_hidden"], self.n_runs(values), seed)
        sets = set_table(values, varied, ["learning_rate", "beta_val", "phi"])
        return kernel.run(trials.derived(inputs_of), trials.label, sets, networks)


def inputs_of(trials: Trials) -> Inputs:
    """A dimension or context with over two values has a feature for each."""
    space, scaled = trials.space, unit_features(trials)
    sizes = [len(dimension.values) for dimension in space.dimensions.values()]
    sources = [*zip(trials.features.T, scaled.T, sizes, strict=True)]
    if space.contexts:
        sources.append((trials.context, trials.context, len(space.contexts)))
    columns, is_binary = [], []
    for codes, amounts, size in sources:
        features = [codes == value for value in range(size)] if size > 2 else [amounts]
        columns += features
        is_binary += [size > 0] * len(features)
    return Inputs(np.column_stack(columns).astype(float), np.array(is_binary))


def random_networks(trials: Trials, n_hidden: int, count: int, seed: int) -> Network:
    """`count` untrained networks, stacked on a first axis. Weights are uniform on ±1."""
    rng, n_features = random_stream(seed, "diva"), trials.derived(inputs_of).values.shape[1]
    return Network(
        rng.uniform(-1, 1, (count, 1 + n_features, n_hidden)),
        rng.uniform(-1, 1, (count, trials.n_labels, 1 + n_hidden, n_features)),
    )
