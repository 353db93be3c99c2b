"""The session loop. A person at a window and a simulated learner both go through it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

from ..study.design.criterion import phase_is_over
from ..study.design.schema import Phase
from ..study.storage.session import Session
from ..study.trial import Response, Trial, is_correct


class SessionStopped(Exception):
    """The session ends early. The message is the cause, which goes into its record."""


class Responder(Protocol):
    def welcome(self) -> None: ...

    def begin_phase(self, phase: Phase, upcoming: Sequence[Trial]) -> None: ...

    def respond(self, trial: Trial) -> Response: ...

    def conclude_trial(self, trial: Trial, response: Response) -> None:
        """Show feedback, if the trial has any."""

    def rest(self) -> None: ...


def run_trials(
    session: Session, responder: Responder, log: Callable[[Trial, Response], None]
) -> None:
    """Go on from wherever the session's log ends.

    A trial is logged before its feedback, so nobody is asked again after seeing the answer.
    """
    resumed = bool(session.record.interruptions)
    if not session.finished:
        responder.welcome()
    for phase in session.design.phases:
        planned = session.planned(phase.name)
        scores = session.scores(phase.name)
        first = len(scores)
        while not phase_is_over(scores, phase):
            if len(scores) == first:
                responder.begin_phase(phase, planned[first:])
            elif _break_is_due(phase, len(scores)):
                responder.rest()
            trial = planned[len(scores)]
            response = responder.respond(trial)
            log(trial, replace(response, interrupted=True) if resumed else response)
            resumed = False
            scores.append(is_correct(trial, response))
            responder.conclude_trial(trial, response)


def _break_is_due(phase: Phase, done: int) -> bool:
    return bool(phase.break_every and phase.block and done % (phase.break_every * phase.block) == 0)
