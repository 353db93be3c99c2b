"""Detecting that one ID's rows belong to several people, or are out of order."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import listed
from ..tables.table import Table, column_key, is_missing, number_in
from .column_names import is_named_as
from .mapping import ImportMapping
from .patterns import Codes, Column, Floats, codes_of, crossed, n_values

_SHORTEST_SESSION = 4  # rows
_SHORTEST_UNNAMED_COUNT = 10  # a shorter count may be the numbers of items in a fixed order


class CounterDrop(NamedTuple):
    """A row at which a trial counter goes down. It `restarts` if it then repeats earlier values."""

    column: str
    row: int
    restarts: bool


def is_worth_checking(name: str, cells: list[str]) -> bool:
    """Whether a column's name or first cells suggest an ID, a trial counter or a stage.

    Such columns are read even if no flag names them, so that they can be checked.
    """
    if any(is_named_as(kind, name) for kind in ("id", "counter", "stage")):
        return True
    steps = list(itertools.pairwise(cell for cell in cells if cell))
    n_counted = sum(number_in(after) - number_in(before) == 1 for before, after in steps)
    n_changes = sum(before != after for before, after in steps)
    return bool(steps) and (n_counted >= n_changes / 2 or n_changes < len(steps) / 4)


def identity_notices(table: Table, people: Sequence[str], mapping: ImportMapping) -> list[str]:
    ordering = {"order", "visit", "participant"}
    used = {
        column_key(name)
        for role, names in mapping.roles.items()
        if role not in ordering
        for name in names
    }
    unused = [name for name in table.columns if column_key(name) not in used]
    stages = [name for name in mapping.stage_columns if table.find(name)]
    drop = counter_drop(table, people, unused, stages)
    notices = []
    if drop and drop.restarts:
        notices.append(
            f"{table.place(drop.row)}: the trial number '{drop.column}' restarts within "
            f"participant '{people[drop.row]}'. If these are different people, give --participant "
            "a column that tells them apart, or put each in a file and add filename to it. One "
            "person's sessions or problems are kept apart with --visit or --problem."
        )
    elif drop and not mapping.order:
        notices.append(
            f"{table.place(drop.row)}: the rows of participant '{people[drop.row]}' are not in "
            f"the order of '{drop.column}', and are taken as the order shown. If the file was "
            f"sorted, add --order {drop.column}, after any column of blocks."
        )
    unnamed = [
        name for name in unused if column_key(name) not in map(column_key, mapping.needed_columns)
    ]
    for name, row in itertools.islice(other_ids(table, people, unnamed), 2):
        pairs = zip(people, table.columns[name], strict=True)
        values = dict.fromkeys(cell for who, cell in pairs if cell and who == people[row])
        notices.append(
            f"{table.path}: '{name}' looks like the real ID, since participant '{people[row]}' "
            f"has {len(values)} values of it ({listed(values, 3)}). If they are different people, "
            "give it to --participant."
        )
    return notices


def counter_drop(
    table: Table, people: Sequence[str], columns: Sequence[str], stages: Sequence[str] = ()
) -> CounterDrop | None:
    """The first place where a trial counter goes down within a person, or None.

    A counter may start again with each block, phase or other of the `stages`. If a column that is
    named like a trial counter never goes down, the order is trusted and the others are ignored.
    """
    person = group = codes_of(people)
    named_stages = [name for name in table.columns if is_named_as("stage", name)]
    for name in dict.fromkeys([*stages, *named_stages]):
        group = crossed(group, codes_of(table.text(name)))
    is_one_run = _is_one_psychopy_run(table, person)
    drops = []
    for name in columns:
        if name in named_stages or (numbers := _whole_numbers(table.columns[name])) is None:
            continue
        is_named, covers_most = is_named_as("counter", name), np.isfinite(numbers).mean() > 0.9
        if not (is_named or _rises_by_one(numbers, person)):
            continue
        if drop := _first_drop(name, numbers, group):
            is_an_inner_loop = is_one_run and drop.restarts and ".this" in name
            drops += [] if is_an_inner_loop else [(not is_named, drop)]
        elif is_named and covers_most and not _first_drop(name, numbers, person):
            return None
    return min(drops, key=lambda pair: pair[0])[1] if drops else None


def _is_one_psychopy_run(table: Table, person: Codes) -> bool:
    """Whether each person has a single start time in PsychoPy's `date` column."""
    starts = table.columns.get("date", [""])
    has_times = bool(re.search(r"_[0-9]{2}h?[0-9]{2}", starts[0]))
    return has_times and n_values(person, codes_of(starts)) == n_values(person)


