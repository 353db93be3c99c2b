"""Choices and their times, by linear ballistic accumulators (Brown & Heathcote, 2008).

Each label has an accumulator. It starts at a level that is uniform from 0 to A, and rises at a
steady rate until it reaches the threshold b. The first to get there gives the answer, t0 later.

    v   the mean rate: the probability with which the model would choose that label
    s   the standard deviation of a rate over trials. Only positive rates occur
    t   the time that the accumulator takes
    n   the trial's number. With practice, A and b both shrink as (n / 100)^−rt_practice, which
        shortens every decision by that factor and changes no choice

A few responses are strays, which owe nothing to the race: any label, at a time whose density is
1 / (1 + seconds)². So no time is impossible, however short or long.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ..compiled import Floats, Ints
from ..model import FROM_ZERO, PROPORTION, Parameter

TIME_PARAMETERS = (
    Parameter("t0", 0.3, (0, 1.5), limits=FROM_ZERO, typical=(0.15, 0.6),
              description="Non-decision time: the seconds taken to see the item and press a key."),
    Parameter("rt_threshold", 0.7, (0.05, 10), log=True, typical=(0.3, 1.5),
              description="Caution: the evidence that an answer needs, on the 100th trial. It is "
              "about the seconds that the slowest easy decisions take."),
    Parameter("rt_start", 0.4, (0.01, 0.95), free=False, limits=(1e-6, 1 - 1e-6),
              description="The highest level at which evidence can start, as a share of the "
              "threshold."),
    Parameter("rt_noise", 0.25, (0.03, 2), log=True, typical=(0.15, 0.35),
              description="How much the rate at which evidence grows varies between trials."),
    Parameter("rt_practice", 0.1, (-0.2, 0.7), limits=(-2, 2), typical=(0, 0.25),
              description="Plain speeding up with practice, as the exponent of a power law."),
    Parameter("rt_stray", 0.02, (0.001, 0.3), log=True, free=False, limits=PROPORTION,
              description="The proportion of responses that are strays, such as anticipations."),
)  # fmt: skip

_REFERENCE_TRIAL = 100
_SHORTEST = 1e-9  # seconds, in place of a decision time of 0 or less
_GRID = np.geomspace(0.01, 300, 257)  # decision times, over the threshold
_DRAWS_A_ROUND, _MOST_ROUNDS = 16, 500


def arrival(
    t: Floats, rate: Floats, start: Floats, threshold: Floats, noise: Floats
) -> tuple[Floats, Floats]:
    """The density and the distribution function of one accumulator's time."""
    spread = t * noise
    near, far = (threshold - start - t * rate) / spread, (threshold - t * rate) / spread
    below_near, below_far = ndtr(near), ndtr(far)
    heights = (np.exp(-0.5 * near**2) - np.exp(-0.5 * far**2)) / math.sqrt(2 * math.pi)
    density = (rate * (below_far - below_near) + noise * heights) / start
    arrived = 1 + spread * (near * below_near - far * below_far + heights) / start
    is_positive = ndtr(rate / noise)
    return (density / is_positive).clip(min=0), (arrived / is_positive).clip(0, 1)


class Race(NamedTuple):
    """Each array is (sets, trials, labels), or broadcasts to that."""

    rate: Floats
    start: Floats
    threshold: Floats
    noise: Floats
    t0: Floats
    stray: Floats

    @classmethod
    def of(cls, probabilities: Floats, rows: Ints, values: Mapping[str, Floats | float]) -> "Race":
        """`probabilities` are of the trials at these `rows` of a run. A value is a number, or has
        one for each set."""
        t0, threshold, start, noise, practice, stray = (
            np.reshape(values[parameter.name], (-1, 1, 1)) for parameter in TIME_PARAMETERS
        )
        threshold = threshold * ((rows[:, None] + 1) / _REFERENCE_TRIAL) ** -practice
        return cls(probabilities, start * threshold, threshold, noise, t0, stray)

    def _arrival(self, decision_time: Floats) -> tuple[Floats, Floats]:
        return arrival(np.maximum(decision_time, _SHORTEST), *self[:4])

    def likelihoods(self, choices: Ints, seconds: Floats) -> Floats:
        """The density of each choice at its time, as (sets, trials). For a choice of −1 it is the
        probability of no answer by that time."""
        n_labels, decision_time = self.rate.shape[-1], seconds[:, None] - self.t0
        density, arrived = (part * (decision_time > 0) for part in self._arrival(decision_time))
        raced = np.where(choices[:, None] == np.arange(n_labels), density, 1 - arrived).prod(axis=2)
        strayed = np.where(choices >= 0, 1 / (1 + seconds) ** 2 / n_labels, 1 / (1 + seconds))
        return np.asarray(raced + self.stray[..., 0] * (strayed - raced))

    def summary(self, deadlines: Floats) -> tuple[Floats, Floats]:
        """For one set: each trial's probabilities of the labels, and its median time, given that
        the race is over by the deadline. Both come from sums over a grid of times."""
        limit = (deadlines[:, None] - self.t0).clip(min=0)
        times = np.minimum(_GRID[:, None, None] * self.threshold, limit)
        waiting = 1 - self._arrival(times)[1]
        hazards = np.diff(-np.log(waiting.clip(min=1e-300)), axis=0).clip(min=1e-300)
        ended = 1 - waiting.prod(axis=2)
        shares = np.diff(ended, axis=0)[..., None] * hazards / hazards.sum(axis=2, keepdims=True)
        wins = shares.sum(axis=0).clip(min=0) + 1e-300
        chosen = wins / wins.sum(axis=1, keepdims=True)
        medians = [
            np.interp(by_time[-1] / 2, by_time, grid)
            for by_time, grid in zip(ended.T, times[..., 0].T, strict=True)
        ]
        stray = self.stray.item()
        return chosen + stray * (1 / chosen.shape[1] - chosen), np.add(medians, self.t0.item())

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """For one set: choices and their times, each shaped (count, trials)."""
        shape = (count, *self.rate.shape[-2:])
        positive = ndtr(self.rate / self.noise) * (1 - rng.random(shape))
        rates = self.rate - self.noise * ndtri(positive)
        times = self.t0 + (self.threshold - self.start * rng.random(shape)) / rates.clip(min=1e-12)
        strays, unit = rng.random(shape[:2]) < self.stray[..., 0], rng.random(shape[:2])
        return (
            np.where(strays, rng.integers(shape[2], size=shape[:2]), times.argmin(axis=2)),
            np.where(strays, unit / (1 - unit), times.min(axis=2)),
        )


def times_of(
    choices: Ints,
    probabilities: Floats,
    rows: Ints,
    deadline: float,
    values: Mapping[str, float],
    rng: np.random.Generator,
) -> Floats:
    """Times for choices that are already made. Each race is run again until it gives that choice
    in time, and one that never does ends at the deadline or, with none, at its last time."""
    times, waiting = np.empty(len(choices)), np.arange(len(choices))
    for _ in range(_MOST_ROUNDS):
        race = Race.of(probabilities[waiting], rows[waiting], values)
        winners, seconds = race.sample(_DRAWS_A_ROUND, rng)
        agrees = (winners == choices[waiting]) & (seconds < deadline)
        times[waiting] = seconds[agrees.argmax(axis=0), np.arange(len(waiting))]
        if not len(waiting := waiting[~agrees.any(axis=0)]):
            break
    return np.minimum(times, deadline)
