"""The rows that a proposal rests on: those of a few files, as one table."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...tables.formats.nested import json_in
from ...tables.headers import NoHeader
from ...tables.reader import EmptyFile, read_table
from ...tables.table import Table
from ..cells import list_in
from ..column_names import is_named_as
from ..layouts import families_in, unpacked, wide_to_long
from ..mapping import ImportMapping, path_fields

_MOST_FILES, _MOST_ROWS = 200, 100_000
_PSITURK_COLUMNS = ("uniqueid", "trial", "time", "data")


class Sample(NamedTuple):
    table: Table
    files: list[int]  # of each row
    columns: tuple[str, ...]  # for --columns


def sample_of(paths: list[Path], mapping: ImportMapping) -> Sample:
    try:
        return _joined(list(_tables(paths, mapping)), mapping.columns)
    except NoHeader as error:
        row = error.first_row
        if len(row) != len(_PSITURK_COLUMNS) or ":" not in row[0] or json_in(row[-1]) is None:
            raise
    return sample_of(paths, mapping.model_copy(update={"columns": _PSITURK_COLUMNS}))


def _tables(paths: list[Path], mapping: ImportMapping) -> Iterator[Table]:
    n_rows, empty = 0, None
    for path in paths[:_MOST_FILES]:
        try:
            table = _as_long(read_table(path, mapping.reading))
        except EmptyFile as error:
            empty = error
            continue
        if len(table) > _MOST_ROWS:
            table = table.subset(range(_MOST_ROWS))
        path_values = path_fields(path)
        yield replace(
            table, columns={k: [v] * len(table) for k, v in path_values.items()} | table.columns
        )
        if (n_rows := n_rows + len(table)) >= _MOST_ROWS:
            break
    if empty and not n_rows:
        raise empty


def _as_long(table: Table) -> Table:
    for name, cells in list(table.columns.items()):
        if any(other.startswith(f"{name}.") for other in table.columns):
            if all(isinstance(json_in(cell), dict) for cell in set(cells) - {""}):
                table = replace(table, names=[other for other in table.names if other != name])
        elif _holds_fields(name, cells):
            table = unpacked(table, name)
    families = families_in(table)
    lengths = [len(family) for stem, family in families.items() if is_named_as("response", stem)]
    wide = {
        stem: family for stem, family in families.items() if lengths and len(family) == max(lengths)
    }
    return wide_to_long(table, wide) if len(wide) > 1 else table


def _holds_fields(name: str, cells: list[str]) -> bool:
    """Whether a column has JSON objects, equally long lists, or lists of trials to unpack."""
    if is_named_as("response", name) or is_named_as("rt", name):
        return any(cell[:2] == '{"' for cell in cells)
    if any(cell[:1] == "{" and json_in(cell) for cell in cells):
        return True
    lengths = {len(list_in(cell) or ()) for cell in set(cells)}
    return 0 not in lengths and (len(lengths) == 1 or all(c[:2] == "[{" for c in cells))


def _joined(tables: list[Table], given: tuple[str, ...]) -> Sample:
    tables = [table for table in tables if len(table)] or tables[:1]
    kept = dict.fromkeys(name for table in tables for name in table.columns)
    columns = {
        name: [cell for table in tables for cell in table.columns.get(name) or [""] * len(table)]
        for name in kept
    }
    joined = replace(
        tables[0],
        columns=columns,
        lines=list(itertools.chain.from_iterable(table.lines for table in tables)),
        fingerprints=(),
        names=list(dict.fromkeys(name for table in tables for name in table.names)),
    )
    return Sample(joined, [n for n, table in enumerate(tables) for _ in range(len(table))], given)
