"""`--carry`: extra columns, kept as facts about people or about items."""

from typing import NamedTuple

from ..design.pages import Question
from ..design.schema import Design
from ..errors import SortalError
from ..tables.table import are_numbers, code_notices, number_in, one_spelling
from .mapping import name_in_design
from .pool import Pool

_MOST_CHOICES = 20  # more are taken for free text, which an export leaves out


class Carried(NamedTuple):
    item_columns: list[str]
    questions: list[Question]
    answers: dict[str, dict[str, str]]  # by participant, and then by question
    notices: list[str]


def carried_in(pool: Pool, earlier: Design | None) -> Carried:
    """Sort the carried columns into those about people and those about items.

    A column that is constant within each person describes people. In an existing study, a column
    keeps the meaning that the first import gave it.
    """
    carried = Carried([], [], {who: {} for who in pool.rows_of}, [])
    for column in pool.mapping.carry:
        name, cells = name_in_design(column), pool.facts[column]
        values = {who: {cells[row] for row in rows} - {""} for who, rows in pool.rows_of.items()}
        varying = [who for who, found in values.items() if len(found) > 1]
        if name in earlier.tags if earlier else varying:
            carried.item_columns.append(name)
            continue
        if varying:
            raise SortalError(
                f"{pool.place(pool.rows_of[varying[0]][0])}: participant '{varying[0]}' has "
                f"several values of '{column}', which in this study describes people. Give one."
            )
        answers = {who: min(found, default="") for who, found in values.items()}
        spelling = one_spelling(answers.values())
        for who, answer in answers.items():
            carried.answers[who][name] = spelling[answer]
        carried.questions.append(_question(column, set(spelling.values()) - {""}))
        numbers = map(number_in, answers.values())
        carried.notices.extend(code_notices(numbers, f"'{column}'", "add --missing {code}"))
    return carried


def _question(column: str, answers: set[str]) -> Question:
    about = {"name": name_in_design(column), "text": f"The imported column {column}"}
    if are_numbers(answers):
        return Question.model_validate(about | {"kind": "number"})
    kind = "choice" if len(answers) <= _MOST_CHOICES else "text"
    return Question.model_validate(about | {"kind": kind})
