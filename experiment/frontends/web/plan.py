"""A whole session for the browser: every screen that its steps could show, after any answers."""

from pathlib import Path
from typing import NamedTuple

from ....study.design.criterion import passing_score
from ....study.design.phases import Phase
from ....study.storage.record import SessionRecord
from ....study.storage.session import Session
from ....study.trial import CATCH, Response, is_correct
from ... import steps
from ...pages import first_paragraph_if_default, question_pages
from ...screen import Page
from ...screen_builder import ScreenBuilder
from ...steps import Check, Instructions, Part, Questionnaire, Step, TrialStep
from ...timeline import MemoryRecorder, Timeline
from .drawings import Json, Source
from .graph import END, RIGHT, WRONG, Graph
from .replay import as_enrolled


class Plan(NamedTuple):
    content: Json
    pictures: list[Source]


def plan_of(record: SessionRecord, folder: Path, picture_prefix: str) -> Plan:
    """It is the same however far the session has got. The player finds its own place in it."""
    design, session = record.design, as_enrolled(folder, record)
    builder = ScreenBuilder.for_person(design, record.assignment, folder)
    graph = Graph(builder)

    def farewell(name: str) -> str:
        text = first_paragraph_if_default(design.texts, name)
        return graph.drawings.html(builder.page(text).text)

    parts = (_part(part, session, graph) for part in steps.remaining_parts(session, builder))
    content = {
        "parts": [part for part in parts if part["steps"]],
        "welcome": graph.page(steps.welcome(builder)),
        "debrief": graph.pages(steps.closing(session, builder, is_last=True)[0])[0],
        "thanks": farewell("thanks"),
        "visit_over": farewell("visit_over"),
        "farewell_seconds": design.timing.thanks,
    }
    return Plan(content | graph.as_json(picture_prefix), list(graph.drawings.pictures))


def _part(part: Part, session: Session, graph: Graph) -> Json:
    builder, trial_nodes = part.builder, dict[str, int]()

    def first_node(step: Step) -> int:
        """END if the step shows nothing."""
        match step:
            case TrialStep(trial, kind, _):
                # A repeated item has the same screens. Every CatchTrial is alike.
                key = repr((trial._replace(block=0), trial.role == CATCH or kind))
                if key not in trial_nodes:
                    trial_nodes[key] = _trial(step, session, builder, graph)
                return trial_nodes[key]
            case Page():
                return graph.page(step)
            case Check(page, is_skipped):
                return END if is_skipped else graph.page(page)
            case Instructions(pages, quiz):
                return graph.instructions(pages, quiz)
            case Questionnaire(questions):
                return graph.pages(question_pages(questions))[0]

    opening = [node for node in map(first_node, part.opening) if node != END]
    # Someone who comes back in mid-phase has every key checked, and is not quizzed again.
    reminders = [
        step.page if isinstance(step, Check) else step._replace(quiz=()) for step in part.opening
    ]
    return {
        "visit": part.visit,
        "steps": [*opening, *map(first_node, part.steps)],
        "reminders": [*map(first_node, reminders)],
        "n_opening": len(opening),
        "criterion": _criterion(builder.phase),
    }


def _trial(step: TrialStep, session: Session, builder: ScreenBuilder, graph: Graph) -> int:
    def ending(response: Response) -> int:
        """The plan tells which answer is right only where the player must know when to stop."""
        if not (builder.phase and builder.phase.criterion) or step.trial.role == CATCH:
            return END
        return RIGHT if is_correct(step.trial, response) else WRONG

    return graph.tree(
        lambda: Timeline(session, builder, MemoryRecorder(session)).trial(step, builder),
        builder.timing,
        ending,
    )


def _criterion(phase: Phase | None) -> Json | None:
    if phase is None or phase.criterion is None or phase.block is None:
        return None
    span = phase.block * phase.criterion.streak
    scored = span if phase.criterion.pooled else phase.block
    needed = passing_score(phase.criterion.accuracy, scored)
    return {"block": phase.block, "span": span, "scored": scored, "needed": needed}
