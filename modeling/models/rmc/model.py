"""The rational model of categorization (Anderson, 1991) and Navarro's (2010) extensions.

`rmc` ignores contexts, `context-rmc` has them with a fixed γ, and `hierarchical-rmc` learns γ. The
mathematics is in `equations`. `inference` chooses how the posterior is approximated: `sequential`
has local MAP and the particle filter, and `batch` has Gibbs sampling.
"""

import math
from collections.abc import Sequence

from ...compiled import Floats
from ...model import Model, Parameter, Setting, Values, needs_contexts
from ...trials import Space, Trials
from .batch import batch_beliefs, batch_beliefs_along_gamma
from .equations import CONTEXT, local_map
from .priors import priors_for, training_stimuli, trial_rows
from .sequential import gamma_grid, sequential_beliefs

_MOST_CONTINUOUS = 50
_FROM_ZERO = (0, math.inf)


class Rmc(Model):
    name = "rmc"
    learns_from_inference = True
    family = "rmc"
    settings = (
        Setting("inference", "particles", ("particles", "local-map", "gibbs")),
        Setting("chains", 5, limits=(1, 1000)),
        Setting("particles", 40),
        Setting("samples", 500, limits=(4, 1_000_000)),
        Setting("burn_in", 1000, limits=(0, 1_000_000)),
        Setting("lag", 10, limits=(1, 10_000)),
    )
    fitted_response_rules: Sequence[str] = ("determinism", "lapse")

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        plain, d = not self.parameters, len(space.continuous)
        parameters = [
            *self.parameters,
            Parameter("alpha", 0.72, (0.02, 50), log=True, free=plain, typical=(0.2, 10)),
            Parameter("coupling", 0.5, (0, 1), limits=(1e-9, 1 - 1e-9), replaces="alpha"),
            Parameter("clusters", 2, (1, 2), limits=(1, math.inf), replaces="alpha"),
            Parameter(
                "beta", 0, (0.01, 20), log=True, free=False, limits=_FROM_ZERO, typical=(0.05, 2)
            ),
        ]
        if space.nominal:
            parameters.append(
                Parameter("beta_features", 1, (0.02, 20), log=True, free=plain, typical=(0.1, 3))
            )
        if d:
            parameters += [
                Parameter("kappa0", 1, (0.01, 10), log=True, free=False, limits=(1e-6, math.inf)),
                Parameter(
                    "nu0", d + 1, (d, d + 50), log=True, free=False, limits=(d - 0.99, d + 100)
                ),
            ]
        return parameters

    def why_unsuitable(self, space: Space, settings: Values) -> str | None:
        if len(space.continuous) > _MOST_CONTINUOUS:
            return f"its densities overflow beyond {_MOST_CONTINUOUS} continuous dimensions"
        return needs_contexts(space) if self.parameters else None

    def inference(self, settings: Values) -> str:
        return str(settings["inference"])

    def is_smooth(self, settings: Values) -> bool:
        return bool(settings["inference"] != "local-map")

    def predict_plainly(self, trials: Trials, values: Values) -> Floats | None:
        if values["inference"] != "local-map":
            return None
        priors, items = (
            priors_for(trials.space, values, training_stimuli(trials)),
            trial_rows(trials),
        )
        items[:, CONTEXT] = items[:, CONTEXT].clip(max=priors.n_values[CONTEXT] - 1)
        return local_map(items, priors, *gamma_grid(values))

    def predict(self, trials: Trials, values: Values, seed: int) -> Floats:
        if values["inference"] == "gibbs":
            return batch_beliefs(trials, values, seed)
        return sequential_beliefs(trials, values, seed)


class ContextRmc(Rmc):
    name = "context-rmc"
    parameters = (
        Parameter("gamma", 1, (0.001, 100), log=True, limits=_FROM_ZERO, typical=(0.003, 30)),
    )
    # Determinism is not fitted: it would hide the hesitation by which a small γ shows.
    fitted_response_rules = ("lapse",)

    def predict_along(
        self, trials: Trials, values: Values, seed: int, name: str, grid: Sequence[float]
    ) -> Floats:
        if values["inference"] == "gibbs" and name == "gamma":
            return batch_beliefs_along_gamma(trials, values, seed, grid)
        return super().predict_along(trials, values, seed, name, grid)


class HierarchicalRmc(Rmc):
    name = "hierarchical-rmc"
    parameters = (
        Parameter("lambda", 0.19, (0.01, 1000), log=True, typical=(0.03, 300)),
        Parameter("crossover", 3.7, (1, 10), log=True, replaces="lambda"),
    )
    fitted_response_rules = ("lapse",)
