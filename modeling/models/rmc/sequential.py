"""The RMC trial by trial, over every presentation (Sanborn, Griffiths & Navarro, 2010).

Local MAP puts each item in its most probable cluster for good. The particle filter keeps many
partitions. To learn γ as it goes, which is beyond both papers, each partition carries the
posterior over a grid of γ.
"""

from typing import NamedTuple

import numpy as np

from ....study.seeds import random_stream
from ...compiled import Floats
from ...model import Values
from ...trials import Trials
from .filter_kernels import run_filters
from .priors import ClusterPrior, gamma_rate, training_stimuli, trial_rows
from .resampling import Survivors
from .weighing import Particles, Weighing

# λγ, evenly spaced in its log: the trapezoid rule is then accurate to about 1e-4.
_SCALED_GAMMAS = np.exp(np.linspace(-13.3, 2.8, 24))
_USUAL_CLUSTERS = 32  # for which a particle has room at first


def gamma_grid(values: Values) -> tuple[Floats, Floats]:
    """The values that γ can take, and their prior weights."""
    if rate := gamma_rate(values):
        return _SCALED_GAMMAS / rate, _SCALED_GAMMAS * np.exp(-_SCALED_GAMMAS)
    return np.array([float(values.get("gamma", 1))]), np.ones(1)


class Filtered(NamedTuple):
    """Means over the runs, for each trial. The last two are empty unless they were asked for."""

    beliefs: Floats
    log_marginal: Floats  # of the item's features and context, whatever its label
    n_clusters: Floats


def filtered(trials: Trials, values: Values, seed: int, *, with_states: bool = False) -> Filtered:
    training, n_kept = trials.derived(training_stimuli), len(trials) * with_states
    if len(training) == 0:
        guesses = np.full((len(trials), trials.n_labels), 1 / trials.n_labels)
        return Filtered(guesses, np.full(n_kept, np.nan), np.zeros(n_kept))
    prior = ClusterPrior.of(trials.space, values, training, len(trials))
    items = prior.items(trials.derived(trial_rows))
    gammas, gamma_prior = gamma_grid(values)
    if greedy := values["inference"] == "local-map":
        n_particles, uniforms = 1, np.empty((1, 0))
    else:
        streams = (random_stream(seed, "filter", run) for run in range(values["chains"]))
        n_particles = values["particles"]
        uniforms = np.array([stream.random(len(trials)) for stream in streams])
    beliefs = np.empty((len(uniforms), len(trials), trials.n_labels))
    states = np.empty((len(uniforms), n_kept, 2))
    n_slots = _USUAL_CLUSTERS * n_particles
    while not run_filters(
        items,
        prior.hyper,
        gammas,
        gamma_prior / gamma_prior.sum(),
        uniforms,
        greedy,
        prior.clusters(n_slots, order="F"),
        Particles(
            np.empty(n_particles),
            np.empty(n_particles, dtype=np.uint32),
            np.empty((len(gammas), n_particles)),
        ),
        Weighing(*np.empty((4, n_slots)), *np.empty((2, n_particles))),
        Survivors(np.empty(n_particles), *np.empty((3, n_particles), dtype=np.uint32)),
        beliefs,
        states,
    ):
        n_slots *= 4  # rare: start again with room for more clusters
    weights, n_clusters = states.mean(axis=0).T
    n_earlier = (items.is_taught.cumsum() - items.is_taught)[:n_kept]
    relative = np.log(weights / (n_earlier + prior.hyper.alpha))
    return Filtered(beliefs.mean(axis=0), relative + prior.log_density(items)[:n_kept], n_clusters)
