"""One file's rows, made into trials: filtered, with columns from its name, codes and items."""

import ast
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import SortalError, did_you_mean, listed
from ..storage.naming import checked_id
from ..tables.reader import Reading, read_table
from ..tables.table import Table, is_missing, loose, spelling_key
from .mapping import (
    FILE_NAME_COLUMN,
    ImportMapping,
    fields_of_name,
    names_in,
    parse_keys,
    parse_split,
    parse_test,
)

_TRUTH = dict.fromkeys(("1", "true", "yes", "correct", "right"), True)
_TRUTH |= dict.fromkeys(("0", "false", "no", "incorrect", "wrong", "error"), False)
_MOST_PEOPLE = 50_000


@dataclass
class Shaped:
    """A file's trials, as equally long columns. `facts` are the stimulus and design columns."""

    table: Table
    skipped: Counter[str]
    participant: list[str] = field(default_factory=list)
    facts: dict[str, list[str]] = field(default_factory=dict)
    label: list[str] | None = None
    response: list[str] | None = None
    correct: list[bool | None] | None = None
    withheld: list[bool] | None = None
    rt: list[float] | None = None
    order: list[list[float]] = field(default_factory=list)
    source: list[str] | None = None
    skipped_outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)  # label, response
    notices: list[str] = field(default_factory=list)


def shape_file(
    path: Path,
    mapping: ImportMapping,
    items: Table | None,
    read: Callable[[Path, Reading], Table] = read_table,
) -> Shaped:
    from_name = {FILE_NAME_COLUMN: path.stem}
    from_name |= fields_of_name(mapping.name_pattern, path) if mapping.name_pattern else {}
    made = {*from_name, *(part for split in mapping.split for part in parse_split(split)[1])}
    joined = {name for name in mapping.needed_columns if items and items.find(name)} - {
        mapping.item
    }
    merged = {name: names_in(name) for name in mapping.needed_columns if "," in name}
    wanted = [name for name in mapping.needed_columns if name not in {*made, *joined, *merged}]
    optional = ["source", *joined, *merged, *(part for each in merged.values() for part in each)]
    table = read(path, Reading(wanted, optional, mapping.columns, mapping.sheet, mapping.encoding))
    for name, value in from_name.items():
        if name != FILE_NAME_COLUMN or (name in mapping.needed_columns and not table.find(name)):
            table.columns[name] = [value] * len(table)
    notices = [notice for name, parts in merged.items() for notice in _merge(table, name, parts)]
    outcomes = _outcomes(table, mapping)
    table, skipped = _kept_rows(table, mapping)
    outcomes -= _outcomes(table, mapping)
    if not len(table):
        return Shaped(table, skipped)
    if items and mapping.item:
        if absent := [name for name in wanted if not table.find(name)]:
            names = dict.fromkeys([*table.columns, *items.columns])
            raise SortalError(
                f"Neither {path} nor {items.path} has a column '{absent[0]}'. "
                f"{did_you_mean(absent[0], names)}Their columns are: {listed(names)}."
            )
        _join(table, items, mapping.item, sorted(joined))
    for split in mapping.split:
        _split(table, *parse_split(split))
    return replace(_trials(table, skipped, mapping), skipped_outcomes=outcomes, notices=notices)


def _merge(table: Table, name: str, parts: tuple[str, ...]) -> list[str]:
    """Make one column of several that are filled on different rows. Gives notices of any absent."""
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


def _outcomes(table: Table, mapping: ImportMapping) -> Counter[tuple[str, str]]:
    """How often each label and response occur together, to tell what --keep skips."""
    if not mapping.keep:
        return Counter()
    labels, responses = (
        table.optional_text(name or "") for name in (mapping.label, mapping.response)
    )
    missing = dict.fromkeys(filter(is_missing, set(responses)), "")
    return Counter(zip(labels, map(missing.get, responses, responses), strict=True))


def _kept_rows(table: Table, mapping: ImportMapping) -> tuple[Table, Counter[str]]:
    skipped = Counter(table.left_out)
    for text in mapping.keep:
        column, passes = parse_test(text)
        if table.find(column) is None:  # a run that ended before its first trial lacks the column
            return table.subset([]), skipped + Counter({f"no column '{column}'": len(table)})
        rows = [row for row, kept in enumerate(table.converted(column, passes)) if kept]
        skipped[f"--keep {text}"] += len(table) - len(rows)
        table = table.subset(rows)
    return table, +skipped


def _join(table: Table, items: Table, key: str, columns: list[str]) -> None:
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
        for row, (own, cell) in enumerate(zip(table.optional_text(column), cells, strict=True)):
            if own and spelling_key(own) != spelling_key(cell):
                raise table.error(
                    row,
                    column,
                    f"it is '{own}' here but '{cell}' in {items.path}. Rename one column.",
                )
        name = table.find(column) or column
        table.columns[name], table.joined[name] = cells, (items, rows)


def _split(table: Table, column: str, names: tuple[str, ...]) -> None:
    def parts_of(code: str) -> list[str]:
        for parts in (re.split(r"[-_ /]", code), list(code)):
            if len(parts) == len(names) and all(part.strip("-_ /") for part in parts):
                return parts
        cure = "Format the column as text." if code.isdigit() else "Correct it, or use --keep."
        cause = " (a spreadsheet drops leading zeros)" if code.isdigit() else ""
        raise ValueError(
            f"'{code}' does not have the {len(names)} parts {listed(names)}{cause}. {cure}"
        )

    parts = table.converted(column, parts_of)
    for place, name in enumerate(names):
        table.columns[name] = [each[place] for each in parts]


