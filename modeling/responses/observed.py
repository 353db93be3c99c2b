"""All of a run's responses, and their likelihood given what a learner has learnt.

`learnt` is always (sets, trials + probes, labels): the learner's beliefs on each trial, followed by
the log of its similarities for each of the judgements' probes.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...study.seeds import draw_labels
from ..compiled import Floats, Ints, Mask
from ..model import Parameter, Values, Varied
from ..trials import Probes
from .choice import LEAST_PROBABILITY, RESPONSE_RULES, log_likelihoods, response_probabilities
from .judgements import JUDGEMENTS, Judgements
from .times import TIME_PARAMETERS, Race

TIMES = "rt"
PARAMETERS_OF = {TIMES: TIME_PARAMETERS} | {
    kind: judged.parameters for kind, judged in JUDGEMENTS.items()
}
"""The kinds of response that can be fitted beside choices."""


def response_parameters(kinds: Collection[str]) -> list[Parameter]:
    return [*RESPONSE_RULES, *(parameter for kind in kinds for parameter in PARAMETERS_OF[kind])]


@dataclass(frozen=True)
class Times:
    seconds: Floats  # of each trial's choice; NaN if there is none
    deadlines: Floats  # infinite if there is none; NaN on a trial that asks for no category


@dataclass(frozen=True)
class Responses:
    choices: Ints  # each trial's chosen label, or -1
    times: Times | None = None
    judgements: tuple[Judgements, ...] = ()

    def only(self, kinds: Collection[str]) -> "Responses":
        """The choices, and these kinds beside them."""
        judgements = tuple(judged for judged in self.judgements if judged.kind in kinds)
        return Responses(self.choices, self.times if TIMES in kinds else None, judgements)

    def divided(self, rows: Ints, share: float) -> tuple["Responses", "Responses"]:
        """The first `share` of the responses on these rows, and the rest. Each kind is divided
        by itself, so that one which comes only at the end is in both parts."""

        def parts(is_given: Mask) -> tuple[Mask, Mask]:
            is_early = is_given.cumsum() <= math.ceil(share * is_given.sum())
            return is_given & is_early, is_given & ~is_early

        def keeping(is_chosen: Mask, *are_judged: Mask) -> "Responses":
            times = self.times and replace(
                self.times, deadlines=np.where(is_chosen, self.times.deadlines, np.nan)
            )
            judgements = (
                replace(judged, given=np.where(is_kept, judged.given, -1))
                for judged, is_kept in zip(self.judgements, are_judged, strict=True)
            )
            return Responses(np.where(is_chosen, self.choices, -1), times, tuple(judgements))

        is_wanted = np.isin(np.arange(len(self.choices)), rows)
        of_choices = parts(is_wanted & self._is_scored)
        of_judgements = (parts(is_wanted[one.rows] & (one.given >= 0)) for one in self.judgements)
        earlier, later = zip(of_choices, *of_judgements, strict=True)
        return keeping(*earlier), keeping(*later)

    @cached_property
    def probes(self) -> Probes | None:
        parts = zip(*(judged.probes for judged in self.judgements), strict=True)
        return Probes(*map(np.concatenate, parts)) if self.judgements else None

    @cached_property
    def _is_scored(self) -> Mask:
        """With times, a choice needs its time, and a miss counts if it had a deadline."""
        if self.times is None:
            return np.asarray(self.choices >= 0)
        return np.isfinite(self._seconds(self.times))

    def _seconds(self, times: Times) -> Floats:
        return np.where(self.choices >= 0, times.seconds, times.deadlines)

    @cached_property
    def counts(self) -> Ints:
        """How many responses each trial has to score."""
        counts = self._is_scored.astype(np.int64)
        for judged in self.judgements:
            counts[judged.rows[judged.given >= 0]] += 1
        return counts

    def observed(self, kind: str) -> Floats:
        """Each trial's time, or the score of its judgement. It is NaN where there is none."""
        if kind == TIMES and self.times is not None:
            return np.where(self.choices >= 0, self.times.seconds, np.nan)
        scores = np.full(len(self.choices), np.nan)
        for judged in (judged for judged in self.judgements if judged.kind == kind):
            answered = np.flatnonzero(judged.given >= 0)
            scores[judged.rows[answered]] = judged.scores[answered, judged.given[answered]]
        return scores

    def log_likelihoods(self, learnt: Floats, sets: Ints, rows: Ints, values: Varied) -> Floats:
        """Of the responses on these rows. Each of the `values` is an array as long as `sets`, which
        says whose learning goes with them."""
        chosen = rows[self._is_scored[rows]]
        if self.times is None:
            rules = np.column_stack([values["determinism"], values["lapse"]])
            total = log_likelihoods(learnt, sets, chosen, self.choices, rules)
        else:
            race = Race.of(_chosen_with(learnt[:, chosen][sets], values), chosen, values)
            seconds = self._seconds(self.times)[chosen]
            total = _log_product(race.likelihoods(self.choices[chosen], seconds))
        for judged, probabilities in self._judged(learnt, sets, values):
            scored = np.flatnonzero((judged.given >= 0) & np.isin(judged.rows, rows))
            total += _log_product(probabilities[:, scored, judged.given[scored]])
        return total

    def log_likelihood(self, learnt: Floats, rows: Ints, values: Values) -> float:
        """For one set, whose `learnt` has no axis of sets."""
        return float(self.log_likelihoods(learnt[None], _FIRST, rows, _as_one_set(values))[0])

    def _judged(
        self, learnt: Floats, sets: Ints, values: Varied
    ) -> Iterator[tuple[Judgements, Floats]]:
        first = len(self.choices)
        for judged in self.judgements:
            first, probes = (
                first + judged.probes.n_items,
                slice(first, first + judged.probes.n_items),
            )
            yield judged, judged.probabilities(learnt[:, probes][sets], values)

    def rates(self, learnt: Floats, values: Values) -> Floats:
        """For one set: the probability of each label under the response rule."""
        beliefs = learnt[: len(self.choices)]
        return response_probabilities(beliefs, values["determinism"], values["lapse"])

    def predicted(
        self, learnt: Floats, values: Values, kinds: Collection[str]
    ) -> tuple[Floats, dict[str, Floats]]:
        """For one set: each trial's probabilities of the labels; and by kind, its median time or
        its mean judgement, which is NaN where it has none."""
        probabilities = self.rates(learnt, values)
        expected = {kind: np.full(len(self.choices), np.nan) for kind in kinds}
        if self.times is not None:
            rows, race = self._race(self.times, probabilities, values)
            probabilities[rows], expected[TIMES][rows] = race.summary(self.times.deadlines[rows])
        for judged, (options,) in self._judged(learnt[None], _FIRST, _as_one_set(values)):
            expected[judged.kind][judged.rows] = (options * judged.scores).sum(axis=1)
        return probabilities, expected

    def _race(self, times: Times, rates: Floats, values: Values) -> tuple[Ints, Race]:
        rows = np.flatnonzero(~np.isnan(times.deadlines + rates[:, 0]))
        return rows, Race.of(rates[rows], rows, values)

    def redrawn(self, learnt: Floats, values: Values, rng: np.random.Generator) -> "Responses":
        """For one set: responses to the same questions, drawn from the model."""
        rates, times = self.rates(learnt, values), self.times
        choices = np.where(self.choices >= 0, draw_labels(rates, rng), -1)
        if times is not None:
            rows, race = self._race(times, rates, values)
            (winners,), (seconds,) = race.sample(1, rng)
            is_missed = seconds >= times.deadlines[rows]
            times = Times(np.full(len(choices), np.nan), times.deadlines)
            choices[rows] = np.where(is_missed, -1, winners)
            times.seconds[rows] = np.where(is_missed, np.nan, seconds)
        judgements = (
            replace(judged, given=draw_labels(options, rng))
            for judged, (options,) in self._judged(learnt[None], _FIRST, _as_one_set(values))
        )
        return Responses(choices, times, tuple(judgements))


_FIRST = np.zeros(1, dtype=np.int64)


def _as_one_set(values: Values) -> Varied:
    names = (parameter.name for parameter in response_parameters(PARAMETERS_OF))
    return {name: np.array([values[name]]) for name in names if name in values}


def _chosen_with(beliefs: Floats, values: Varied) -> Floats:
    return response_probabilities(beliefs, values["determinism"], values["lapse"])


def _log_product(probabilities: Floats) -> Floats:
    return np.asarray(np.log(np.fmax(probabilities, LEAST_PROBABILITY)).sum(axis=1))