def _whole_numbers(cells: list[str]) -> Floats | None:
    """A column of several different integers, with NaN for gaps. None for any other column."""
    distinct = set(cells)
    is_whole = all(is_missing(cell) or number_in(cell).is_integer() for cell in distinct)
    return Column.of("", cells).numbers if is_whole and len(distinct) > 2 else None


def _steps(numbers: Floats, group: Codes) -> tuple[Codes, Floats]:
    """The rows that follow another of their group, and the counter's change at each."""
    rows = np.flatnonzero(np.isfinite(numbers))
    rows = rows[np.argsort(group[rows], kind="stable")]
    within = np.diff(group[rows]) == 0
    return rows[1:][within], np.diff(numbers[rows])[within]


def _rises_by_one(numbers: Floats, person: Codes) -> bool:
    """Whether the numbers mostly rise by one, as a trial counter's do."""
    steps = _steps(numbers, person)[1]
    is_long = np.nanmax(numbers) - np.nanmin(numbers) + 1 >= _SHORTEST_UNNAMED_COUNT
    return bool(len(steps) and is_long and (steps == 1).mean() > 0.85)


def _first_drop(name: str, numbers: Floats, group: Codes) -> CounterDrop | None:
    rows, steps = _steps(numbers, group)
    if not (steps < 0).any():
        return None
    row = int(rows[steps < 0].min())
    counts = numbers[(group == group[row]) & np.isfinite(numbers)]
    moves = counts[np.append(True, np.diff(counts) != 0)]
    n_repeats = len(moves) - len(np.unique(moves))
    return CounterDrop(
        name, row, restarts=n_repeats > 1 or len(moves) <= _SHORTEST_SESSION * n_repeats
    )


def other_ids(
    table: Table, people: Sequence[str], columns: Sequence[str]
) -> Iterator[tuple[str, int]]:
    """Each column that splits one ID's rows as if among people, with the row of the first split."""
    for name in sorted(columns, key=lambda name: not is_named_as("id", name)):
        cells = table.columns[name]
        if is_named_as("stage", name) and not is_named_as("id", name):
            continue
        if len(set(cells)) * _SHORTEST_SESSION > len(cells) + _SHORTEST_SESSION:
            continue
        pairs = [pair for pair in dict.fromkeys(zip(people, cells, strict=True)) if pair[1]]
        divided = [who for who, count in Counter(who for who, _ in pairs).items() if count > 1]
        if divided and (is_named_as("id", name) or holds_ids(cells, len(pairs))):
            second = [pair for pair in pairs if pair[0] == divided[0]][1]
            rows = enumerate(zip(people, cells, strict=True))
            yield name, next(row for row, pair in rows if pair == second)


def holds_ids(cells: Sequence[str], n_people: int) -> bool:
    """Whether the cells look like IDs: codes with a digit, each in one long run of rows."""
    runs = [cell for cell, _ in itertools.groupby(cells)]
    return (
        len(runs) == len(set(runs)) == n_people
        and len(cells) >= 2 * _SHORTEST_SESSION * len(runs)
        and all(re.search("[0-9]", cell) and len(cell) > 1 for cell in runs)
    )
