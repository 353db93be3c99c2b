"""Facts about each person, as columns: their answers, their attention, and covariates."""

import math
from collections.abc import Iterable, Sequence

from .design.logged import has_quiz, has_second_task
from .design.pages import Question
from .design.schema import Design
from .storage.session import Session
from .tables.table import Table, are_numbers, is_missing, number_in, one_spelling

Columns = dict[str, list[float] | list[str | None]]


def questions_of(designs: Iterable[Design]) -> list[Question]:
    """Every question that any of the designs asks, in the last design's wording."""
    by_name = {question.name: question for design in designs for question in design.questions}
    return list(by_name.values())


def answer_columns(questions: Sequence[Question], sessions: Sequence[Session]) -> Columns:
    """An answer that was skipped, or never reached, is a missing value."""
    columns: Columns = {}
    for question in questions:
        answers = [session.record.answers.get(question.name, "") for session in sessions]
        if question.is_numeric and are_numbers(filter(None, answers)):
            columns[question.name] = list(map(number_in, answers))
        else:
            columns[question.name] = [answer or None for answer in answers]
    return columns


def attention_of(session: Session) -> dict[str, float]:
    """A session's accuracy on catch trials and a second task, and its quiz failures, where its
    design has these."""
    checks: dict[str, float] = {}
    if any(phase.catch for phase in session.design.phases):
        accuracy = session.catch_accuracy
        checks["catch_accuracy"] = math.nan if accuracy is None else accuracy
    if has_second_task(session.design):
        accuracy = session.second_task_accuracy
        checks["second_task_accuracy"] = math.nan if accuracy is None else accuracy
    if has_quiz(session.design):
        checks["quiz_failures"] = session.record.quiz_failures
    return checks


def rows_by_participant(table: Table) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, participant in enumerate(table.filled_text("participant")):
        if rows.setdefault(participant, row) != row:
            raise table.error(row, "participant", f"'{participant}' has two rows. Keep one.")
    return rows


def covariate_columns(table: Table, people: Sequence[str]) -> Columns:
    """Each covariate's values for these people. Someone with no row has missing values."""
    rows, columns = rows_by_participant(table), Columns()
    for name, cells in table.columns.items():
        if name == table.find("participant"):
            continue
        filled = [cell for cell in cells if not is_missing(cell)]
        if not are_numbers(filled):
            spelling = one_spelling(filled)
            columns[name] = [
                spelling.get(cells[rows[who]]) if who in rows else None for who in people
            ]
        else:
            numbers = table.numbers(name, optional=True)
            columns[name] = [numbers[rows[who]] if who in rows else math.nan for who in people]
    return columns
