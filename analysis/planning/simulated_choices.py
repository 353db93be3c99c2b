"""Hundreds of simulated people at once, on arrays, and their likelihoods under many sets of values.

Everyone in a `Rehearsal` has the same order of trials, and leaves a phase on reaching its
criterion. A set of values is a point in the unit cube of a model's free parameters, as in a fit.
"""

import itertools
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import joblib
import numpy as np

from ...modeling.compiled import Floats, Ints, Mask
from ...modeling.estimation.likelihood import Likelihood
from ...modeling.estimation.uncertainty import even_units
from ...modeling.parallel.workers import Workers
from ...modeling.responses.choice import LEAST_PROBABILITY
from ...modeling.responses.observed import Responses
from ...modeling.setups import Setup, check_model_tables, set_up
from ...modeling.trials import Trials, indices_of, taught_items
from ...study.design.criterion import passing_score
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import Condition
from ...study.errors import SortalError, counted
from ...study.seeds import derive_seed, model_seed, random_stream
from ...study.trial import CATEGORY
from ..fitting.fairness import NO_CHOICES
from ..fitting.plan import model_names, scored_trials
from ..simulation import refuse_batch_learner
from .sequences import planned_sequence

logger = logging.getLogger("sortal")

MOST_MODELS, MOST_CONDITIONS, MOST_TRIALS = 8, 24, 2000
_QUICK = 0.3  # seconds


def rival_setups(design: Design, models: Sequence[str]) -> list[Setup]:
    """The models, once the design is known to be one that they can be rehearsed on. A model that is
    named twice is set against a copy of itself."""
    if not design.runnable:
        raise SortalError("This study was imported, so it plans no trials. Use `sortal recover`.")
    if not any(phase.only_classifies for phase in design.main_phases):
        raise SortalError(f"Models cannot be compared here: {NO_CHOICES}.")
    check_model_tables(design)
    names = model_names(design, [models] if isinstance(models, str) else list(map(str, models)))
    n_trials = max(
        sum(phase.max_trials or 0 for phase in design.phases_in(condition))
        for condition in design.conditions
    )
    for count, most, what in (
        (len(names), MOST_MODELS, "models"),
        (len(design.conditions), MOST_CONDITIONS, "conditions"),
        (n_trials, MOST_TRIALS, "trials in a problem"),
    ):
        if count > most:
            raise SortalError(f"There are {count:,} {what}, and the limit is {most:,}. Use fewer.")
    setups: list[Setup] = []
    for name in names:
        (setup,) = set_up(design, [name])
        refuse_batch_learner(setup, design)
        while any(setup.name == other.name for other in setups):
            setup = replace(setup, name=f"copy of {setup.name}")
        setups.append(setup)
    return setups


def scores_only_tests(design: Design, setups: Sequence[Setup]) -> bool:
    """Whether a fit of these models would leave the training trials out."""
    return scored_trials(design, setups, None, bool(design.transfer)) == "transfer"


def whole_range(setup: Setup, count: int, rng: np.random.Generator) -> Floats:
    """Points spread over the ranges that a fit searches. `count` is a power of 2."""
    return even_units(count, max(1, len(setup.free)), rng)[:, : len(setup.free)]


def typical_range(setup: Setup, count: int, rng: np.random.Generator) -> Floats:
    ends = [list(map(p.to_unit, p.typical)) if p.typical else [0, 1] for p in setup.free]
    low, high = np.reshape(ends, (-1, 2)).T
    return np.asarray(low + (high - low) * whole_range(setup, count, rng))


class Cohort(NamedTuple):
    """The people who were shown the same trials."""

    people: Ints  # their places among the points
    is_shown: Mask  # (planned trials,)
    probabilities: Floats  # (people, shown trials, labels)
    choices: Ints  # (people, shown trials)


