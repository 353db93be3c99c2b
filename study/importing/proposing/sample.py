"""The rows that a proposal rests on: those of a few files, as one table."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...errors import SortalError, counted
from ...tables.formats.nested import json_in
from ...tables.headers import NoHeader
from ...tables.reader import EmptyFile, read_table
from ...tables.table import Table
from ..cells import list_in
from ..column_names import is_named_as
from ..file_rows import kept_rows
from ..item_tables import ItemTables
from ..layouts import families_in, unpacked, wide_to_long
from ..made_columns import filled_ids
from ..mapping import ImportMapping, path_fields
from ..patterns import Column

_MOST_FILES, _MOST_ROWS = 200, 100_000
_PSITURK_COLUMNS = ("uniqueid", "trial", "time", "data")


class Sample(NamedTuple):
    table: Table
    files: list[int]  # of each row
    columns: tuple[str, ...]  # for --columns
    extent: str  # a phrase such as "The first 200 of 230 files have 9,000 rows"
    coded: dict[str, Column]  # the columns that any guess has looked at


def sample_of(paths: list[Path], mapping: ImportMapping, items: ItemTables) -> Sample:
    tables: list[Table] = []
    n_rows = n_read = 0
    for path in paths[:_MOST_FILES]:
        n_read += 1
        try:
            tables.append(_table_in(path, mapping, items.of(path)))
        except EmptyFile:
            continue
        except NoHeader as error:
            row = error.first_row
            if len(row) != len(_PSITURK_COLUMNS) or ":" not in row[0] or not json_in(row[-1]):
                raise
            return sample_of(paths, mapping.model_copy(update={"columns": _PSITURK_COLUMNS}), items)
        if (n_rows := n_rows + len(tables[-1])) >= _MOST_ROWS:
            break
    if not tables:
        raise EmptyFile(paths[0])
    if not n_rows:
        raise SortalError(f"{tables[0].path} has only a header. Name a file that has trials.")
    whose = f"{paths[0]} has" if len(paths) == 1 else f"{len(paths):,} files have"
    if n_read < len(paths):
        whose = f"The first {n_read:,} of {whose}"
    tables = [t.subset(range(_MOST_ROWS)) if len(t) > _MOST_ROWS else t for t in tables if len(t)]
    files = [number for number, table in enumerate(tables) for _ in range(len(table))]
    return Sample(_joined(tables), files, mapping.columns, f"{whose} {counted(n_rows, 'row')}", {})


def _table_in(path: Path, mapping: ImportMapping, items: Table | None) -> Table:
    """A file's rows, with the columns that the flags given so far make."""
    whole = _as_long(read_table(path, replace(mapping.reading, keyed=("response", "key"))))
    before = set(whole.columns)
    of_items = tuple(name for name in (items.columns if items else ()) if not whole.find(name))
    joining = mapping.model_copy(update={"carry": of_items})
    table = kept_rows(path, joining, items, lambda *_: whole)[0] if mapping.makes_columns else whole
    for name in (name for name in table.columns if is_named_as("id", name)):
        table.columns[name] = filled_ids(table, name)
    made = [name for name in table.columns if name not in before]
    of_path = {name: [value] * len(table) for name, value in path_fields(path).items()}
    return replace(table, columns=of_path | table.columns, names=[*table.names, *made])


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
    if not (cells and list_in(cells[0])):
        return False
    lengths = {len(list_in(cell) or ()) for cell in set(cells)}
    return 0 not in lengths and (len(lengths) == 1 or all(c[:2] == "[{" for c in cells))


def _joined(tables: list[Table]) -> Table:
    kept = dict.fromkeys(name for table in tables for name in table.columns)
    columns = {
        name: [cell for table in tables for cell in table.columns.get(name) or [""] * len(table)]
        for name in kept
    }
    names = dict.fromkeys(name for table in tables for name in table.names if name in columns)
    lines = [line for table in tables for line in table.lines]
    notices = [notice for table in tables for notice in table.notices][:1]
    return Table(tables[0].path, columns, lines, names=list(names), notices=notices)
