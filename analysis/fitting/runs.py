"""A dataset's runs as the models take them, and the tasks that fit them."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...modeling.compiled import Ints
from ...modeling.estimation.likelihood import Answers
from ...modeling.estimation.maximum_likelihood import Fit, fit_person
from ...modeling.parallel.tasks import Task
from ...modeling.responses.observed import TIMES, Responses
from ...modeling.setups import Setup
from ...modeling.trials import Space, Trials, encode, planned_items
from ...study.design.schema import Design
from ...study.errors import SortalError
from ...study.seeds import model_seed
from ...study.storage.session import Session
from .responses import responses_of, scale_of

# What is scored is one of these, or a phase's name after the prefix.
KINDS_OF_RESPONSE, PHASE = ("training", "transfer", "both"), "phase:"
_IN_WORDS = {
    TIMES: "times",
    "recognition": "old/new judgements",
    "typicality": "typicality ratings",
    "inference": "inferences",
}
_WHERE_FROM = {
    TIMES: "An import needs --rt to bring times in.",
    "recognition": "It needs trials that ask whether an item is old.",
    "typicality": "It needs ratings whose text has {label}, or that are all that a trial asks.",
    "inference": "It needs trials of the kind inference.",
}


class Run(NamedTuple):
    """One person's trials on one problem. `number` is its place among the dataset's runs."""

    number: int
    session: Session
    trials: Trials
    responses: Responses

    @property
    def choices(self) -> Ints:
        """Each trial's chosen label, or -1."""
        return self.responses.choices


def encoded(design: Design, sessions: Sequence[Session], kinds: Collection[str] = ()) -> list[Run]:
    """`kinds` are the responses to take beside choices."""
    space, runs, scale = Space.of(design), [], scale_of(sessions if kinds else ())
    for number, session in enumerate(sessions):
        trials = encode(session.trials, space, planned_items(session, space))
        runs.append(Run(number, session, trials, responses_of(session, trials, kinds, scale)))
    return runs


def rows_in(run: Run, scored: str) -> Ints:
    """The trials of a kind of response or of a phase, answered or not."""
    if scored.startswith(PHASE):
        return np.flatnonzero([PHASE + trial.phase == scored for trial in run.session.trials])
    taught = run.trials.label >= 0
    is_pretest = (taught.cumsum() == 0) & taught.any()
    kinds = {"training": taught, "transfer": ~taught & ~is_pretest, "both": np.ones_like(taught)}
    return np.flatnonzero(kinds[scored])


def answers_in(run: Run, scored: str, kinds: Collection[str] = ()) -> Answers:
    rows, responses = rows_in(run, scored), run.responses.only(kinds)
    return Answers(run.trials, responses, rows[responses.counts[rows] > 0])


def answers_by_person(
    runs: Iterable[Run], scored: str, kinds: Collection[str] = ()
) -> dict[str, list[Answers]]:
    """The scored responses of each person who has any. People are ordered by their data, so that
    new IDs change nothing."""
    people: dict[str, list[Answers]] = {}
    for run in runs:
        if len((answers := answers_in(run, scored, kinds)).rows):
            people.setdefault(run.session.participant, []).append(answers)

    def content(participant: str) -> list[tuple[bytes, bytes]]:
        return [
            (answers.responses.choices.tobytes(), answers.trials.features.tobytes())
            for answers in people[participant]
        ]

    return {participant: people[participant] for participant in sorted(people, key=content)}


def check_responses(runs: Sequence[Run], scored: str, kinds: Collection[str]) -> None:
    """Refuse a kind of response that nobody gave on the scored trials."""
    for kind in kinds:
        if all(np.isnan(run.responses.observed(kind)[rows_in(run, scored)]).all() for run in runs):
            flag = "--rt" if kind == TIMES else f"--also {kind}"
            where = "" if scored == "both" else f" in {described(scored)}"
            raise SortalError(
                f"{flag}: there are no {in_words(kind)} to fit{where}. {_WHERE_FROM[kind]} Or "
                f"leave out {flag}."
            )


def in_words(kind: str) -> str:
    return _IN_WORDS[kind]


def described(scored: str) -> str:
    return "training and transfer" if scored == "both" else scored.removeprefix(PHASE)


def fit_task(
    design: Design, setup: Setup, run: Run, scored: str, starts: int, *, hold_out: bool
) -> Task[Fit]:
    answers, seed = answers_in(run, scored, setup.responses), model_seed(design.seed)
    return Task(fit_person, setup, *answers, seed, starts, hold_out)