class Rehearsal:
    """One condition's planned trials, in one order."""

    def __init__(
        self, design: Design, condition: Condition, seed: int, *, only_tests: bool
    ) -> None:
        self._seed, self._model_seed = seed, model_seed(design.seed)
        _, trials, self.plan = planned_sequence(design, condition, seed, turn=seed)
        self._trials = replace(trials, planned=taught_items(trials))
        self._shortened: dict[bytes, Trials] = {}
        self.is_asked = np.array([trial.asked == CATEGORY for trial in self.plan])
        self._is_scored = self.is_asked & ((trials.label < 0) | (not only_tests))
        answers = [trial.answer * (trial.asked == CATEGORY) for trial in self.plan]
        self.answers = indices_of(answers, design.labels)
        phases = np.array([trial.phase for trial in self.plan])
        self.rows_of = {phase.name: np.flatnonzero(phases == phase.name) for phase in design.phases}
        self._learnt_to_criterion = [
            phase
            for phase in design.phases_in(condition)
            if phase.criterion and phase.only_classifies and not phase.practice
        ]

    def _trials_at(self, rows: Mask) -> Trials:
        """They are kept, since they keep what the models work out from them."""
        old = self._trials
        new = Trials(old.space, old.features[rows], old.context[rows], old.label[rows], old.planned)
        return self._shortened.setdefault(rows.tobytes(), new)

    def _predictor(self, setup: Setup, points: Floats) -> Callable[[Mask], Floats]:
        """Gives the probabilities on any trials that are shown, as (points, trials, labels)."""
        known: dict[bytes, Floats] = {}

        def predict(is_shown: Mask) -> Floats:
            # A session that only ends early needs no run of its own.
            end = int(np.flatnonzero(is_shown)[-1]) + 1
            run = is_shown | (np.arange(len(is_shown)) >= end)
            if run.tobytes() not in known:
                trials = self._trials_at(run)
                learner = Likelihood(setup, trials, Responses(trials.label), self._model_seed)
                known[run.tobytes()] = learner.probabilities_at(points)
            return known[run.tobytes()][:, : is_shown.sum()]

        return predict

    def simulate(self, setup: Setup, points: Floats, extra_lapse: float = 0) -> list[Cohort]:
        """Everyone's random numbers are the same for any model and any items. A model that does not
        predict training is taken never to reach a criterion."""
        n_labels = self._trials.n_labels
        luck = random_stream(self._seed, "choices").random((len(points), len(self.plan)))

        def answered(people: Ints, is_shown: Mask) -> Cohort:
            probabilities = self._predictor(setup, points[people])(is_shown)
            probabilities += extra_lapse * (1 / n_labels - probabilities)
            thresholds = probabilities.cumsum(axis=2)[:, :, :-1]
            choices = (luck[people][:, is_shown, None] >= thresholds).sum(axis=2)
            return Cohort(people, is_shown, probabilities, choices)

        cohorts = [answered(np.arange(len(points)), np.ones(len(self.plan), dtype=bool))]
        for phase in () if setup.is_batch else self._learnt_to_criterion:
            cohorts = [part for whole in cohorts for part in self._split(whole, phase, answered)]
        return cohorts

    def _split(
        self, cohort: Cohort, phase: Phase, answered: Callable[[Ints, Mask], Cohort]
    ) -> Iterator[Cohort]:
        rows = self.rows_of[phase.name]
        first = int(cohort.is_shown[: rows[0]].sum())
        is_right = cohort.choices[:, first : first + len(rows)] == self.answers[rows]
        lengths = phase_lengths(is_right, phase)
        for length in np.unique(lengths):
            is_shown, leaving = cohort.is_shown.copy(), lengths == length
            is_shown[rows[length:]] = False
            if length < len(rows) and rows[-1] + 1 < len(self.plan):
                yield answered(cohort.people[leaving], is_shown)
            else:
                kept = leaving, slice(is_shown.sum())
                parts = cohort.probabilities[kept], cohort.choices[kept]
                yield Cohort(cohort.people[leaving], is_shown, *parts)

    def log_likelihoods(self, cohorts: Sequence[Cohort], setup: Setup, points: Floats) -> Floats:
        """Of each cohort's people in turn, at each point: one matrix product for each cohort."""
        predict, parts, labels = (
            self._predictor(setup, points),
            [],
            np.arange(self._trials.n_labels),
        )
        logs: dict[bytes, Floats] = {}
        for cohort in cohorts:
            is_scored, key = self._is_scored[cohort.is_shown], cohort.is_shown.tobytes()
            if key not in logs:
                scored = predict(cohort.is_shown)[:, is_scored].astype(np.float32)
                logs[key] = np.log(np.fmax(scored, LEAST_PROBABILITY)).reshape(len(points), -1)
            chosen = (cohort.choices[:, is_scored, None] == labels).reshape(len(cohort.people), -1)
            parts.append(chosen.astype(np.float32) @ logs[key].T)
        return np.concatenate(parts, dtype=float)


