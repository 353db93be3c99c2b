"""Facts about people that are not part of the design, such as age."""

import logging
import math
from collections.abc import Sequence

from .answers import rows_by_participant
from .dataset import TESTED, Dataset, where_tested
from .design.pages import Question
from .errors import SortalError, choose_from, listed
from .tables.table import Table, code_notices, is_number, number_in, one_spelling

logger = logging.getLogger("sortal")

COVARIATES_FILE = "covariates.csv"


def person_values(dataset: Dataset, name: str) -> dict[str, str] | dict[str, float]:
    """Each participant's value of a factor, question or covariate.

    A covariate is read as numbers if any of its values is a number.
    """
    design = dataset.design
    if name in design.repeated:
        raise SortalError(
            f"'{name}' varies within a person, whose problems share their parameters. Name a "
            "between-subjects factor or a covariate."
        )
    if name in design.between:
        return {session.participant: session.condition[name] for session in dataset.sessions}
    if name == TESTED and dataset.has_online_sessions:
        return {session.participant: where_tested(session) for session in dataset.sessions}
    asked = {question.name: question for question in dataset.questions if question.kind != "text"}
    if name in asked:
        return _answers_to(asked[name], dataset)
    table = dataset.read_covariates() if dataset.read_covariates else None
    if table is None or table.find(name) is None:
        known = [*design.between, *asked, *(table.columns if table else ())]
        raise SortalError(
            f"'{name}' is neither a factor, a question nor a column of {COVARIATES_FILE}. "
            f"{choose_from(name, known)}"
        )
    people = [session.participant for session in dataset.sessions]
    rows = table.subset(_rows_for(table, people))
    if any(map(is_number, rows.text(name))):
        for notice in code_notices(rows.numbers(name), f"'{name}'", "exclude those people"):
            logger.warning(f"{table.path}: {notice}")
        return dict(zip(people, rows.numbers(name), strict=True))
    spelling = one_spelling(rows.filled_text(name))
    return {who: spelling[cell] for who, cell in zip(people, rows.text(name), strict=True)}


def _answers_to(question: Question, dataset: Dataset) -> dict[str, str] | dict[str, float]:
    records = (session.record for session in dataset.sessions)
    answers = {record.participant: record.answers.get(question.name, "") for record in records}
    numbers = {who: number_in(answer) for who, answer in answers.items()}
    if question.is_numeric:
        lacking = [who for who in answers if math.isnan(numbers[who])]
    else:
        lacking = [who for who in answers if not answers[who]]
    if lacking:
        raise SortalError(
            f"There is no answer to '{question.name}' from {listed(lacking, 8)}. Exclude those "
            f"people, or give everyone's value in {COVARIATES_FILE}, under another name."
        )
    return numbers if question.is_numeric else answers


def _rows_for(table: Table, people: Sequence[str]) -> list[int]:
    rows = rows_by_participant(table)
    if absent := [who for who in people if who not in rows]:
        raise SortalError(
            f"{table.path} has no row for {listed(absent, 8)}. Add them, or exclude those people. "
            "IDs must match exactly, leading zeros too."
        )
    return [rows[who] for who in people]
