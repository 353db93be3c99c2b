"""What every kind of file is read into, and the limits on it."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import SortalError, choose_from, listed

Rows = Iterator[tuple[int, list[str]]]
"""Each row with the number of the line on which it starts."""

MOST_COLUMNS = 5_000
MOST_LINES = 5_000_000
MOST_CELLS = 100_000_000
MOST_UNPACKED_BYTES = 500_000_000


class SeveralTables(SortalError):
    """A workbook or workspace from which one table has to be chosen."""


def chosen_name(names: Collection[str], wanted: str | None, noun: str, path: Path) -> str:
    """The sheet or table that is `wanted`, or else the only one."""
    if wanted is None and len(names) > 1:
        raise SeveralTables(
            f"{path} holds several {noun}s ({listed(names)}). Name one with --sheet, or save it as "
            "a file of its own."
        )
    if wanted is not None and wanted not in names:
        raise SortalError(f"{path} has no {noun} '{wanted}'. {choose_from(wanted, names)}")
    return wanted or next(iter(names))


def require_within_limits(n_rows: int, n_columns: int, path: Path) -> None:
    if n_columns > MOST_COLUMNS:
        raise SortalError(f"{path} has over {MOST_COLUMNS:,} columns. Give it one row a trial.")
    if n_rows > MOST_LINES or n_rows * n_columns > MOST_CELLS:
        raise SortalError(
            f"{path} has over {MOST_LINES:,} rows or {MOST_CELLS:,} cells. Split it into smaller "
            "files."
        )


def unpacks_too_far(path: Path) -> SortalError:
    return SortalError(f"{path} unpacks to more than sortal reads. Split it, or save it as CSV.")


def columns_of_records(records: Iterable[Mapping[str, str]], path: Path) -> dict[str, list[str]]:
    """Records need not have the same fields. One that a record lacks is empty."""
    columns: dict[str, list[str]] = {}
    shared: dict[str, str] = {}  # equal cells take memory once
    count = 0
    for record in records:
        for name, cell in record.items():
            cells = columns.setdefault(name, [])
            if len(cells) < count:
                cells += [""] * (count - len(cells))
            cells.append(shared.setdefault(cell, cell))
        count += 1
        require_within_limits(count, len(columns), path)
    for cells in columns.values():
        cells += [""] * (count - len(cells))
    return columns


def rows_of_columns(columns: Mapping[str, list[str]], lines: Iterable[int] = ()) -> Rows:
    """The names, and then the rows: numbered from 1, unless their `lines` are given."""
    yield 0, list(columns)
    rows = map(list, zip(*columns.values(), strict=True))
    yield from zip(lines or range(1, MOST_LINES + 1), rows, strict=False)


class Grid(NamedTuple):
    """A table's columns. A bare matrix has no names, and a cell array may have them as a row."""

    names: list[str]
    columns: list[list[str]]


Tables = dict[str, Callable[[], Grid]]


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    return "" if value is None else str(value)


def texts_of(values: Iterable[Any]) -> list[str]:
    shared: dict[str, str] = {}
    return [shared.setdefault(text, text) for text in map(_as_text, values)]
