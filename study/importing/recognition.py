"""Old/new judgements among a file's rows: whether each item was studied, and what was said."""

from typing import NamedTuple

from ..errors import SortalError, listed
from ..tables.table import Table, is_missing, spelling_key
from ..trial import NEW, OLD
from .mapping import ImportMapping, names_in, parse_test


class Judgement(NamedTuple):
    answer: str
    response: str  # empty after a miss
    is_whole_trial: bool  # and not a question that followed the category's


def take_judgements(table: Table, mapping: ImportMapping) -> list[Judgement | None]:
    """Each row's judgement. A row that asked nothing else has its outcome cells emptied, so that
    "old" and "new" do not become categories."""
    is_asked = table.converted(*parse_test(mapping.recognition or ""))
    rows = [row for row, asked in enumerate(is_asked) if asked]
    was_studied = table.converted(*parse_test(mapping.studied or ""))
    said = _said(table.subset(rows), mapping)
    own_column, _ = mapping.old_responses
    category = table.text(mapping.response) if mapping.response not in (None, own_column) else []
    is_whole_trial = not category or all(is_missing(category[row]) for row in rows)
    judgements: list[Judgement | None] = [None] * len(table)
    for row, response in zip(rows, said, strict=True):
        judgements[row] = Judgement(OLD if was_studied[row] else NEW, response, is_whole_trial)
    outcomes = mapping.label, mapping.response, mapping.correct, mapping.error
    for cells in map(table.text, filter(None, outcomes)) if is_whole_trial else ():
        for row in rows:
            cells[row] = ""
    return judgements


def _said(table: Table, mapping: ImportMapping) -> list[str]:
    column, values = mapping.old_responses
    cells = ["" if is_missing(cell) else spelling_key(cell) for cell in table.text(column)]
    old = set(map(spelling_key, names_in(values)))
    if len(set(cells) - old - {""}) > len(old):
        raise SortalError(
            f"{table.path}: the rows of --recognition have {listed(sorted(set(cells) - {''}), 9)} "
            f"in '{column}', so it is unclear which mean new. List all that mean old in "
            "--said-old, and name any code for no answer with --missing."
        )
    return [cell and (OLD if cell in old else NEW) for cell in cells]
