"""Runs a session's steps: it yields each screen to a front end, and records the answers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Protocol

from ..study.design.criterion import phase_is_over
from ..study.storage.record import SessionRecord, Unrated
from ..study.storage.session import Session
from ..study.trial import CATCH, Response, Trial, is_correct
from .pages import answer_to, confirm_quit, farewell, passes_quiz, question_pages, retry, show_pages
from .scanner import Schedule
from .screen import Page, QuitPressed, Screen, Screens
from .screen_builder import ScreenBuilder
from .steps import (
    Check,
    Instructions,
    Part,
    Questionnaire,
    TrialStep,
    closing,
    remaining_parts,
    welcome,
)
from .trial_kinds.base import TrialKind


class Recorder(Protocol):
    """Where a session's data go. They are stored by the time that each call returns."""

    @property
    def record(self) -> SessionRecord: ...

    def append(self, trial: Trial, response: Response) -> None: ...

    def amend(self, **changes: object) -> None: ...


class MemoryRecorder:
    """Records a session from its first trial, and writes no file."""

    def __init__(self, session: Session) -> None:
        self._start, self.record = session, session.record
        self.trials, self.responses = list[Trial](), list[Response]()

    def append(self, trial: Trial, response: Response) -> None:
        self.trials.append(trial)
        self.responses.append(response)

    def amend(self, **changes: object) -> None:
        self.record = self.record.model_copy(update=changes)

    @property
    def session(self) -> Session:
        trials, responses = [*self.trials], [*self.responses]
        return replace(self._start, record=self.record, trials=trials, responses=responses)


