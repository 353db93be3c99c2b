"""Which phases one person has, on which problems, and at which visits."""

from collections.abc import Sequence
from typing import NamedTuple

from .pages import Question
from .phases import Phase
from .schema import Design
from .values import Condition


class ScheduledPhase(NamedTuple):
    """One phase, on one problem, at one visit. `position` numbers the problems from 1."""

    phase: Phase
    problem: Condition
    position: int
    visit: int
    questions: tuple[Question, ...] = ()  # asked after it


def agenda_of(design: Design, group: Condition, order: Sequence[Condition]) -> list[ScheduledPhase]:
    """A participant's phases in order. Practice comes only once, however many problems follow.

    `order` is the order of their problems, and is empty if they have only one.
    """
    agenda: list[ScheduledPhase] = []
    for position, problem in enumerate(order or [{}], 1):
        for phase in design.phases_in(group | problem):
            if phase.practice and any(earlier.phase.name == phase.name for earlier in agenda):
                continue
            visit = agenda[-1].visit + phase.new_visit if agenda else 1
            agenda.append(ScheduledPhase(phase, problem, position, visit))
    last_of = {entry.phase.name: place for place, entry in enumerate(agenda)}
    for question in sorted(design.questions, key=lambda question: not question.after):
        closing = len(agenda) - 1 if agenda and question.at == "end" else None
        if (place := last_of.get(question.after) if question.after else closing) is not None:
            agenda[place] = agenda[place]._replace(questions=(*agenda[place].questions, question))
    return agenda


def most_visits(design: Design) -> int:
    """The number of visits of the group that has most."""
    problems = design.problems if design.within else ()
    return max(agenda_of(design, group, problems)[-1].visit for group in design.groups)


def opening_questions(design: Design) -> list[Question]:
    return [question for question in design.questions if question.at == "start"]
