"""The rows of one file that are trials, with every column that the mapping names."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import SortalError, counted, did_you_mean, listed
from ..tables.reader import Reading
from ..tables.table import SPACE, Table, column_key, is_gap, is_missing, spelling_key
from .identity import is_worth_checking
from .layouts import with_columns
from .made_columns import filled_by_person, filled_ids, join, merge, split
from .mapping import (
    ImportMapping,
    fields_of_name,
    names_in,
    parse_split,
    parse_test,
    path_fields,
    pattern_fields,
)

Read = Callable[[Path, Reading], Table]
OutcomeCounts = Counter[tuple[str, str]]  # by label and response


def kept_rows(
    path: Path, mapping: ImportMapping, items: Table | None, read: Read
) -> tuple[Table, OutcomeCounts]:
    """The trials, with the other rows counted in `left_out`, and the outcomes of those others."""
    needed = mapping.needed_columns
    path_values = path_fields(path)
    made = {
        *pattern_fields(mapping.name_pattern),
        *(part for code in mapping.split for part in parse_split(code)[1]),
    }
    joined = {name for name in needed if items and items.find(name)} - {mapping.item}
    merged = {name: names_in(name) for name in needed if "," in name}
    parts = [part for names in merged.values() for part in names]
    optional = [*path_values, *joined, *merged]
    wanted = [name for name in needed if name not in {*made, *optional}]
    table = read(path, _reading(mapping, wanted, ["source", *optional, *parts]))
    table = with_columns(table, [*wanted, *parts])
    from_path = {k: v for k, v in path_values.items() if k in needed and not table.find(k)}
    from_path |= fields_of_name(mapping.name_pattern, path) if mapping.name_pattern else {}
    for name, value in from_path.items():
        table.columns[name] = [value] * len(table)
    _blank_missing_codes(table, mapping)
    notices = [*table.notices]
    notices += [notice for name, names in merged.items() for notice in merge(table, name, names)]
    rows, skipped = _apply_keep(table, mapping)
    notices += _fill_in_people(table, rows, mapping)
    outcomes = _outcomes(table, mapping)
    table = table.subset(rows) if len(rows) < len(table) else table
    table = replace(table, left_out=skipped, notices=notices if rows else ())
    if not rows:
        return table, Counter()
    if items and mapping.item:
        _require_in_either(table, items, wanted)
        join(table, items, mapping.item, sorted(joined))
    for code in mapping.split:
        split(table, *parse_split(code))
    return table, outcomes - _outcomes(table, mapping)


def _reading(mapping: ImportMapping, wanted: list[str], also: list[str]) -> Reading:
    expects_spaces = any(SPACE in key_map.labels for key_map in mapping.key_maps)
    keyed = [mapping.response, mapping.label if expects_spaces else None]
    return replace(
        mapping.reading,
        wanted=wanted,
        also=also,
        watches=is_worth_checking,
        keyed=[part for name in keyed if name for part in names_in(name)],
        expects_spaces=expects_spaces,
    )


def _blank_missing_codes(table: Table, mapping: ImportMapping) -> None:
    """Blank the `--missing` codes, but only in measurements: an ID may really be 99."""
    codes = set(map(spelling_key, mapping.missing))
    measured = ("label", "response", "correct", "error", "rt", "rating", "carry", "absent")
    names = [name for role in (*measured, "continuous") for name in mapping.roles.get(role, ())]
    for name in {part for given in names for part in names_in(given) if codes and table.find(part)}:
        table.text(name)[:] = table.converted(name, lambda c: "" if spelling_key(c) in codes else c)


def _apply_keep(table: Table, mapping: ImportMapping) -> tuple[Sequence[int], Counter[str]]:
    """The rows that pass every `--keep`, and a count of the others by reason."""
    skipped = Counter(table.left_out)
    rows: Sequence[int] = range(len(table))
    for text in mapping.keep:
        column, test = parse_test(text)
        if table.find(column) is None:  # a run that ended before its first trial lacks the column
            return [], skipped + Counter({f"no column '{column}'": len(rows)})
        passes, before = table.converted(column, test), len(rows)
        rows = [row for row in rows if passes[row]]
        skipped[f"--keep {text}"] += before - len(rows)
    return rows, +skipped


def _fill_in_people(table: Table, rows: Sequence[int], mapping: ImportMapping) -> list[str]:
    """Copy an ID or condition that is on only one of a person's rows to their other rows."""
    if not all(map(table.find, mapping.participant)):
        return []
    notices = []
    groups = [key_map.group[0] for key_map in mapping.key_maps if key_map.group]
    for column in dict.fromkeys([*mapping.participant, *mapping.groups, *groups]):
        cells = table.optional_text(column)
        if not (table.find(column) and any(map(is_gap, set(cells)))):
            continue
        if column in mapping.participant:
            filled = filled_ids(table, column)
        else:
            people = list(zip(*map(table.text, mapping.participant), strict=True))
            filled = filled_by_person(people, cells)
        if count := sum(filled[row] != cells[row] for row in rows):
            notices.append(
                f"{table.path} gives '{column}' only once for a person, so it was filled in on "
                f"{counted(count, 'trial')}."
            )
        cells[:] = filled
    return notices


def _outcomes(table: Table, mapping: ImportMapping) -> OutcomeCounts:
    """How often each label and response occur together, to tell what `--keep` skips."""
    if not mapping.keep:
        return Counter()
    labels, responses = (
        table.optional_text(name or "") for name in (mapping.label, mapping.response)
    )
    missing = dict.fromkeys(filter(is_missing, set(responses)), "")
    return Counter(zip(labels, map(missing.get, responses, responses), strict=True))


def _require_in_either(table: Table, items: Table, wanted: list[str]) -> None:
    if absent := [name for name in wanted if not table.find(name)]:
        names = dict.fromkeys([*table.columns, *items.columns])
        raise SortalError(
            f"Neither {table.path} nor {items.path} has a column '{absent[0]}'. "
            f"{did_you_mean(absent[0], names)}Their columns are: {listed(names)}."
        )


def columns_left_out(table: Table, mapping: ImportMapping) -> list[str]:
    used = {column_key(part) for name in mapping.needed_columns for part in (name, *names_in(name))}
    used |= {name.rpartition(".")[0] for name in used}  # the outside of a nested field
    return [name for name in table.names if column_key(name) not in {*used, "source"}]