class Timeline:
    """All of its state is in the log and the record, so a session resumes by running it again."""

    def __init__(self, session: Session, builder: ScreenBuilder, recorder: Recorder) -> None:
        self._session, self._builder, self._recorder = session, builder, recorder
        self._n_logged = len(session.trials)
        self._is_interrupted = session.record.resumes_after(self._n_logged)
        self._schedule = Schedule(session)

    def screens(self, last_visit: int) -> Screens[None]:
        """The screens from wherever the session stands to the last answer of that visit."""
        if self._session.visit_due is None:
            return
        yield from retry(welcome(self._builder), self._builder)
        for part in remaining_parts(self._session, self._builder):
            if part.visit <= last_visit:
                yield from self._part(part)
                yield from self._unless_quit(self._schedule.end_run(part.builder))

    def closing(self, *, is_last: bool) -> Screens[None]:
        """The screens that follow once everything is saved."""
        pages, text_name = closing(self._session, self._builder, is_last=is_last)
        yield from show_pages(pages, self._builder)
        yield from farewell(getattr(self._session.design.texts, text_name), self._builder)

    def _part(self, part: Part) -> Screens[None]:
        builder, phase, scores = part.builder, part.builder.phase, [*part.scores]
        for step in (*part.opening, *part.steps):
            match step:
                case TrialStep(trial):
                    response = yield from self.trial(step, builder)
                    if phase and trial.role != CATCH:
                        scores.append(is_correct(trial, response))
                        if phase_is_over(scores, phase):
                            return
                case Page():
                    yield from self._unless_quit(self._schedule.end_run(builder))
                    yield from retry(step, builder)
                case Check(page, is_skipped=False):
                    yield from retry(page, builder)
                case Instructions():
                    yield from self._instructions(step, builder)
                case Questionnaire():
                    yield from self._questionnaire(step, builder)
        assert phase is None, "the planned trials ran out before the phase was over"

    def _questionnaire(self, step: Questionnaire, builder: ScreenBuilder) -> Screens[None]:
        """Each answer is stored as it is given. After an interruption, it goes on at the first
        question that has none."""
        recorder, pages = self._recorder, question_pages(step.questions)
        place = [asked.name in recorder.record.answers for asked in step.questions].index(False)
        while place < len(pages):
            name, answers = step.questions[place].name, recorder.record.answers
            answer = yield from answer_to(pages[place], builder, earlier=answers.get(name, ""))
            if answer is not None:
                recorder.amend(answers=answers | {name: answer})
            place += -1 if answer is None else 1

    def _instructions(self, step: Instructions, builder: ScreenBuilder) -> Screens[None]:
        recorder = self._recorder
        yield from show_pages(step.pages, builder)
        while not (yield from passes_quiz(step.quiz, step.pages, builder)):
            recorder.amend(quiz_failures=recorder.record.quiz_failures + 1)
            yield from retry(builder.page(builder.design.texts.quiz_wrong), builder)
            yield from show_pages(step.pages, builder)
        if step.quiz:
            recorder.amend(quizzes_passed=(*recorder.record.quizzes_passed, step.quiz_name))

    def trial(self, step: TrialStep, builder: ScreenBuilder) -> Screens[Response]:
        """Each response is stored before the next screen, so that nobody is asked anything twice,
        least of all after feedback. Until the trial's row is whole, the record holds it."""
        (trial, kind, second_task), kept = step, self._kept_response()
        response = kept or (yield from self._until_answered(lambda: self._presented(step, builder)))
        for is_due, ask in _follow_ups(step, builder):
            if is_due(response):
                self._keep(response)
                response, kept = (yield from self._until_answered(partial(ask, response))), None
        ending = kind.conclude(trial, response, builder)
        if builder.design.is_scanned(builder.phase):  # the row also has the feedback's times
            if not kept:
                self._keep(response := self._schedule.with_times(response))
                yield from self._unless_quit(self._schedule.kept_to(ending))
                response = self._schedule.with_times(response)
            ending = _shown([])
        elif second_task and second_task.is_due(trial, response):
            self._keep(response)
            yield from self._unless_quit(_shown([]) if kept else ending)
            asking = partial(second_task.ask, trial, response, builder)
            response = yield from self._until_answered(asking)
            ending = _shown(second_task.after(trial, response, builder))
        self._recorder.append(
            trial, replace(response, interrupted=True) if self._is_interrupted else response
        )
        self._n_logged, self._is_interrupted = self._n_logged + 1, False
        yield from self._unless_quit(ending)
        return response

    def _presented(self, step: TrialStep, builder: ScreenBuilder) -> Screens[Response]:
        trial, kind, second_task = step
        if builder.design.is_scanned(builder.phase):
            assert isinstance(kind, TrialKind)
            yield from self._schedule.start_trial(trial, kind, builder)
            return (yield from self._schedule.kept_to(kind.present(trial, builder)))
        yield from _shown(second_task.before(trial, builder) if second_task else [])
        return (yield from kind.present(trial, builder))

    def _kept_response(self) -> Response | None:
        unrated = self._recorder.record.unrated
        return unrated.response if unrated and unrated.trial == self._n_logged + 1 else None

    def _keep(self, response: Response) -> None:
        self._recorder.amend(unrated=Unrated(trial=self._n_logged + 1, response=response))

    def _unless_quit(self, screens: Screens[None]) -> Screens[None]:
        """The rest of the screens are left out if quitting is begun and then cancelled."""
        try:
            yield from screens
        except QuitPressed:
            yield from self._after_quit_key()

    def _until_answered(self, screens: Callable[[], Screens[Response]]) -> Screens[Response]:
        """The screens start again if the quit key is pressed and quitting is then cancelled."""
        while True:
            try:
                return (yield from screens())
            except QuitPressed:
                yield from self._after_quit_key()

    def _after_quit_key(self) -> Screens[None]:
        yield from confirm_quit(self._builder)
        self._is_interrupted = True
        self._schedule.abandon_run()


def _shown(screens: Iterable[Screen]) -> Screens[None]:
    for screen in screens:  # noqa: UP028, since each gives back an input
        yield screen


def _follow_ups(
    step: TrialStep, builder: ScreenBuilder
) -> Iterator[tuple[Callable[[Response], bool], Callable[[Response], Screens[Response]]]]:
    """What may be asked between the response and its feedback: whether it is due, and how."""
    trial, kind, second_task = step
    if second_task and not second_task.waits_for_feedback:
        yield (
            partial(second_task.is_due, trial),
            lambda so_far: second_task.ask(trial, so_far, builder),
        )
    if isinstance(kind, TrialKind):
        yield (
            lambda so_far: not so_far.rating and builder.rates_afterwards(trial, so_far),
            lambda so_far: builder.rating(kind.rated(trial, so_far), so_far),
        )
