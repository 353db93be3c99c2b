"""The rational model of categorization (Anderson, 1991) and Navarro's (2010) extensions.

`rmc` ignores contexts, `context-rmc` has them with a fixed γ, and `hierarchical-rmc` learns γ. The
mathematics is in `equations`. `inference` chooses how the posterior is approximated: `sequential`
has local MAP and the particle filter, and `batch` has Gibbs sampling.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...compiled import Floats
from ...model import (
    FROM_ZERO,
    Model,
    Parameter,
    Setting,
    States,
    Values,
    Varied,
    each_set,
    needs_contexts,
)
from ...trials import Probes, Space, Trials, with_probes
from .batch import batch_beliefs, batch_beliefs_along_gamma
from .equations import CONTEXT, local_map
from .priors import priors_for, training_stimuli, trial_rows
from .sequential import filtered, gamma_grid

_MOST_CONTINUOUS = 50


class Rmc(Model):
    """The rational model sorts items into as many clusters as they call for, and predicts a label
    from the clusters that an item might belong to. It ignores contexts."""

    name = "rmc"
    learns_from_inference = True
    family = "rmc"
    settings = (
        Setting("inference", "particles", ("particles", "local-map", "gibbs"),
                description="How the clusters are found. particles keeps several candidate "
                "clusterings from trial to trial, and local-map only the best. gibbs clusters all "
                "the training items at once, and predicts only trials without feedback."),
        Setting("chains", 5, limits=(1, 1000),
                description="Independent runs of particles or gibbs, which are averaged."),
        Setting("particles", 40, description="The clusterings that a run of particles keeps."),
        Setting("samples", 500, limits=(4, 1_000_000),
                description="The clusterings that a run of gibbs keeps."),
        Setting("burn_in", 1000, limits=(0, 1_000_000),
                description="Passes through the items that gibbs discards at the start."),
        Setting("lag", 10, limits=(1, 10_000),
                description="Passes through the items from one gibbs sample to the next."),
    )  # fmt: skip
    fitted_response_rules: Sequence[str] = ("determinism", "lapse")

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        ignores_context, d = not self.parameters, len(space.continuous)
        parameters = [
            *self.parameters,
            Parameter("alpha", 0.72, (0.02, 50), log=True, free=ignores_context, typical=(0.2, 10),
                      description="The readiness to start a new cluster. Low values approach a "
                      "prototype model, and high values an exemplar model."),
            Parameter("coupling", 0.5, (0, 1), limits=(1e-9, 1 - 1e-9), replaces="alpha",
                      description="Anderson's coupling c, the prior probability that two items "
                      "share a cluster: alpha = (1 - c) / c."),
            Parameter("clusters", 2, (1, 2), limits=(1, math.inf), replaces="alpha",
                      description="The number of clusters that the training items are expected to "
                      "form, before their features are seen."),
            Parameter("beta", 0, (0.01, 20), log=True, free=False, limits=FROM_ZERO,
                      typical=(0.05, 2),
                      description="How readily a cluster mixes labels. At 0, it never does."),
        ]  # fmt: skip
        if space.nominal:
            parameters += [
                Parameter("beta_features", 1, (0.02, 20), log=True, free=ignores_context,
                          typical=(0.1, 3),
                          description="How readily a cluster mixes a nominal dimension's values."),
            ]  # fmt: skip
        if d:
            parameters += [
                Parameter("kappa0", 1, (0.01, 10), log=True, free=False, limits=(1e-6, math.inf),
                          description="How many items' worth of belief there is that a cluster is "
                          "centred on the mean of all the training items."),
                Parameter("nu0", d + 1, (d, d + 50), log=True, free=False,
                          limits=(d - 0.99, d + 100),
                          description="The degrees of freedom of the prior on a cluster's spread. "
                          "Higher values expect tighter clusters, and more firmly."),
            ]  # fmt: skip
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
        priors = priors_for(trials.space, values, training_stimuli(trials))
        items = trial_rows(trials)
        items[:, CONTEXT] = items[:, CONTEXT].clip(max=priors.n_values[CONTEXT] - 1)
        return local_map(items, priors, *gamma_grid(values))

    def predict(self, trials: Trials, values: Values, seed: int) -> Floats:
        if values["inference"] == "gibbs":
            return batch_beliefs(trials, values, seed)
        return filtered(trials, values, seed).beliefs

    def has_similarity(self, space: Space, values: Values) -> bool:
        return bool(values["inference"] != "gibbs")

    def log_similarities(
        self, trials: Trials, probes: Probes, values: Values, varied: Varied, seed: int
    ) -> Floats:
        """log P(item, label), whose sum over the labels is the item's marginal probability."""
        probed, rows = with_probes(trials, probes)
        runs = (filtered(probed, one, seed, with_states=True) for one in each_set(values, varied))
        return np.array([(np.log(run.beliefs) + run.log_marginal[:, None])[rows] for run in runs])

    def inner_states(self, trials: Trials, values: Values, seed: int) -> States:
        if values["inference"] == "gibbs":
            return {}
        return {"n_clusters": filtered(trials, values, seed, with_states=True).n_clusters}


class ContextRmc(Rmc):
    """The rational model, with the context as one more thing that a cluster predicts."""

    name = "context-rmc"
    parameters = (
        Parameter("gamma", 1, (0.001, 100), log=True, limits=FROM_ZERO, typical=(0.003, 30),
                  description="How readily a cluster mixes contexts. Low values tie each cluster "
                  "to one context (knowledge partitioning), and high values ignore the context."),
    )  # fmt: skip
    # Determinism is not fitted: it would hide the hesitation by which a small γ shows.
    fitted_response_rules = ("lapse",)

    def predict_along(
        self, trials: Trials, values: Values, seed: int, name: str, grid: Sequence[float]
    ) -> Floats:
        if values["inference"] == "gibbs" and name == "gamma":
            return batch_beliefs_along_gamma(trials, values, seed, grid)
        return super().predict_along(trials, values, seed, name, grid)


class HierarchicalRmc(Rmc):
    """The rational model with contexts, which learns from the items how much the context matters:
    it infers the gamma of context-rmc."""

    name = "hierarchical-rmc"
    parameters = (
        Parameter("lambda", 0.19, (0.01, 1000), log=True, typical=(0.03, 300),
                  description="The rate of the exponential prior on gamma. Higher values expect "
                  "more strongly that each cluster belongs to one context."),
        Parameter("crossover", 3.7, (1, 10), log=True, replaces="lambda",
                  description="The prior median of gamma: lambda = ln 2 / crossover."),
    )  # fmt: skip
    fitted_response_rules = ("lapse",)