def phase_lengths(is_right: Mask, phase: Phase) -> Ints:
    """`phase_is_over` for many people at once. `is_right` is (people, the phase's trials)."""
    assert phase.criterion is not None and phase.block is not None
    block, streak, (n_people, n_trials) = phase.block, phase.criterion.streak, is_right.shape
    scores = is_right[:, : n_trials // block * block].reshape(n_people, -1, block).sum(axis=2)
    windows = np.lib.stride_tricks.sliding_window_view(scores, streak, axis=1)
    if phase.criterion.pooled:
        passes = windows.sum(axis=2) >= passing_score(phase.criterion.accuracy, block * streak)
    else:
        passes = windows.min(axis=2) >= passing_score(phase.criterion.accuracy, block)
    lengths: Ints = np.where(passes.any(axis=1), (passes.argmax(axis=1) + streak) * block, n_trials)
    return lengths


class SimulatedGroup:
    """People from each of several models, in one order of all of a group's problems."""

    def __init__(
        self,
        design: Design,
        group: Condition,
        people: Sequence[tuple[Setup, Floats]],
        seed: int,
        *,
        only_tests: bool,
        extra_lapse: float = 0,
    ) -> None:
        self.rehearsals = [
            Rehearsal(design, group | problem, derive_seed(seed, place), only_tests=only_tests)
            for place, problem in enumerate(design.problems)
        ]
        # By problem, and then by model.
        self.cohorts = [
            [rehearsal.simulate(setup, points, extra_lapse) for setup, points in people]
            for rehearsal in self.rehearsals
        ]

    def log_likelihoods(self, setup: Setup, points: Floats) -> Floats:
        """Shaped (true models, people, points). Every model has as many people."""
        totals = []
        for rehearsal, by_model in zip(self.rehearsals, self.cohorts, strict=True):
            found = rehearsal.log_likelihoods([*itertools.chain(*by_model)], setup, points)
            places = [np.concatenate([cohort.people for cohort in cohorts]) for cohorts in by_model]
            by_true = found.reshape(len(by_model), -1, len(points))
            totals.append(
                [rows[np.argsort(who)] for rows, who in zip(by_true, places, strict=True)]
            )
        return np.asarray(np.sum(totals, axis=0))


def tell_duration(what: str, work: Callable[[int], object], count: float, workers: Workers) -> None:
    """Say how long `count` pieces of work will take. `work(n)` does one nth of a piece. The share
    that is timed grows while it is quick, so that a slow model gets its estimate soon."""
    work(64)  # which also compiles
    for fraction in (64, 8, 1):
        began = time.perf_counter()
        work(fraction)
        if (seconds := time.perf_counter() - began) > _QUICK:
            break
    n_cores = workers.jobs or joblib.cpu_count()
    minutes = seconds * fraction * count / 60 / (1 if workers.scheduler else n_cores)
    length = f"{minutes / 60:.0f} hours" if minutes > 120 else counted(math.ceil(minutes), "minute")
    where = (
        "of work, shared over the cluster"
        if workers.scheduler
        else f"on {counted(n_cores, 'core')}"
    )
    logger.info(f"{what} will take about {length} {where}.")
