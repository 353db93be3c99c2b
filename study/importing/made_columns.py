"""Columns that are made of others: merged, filled in, joined from a table of items, or split."""

import itertools
from collections.abc import Sequence

from ..tables.formats.nested import RESULT_COLUMN
from ..tables.table import Table, is_gap, is_missing, spelling_key
from .cells import parts_of

_LONGEST_PREAMBLE = 5  # a JATOS result this short may only give the ID for the next result


def merge(table: Table, name: str, parts: tuple[str, ...]) -> list[str]:
    """Merge columns that are filled on different rows. Returns a notice of any that is absent."""
    present = [part for part in parts if table.find(part)]
    if table.find(name) or not present:
        return []
    cells = [""] * len(table)
    for part in present:
        for row, cell in enumerate(table.text(part)):
            if not is_missing(cell):
                if cells[row] not in ("", cell):
                    raise table.error(row, part, f"another of {name} is filled too. Name only one.")
                cells[row] = cell
    table.columns[name] = cells
    return [f"{table.path} has no column '{part}'." for part in parts if part not in present]


def filled_ids(table: Table, column: str) -> list[str]:
    """The column of IDs, with an ID that is given only once copied to the person's other rows.

    A column that is mostly filled is left as it is, since its gaps may be someone else.
    """
    cells = table.text(column)
    given = [cell for cell in cells if not is_gap(cell)]
    if not given or 2 * len(given) > len(cells):
        return cells
    results = table.columns.get(RESULT_COLUMN) if table.unit == "record" else None
    filled: list[str] = []
    latest = given[0] if len(set(given)) == 1 and not results else ""
    pairs = itertools.zip_longest(results or (), cells)
    for _, of_result in itertools.groupby(pairs, lambda pair: pair[0]):
        ids = [cell for _, cell in of_result]
        if results:
            latest = next(itertools.filterfalse(is_gap, ids), latest)
        filled += [latest := latest if is_gap(cell) else cell for cell in ids]
        latest = latest if len(ids) <= _LONGEST_PREAMBLE else ""
    return filled


def filled_by_person(people: Sequence[object], cells: list[str]) -> list[str]:
    """Fill a person's gaps with their value, if they have exactly one."""
    values: dict[object, list[str]] = {}
    for person, cell in dict.fromkeys(zip(people, cells, strict=True)):
        values.setdefault(person, []).extend([] if is_gap(cell) else [cell])
    only = {person: found[0] for person, found in values.items() if len(found) == 1}
    return list(map(only.get, people, cells))


def join(table: Table, items: Table, key: str, columns: list[str]) -> None:
    places: dict[str, int] = {}
    for row, name in enumerate(items.filled_text(key)):
        first = places.setdefault(spelling_key(name), row)
        if any(items.text(column)[first] != items.text(column)[row] for column in columns):
            raise items.error(row, key, f"'{name}' is listed twice, differently. Keep one row.")

    def place_of(name: str) -> int:
        if spelling_key(name) not in places:
            raise ValueError(
                f"'{name}' is not in {items.path}. Add it, or skip its rows with --keep."
            )
        return places[spelling_key(name)]

    rows = table.converted(key, place_of)
    for column in columns:
        cells = list(map(items.text(column).__getitem__, rows))
        for row, (old, cell) in enumerate(zip(table.optional_text(column), cells, strict=True)):
            if old and spelling_key(old) != spelling_key(cell):
                raise table.error(
                    row,
                    column,
                    f"it is '{old}' here but '{cell}' in {items.path}. Rename one column.",
                )
        name = table.find(column) or column
        table.columns[name], table.joined[name] = cells, (items, rows)


def split(table: Table, column: str, names: tuple[str, ...]) -> None:
    parts = table.converted(column, lambda code: parts_of(code, names))
    for place, name in enumerate(names):
        table.columns[name] = [values[place] for values in parts]
