"""The RMC trial by trial, over every presentation (Sanborn, Griffiths & Navarro, 2010).

Local MAP puts each item in its most probable cluster for good. The particle filter keeps many
partitions. To learn γ as it goes, which is beyond both papers, each partition carries the
posterior over a grid of γ.
"""

import numpy as np

from ....study.seeds import random_stream
from ...compiled import Floats
from ...model import Values
from ...trials import Trials
from .kernels import Items, Options, Swarm, filter_trials
from .priors import World, gamma_rate, training_stimuli, trial_rows, workspace

# λγ, evenly spaced in its log: the trapezoid rule is then accurate to about 1e-4.
_SCALED_GAMMAS = np.exp(np.linspace(-13.3, 2.8, 24))


def sequential_beliefs(trials: Trials, values: Values, seed: int) -> Floats:
    training = trials.derived(training_stimuli)
    if len(training) == 0:
        return np.full((len(trials), trials.n_labels), 1 / trials.n_labels)
    world = World.of(trials.space, values, training, len(trials))
    items = world.items(trials.derived(trial_rows))
    if values["inference"] == "local-map":
        return _run_filter(world, items, values, 1, None)
    runs = [
        _run_filter(world, items, values, values["particles"], random_stream(seed, "filter", run))
        for run in range(values["chains"])
    ]
    mean: Floats = np.mean(runs, axis=0)
    return mean


def _run_filter(
    world: World, items: Items, values: Values, n_particles: int, rng: np.random.Generator | None
) -> Floats:
    """Each trial's P(label). With no `rng`, this is local MAP."""
    if rate := gamma_rate(values):
        gammas, gamma_prior = _SCALED_GAMMAS / rate, _SCALED_GAMMAS * np.exp(-_SCALED_GAMMAS)
    else:
        gammas, gamma_prior = np.array([float(values.get("gamma", 1))]), np.ones(1)
    n_trials, n_labels = len(items.x), int(world.prior.n_values[0])
    luck = rng.random(n_trials) if rng else np.empty(0)
    most = min(n_trials, 32)
    while True:
        swarm = Swarm(
            weight=np.eye(1, n_particles)[0],
            n_clusters=np.zeros(n_particles, dtype=np.int64),
            slots=np.arange(most * n_particles, dtype=np.uint32)
            .reshape(most, n_particles)
            .T.copy(),
            gamma_weights=np.tile(gamma_prior / gamma_prior.sum(), (n_particles, 1)),
        )
        room = n_particles * (most + 1)
        options = Options(
            weight=np.empty(room),
            parent=np.empty(room, dtype=np.int64),
            place=np.empty(room, dtype=np.int64),
            home=np.empty(n_particles, dtype=np.int64),
            joint=np.empty(len(gammas)),
            beliefs=np.zeros((n_labels, len(gammas))),
        )
        clusters, work = world.clusters(most * n_particles), workspace(most, len(gammas))
        beliefs = np.zeros((n_trials, n_labels))
        if filter_trials(
            items, world.prior, gammas, luck, rng is None, clusters, swarm, work, options, beliefs
        ):
            return beliefs
        most = min(n_trials, 4 * most)  # rare: start again with room for more clusters
