"""Finding where a table begins and ends, among titles, notes and totals."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from ..errors import SortalError, listed
from .formats.nested import json_in
from .formats.rows import MOST_COLUMNS
from .table import column_key, is_missing, is_number, number_in

Numbered = list[tuple[int, list[str]]]

_EPRIME_TYPES = {"STRING", "INTEGER", "FLOAT", "DOUBLE", "LONG", ""}
_RANGES = " If each trial has a column, write id,cat1..200,key1..200 or id,cat/key1..200."
_SUMMARY = re.compile(r"(grand |sub)?totals?\b|sum$|mean$|average$|end of file", re.IGNORECASE)


class NoHeader(SortalError):
    def __init__(self, path: Path, first_row: Sequence[str]) -> None:
        self.first_row = [cell.strip() for cell in first_row[: width_of(first_row)]]
        shown = listed((" ".join(cell.split())[:20] for cell in self.first_row), 8)
        super().__init__(
            f"{path} has no header: its first row ({shown}) is data, like the rest. Add a row of "
            f"names or, to import it, name its {len(self.first_row)} columns with --columns."
            + (_RANGES if len(self.first_row) > 30 else "")
        )


def n_filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def width_of(row: Sequence[str]) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def _n_words(row: Sequence[str]) -> int:
    return len({cell for cell in row if not is_number(cell)})


def header_fit(
    sample: Numbered, names: Collection[str], given_width: int
) -> tuple[int, tuple[int, int, int]]:
    """The index of the likeliest header or first row, and a score for comparing separators.

    The score is how many of the `names` it has, how many rows have its width, and that width.
    """
    rows = [row for _, row in sample]
    if not any(map(n_filled, rows)):
        return 0, (0, 0, 0)
    wanted = set(map(column_key, names))
    matches = [0] * len(rows)
    for place, row in enumerate(rows if wanted and not given_width else []):
        matches[place] = len(wanted.intersection(map(column_key, row[:MOST_COLUMNS])))
        if matches[place] == len(wanted):
            break
    if width := given_width:
        place = next(
            (p for p, row in enumerate(rows) if len(row) >= width and n_filled(row) > 1), 0
        )
    else:
        full = sorted(map(n_filled, rows))[len(rows) * 3 // 4] or 1
        place = next(
            p for p, row in enumerate(rows) if n_filled(row) >= max(0.7 * full, min(full, 2))
        )
        if {cell.strip() for cell in rows[place]} <= _EPRIME_TYPES:  # the names are a few rows down
            place = max(range(len(rows))[place : place + 6], key=lambda p: _n_words(rows[p]))
        place = matches.index(max(matches)) if any(matches) else place
        width = width_of(rows[place])
    alike = sum(len(row) >= width >= width_of(row) > 0 for row in rows[place:])
    return place, (max(matches), alike if width > 1 else 0, width)


def is_data(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a would-be header is a row like those below it."""
    top = [cell.strip() for cell in first[: width_of(first)]]
    rest = [[cell.strip() for cell in row] for row in below if len(row) >= len(top)]
    rest = [row for row in rest if row[: len(top)] != top]
    numbers = [number_in(cell) for cell in top if is_number(cell)]
    if len(numbers) == len(top) or any(json_in(cell) for cell in top):
        return True
    if len(top) < 2 or not rest:
        return False
    columns = [{row[place] for row in rest} for place in range(len(top))]
    recurs = [cell in column for cell, column in zip(top, columns, strict=True)]
    over_numbers = [
        is_number(cell) or is_missing(cell)
        for cell, column in zip(top, columns, strict=True)
        if any(map(is_number, column)) and all(is_number(c) or is_missing(c) for c in column)
    ]
    # A wide table may name its columns 1, 2, 3.
    are_counted = len(numbers) > 2 and numbers == [numbers[0] + n for n in range(len(numbers))]
    return all(recurs) or (bool(numbers and over_numbers) and all(over_numbers) and not are_counted)


def footer_start(rows: Numbered, width: int) -> int:
    """Where the notes and totals under a table begin."""
    start = len(rows)
    while start and width > 1:
        row, above = rows[start - 1][1], [row for _, row in rows[: start - 1]]
        first = next((cell.strip() for cell in row if cell.strip()), "")
        is_note = width_of(row) <= 1 or (len(row) < width and not all(map(n_filled, above[-10:])))
        is_new = not any(first in map(str.strip, cells) for cells in above)
        is_total = above and is_new and _SUMMARY.match(first)
        if not (is_note or is_total):
            break
        start -= 1
    return start
