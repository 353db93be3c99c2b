"""The ANOVA of a user's own table of scores, long or wide."""

import logging
import re
from collections.abc import Iterable, Sequence

import pandas as pd

from ...study.errors import SortalError, listed
from ...study.tables.names import unused
from ...study.tables.table import loose
from .arranging import arrange, require_column
from .factorial import anova_table

logger = logging.getLogger("sortal")

_MOST_NUMBERED_LEVELS = 6


def id_columns(names: Iterable[object]) -> list[str]:
    """The columns whose names say that they identify people."""
    pattern = r"(participant|subject|subj|person|pp) ?(id|nr|number)?|id|pid"
    return [name for name in names if isinstance(name, str) and re.fullmatch(pattern, loose(name))]


def anova(
    data: pd.DataFrame,
    dv: str | Sequence[str],
    *,
    between: Sequence[str] = (),
    within: Sequence[str] = (),
    subject: str | None = None,
    covariates: Sequence[str] = (),
) -> pd.DataFrame:
    """One row for each effect. A list of columns as `dv` is a wide table, with a column for each
    cell of `within`. Anyone who is left out is named in a logged warning."""
    between, within, covariates = (
        [names] if isinstance(names, str) else names for names in (between, within, covariates)
    )
    if not (between or within or covariates):
        raise SortalError("An ANOVA needs a factor. Name one with --between or --within.")
    for name in between:
        _warn_if_continuous(data, name)
    repeating = (
        [] if subject else [n for n in id_columns(data.columns) if data[n].duplicated().any()]
    )
    if isinstance(dv, list | tuple):
        data, dv, subject = _lengthened(data, dv, within, subject, [*between, *covariates])
    cells = arrange(data, dv, between, within, subject, covariates)  # type: ignore[arg-type]
    for note in cells.notes:
        logger.warning(note)
    for name in repeating:
        logger.warning(
            f"Every row counts as another person, but '{name}' repeats. If those rows are one "
            f"person's, the p values are wrong: add --subject {name}."
        )
    return anova_table(cells)


def _warn_if_continuous(data: pd.DataFrame, name: str) -> None:
    require_column(data, name)
    levels = data[name].dropna().drop_duplicates().astype(str).str.replace(",", ".")
    if len(levels) > _MOST_NUMBERED_LEVELS and pd.to_numeric(levels, errors="coerce").notna().all():
        logger.warning(
            f"'{name}' holds {len(levels):,} different numbers, and is taken as a factor with a "
            "level for each. If it is a quantity, such as age, give it to --covariates."
        )


def _lengthened(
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
    score, person = unused("score", [*named, *within]), subject or unused("row", [*named, *within])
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
    levels = [[name] if len(within) == 1 else name.split("_")[-len(within) :] for name in columns]
    if any(len(each) < len(within) for each in levels) or len(set(map(tuple, levels))) < len(
        levels
    ):
        raise SortalError(
            f"Each column's name must end in its own levels of {listed(within)}, in that order and "
            "joined by _, as in rt_easy_day1. Rename the columns."
        )
    return [dict(zip(within, each, strict=True)) for each in levels]
