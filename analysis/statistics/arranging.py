"""From a table of scores to the cells of its design."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...study.design.checks import MOST_FACTORS
from ...study.errors import SortalError, did_you_mean, listed
from ...study.tables.table import natural_order
from .cells import Cells, Floats, Levels, combinations, describe


class UntestableError(SortalError):
    """Scores that allow no test. `reason` says why in a report, and `message` at the terminal."""

    def __init__(self, reason: str, message: str = "") -> None:
        super().__init__(message or reason)
        self.reason = reason


def arrange(
    data: pd.DataFrame,
    dv: str,
    between: Sequence[str] = (),
    within: Sequence[str] = (),
    subject: str | None = None,
    covariates: Sequence[str] = (),
) -> Cells:
    """Arrange a long table by person and cell. Anyone who is dropped or averaged gets a note, and
    a design that cannot be tested is refused."""
    _check_columns(data, dv, between, within, subject, covariates)
    if data.empty:
        raise UntestableError(
            "Nobody has this measure.",
            "There are no rows of scores. Add them under the column names.",
        )
    factors, notes = [*between, *within], []
    table = data[factors].astype(str).reset_index(drop=True)
    people = data[subject].astype(str) if subject else pd.Series([f"row {n}" for n in data.index])
    values = data[dv].astype(float).to_numpy()
    person, names = pd.factorize(people)
    between_levels = {name: _levels(data[name]) for name in between}
    within_levels = {name: _levels(data[name]) for name in within}
    group, cell = _cell_numbers(table, between_levels), _cell_numbers(table, within_levels)

    person_group = np.zeros(len(names), dtype=np.int64)
    person_group[person] = group
    if (person_group[person] != group).any():
        raise _in_two_groups(table[list(between)], people.to_numpy())
    within_cells = combinations(within_levels)
    totals, counts = np.zeros((2, len(names), len(within_cells)))
    present = ~np.isnan(values)
    np.add.at(totals, (person[present], cell[present]), values[present])
    np.add.at(counts, (person[present], cell[present]), 1)
    complete = np.asarray((counts > 0).all(axis=1))
    if not complete.any():
        gap = within_cells[int((counts > 0).sum(axis=0).argmin())]
        where = f" in every cell of {listed(within)} (many lack {describe(gap)})" if within else ""
        raise UntestableError(
            f"Nobody has this measure{where}.",
            f"Nobody has a value of '{dv}'{where}, so there is nothing to test.",
        )
    if not complete.all():
        why = "an empty within-subject cell" if within else f"no value of '{dv}'"
        notes.append(f"Left out, for {why}: {listed(names[np.flatnonzero(~complete)])}.")
    if counts.max() > 1:
        notes.append("Where a person has several rows in a cell, their mean is used.")
    cells = Cells(
        between_levels,
        within_levels,
        totals[complete] / counts[complete],
        person_group[complete],
        tuple(notes),
        {name: _centred(data[name], person, names, complete) for name in covariates},
    )
    _check_testable(cells, dv)
    return cells


def _centred(
    column: "pd.Series[float]",
    person: NDArray[np.intp],
    names: "pd.Index[str]",
    kept: NDArray[np.bool_],
) -> Floats:
    """A covariate's value for each person who is kept, minus their mean."""
    values, by_person = column.to_numpy(float), np.zeros(len(names))
    by_person[person] = values
    if (differs := by_person[person] != values).any():
        raise SortalError(
            f"'{names[person[differs][0]]}' has two values of the covariate '{column.name}'. Give "
            "each person one."
        )
    return np.asarray(by_person[kept] - by_person[kept].mean())


def _levels(column: "pd.Series[str]") -> list[str]:
    present = set(column.astype(str))
    if isinstance(column.dtype, pd.CategoricalDtype):
        return [str(level) for level in column.cat.categories if str(level) in present]
    return sorted(present, key=natural_order)


def _cell_numbers(table: pd.DataFrame, levels: Levels) -> NDArray[np.int64]:
    numbers = np.zeros(len(table), dtype=np.int64)
    if np.prod([float(len(levels[name])) for name in levels]) > max(len(table), 1000):
        raise UntestableError(
            f"There are too few scores for the many cells of {listed(levels)}.",
            f"{listed(levels)} make more cells than there are rows. Is each a factor?",
        )
    for name, choices in levels.items():
        numbers = numbers * len(choices) + pd.Index(choices).get_indexer(pd.Index(table[name]))
    return numbers


