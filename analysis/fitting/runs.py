"""A dataset's runs as the models take them, and the tasks that fit them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...modeling.compiled import Ints
from ...modeling.estimation.likelihood import Answers
from ...modeling.estimation.maximum_likelihood import Fit, fit_person
from ...modeling.parallel.tasks import Task
from ...modeling.setups import Setup
from ...modeling.trials import Space, Trials, encode, indices_of, planned_items
from ...study.design.schema import Design
from ...study.seeds import model_seed
from ...study.storage.session import Session

# What is scored is one of these, or a phase's name after the prefix.
KINDS_OF_RESPONSE, PHASE = ("training", "transfer", "both"), "phase:"


class Run(NamedTuple):
    """One person's trials on one problem. `number` is its place among the dataset's runs."""

    number: int
    session: Session
    trials: Trials
    choices: Ints  # each trial's chosen label, or -1


def encoded(design: Design, sessions: Iterable[Session]) -> list[Run]:
    space = Space.of(design)
    return [
        Run(
            number,
            session,
            encode(session.trials, space, planned_items(session, space)),
            indices_of(session.choices, design.labels),
        )
        for number, session in enumerate(sessions)
    ]


def rows_in(run: Run, scored: str) -> Ints:
    """The trials of a kind of response or of a phase, answered or not."""
    if scored.startswith(PHASE):
        return np.flatnonzero([PHASE + trial.phase == scored for trial in run.session.trials])
    taught = run.trials.label >= 0
    is_pretest = (taught.cumsum() == 0) & taught.any()
    kinds = {"training": taught, "transfer": ~taught & ~is_pretest, "both": np.ones_like(taught)}
    return np.flatnonzero(kinds[scored])


def answers_in(run: Run, scored: str) -> Answers:
    rows = rows_in(run, scored)
    return Answers(run.trials, run.choices, rows[run.choices[rows] >= 0])


def answers_by_person(runs: Iterable[Run], scored: str) -> dict[str, list[Answers]]:
    """The scored responses of each person who has any. People are ordered by their data, so that
    new IDs change nothing."""
    people: dict[str, list[Answers]] = {}
    for run in runs:
        if len((answers := answers_in(run, scored)).rows):
            people.setdefault(run.session.participant, []).append(answers)

    def content(participant: str) -> list[tuple[bytes, bytes]]:
        return [
            (answers.responses.tobytes(), answers.trials.features.tobytes())
            for answers in people[participant]
        ]

    return {participant: people[participant] for participant in sorted(people, key=content)}


def described(scored: str) -> str:
    return "training and transfer" if scored == "both" else scored.removeprefix(PHASE)


def fit_task(
    design: Design, setup: Setup, run: Run, scored: str, starts: int, *, hold_out: bool
) -> Task[Fit]:
    answers, seed = answers_in(run, scored), model_seed(design.seed)
    return Task(fit_person, setup, *answers, seed, starts, hold_out)
