"""The one reader of tables: trial logs, item tables, imports and ANOVA input.

It finds the separator and the header, and sets titles, footers and empty rows aside. A row that
does not fit the header is refused, never guessed at.
"""

import itertools
import re
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..errors import SortalError
from ..files import decode, read_bytes
from .file_formats import MOST_COLUMNS, SEPARATORS, Rows, json_rows, sheet_rows, text_rows
from .table import Table, loose, rearmed

MOST_LINES = 5_000_000
_SAMPLE_ROWS = 40
_BATCH_ROWS = 250  # few enough to stay in the processor's cache while each column is taken
_SUMMARY = re.compile(r"(grand |sub)?totals?\b|sum$|mean$|average$|end of file", re.IGNORECASE)

T = TypeVar("T")
Numbered = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Reading:
    """How to read a file. `wanted` names columns that help to find the header. If `also` is given,
    only those and the wanted ones are kept. `header` stands in for a missing one. In a
    `strict` reading no row is taken for a footer."""

    wanted: Collection[str] = ()
    also: Collection[str] | None = None
    header: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    strict: bool = False


def read_table(path: Path, reading: Reading | None = None) -> Table:
    data, reading = read_bytes(path), reading or Reading()
    if data.startswith(b"PK\x03\x04"):
        return _assemble(sheet_rows(data, reading.sheet, path), path, reading)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise SortalError(f"{path} is an old .xls or E-DataAid file. Save it as .xlsx or as text.")
    return parse_table(decode(data, path, reading.encoding), path, reading)


def strictly_first(interpret: Callable[[Reading], T], wanted: Collection[str]) -> T:
    """For tables in our own layout. Only if that fails may last rows be notes or totals, since a
    real last row can look like one."""
    try:
        return interpret(Reading(wanted, strict=True))
    except SortalError:
        return interpret(Reading(wanted))


