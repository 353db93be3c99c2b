"""A table of text cells, and what the cells mean: missing values, numbers, names.

Cells stay text until a caller asks for numbers, so `007` is never 7, and each row keeps its line
number for messages. `reader` reads the files.
"""

import csv
import io
import logging
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from ..errors import SortalError, choose_from, counted, did_you_mean, listed

# Numbers that programs write where there is no value.
MISSING_CODES = frozenset(
    [-1, -9, -77, -88, 99, -99, 888, -888, 999, -999, 9999, -9999, 99999, -99999, 999999, -999999]
)

logger = logging.getLogger("sortal")

T = TypeVar("T")

SPACE = "space"  # a cell that held only the space bar's character

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "[]", "undefined"})
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_FORMULA = re.compile(r"'*[=+\-@].")


def escaped(cell: str) -> str:
    """Put a quote before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell.lstrip("'")) else cell


def may_be_formulas(cells: Iterable[str]) -> bool:
    return bool(re.search(r"\n['=+\-@]", "\n".join(["", *cells])))


def unescaped(cell: str) -> str:
    """Remove the quote that `escaped` added."""
    return cell[1:] if cell[:1] == "'" and escaped(cell[1:]) == cell else cell


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def is_gap(cell: str) -> bool:
    """Like `is_missing`, but 'None' is a value, since it may name a condition."""
    return is_missing(cell) and cell.casefold() != "none"


def column_key(name: str) -> str:
    """A key for matching column names, which ignores case and how words are separated."""
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip()


def spelling_key(cell: str) -> str:
    """The same for 'A' and 'a', and for '1' and the '1.0' of a column that had gaps."""
    return re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", " ".join(cell.casefold().split()))


def one_spelling(cells: Iterable[str], settled: Sequence[str] = ()) -> dict[str, str]:
    """Map each spelling to its standard form: the `settled` one, or else the commonest."""
    counts = Counter(cells)
    standard: dict[str, str] = {}
    for cell in [*settled, *sorted(counts, key=lambda cell: (-counts[cell], len(cell), cell))]:
        standard.setdefault(spelling_key(cell), cell)
    return {cell: cell if cell in settled else standard[spelling_key(cell)] for cell in counts}


def spelling_notices(spelling: Mapping[str, str], what: str) -> list[str]:
    """What `one_spelling` merged, and what it left apart that looks like a typing slip."""
    changed = [f"'{old}' as '{new}'" for old, new in spelling.items() if old != new]
    alike: dict[str, list[str]] = {}
    for value in dict.fromkeys(spelling.values()):
        plain = unicodedata.normalize("NFKC", value).casefold().rstrip(".,;:!'\"")
        key = column_key(plain) if plain[:1].isalpha() else plain
        alike.setdefault(key, []).append(repr(value))
    typos = [" and ".join(values) for key, values in alike.items() if key and len(values) > 1]
    notices = [f"In {what}, read {listed(changed, 5)}."] if changed else []
    if typos:
        notices.append(f"In {what}, {listed(typos, 5)} look alike, and count as different values.")
    return notices


def natural_order(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts p2 before p10."""
    parts = re.split(r"([0-9]{1,18})", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def number_in(cell: str) -> float:
    """NaN if the cell is not a plain, finite number."""
    text = cell.replace("\N{MINUS SIGN}", "-")
    value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    return value if math.isfinite(value) else math.nan


def is_number(cell: str) -> bool:
    return not math.isnan(number_in(cell))


def are_numbers(cells: Iterable[str]) -> bool:
    return all(map(is_number, cells))


@dataclass(frozen=True)
class Table:
    """Columns of text, with each row's line number in the file.

    left_out: the lines that were not rows, counted by reason.
    fingerprints: a hash of each row's cells in the file, to find duplicates.
    joined: for a column taken from another table, that table and its rows, so that a message
        names the right file.
    names: all the file's columns, whether kept or not.
    """

    path: Path
    columns: dict[str, list[str]]
    lines: Sequence[int]
    left_out: Counter[str] = field(default_factory=Counter)
    fingerprints: Sequence[int] = ()
    joined: dict[str, tuple["Table", Sequence[int]]] = field(default_factory=dict)
    unit: str = "line"
    names: Sequence[str] = ()
    notices: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.path}, {self.unit} {self.lines[row]}"

    def error(self, row: int, column: str, problem: str) -> SortalError:
        if (name := self.find(column)) in self.joined:
            other, rows = self.joined[name]
            return other.error(rows[row], column, problem)
        return SortalError(f"{self.place(row)}, column '{column}': {problem}")

    def find(self, column: str) -> str | None:
        """The column's name as this file spells it."""
        if column in self.columns:
            return column
        for key in (column_key(column), column_key(f"{column}[Trial]")):  # as E-DataAid names it
            if alike := [name for name in self.columns if column_key(name) == key]:
                return alike[0] if len(alike) == 1 else None
        return None

    def text(self, column: str) -> list[str]:
        name = self.find(column)
        if name is None:
            raise SortalError(
                f"{self.path} has no column '{column}'. {did_you_mean(column, self.columns)}"
                f"Its columns are: {listed(self.columns)}."
            )
        return self.columns[name]

    def optional_text(self, column: str) -> list[str]:
        return self.text(column) if self.find(column) else [""] * len(self)

    def converted(self, column: str, convert: Callable[[str], T]) -> list[T]:
        """Convert each distinct cell once. A ValueError's text becomes a message with the line."""
        cells, results = self.text(column), {}
        for cell in dict.fromkeys(cells):
            try:
                results[cell] = convert(cell)
            except ValueError as problem:
                raise self.error(cells.index(cell), column, str(problem)) from None
        return list(map(results.__getitem__, cells))

    def filled_text(self, column: str) -> list[str]:
        """A column with a value in every row. 'None' is allowed, as the name of a condition."""

        def check(cell: str) -> str:
            if is_gap(cell):
                raise ValueError("the value is missing. Fill it in, or leave the row out.")
            return cell

        return self.converted(column, check)

    def choices(
        self, column: str, allowed: Collection[str], *, optional: bool = False
    ) -> list[str]:
        if optional and self.find(column) is None:
            return [""] * len(self)

        def choose(cell: str) -> str:
            if cell in allowed or (optional and not cell):
                return cell
            alike = [name for name in allowed if spelling_key(name) == spelling_key(cell)]
            if len(alike) == 1:
                return alike[0]
            if cell and any(name.lstrip("0") == cell.lstrip("0") != name for name in allowed):
                raise ValueError(
                    f"'{cell}' has lost its leading zeros, as happens in a spreadsheet. Restore "
                    "the original file, or format the column as text."
                )
            raise ValueError(
                f"{cell!r} is not in the design. {choose_from(cell, filter(None, allowed))}"
            )

        return self.converted(column, choose)

    def numbers(self, column: str, *, optional: bool = False) -> list[float]:
        """A numeric column. If optional, a missing value is NaN."""
        cells = self.text(column)
        if not re.search(r"[^0-9.\n-]", "\n".join(cells)):  # the usual case, without a call a cell
            with suppress(ValueError):
                values = [float(cell) if cell or not optional else math.nan for cell in cells]
                if not any(map(math.isinf, values)):
                    return values
        distinct = set(cells)
        commas = {cell for cell in distinct if "," in cell and _NUMBER.fullmatch(cell)}
        unclear = commas and (
            all(map(_MAYBE_THOUSANDS.fullmatch, commas)) or any("." in cell for cell in distinct)
        )

        def number(cell: str) -> float:
            if unclear and cell in commas:
                raise ValueError(
                    f"the comma in '{cell}' could mark decimals or thousands. Save the column "
                    "with a decimal point and no thousands separator."
                )
            value = number_in(cell)
            if math.isnan(value) and not (optional and is_missing(cell)):
                cause = f"'{cell}' is not a number" if cell else "the number is missing"
                raise ValueError(f"{cause}. Write a plain number, such as 1234.5.")
            return value

        return self.converted(column, number)

    def subset(self, rows: Sequence[int]) -> "Table":
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        lines = [self.lines[row] for row in rows]
        prints = [self.fingerprints[row] for row in rows] if self.fingerprints else ()
        return replace(self, columns=columns, lines=lines, fingerprints=prints, joined={})

    def omissions(self) -> list[str]:
        """Notices of lines that held something but were not read as rows."""
        return [
            f"{self.path}: left out {count} line(s): {why}."
            for why, count in self.left_out.items()
            if why != "empty"
        ]


