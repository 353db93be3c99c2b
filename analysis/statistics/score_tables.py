"""The ANOVA of a user's own table or file of scores, long or wide."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from ...study.errors import SortalError, listed
from ...study.tables.reader import Reading, read_table
from ...study.tables.table import (
    code_notices,
    column_key,
    free_name,
    one_spelling,
    spelling_notices,
)
from .arranging import arrange, require_column
from .factorial import anova_table

logger = logging.getLogger("sortal")

_MOST_NUMBERED_LEVELS = 6


def _id_columns(names: Iterable[object]) -> list[str]:
    """The columns whose names say that they identify people."""
    pattern = r"(participant|subject|subj|person|pp) ?(id|nr|number)?|id|pid"
    return [
        name for name in names if isinstance(name, str) and re.fullmatch(pattern, column_key(name))
    ]


def anova(
    data: pd.DataFrame,
    dv: str | Sequence[str],
    *,
    between: Sequence[str] = (),
    within: Sequence[str] = (),
    subject: str | None = None,
    covariates: Sequence[str] = (),
) -> pd.DataFrame:
    """A Type III ANOVA of a data frame, checked against R's afex.

    `dv` names the column of scores, `between` and `within` those of factors, and `subject` that of
    people's IDs, which within-subject factors need. For a wide table, `dv` lists a column for each
    within-subject cell, and `within` only names the factors. A logged warning names anyone who is
    left out.

    Returns a row for each `effect`, with `df1`, `df2`, `F`, `p`, the Greenhouse-Geisser
    `epsilon_gg` and `p_gg`, `partial_eta2` and `generalized_eta2`.

    >>> import pandas as pd
    >>> scores = pd.DataFrame({"group": list("aaabbb"), "errors": [1, 2, 3, 4, 5, 6]})
    >>> anova(scores, "errors", between=["group"])[["effect", "df1", "df2", "F", "p"]].round(3)
      effect  df1  df2     F      p
    0  group    1    4  13.5  0.021
    """
    between, within, covariates = (
        [names] if isinstance(names, str) else names for names in (between, within, covariates)
    )
    if not (between or within or covariates):
        raise SortalError("An ANOVA needs a factor. Name one with --between or --within.")
    for name in between:
        _warn_if_continuous(data, name)
    repeating = (
        [] if subject else [n for n in _id_columns(data.columns) if data[n].duplicated().any()]
    )
    if isinstance(dv, list | tuple):
        data, dv, subject = _long_table(data, dv, within, subject, [*between, *covariates])
    cells = arrange(data, dv, between, within, subject, covariates)  # type: ignore[arg-type]
    for note in cells.notes:
        logger.warning(note)
    for name in repeating:
        logger.warning(
            f"Every row counts as another person, but '{name}' repeats. If those rows are one "
            f"person's, the p values are wrong: add --subject {name}."
        )
    return anova_table(cells)


def anova_of_file(
    path: Path,
    dv: str | list[str],
    between: Sequence[str],
    within: Sequence[str],
    subject: str | None,
    sheet: str | None = None,
    covariates: Sequence[str] = (),
) -> pd.DataFrame:
    people = [subject] if subject else []
    scores, factors = ([dv], [*between, *within]) if isinstance(dv, str) else (dv, [*between])
    wanted = [*scores, *factors, *covariates, *people]
    table = read_table(path, Reading(wanted, sheet=sheet))
    columns: dict[str, Sequence[object]] = {name: table.filled_text(name) for name in people}
    columns |= {name: table.text(name) for name in _id_columns(table.columns) if not people}
    notices = table.omissions()
    for factor in factors:
        cells = table.filled_text(factor)
        spelling = one_spelling(cells)
        notices += spelling_notices(spelling, f"'{factor}'")
        columns[factor] = [spelling[cell] for cell in cells]
    columns |= {name: table.numbers(name) for name in covariates}
    columns |= {name: table.numbers(name, optional=True) for name in scores}
    for name in (*covariates, *scores):
        notices += code_notices(
            table.numbers(name, optional=True), f"'{name}'", "empty those cells"
        )
    if "simulated" in table.optional_text("source"):
        notices.append("These are SIMULATED data.")
    for notice in notices:
        logger.warning(notice)
    data = pd.DataFrame(columns, index=list(table.lines))
    try:
        return anova(
            data, dv, between=between, within=within, subject=subject, covariates=covariates
        )
    except SortalError as error:
        raise SortalError(f"{path}: {error}") from None


def _warn_if_continuous(data: pd.DataFrame, name: str) -> None:
    require_column(data, name)
    levels = data[name].dropna().drop_duplicates().astype(str).str.replace(",", ".")
    if len(levels) > _MOST_NUMBERED_LEVELS and pd.to_numeric(levels, errors="coerce").notna().all():
        logger.warning(
            f"'{name}' holds {len(levels):,} different numbers, and is taken as a factor with a "
            "level for each. If it is a quantity, such as age, give it to --covariates."
        )


def _long_table(
    wide: pd.DataFrame,
    columns: Sequence[str],
    within: Sequence[str],
    subject: str | None,
    others: Sequence[str],
) -> tuple[pd.DataFrame, str, str]:
    """The long table, and the names of its columns of scores and of people."""
    named = [*columns, *others, *filter(None, [subject])]
    for name in named:
        require_column(wide, name)
        if named.count(name) > 1 or name in within:
            raise SortalError(f"The column '{name}' is named twice. Give it one role.")
    score = free_name("score", [*named, *within])
    person = subject or free_name("row", [*named, *within])
    people = wide[named[len(columns) :]].copy()
    if subject is None:
        people[person] = [f"row {number}" for number in wide.index]
    parts = (
        people.assign(**cell, **{score: wide[column]})
        for column, cell in zip(columns, _cells_named_by(columns, within), strict=True)
    )
    return pd.concat(parts, ignore_index=True), score, person


def _cells_named_by(columns: Sequence[str], within: Sequence[str]) -> list[dict[str, str]]:
    if not within:
        raise SortalError(
            f"Say what {listed(columns)} differ in, by giving that factor a name: --within time."
        )
    cells = [[name] if len(within) == 1 else name.split("_")[-len(within) :] for name in columns]
    if any(len(cell) < len(within) for cell in cells) or len(set(map(tuple, cells))) < len(cells):
        raise SortalError(
            f"Each column's name must end in its own levels of {listed(within)}, in that order and "
            "joined by _, as in rt_easy_day1. Rename the columns."
        )
    return [dict(zip(within, cell, strict=True)) for cell in cells]
