"""Reshaping to one row per trial, from JSON inside cells or from a wide table."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from ..tables.formats.nested import json_in, records_in
from ..tables.formats.rows import columns_of_records, require_within_limits
from ..tables.table import Table, column_key, is_missing
from .cells import list_in

TRIAL_COLUMN = "trial"
_FEWEST_TRIALS = 3
_NUMBER_LAST = re.compile(r"(?P<stem>.*?\S)[ _.-]?(?P<number>[0-9]{1,5})")
_NUMBER_FIRST = re.compile(r"(?i)(t|q|x|trial)?[ _.]?(?P<number>[0-9]{1,5})[ _.-](?P<stem>.+)")

Families = dict[str, dict[int, str]]
"""Columns that differ only in a trial's number, by what they share and by that number."""


def with_columns(table: Table, wanted: Collection[str]) -> Table:
    """Unpack JSON cells, or reshape from wide to long, if that yields wanted columns."""
    absent = [column_key(name) for name in wanted if not table.find(name)]
    for column in list(table.columns):
        if any(name.startswith(f"{column_key(column)}.") for name in absent):
            table = unpacked(table, column)
    families = families_in(table)
    chosen = {stem: family for stem, family in families.items() if column_key(stem) in absent}
    # A long table can have numbered columns too, such as x1 to x3, but they are of one kind.
    is_wide = len(chosen) > 1 or any(len(family) >= 8 for family in chosen.values())
    return wide_to_long(table, chosen) if is_wide else table


def unpacked(table: Table, column: str) -> Table:
    """Unpack a column of JSON into `column.field`, or a column of lists into `column.1` and so on.

    A cell that holds a list of trials gives a row for each.
    """
    rows: list[int] = []

    def records() -> Iterable[dict[str, str]]:
        for row, cell in enumerate(table.columns[column]):
            for record in _records_of(cell) or [{}]:
                rows.append(row)
                yield record

    fields = columns_of_records(records(), table.path)
    require_within_limits(len(rows), len(fields) + len(table.columns), table.path)
    inner = {
        f"{column}.{name}": [cell.strip() or cell[:1] for cell in cells]
        for name, cells in fields.items()
    }
    if len(rows) > len(table):
        table = replace(table.subset(rows), fingerprints=range(len(rows)))
    names = [name for name in (*table.names, *inner) if name != column]
    return replace(table, columns=inner | table.columns, names=names)


def _records_of(cell: str) -> list[dict[str, str]]:
    try:
        return list(records_in(json_in(cell)))
    except (TypeError, RecursionError):
        values = list_in(cell) or ()
        return [{str(place): value for place, value in enumerate(values, 1)}]


def families_in(table: Table) -> Families:
    families: Families = {}
    for name in table.columns:
        for found in filter(None, (_NUMBER_LAST.fullmatch(name), _NUMBER_FIRST.fullmatch(name))):
            families.setdefault(found["stem"], {})[int(found["number"])] = name
    return {stem: family for stem, family in families.items() if len(family) >= _FEWEST_TRIALS}


def wide_to_long(table: Table, families: Families) -> Table:
    """Reshape a wide table to a row for each trial, leaving out trials with no filled cell."""
    numbers = sorted({number for family in families.values() for number in family})
    spread = {name for family in families.values() for name in family.values()}
    others = {name: cells for name, cells in table.columns.items() if name not in spread}
    require_within_limits(len(table) * len(numbers), len(others) + len(families), table.path)
    empty = [""] * len(table)
    columns = {TRIAL_COLUMN: list(map(str, numbers)) * len(table)}
    for stem, family in families.items():
        by_number = (table.columns[family[n]] if n in family else empty for n in numbers)
        columns[stem] = [cell for row in zip(*by_number, strict=True) for cell in row]
    trials = zip(*(columns[stem] for stem in families), strict=True)
    kept = [row for row, cells in enumerate(trials) if not all(map(is_missing, cells))]
    long = replace(table, columns=others).subset([row // len(numbers) for row in kept])
    # Other families hold one trial's value each, which must not be repeated on every trial.
    stems = {
        stem: family for stem, family in families_in(long).items() if len(family) >= len(numbers)
    }
    unused = {name for family in stems.values() for name in family.values()}
    return replace(
        long,
        columns={name: cells for name, cells in long.columns.items() if name not in unused}
        | {name: [cells[row] for row in kept] for name, cells in columns.items()},
        left_out=table.left_out + Counter({"empty trial": len(table) * len(numbers) - len(kept)}),
        fingerprints=range(len(kept)),
        names=[*(name for name in others if name not in unused), *families, *stems],
        notices=[
            *table.notices,
            f"{table.path} was read as a column for each of {len(numbers)} trials.",
        ],
    )