def require_column(data: pd.DataFrame, name: str) -> None:
    if name not in data.columns:
        columns = list(map(str, data.columns))
        raise SortalError(
            f"There is no column '{name}'. {did_you_mean(name, columns)}There are: "
            f"{listed(columns)}."
        )


def _check_columns(
    data: pd.DataFrame,
    dv: str,
    between: Sequence[str],
    within: Sequence[str],
    subject: str | None,
    covariates: Sequence[str],
) -> None:
    if len(between) + len(within) > MOST_FACTORS:
        raise UntestableError(
            f"It would need more than {MOST_FACTORS} factors.",
            f"An ANOVA takes up to {MOST_FACTORS} factors, and {len(between) + len(within)} are "
            "named. Leave some out.",
        )
    if within and subject is None:
        raise SortalError(
            "Within-subject factors need the person's column. Name it with --subject."
        )
    named = [dv, *between, *within, *covariates, *filter(None, [subject])]
    for name in named:
        require_column(data, name)
        if named.count(name) > 1:
            raise SortalError(f"The column '{name}' is named twice. Give it one role.")
        if name != dv and data[name].isna().any():
            raise UntestableError(
                f"Some scores have no {name}.",
                f"The column '{name}' has missing values. Fill them in, or drop the rows.",
            )
    for name in (dv, *covariates):
        numbers = pd.to_numeric(data[name], errors="coerce").astype(float)
        if (numbers.isna() != data[name].isna()).any() or np.isinf(numbers).any():
            raise UntestableError(
                "Some scores are not finite.",
                f"The column '{name}' holds values that are not finite numbers. Correct them.",
            )


def _check_testable(cells: Cells, dv: str) -> None:
    for name, levels in cells.levels.items():
        if len(levels) < 2:
            raise UntestableError(
                f"The data have only one level of {name}.",
                f"The factor '{name}' has one level ({levels[0]}). Leave it out.",
            )
    for number, cell in enumerate(combinations(cells.between)):
        if number not in cells.group:
            raise UntestableError(
                f"There were too few people: nobody with {describe(cell)} has this measure.",
                f"The cell {describe(cell)} is empty: nobody in it has '{dv}'. Type III tests need "
                "every cell; add data, or leave a factor or level out.",
            )
    if cells.df < 1:
        few = (
            "There are too few people for the covariates"
            if cells.covariates
            else "Each cell has one person"
        )
        raise UntestableError(
            "There were too few people to test it.",
            f"{few}, so error cannot be estimated. Add data.",
        )
    if cells.covariates:
        sizes = np.linalg.norm(cells.covariate_columns, axis=0).clip(1e-300)
        if np.linalg.matrix_rank(cells.covariates_within / sizes, 1e-7) < len(sizes):
            raise UntestableError(
                "A covariate is the same within each cell, or follows from the others.",
                f"A covariate ({listed(cells.covariates)}) is the same within each cell, or "
                "follows from the others. Leave it out.",
            )
    if np.abs(cells.residuals).max() <= 1e-12 * np.abs(cells.scores).max():
        raise UntestableError(
            "It does not vary within any condition, so no test is possible.",
            f"'{dv}' does not vary within any cell, so F is undefined. Use another measure.",
        )


def _in_two_groups(groups: pd.DataFrame, people: NDArray[np.object_]) -> SortalError:
    """If most people keep to one level, the cause is a slip and not a within-subjects factor."""
    n_levels = groups.groupby(people, sort=False).nunique()
    factor = str((n_levels > 1).sum().idxmax())
    divided = n_levels.index[n_levels[factor] > 1]
    levels = listed(map(repr, groups[factor][people == divided[0]].unique()), 5)
    is_usual = 2 * len(divided) > len(n_levels)
    cure = "Give that factor to --within" if is_usual else "Correct the one that is a slip"
    return SortalError(
        f"'{divided[0]}' is in two cells of {factor} ({levels}). {cure}, or give different "
        "people different IDs."
    )