def _trials(table: Table, skipped: Counter[str], mapping: ImportMapping) -> Shaped:
    shaped = Shaped(table, skipped, _participants(table, mapping))
    for role in ("nominal", "context", "between", "problem"):
        for column in mapping.roles.get(role, ()):
            _filled(table, column)
            shaped.facts[column] = table.converted(column, _one_line)
    for column in mapping.continuous:
        texts: dict[float, str] = {}
        shaped.facts[column] = [
            texts.get(x) or texts.setdefault(x, repr(x)) for x in table.numbers(column)
        ]
    for column in mapping.transfer_by:
        shaped.facts[column] = table.converted(
            column, lambda cell: "" if is_missing(cell) else cell
        )
    timed_in_lists = mapping.rt and re.search(r"[\[(]", "".join(table.text(mapping.rt)))
    for column in filter(None, [mapping.label, mapping.response, timed_in_lists and mapping.rt]):
        table.text(column)[:] = table.converted(column, lambda cell: _single(cell, mapping.several))
    if mapping.label:
        table.converted(mapping.label, _one_line)
        shaped.label = _by_key(table, mapping.label, mapping, is_label=True)
    if mapping.response:
        shaped.response = _by_key(table, mapping.response, mapping, is_label=False)
    if column := mapping.correct or mapping.error or "":
        shaped.correct = table.converted(
            column, lambda cell: _truth(cell, inverted=bool(mapping.error))
        )
    if mapping.no_feedback:
        shaped.withheld = table.converted(*parse_test(mapping.no_feedback))
    if mapping.rt:
        times = table.numbers(mapping.rt, optional=True)
        shaped.rt = times if mapping.rt_unit == "s" else [round(rt / 1000, 9) for rt in times]
    shaped.order = [table.numbers(column) for column in mapping.order]
    if table.find("source") and "source" not in map(loose, mapping.needed_columns):
        shaped.source = table.text("source")
    return shaped


def _filled(table: Table, column: str) -> list[str]:
    try:
        return table.filled_text(column)
    except SortalError as error:
        hint = " Rows that are not trials are skipped with --keep." if table.find(column) else ""
        raise SortalError(f"{error}{hint}") from None


def _one_line(cell: str) -> str:
    text = cell if cell.isprintable() else " ".join(cell.split())
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError(f"{cell!r} holds a control character. Type the value again.")
    return text


def _participants(table: Table, mapping: ImportMapping) -> list[str]:
    parts = [_filled(table, column) for column in mapping.participant]
    joined = parts[0] if len(parts) == 1 else list(map("-".join, zip(*parts, strict=True)))
    distinct = dict.fromkeys(joined)
    if len(distinct) > _MOST_PEOPLE:
        raise SortalError(
            f"{table.path} has over {_MOST_PEOPLE:,} participants. Check --participant."
        )
    ids = {}
    for text in distinct:
        try:
            ids[text] = checked_id(text)
        except SortalError as error:
            raise table.error(joined.index(text), mapping.participant[0], str(error)) from None
    return list(map(ids.__getitem__, joined))


def _single(cell: str, several: str | None) -> str:
    """The value in a cell that PsychoPy or jsPsych wrote as a list, such as ['k']."""
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", cell)
    if text[:1] == "[" and len(text) < 10_000:
        try:
            values = ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return cell
        if len(values) > 1 and several is None:
            raise ValueError(
                f"{cell} holds several values. Add --several first, or --several last."
            )
        text = str(values[-1 if several == "last" else 0]) if values else ""
    return "" if is_missing(text) else " ".join(text.split())


def _truth(cell: str, inverted: bool) -> bool | None:
    if is_missing(cell):
        return None
    if spelling_key(cell) not in _TRUTH:
        raise ValueError(f"'{cell}' is neither right nor wrong. Use 1 and 0, or true and false.")
    is_word = spelling_key(cell) in ("correct", "right", "incorrect", "wrong", "error")
    return _TRUTH[spelling_key(cell)] != (inverted and not is_word)


def _by_key(table: Table, column: str, mapping: ImportMapping, *, is_label: bool) -> list[str]:
    """Keys turned into labels. A label column may hold keys too, if no key is a label's name."""
    cells = table.text(column)
    maps = [parse_keys(text) for text in mapping.keys]
    names = {spelling_key(label) for _, keys in maps for label in keys.values()}
    if not maps or (is_label and any(key in names for _, keys in maps for key in keys)):
        return cells
    chosen = [next((keys for group, keys in maps if group is None), None)] * len(table)
    for group, keys in maps:
        if group:
            values = table.converted(group[0], spelling_key)
            chosen = [keys if v == group[1] else old for v, old in zip(values, chosen, strict=True)]
    if None in chosen:
        grouping = next(group[0] for group, _ in maps if group)
        raise table.error(chosen.index(None), grouping, "no --keys covers this group. Add one.")
    spelled = table.converted(column, spelling_key)
    return [
        keys.get(key, cell) if keys else cell
        for keys, key, cell in zip(chosen, spelled, cells, strict=True)
    ]
