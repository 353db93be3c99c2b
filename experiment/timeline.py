"""The order of a session. Nothing else knows it: every front end is only handed screens."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ..study.design.criterion import phase_is_over
from ..study.design.schema import Phase
from ..study.storage.session import Session
from ..study.trial import Response, Trial, is_correct
from .screen import CONTINUE_KEY, QUIT_KEY, FrontEnd, Screens, SessionStopped
from .stage import Stage
from .trial_kinds.base import TrialKind, kinds_of

Log = Callable[[Trial, Response], None]


class _QuitPressed(Exception):
    pass


def play(screens: Screens[None], front_end: FrontEnd) -> None:
    with suppress(StopIteration):
        screen = next(screens)
        while True:
            given = front_end.show(screen)
            screen = screens.throw(_QuitPressed) if given.key == QUIT_KEY else screens.send(given)


class Timeline:
    """Its state is the plan and the log, so resuming is only running it again."""

    def __init__(self, session: Session, stage: Stage) -> None:
        self._session, self._stage, self._texts = session, stage, session.design.texts
        self._is_interrupted = bool(session.record.interruptions)

    def screens(self, log: Log) -> Screens[None]:
        """From wherever the session's log ends, to its last trial."""
        if self._session.finished:
            return
        yield from self._page(self._texts.welcome)
        for key, label in self._stage.wording.labels_by_key.items():
            yield from self._page(self._stage.wording.about(self._texts.key_check, label), key)
        kinds = kinds_of(self._session.design)
        for phase in self._session.design.phases:
            yield from self._phase(phase, kinds[phase.name], log)

    def thanks(self) -> Screens[None]:
        with suppress(_QuitPressed):  # all is saved by now
            yield self._stage.page(self._texts.thanks, seconds=self._session.design.timing.thanks)

    def _phase(self, phase: Phase, kind: TrialKind, log: Log) -> Screens[None]:
        planned, scores = self._session.planned(phase.name), self._session.scores(phase.name)
        first = len(scores)
        while not phase_is_over(scores, phase):
            if len(scores) == first:
                if phase.instructions:
                    yield from self._page(phase.instructions)
            elif _break_is_due(phase, len(scores)):
                yield from self._page(self._texts.rest)
            trial = planned[len(scores)]
            response = yield from self._trial(trial, kind, log)
            scores.append(is_correct(trial, response))

    def _trial(self, trial: Trial, kind: TrialKind, log: Log) -> Screens[Response]:
        """It is logged before its feedback, so nobody is asked again after seeing the answer."""
        response = None
        while response is None:
            try:
                response = yield from kind.present(trial, self._stage)
            except _QuitPressed:
                yield from self._confirm_quit()
                self._is_interrupted = True
        log(trial, replace(response, interrupted=True) if self._is_interrupted else response)
        self._is_interrupted = False
        try:
            yield from kind.conclude(trial, response, self._stage)
        except _QuitPressed:
            yield from self._confirm_quit()
            self._is_interrupted = True
        return response

    def _page(self, text: str, key: str = CONTINUE_KEY) -> Screens[None]:
        while True:
            try:
                yield self._stage.page(text, key)
                return
            except _QuitPressed:
                yield from self._confirm_quit()

    def _confirm_quit(self) -> Screens[None]:
        try:
            yield self._stage.page(self._texts.quit)
        except _QuitPressed:
            raise SessionStopped("the quit key was pressed") from None


def _break_is_due(phase: Phase, done: int) -> bool:
    return bool(phase.break_every and phase.block and done % (phase.break_every * phase.block) == 0)
