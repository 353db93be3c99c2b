"""Gibbs predictions for a participant's trials without feedback.

Each is predicted from the distinct items that had feedback before it. Training rows stay NaN.
"""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from ....study.errors import SortalError
from ...compiled import Floats, Ints
from ...model import Values
from ...recent import Recent
from ...trials import Space, Trials
from .clusters import Items
from .diagnostics import GOOD_R_HAT, LEAST_EFFECTIVE_SIZE, adjusted_rand_index
from .gibbs import Samples, mean_beliefs, sample_partitions, weighted_beliefs
from .ladder import sample_ladder
from .priors import ClusterPrior, can_set_scale, gamma_rate, training_stimuli, trial_rows

logger = logging.getLogger("sortal.task")

T = TypeVar("T")
_RECENT, _LADDER_SIZE = Recent(256), 8


@dataclass(frozen=True)
class ProbeSet:
    """Trials without feedback that follow the same training items."""

    space: Space
    training: Floats  # distinct rows, sorted
    scale: Floats  # the rows that set μ₀ and Λ₀
    probes: Floats  # distinct rows, sorted
    trials: Ints
    probe_of_trial: Ints

    def unpack(self, values: Values) -> tuple[ClusterPrior, Items, Items]:
        prior = ClusterPrior.of(self.space, values, self.scale, len(self.training))
        return prior, prior.items(self.training), prior.items(self.probes)

    def shared(
        self, compute: Callable[[], T], values: Values, *purpose: object, size: int = 1
    ) -> T:
        """People who were taught the same items share one computation, whose seed is the same too.
        If it depends on the probes, they must be in the `purpose`."""
        relevant = {k: v for k, v in values.items() if k not in ("determinism", "lapse")}
        arrays = (self.training, self.scale)
        key = (
            json.dumps([relevant, purpose], sort_keys=True),
            repr(self.space),
            *(array.tobytes() for array in arrays),
        )
        return _RECENT.get(key, compute, size)


def probe_sets(trials: Trials) -> Iterator[ProbeSet]:
    rows, taught = trial_rows(trials), trials.label >= 0
    _, first = np.unique(rows[taught], axis=0, return_index=True)
    first_shown = np.sort(np.flatnonzero(taught)[first])
    untaught = np.flatnonzero(~taught)
    n_known = np.searchsorted(first_shown, untaught)
    for count in np.unique(n_known[n_known > 0]):
        training = np.unique(rows[first_shown[:count]], axis=0)
        # An early probe may follow too few items to have a covariance.
        scale = training if can_set_scale(trials.space, training) else training_stimuli(trials)
        places = untaught[n_known == count]
        probes, probe_of_trial = np.unique(rows[places], axis=0, return_inverse=True)
        yield ProbeSet(trials.space, training, scale, probes, places, probe_of_trial.ravel())


def _uninformed(trials: Trials) -> Floats:
    row = np.where(trials.label < 0, 1 / trials.n_labels, np.nan)
    return np.repeat(row[:, None], trials.n_labels, axis=1)


def _posterior(probing: ProbeSet, values: Values, seed: int) -> tuple[Floats, dict[str, float]]:
    def compute() -> tuple[Floats, dict[str, float]]:
        prior, items, probes = probing.unpack(values)
        samples = sample_partitions(prior, items, values, seed)
        return mean_beliefs(prior, items, probes, samples), _summary(samples, probing, values)

    return probing.shared(compute, values, seed, probing.probes.tolist())


def _summary(samples: Samples, probing: ProbeSet, values: Values) -> dict[str, float]:
    r_hat, effective_size = samples.convergence()
    summary = {"clusters": float(samples.n_clusters.mean()), "rhat": r_hat, "ess": effective_size}
    if gamma_rate(values):
        low, median, high = np.quantile(samples.gammas, [0.025, 0.5, 0.975]).tolist()
        _, by_context = np.unique(probing.training[:, :2], axis=0, return_inverse=True)
        agreement = adjusted_rand_index(samples.partitions, by_context.ravel())
        summary |= {"gamma": median, "gamma_low": low, "gamma_high": high}
        summary["p_partitioned"] = float((agreement > 0.9).mean())
    return summary


def batch_beliefs(trials: Trials, values: Values, seed: int) -> Floats:
    beliefs = _uninformed(trials)
    for probing in probe_sets(trials):
        by_probe, summary = _posterior(probing, values, seed)
        beliefs[probing.trials] = by_probe[probing.probe_of_trial]
        if len(np.unique(probing.training[:, 1:], axis=0)) < len(probing.training):
            logger.warning(
                "An item was taught with several labels. Gibbs counts each once, however often it "
                "came, so use inference=particles."
            )
        if summary["rhat"] > GOOD_R_HAT:
            logger.warning(
                f"The Gibbs chains disagree (R-hat above {GOOD_R_HAT}). Raise `samples` or `lag`."
            )
    return beliefs


def batch_summary(trials: Trials, values: Values, seed: int) -> dict[str, float]:
    """What the model had learnt by the last trial without feedback, and its convergence."""
    found = list(probe_sets(trials))
    return _posterior(found[-1], values, seed)[1] if found else {}


def batch_beliefs_along_gamma(
    trials: Trials, values: Values, seed: int, grid: Sequence[float]
) -> Floats:
    beliefs = np.repeat(_uninformed(trials)[None], len(grid), axis=0)
    for probing in probe_sets(trials):

        def compute(probing: ProbeSet = probing) -> tuple[Floats, float]:
            prior, items, probes = probing.unpack(values)
            # A search for test items tries many probes after the same training.
            sample = partial(sample_ladder, prior, items, values, seed, grid)
            ladder = probing.shared(sample, values, seed, list(grid), size=_LADDER_SIZE)
            return weighted_beliefs(prior, items, probes, *ladder[:3]), ladder.effective_size

        purpose = seed, list(grid), probing.probes.tolist()
        by_probe, effective_size = probing.shared(compute, values, *purpose)
        if effective_size < LEAST_EFFECTIVE_SIZE:
            logger.warning(
                f"Some γ rests on fewer than {LEAST_EFFECTIVE_SIZE} effective samples. "
                "Raise `samples`."
            )
        beliefs[:, probing.trials] = by_probe[:, probing.probe_of_trial]
    return beliefs


def final_samples(trials: Trials, values: Values, seed: int) -> tuple[Floats, Samples]:
    """The distinct training items as sorted rows, and the posterior over their partitions."""
    training = np.unique(trial_rows(trials)[trials.label >= 0], axis=0)
    if len(training) == 0:
        raise SortalError("There is no trial with feedback, so there is nothing to cluster.")
    prior = ClusterPrior.of(trials.space, values, training, len(training))
    return training, sample_partitions(prior, prior.items(training), values, seed)