def thousands_notices(table: Table) -> Iterator[str]:
    """For a file with `;`, which spreadsheets use where 1.127 is over a thousand."""
    for name, cells in table.columns.items():
        pointed = [cell for cell in dict.fromkeys(cells) if "." in cell and is_number(cell)]
        if pointed and all(map(_MAYBE_THOUSANDS.fullmatch, pointed)):
            yield (
                f"{table.place(cells.index(pointed[0]))}, column '{name}': the point in "
                f"'{pointed[0]}' is read as a decimal point, but in a file with ';' it may mark "
                "thousands. If it does, save the column with no thousands separator."
            )


def format_rows(rows: Iterable[Iterable[str]]) -> str:
    """CSV text of cells that have been through `escaped`."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def format_columns(columns: Mapping[str, Sequence[str]]) -> str:
    def safe(cells: Sequence[str]) -> Sequence[str]:
        return list(map(escaped, cells)) if may_be_formulas(cells) else cells

    return format_rows([safe(list(columns)), *zip(*map(safe, columns.values()), strict=True)])


def for_spreadsheets(text: str) -> bytes:
    """Without a byte-order mark, Excel reads all but ASCII as Windows-1252."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def free_name(name: str, taken: Collection[str]) -> str:
    """The name, with `_value` added until it is not taken."""
    while name in taken:
        name += "_value"
    return name


def free_names(ours: Collection[str], theirs: Iterable[str], where: str) -> dict[str, str]:
    """Rename the user's columns that clash with sortal's, and warn. Maps old names to new."""
    names = {name: name for name in theirs}
    for name in [name for name in names if name in ours]:
        names[name] = free_name(name, {*ours, *names.values()})
        logger.warning(
            f"In {where}, your '{name}' is called '{names[name]}', since ours has that name."
        )
    return names


def code_notices(values: Iterable[float], what: str, cure: str) -> list[str]:
    """Warn of each usual code that lies far outside the range of the other values."""
    counts = Counter(values)
    others = [value for value in counts if value not in MISSING_CODES and not math.isnan(value)]
    if len(others) < 2:
        return []
    low, high = min(others), max(others)
    return [
        f"{what} has {counted(counts[code], 'value')} of {code:g}, and the rest lie from {low:g} "
        f"to {high:g}. If that is a code for a missing value, {cure.format(code=int(code))}."
        for code in sorted(MISSING_CODES.intersection(counts))
        if max(low - code, code - high) > high - low or (code < 0 < low and len(others) > 5)
    ]
