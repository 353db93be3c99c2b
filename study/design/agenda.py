"""Which phases one person has, on which problems, and at which visits."""

from collections.abc import Sequence
from typing import NamedTuple

from .pages import Question
from .phases import Phase
from .schema import Design
from .values import Condition


class Stretch(NamedTuple):
    """A phase on one problem. `position` counts the person's problems, from 1."""

    phase: Phase
    problem: Condition
    position: int
    visit: int
    questions: tuple[Question, ...] = ()  # asked after it


def agenda_of(design: Design, group: Condition, order: Sequence[Condition]) -> list[Stretch]:
    """`order` is that of the person's problems, if they have several. Practice comes only once."""
    stretches: list[Stretch] = []
    for position, problem in enumerate(order or [{}], 1):
        for phase in design.phases_in(group | problem):
            if phase.practice and any(each.phase.name == phase.name for each in stretches):
                continue
            visit = stretches[-1].visit + phase.new_visit if stretches else 1
            stretches.append(Stretch(phase, problem, position, visit))
    last_of = {each.phase.name: place for place, each in enumerate(stretches)}
    closing = [each for each in design.questions if each.at == "end" and not each.after]
    return [
        stretch._replace(
            questions=(
                *(each for each in design.questions if last_of.get(each.after or "") == place),
                *(closing if place == len(stretches) - 1 else ()),
            )
        )
        for place, stretch in enumerate(stretches)
    ]


def opening_questions(design: Design) -> list[Question]:
    return [question for question in design.questions if question.at == "start"]
