"""A file of scores, read for an ANOVA."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ...study.errors import SortalError
from ...study.tables.reader import Reading, read_table
from ...study.tables.table import one_spelling, spelling_notices
from .factorial import anova, id_columns

logger = logging.getLogger("sortal")


def anova_of_file(
    path: Path,
    dv: str,
    between: Sequence[str],
    within: Sequence[str],
    subject: str | None,
    sheet: str | None = None,
) -> pd.DataFrame:
    people = [subject] if subject else []
    table = read_table(path, Reading(wanted=[dv, *between, *within, *people], sheet=sheet))
    columns: dict[str, Sequence[object]] = {name: table.filled_text(name) for name in people}
    columns |= {name: table.text(name) for name in id_columns(table.columns) if not people}
    notices = table.omissions()
    for factor in (*between, *within):
        cells = table.filled_text(factor)
        spelling = one_spelling(cells)
        notices += spelling_notices(spelling, f"'{factor}'")
        columns[factor] = [spelling[cell] for cell in cells]
    columns[dv] = table.numbers(dv, optional=True)
    if "simulated" in table.optional_text("source"):
        notices.append("These are SIMULATED data.")
    for notice in notices:
        logger.warning(notice)
    data = pd.DataFrame(columns, index=list(table.lines))
    try:
        return anova(data, dv, between=between, within=within, subject=subject)
    except SortalError as error:
        raise SortalError(f"{path}: {error}") from None