def parse_table(text: str, path: Path, reading: Reading) -> Table:
    if max(text.count("\n"), text.count("\r")) > MOST_LINES:
        raise SortalError(f"{path} has over {MOST_LINES:,} lines. Split it into smaller files.")
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return _assemble(json_rows(text, path), path, reading, is_bare=True)
    best, best_fit = ",", (0, 0, 0)
    for separator in SEPARATORS:
        sample: Numbered = []
        with suppress(SortalError):
            sample.extend(itertools.islice(text_rows(text, separator, path), _SAMPLE_ROWS))
        fit = _header_fit(sample, reading)[1]
        # Spaces occur inside cells, so they separate only where nothing else does as well.
        if fit > best_fit and (separator != " " or fit[:2] > best_fit[:2]):
            best, best_fit = separator, fit
        if len(reading.wanted) > 1 and fit[0] == len(set(map(loose, reading.wanted))):
            break
    return _assemble(text_rows(text, best, path), path, reading)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _width(row: list[str]) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def _header_fit(sample: Numbered, reading: Reading) -> tuple[int, tuple[int, int, int]]:
    """The likeliest header's (or first row's) place, and how well it fits: the wanted names in it,
    the rows that have its width, and that width."""
    rows = [row for _, row in sample]
    if not any(map(_filled, rows)):
        return 0, (0, 0, 0)
    wanted = set(map(loose, reading.wanted))
    matches = [0] * len(rows)
    for place, row in enumerate(rows if wanted and not reading.header else []):
        matches[place] = len(wanted.intersection(map(loose, row[:MOST_COLUMNS])))
        if matches[place] == len(wanted):
            break
    if reading.header:
        width = len(reading.header)
        place = next((p for p, row in enumerate(rows) if len(row) >= width and _filled(row) > 1), 0)
    else:
        full = sorted(map(_filled, rows))[len(rows) * 3 // 4] or 1
        place = next(
            p for p, row in enumerate(rows) if _filled(row) >= max(0.7 * full, min(full, 2))
        )
        place = matches.index(max(matches)) if any(matches) else place
        width = _width(rows[place])
    alike = sum(len(row) >= width >= _width(row) > 0 for row in rows[place:])
    return place, (max(matches), alike if width > 1 else 0, width)


def _assemble(rows: Rows, path: Path, reading: Reading, *, is_bare: bool = False) -> Table:
    sample = list(itertools.islice(rows, _SAMPLE_ROWS))
    if not any(_filled(row) for _, row in sample):
        raise SortalError(f"{path} is empty. It needs a row of column names, then the data.")
    place = 0 if is_bare else _header_fit(sample, reading)[0]
    left_out = Counter("title" if _filled(row) else "empty" for _, row in sample[:place])
    header = list(reading.header) or [rearmed(cell.strip()) for cell in sample[place][1]]
    builder = _Builder(path, header, reading, left_out)
    body = itertools.chain(sample[place + (not reading.header) :], rows)
    held: Numbered = []  # the last rows wait, since they may be a footer
    while batch := list(itertools.islice(body, _BATCH_ROWS)):
        held += batch
        builder.add(held[:-_SAMPLE_ROWS])
        held = held[-_SAMPLE_ROWS:]
    end = len(held) if is_bare or reading.strict else _footer_start(held, _width(header))
    builder.add(held[:end])
    for line, row in held[end:]:
        left_out[f"footer (line {line})" if _filled(row) else "empty"] += 1
    return Table(path, builder.columns(), builder.lines, left_out, builder.fingerprints)


def _footer_start(rows: Numbered, width: int) -> int:
    """Where the notes and totals under a table begin."""
    start = len(rows)
    while start and width > 1:
        row, above = rows[start - 1][1], [row for _, row in rows[: start - 1]]
        first = next((cell.strip() for cell in row if cell.strip()), "")
        is_note = _width(row) <= 1 or (len(row) < width and not all(map(_filled, above[-10:])))
        is_new = not any(first in map(str.strip, each) for each in above)
        is_total = above and is_new and _SUMMARY.match(first)
        if not (is_note or is_total):
            break
        start -= 1
    return start


class _Cleaned(dict[str, str]):
    """Cleans each distinct cell once, and lets equal cells share memory."""

    def __missing__(self, cell: str) -> str:
        self[cell] = cleaned = rearmed(cell.strip().strip("\ufeff\u200b"))
        return cleaned


class _Builder:
    def __init__(
        self, path: Path, header: list[str], reading: Reading, left_out: Counter[str]
    ) -> None:
        self._path, self._header, self._left_out = path, header, left_out
        self._is_given = bool(reading.header)
        if len(header) > MOST_COLUMNS and _width(header) > MOST_COLUMNS:
            raise SortalError(f"{path} has over {MOST_COLUMNS:,} columns. Give it one row a trial.")
        wanted = set(map(loose, reading.wanted))
        # If one is missing, all are kept, for the message that lists them.
        every = reading.also is None or not wanted <= set(map(loose, header))
        wanted |= set(map(loose, reading.also or ()))
        self._kept: dict[int, list[str]] = {
            place: []
            for place, name in enumerate(header)
            if name and (every or loose(name) in wanted)
        }
        for name, count in Counter(header[place] for place in self._kept).items():
            if count > 1 and (reading.also is None or loose(name) in wanted):
                raise SortalError(f"{path} has two columns named '{name}'. Rename one of them.")
        self._cleaned = _Cleaned()
        self.lines, self.fingerprints = array("q"), array("q")

    def add(self, numbered: Numbered) -> None:
        width, header, rows = _width(self._header), self._header, []
        first_name = header[0]
        for line, row in numbered:
            if not (row and row[0].strip()) and not _filled(row):
                self._left_out["empty"] += 1
            elif len(row) != width and (len(row) < width or _width(row) > width):
                whose = "--columns names" if self._is_given else "the header has"
                raise SortalError(
                    f"{self._path}, line {line}: the row has {len(row)} cells, but {whose} "
                    f"{width}. Mend or remove the line; a cell that contains the separator needs "
                    "quotes."
                )
            elif (
                row[0].lstrip("\ufeff") == first_name
                and [c.strip() for c in row[1:width]] == header[1:width]
            ):
                self._left_out["repeated header"] += 1
            else:
                rows.append(row)
                self.lines.append(line)
        self.fingerprints.extend(map(hash, map(tuple, rows)))
        clean = self._cleaned.__getitem__
        for place, cells in self._kept.items():
            cells += [clean(row[place]) for row in rows]

    def columns(self) -> dict[str, list[str]]:
        return {self._header[place]: cells for place, cells in self._kept.items()}
