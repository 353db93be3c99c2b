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
from .kernels import Candidates, Items, Particles, filter_trials
from .priors import ClusterPrior, gamma_rate, training_stimuli, trial_rows, workspace

# λγ, evenly spaced in its log: the trapezoid rule is then accurate to about 1e-4.
_SCALED_GAMMAS = np.exp(np.linspace(-13.3, 2.8, 24))


def gamma_grid(values: Values) -> tuple[Floats, Floats]:
    """The values that γ can take, and their prior weights."""
    if rate := gamma_rate(values):
        return _SCALED_GAMMAS / rate, _SCALED_GAMMAS * np.exp(-_SCALED_GAMMAS)
    return np.array([float(values.get("gamma", 1))]), np.ones(1)


def sequential_beliefs(trials: Trials, values: Values, seed: int) -> Floats:
    training = trials.derived(training_stimuli)
    if len(training) == 0:
        return np.full((len(trials), trials.n_labels), 1 / trials.n_labels)
    prior = ClusterPrior.of(trials.space, values, training, len(trials))
    items = prior.items(trials.derived(trial_rows))
    if values["inference"] == "local-map":
        return _run_filter(prior, items, values, 1, None)
    runs = [
        _run_filter(prior, items, values, values["particles"], random_stream(seed, "filter", run))
        for run in range(values["chains"])
    ]
    mean: Floats = np.mean(runs, axis=0)
    return mean


def _run_filter(
    prior: ClusterPrior,
    items: Items,
    values: Values,
    n_particles: int,
    rng: np.random.Generator | None,
) -> Floats:
    """Each trial's P(label). With no `rng`, this is local MAP."""
    gammas, gamma_prior = gamma_grid(values)
    n_trials, n_labels = len(items.x), int(prior.hyper.n_values[0])
    uniforms = rng.random(n_trials) if rng else np.empty(0)
    most = min(n_trials, 32)
    while True:
        particles = Particles(
            weight=np.eye(1, n_particles)[0],
            n_clusters=np.zeros(n_particles, dtype=np.int64),
            slots=np.arange(most * n_particles, dtype=np.uint32)
            .reshape(most, n_particles)
            .T.copy(),
            gamma_weights=np.tile(gamma_prior / gamma_prior.sum(), (n_particles, 1)),
        )
        room = n_particles * (most + 1)
        candidates = Candidates(
            weight=np.empty(room),
            parent=np.empty(room, dtype=np.int64),
            place=np.empty(room, dtype=np.int64),
            destination=np.empty(n_particles, dtype=np.int64),
            joint=np.empty(len(gammas)),
            beliefs=np.zeros((n_labels, len(gammas))),
        )
        clusters, work = prior.clusters(most * n_particles), workspace(most, len(gammas))
        beliefs = np.zeros((n_trials, n_labels))
        if filter_trials(
            items,
            prior.hyper,
            gammas,
            uniforms,
            rng is None,
            clusters,
            particles,
            work,
            candidates,
            beliefs,
        ):
            return beliefs
        most = min(n_trials, 4 * most)  # rare: start again with room for more clusters
