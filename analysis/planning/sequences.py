"""Simulation on arrays: a model's probabilities on sequences of trials, with no session run.

A simulated participant goes through every screen of the timeline and leaves a log. That is
hundreds of times slower, and is not needed to ask how a model would do on a design.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...experiment.enrolment import new_record
from ...experiment.planning import plan_trials
from ...modeling.compiled import Floats, Ints
from ...modeling.model import Parameter, Varied, set_table
from ...modeling.responses.choice import response_probabilities
from ...modeling.setups import Setup
from ...modeling.trials import Space, Trials, encode
from ...stimuli.generators.base import generator_of
from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.design.values import Condition, condition_name
from ...study.storage.record import Slot
from ...study.storage.session import Session
from ...study.trial import Response, Trial


class TrialSequence(NamedTuple):
    """One order of a condition's trials. If a design planned them, `plan` has their phases and
    tags, row for row."""

    condition: str
    trials: Trials
    plan: Sequence[Trial] = ()

    def reordered(self, rows: Ints) -> "TrialSequence":
        """A sequence of these rows, which may repeat."""
        old = self.trials
        trials = Trials(old.space, old.features[rows], old.context[rows], old.label[rows])
        return TrialSequence(self.condition, trials)


class Prediction(NamedTuple):
    sequence: TrialSequence
    probabilities: Floats  # of each response: (parameter sets, trials, labels)

    @property
    def accuracy(self) -> Floats:
        """P(correct), shaped (parameter sets, trials with feedback)."""
        labels = self.sequence.trials.label
        return self.probabilities[:, np.flatnonzero(labels >= 0), labels[labels >= 0]]


def planned_sequence(
    design: Design, condition: Condition, seed: int, *, turn: int = 0, length: int | None = None
) -> TrialSequence:
    """The first `length` trials that a participant could get, without practice and with no stop
    at a criterion. `turn` rotates through the design's counterbalanced variants of its items."""
    variants = generator_of(design).variants
    plan = plan_trials(design, condition, variants[turn % len(variants)], seed)
    plan = [trial for trial in plan if not trial.role][:length]
    return TrialSequence(condition_name(condition), encode(plan, Space.of(design)), plan)


def planned_people(design: Design) -> Dataset:
    """One unanswered session of each group, with every trial that could be shown."""
    sessions = []
    for number, group in enumerate(design.groups, 1):
        record = new_record(
            design, f"plan{number}", "simulated", Slot(condition=group), design.seed
        )
        session = Session(Path(record.participant), record, record.design)
        trials = [
            trial
            for entry in session.agenda
            for trial in session.on(entry.problem).planned(entry.phase.name)
        ]
        sessions.append(replace(session, trials=trials, responses=[Response("")] * len(trials)))
    return Dataset.of(design, sessions)


def predict_sequences(
    setup: Setup, sequences: Sequence[TrialSequence], varied: Varied | None = None
) -> list[Prediction]:
    """Predict at the setup's values, or at each set of `varied` values. A model that samples is
    seeded by the sequence's place in the list."""

    def predict(trials: Trials, seed: int) -> Floats:
        if not varied:
            return setup.predict(trials, seed)[None]
        beliefs = setup.model.predict_many(trials, setup.values, varied, seed)
        rules = set_table(setup.values, varied, ("determinism", "lapse")).T
        return response_probabilities(beliefs, *rules)

    return [
        Prediction(sequence, predict(sequence.trials, seed))
        for seed, sequence in enumerate(sequences)
    ]


def over_typical_range(parameter: Parameter) -> Parameter:
    """The parameter, with the range from which simulations draw it as its bounds."""
    return replace(parameter, search=parameter.typical or parameter.search)
