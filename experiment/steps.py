"""The steps of a session, in order. To change the order of screens, change it here.

`timeline.py` runs these steps one by one, and `frontends/web/plan.py` turns them into a graph for
the browser. A new kind of step needs a case in each. Consent comes before any session exists.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..study.design.agenda import opening_questions
from ..study.design.criterion import phase_is_over
from ..study.design.pages import Question, QuizQuestion
from ..study.design.phases import Phase
from ..study.storage.session import Session
from ..study.trial import CATCH, Trial
from .catch import CatchTrial
from .pages import pages_for
from .screen import Page
from .screen_builder import ScreenBuilder
from .second_tasks.base import SecondTask, second_task_of
from .trial_kinds.base import TrialKind, in_block, kinds_of


class Check(NamedTuple):
    """A request to set the volume, or to press one response key. It is made once in a visit."""

    page: Page
    is_skipped: bool


class Instructions(NamedTuple):
    """Pages, and then any quiz. A wrong answer leads back to the first page."""

    pages: Sequence[Page]
    quiz: Sequence[QuizQuestion]
    quiz_name: str


class Questionnaire(NamedTuple):
    """Questions in a row. The person can turn back among them, until the last is answered."""

    questions: Sequence[Question]


class TrialStep(NamedTuple):
    trial: Trial
    kind: TrialKind | CatchTrial
    second_task: SecondTask | None = None


Step = Page | Questionnaire | Check | Instructions | TrialStep
"""A plain `Page` is a break."""


class Part(NamedTuple):
    """A phase, or a run of questions. A phase ends early once its scores meet its criterion."""

    visit: int
    builder: ScreenBuilder
    steps: Iterable[Step]
    opening: Sequence[Check | Instructions] = ()  # comes first, and again after an interruption
    scores: Sequence[float] = ()  # of the phase's trials that are already logged


def welcome(builder: ScreenBuilder) -> Page:
    """The first page of every sitting."""
    return builder.page(builder.design.texts.welcome)


def remaining_parts(session: Session, builder: ScreenBuilder) -> Iterator[Part]:
    """All that comes between the welcome and the closing, and is not yet in the log or record."""
    checked, quizzes = set[tuple[int, str]](), set(session.record.quizzes_passed)

    def questions(visit: int, listed: Sequence[Question]) -> Part:
        is_open = any(asked.name not in session.record.answers for asked in listed)
        return Part(visit, builder, [Questionnaire(listed)] if is_open else [])

    yield questions(1, opening_questions(session.design))
    for scheduled in session.agenda:
        phase, visit, run = scheduled.phase, scheduled.visit, session.on(scheduled.problem)
        if not phase_is_over(scores := run.scores(phase.name), phase):
            in_phase = builder.during(phase, kinds_of(phase)[0].responses())
            keys = in_phase.wording.keys
            asked = {"volume": builder.volume_check()} | {
                key: in_phase.key_check(key) for key in keys
            }
            checks = [Check(page, (visit, what) in checked) for what, page in asked.items() if page]
            pages = pages_for(phase.instructions, run.condition, in_phase)
            name = _quiz_name(phase)
            instructions = Instructions(pages, () if name in quizzes else phase.quiz, name)
            trials = _trials_and_breaks(run, phase, in_phase, len(scores))
            yield Part(visit, in_phase, trials, [*checks, instructions], scores)
            checked |= {(visit, what) for what in asked}
            quizzes.add(name)
        yield questions(visit, scheduled.questions)


def closing(session: Session, builder: ScreenBuilder, *, is_last: bool) -> tuple[list[Page], str]:
    """The pages that end a visit, and the name in `[texts]` of the farewell that follows them."""
    debrief = session.design.debrief
    pages = pages_for(debrief.text, session.condition, builder) if is_last and debrief else []
    return pages, "thanks" if is_last else "visit_over"


def _quiz_name(phase: Phase) -> str:
    """How the record names a quiz: by its content, since each problem may have a different one."""
    return f"{phase.name}: {' '.join(f'{asked.text} {asked.answer}' for asked in phase.quiz)}"


def _trials_and_breaks(
    run: Session, phase: Phase, builder: ScreenBuilder, n_scored: int
) -> Iterator[Step]:
    """Catch trials do not count towards a break, and a resumed phase does not open with one."""
    kinds, second_task, rested_at = kinds_of(phase), second_task_of(phase), n_scored
    between_breaks = (phase.break_every or 0) * (phase.block or 0)
    n_logged = sum(trial.phase == phase.name for trial in run.trials)
    for trial in run.planned(phase.name)[n_logged:]:
        if between_breaks and n_scored > rested_at and n_scored % between_breaks == 0:
            rested_at = n_scored
            yield builder.page(builder.design.texts.rest)
        n_scored += trial.role != CATCH
        if trial.role == CATCH:
            yield TrialStep(trial, CatchTrial())
        else:
            yield TrialStep(trial, in_block(kinds, trial.block), second_task)
