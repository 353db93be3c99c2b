"""The one reader of tables: trial logs, item tables, imports and ANOVA input.

It finds the separator and the header, and sets titles, footers and empty rows aside. A row that
does not fit the header is refused, never guessed at.
"""

import itertools
import operator
import unicodedata
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from ..errors import SortalError
from ..files import decoded, read_bytes
from .formats.delimited import SEPARATORS, text_rows
from .formats.eprime import eprime_rows, is_eprime_log
from .formats.nested import RESULT_COLUMN, is_json, json_rows
from .formats.rows import MOST_LINES, Rows, require_within_limits
from .formats.statistical import program_of, read_grid
from .formats.workbooks import sheet_rows
from .headers import NoHeader, Numbered, footer_start, header_fit, is_data, n_filled, width_of
from .table import SPACE, Table, column_key, is_number, logger, thousands_notices, unescaped

_SAMPLE_ROWS = 40
_BATCH_ROWS = 250  # few enough to stay in the processor's cache while each column is taken

T = TypeVar("T")


class EmptyFile(SortalError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is empty. It needs a row of column names, then the data.")


@dataclass(frozen=True)
class Reading:
    """How to read a file.

    wanted: columns that help to find the header.
    also: if given, only these and the wanted ones are kept, and any that `watches` chooses by its
        name and first cells.
    header: stands in for a missing one.
    is_imported: notices go with the table, and not to the log. In a file with several headers,
        the column `result` numbers the parts if it is wanted, or all columns are.
    keyed: columns in which a lone space is the space bar. Unless `expects_spaces`, it needs quotes.
    strict: no row is taken for a footer.
    """

    wanted: Collection[str] = ()
    also: Collection[str] | None = None
    header: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    is_imported: bool = False
    strict: bool = False
    watches: Callable[[str, list[str]], bool] | None = None
    keyed: Collection[str] = ()
    expects_spaces: bool = False


def read_table(path: Path, reading: Reading | None = None) -> Table:
    data, reading = read_bytes(path), reading or Reading()
    if data.startswith(b"PK\x03\x04"):
        return _assemble(sheet_rows(data, reading.sheet, path), path, reading)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise SortalError(f"{path} is an old .xls or E-DataAid file. Save it as .xlsx or as text.")
    if program_of(data, path):
        names, columns = read_grid(data, path, reading.sheet)
        rows = enumerate(map(list, zip(*columns, strict=True)), 1)
        named = itertools.chain([(0, names)] if names else [], rows)
        return replace(_assemble(named, path, reading, is_bare=bool(names)), unit="row")
    text, notices = decoded(data, path, reading.encoding)
    del data
    table = parse_table(text, path, reading)
    notices += table.notices
    if reading.is_imported:
        cured = [notice.replace("as UTF-8.", "as UTF-8 or give --encoding.") for notice in notices]
        return replace(table, notices=cured)
    for notice in notices:
        logger.warning(notice)
    return replace(table, notices=())


def strictly_first(interpret: Callable[[Reading], T], wanted: Collection[str]) -> T:
    """Read one of sortal's own tables with every row as data or, if that fails, allowing a footer.

    The strict reading comes first because a real last row can look like a total.
    """
    try:
        return interpret(Reading(wanted, strict=True))
    except SortalError:
        return interpret(Reading(wanted))


def parse_table(text: str, path: Path, reading: Reading) -> Table:
    if max(text.count("\n"), text.count("\r")) > MOST_LINES:
        raise SortalError(f"{path} has over {MOST_LINES:,} lines. Split it into smaller files.")
    if is_json(text):
        return replace(_assemble(json_rows(text, path), path, reading, is_bare=True), unit="record")
    if is_eprime_log(text):
        unfinished = Counter[str]()
        table = _assemble(eprime_rows(text, path, unfinished), path, reading, is_bare=True)
        return replace(table, left_out=table.left_out + unfinished)
    best, best_fit = ",", (0, 0, 0)
    for separator in SEPARATORS:
        sample: Numbered = []
        with suppress(SortalError):
            sample.extend(itertools.islice(text_rows(text, separator, path), _SAMPLE_ROWS))
        fit = header_fit(sample, reading.wanted, len(reading.header))[1]
        # Spaces occur inside cells, so they separate only where nothing else does as well.
        if fit > best_fit and (separator != " " or fit[:2] > best_fit[:2]):
            best, best_fit = separator, fit
        if len(reading.wanted) > 1 and fit[0] == len(set(map(column_key, reading.wanted))):
            break
    rows = text_rows(text, best, path, keep_spaces=reading.expects_spaces)
    table = _assemble(rows, path, reading)
    return replace(table, notices=list(thousands_notices(table))) if best == ";" else table


def _assemble(rows: Rows, path: Path, reading: Reading, *, is_bare: bool = False) -> Table:
    """Make a table of the rows. If it `is_bare`, it has a header and no title or footer."""
    sample = list(itertools.islice(rows, _SAMPLE_ROWS))
    if not any(n_filled(row) for _, row in sample):
        raise EmptyFile(path)
    require_within_limits(0, max(width_of(row) for _, row in sample), path)
    if is_bare:
        place, reading = 0, replace(reading, header=())
    else:
        place, (n_found, _, _) = header_fit(sample, reading.wanted, len(reading.header))
        first, *below = (row for _, row in sample[place:])
        if not (reading.header or n_found) and is_data(first, below):
            raise NoHeader(path, first)
    left_out = Counter("title" if n_filled(row) else "empty" for _, row in sample[:place])
    header = list(reading.header) or list(map(_cleaned, sample[place][1]))
    builder = _Builder(path, header, reading, left_out)
    body = itertools.chain(sample[place + (not reading.header) :], rows)
    held: Numbered = []  # the last rows wait, since they may be a footer
    while batch := list(itertools.islice(body, _BATCH_ROWS)):
        held += batch
        if len(held) >= _BATCH_ROWS:
            builder.add(held[:-_SAMPLE_ROWS])
            held = held[-_SAMPLE_ROWS:]
    end = len(held) if is_bare or reading.strict else footer_start(held, width_of(header))
    builder.add(held[:end])
    for line, row in held[end:]:
        left_out[f"footer (line {line})" if n_filled(row) else "empty"] += 1
    is_numbered = reading.is_imported and (reading.also is None or RESULT_COLUMN in reading.wanted)
    results = builder.results() if is_numbered else {}
    return Table(
        path,
        builder.columns() | results,
        builder.lines,
        left_out,
        builder.fingerprints,
        names=(*filter(None, header), *results),
    )


def _cleaned(cell: str) -> str:
    """Accents are composed, as macOS may not."""
    text = cell.strip().strip("\ufeff\u200b")
    return unescaped(text if text.isascii() else unicodedata.normalize("NFC", text))


class _Cleaned(dict[str, str]):
    """Cleans each distinct cell once, and lets equal cells share memory."""

    def __missing__(self, cell: str) -> str:
        is_clean = cell.replace(".", "").isdecimal() and cell.isascii()  # as most distinct ones are
        self[cell] = cleaned = cell if is_clean else _cleaned(cell)
        return cleaned


class _Keys(dict[str, str]):
    def __missing__(self, cell: str) -> str:
        if cell.replace(".", "").isdecimal():  # too many to keep
            return cell
        self[cell] = key = column_key(_cleaned(cell).strip('"'))
        return key


class _Builder:
    def __init__(
        self, path: Path, header: list[str], reading: Reading, left_out: Counter[str]
    ) -> None:
        self._path, self._header, self._left_out = path, header, left_out
        self._is_given, self._watches = bool(reading.header), reading.watches
        self._keys, self._width = _Keys(), width_of(header)
        self._names = {self._keys[name] for name in header if name and not is_number(name)}
        self._header_lines: list[int] = []
        self._places: list[int | None] = []  # of our columns under the latest header, if it differs
        self._wanted = set(map(column_key, reading.wanted))
        wanted = set(self._wanted)
        # If one is missing, all are kept: it may be made of others, or a message will list them.
        every = reading.also is None or not wanted <= set(map(column_key, header))
        wanted |= set(map(column_key, reading.also or ()))
        self._kept: dict[int, list[str]] = {
            place: []
            for place, name in enumerate(header)
            if name and (every or column_key(name) in wanted)
        }
        for name, count in Counter(header[place] for place in self._kept).items():
            if count > 1 and (reading.also is None or column_key(name) in wanted):
                raise SortalError(f"{path} has two columns named '{name}'. Rename one of them.")
        keyed = set(map(column_key, reading.keyed))
        self._keyed = {place for place in self._kept if column_key(header[place]) in keyed}
        self._plain, self._with_spaces = _Cleaned(), _Cleaned({" ": SPACE})
        self.lines, self.fingerprints = array("q"), array("q")

    def add(self, numbered: Numbered) -> None:
        lines, rows = zip(*numbered, strict=True) if numbered else ((), ())
        if self._places or not self._are_all_data(rows):
            kept = list(self._data_among(numbered))
            lines, rows = zip(*kept, strict=True) if kept else ((), ())
        if not rows:
            return
        columns = list(zip(*rows, strict=False))
        for place, name in enumerate(self._header if not self.lines else ()):
            if name and self._watches and self._watches(name, [*map(str.strip, columns[place])]):
                self._kept.setdefault(place, [])
        self.lines.extend(lines)
        self.fingerprints.extend(map(hash, map(tuple, rows)))
        for place, cells in self._kept.items():
            cleaned = self._with_spaces if place in self._keyed else self._plain
            cells += map(cleaned.__getitem__, columns[place])

    def _are_all_data(self, rows: Sequence[list[str]]) -> bool:
        """A quick test that no row is empty, ragged or another header."""
        if set(map(len, rows)) != {width_of(self._header)}:
            return False
        firsts, seconds = (set(map(operator.itemgetter(p), rows)) for p in (0, self._width > 1))
        return all(map(str.strip, firsts)) and not self._names_among(firsts | seconds)

    def _names_among(self, cells: Iterable[str]) -> set[str]:
        return self._names.intersection(map(self._keys.__getitem__, cells))

    def _data_among(self, numbered: Numbered) -> Iterator[tuple[int, list[str]]]:
        for line, whole in numbered:
            for row in self._unglued(whole):
                if not (row and row[0].strip()) and not n_filled(row):
                    self._left_out["empty"] += 1
                elif self._is_header(row):
                    self._follow(row, line)
                elif len(row) != self._width and not len(row) > self._width >= width_of(row):
                    whose = "--columns names" if self._is_given else "the header has"
                    raise SortalError(
                        f"{self._path}, line {line}: the row has {len(row)} cells, but {whose} "
                        f"{self._width}. Mend or remove the line; a cell that contains the "
                        "separator needs quotes."
                    )
                elif self._places:
                    yield line, ["" if place is None else row[place] for place in self._places]
                else:
                    yield line, row

    def _is_header(self, row: list[str]) -> bool:
        """Whether a row has the columns' names or, with no number, mostly such names."""
        names = self._names_among(row) if self._names_among(row[:2]) else set()
        if len(names) > max(2, 2 / 3 * n_filled(row)) and not any(map(is_number, row)):
            return True
        return bool(names) and names == self._names

    def _unglued(self, row: list[str]) -> list[list[str]]:
        """Files that are joined without a line end, as by JATOS, put a header on the row before."""
        last = self._width - 1
        if len(row) > self._width and self._names_among(row[last + 1 : last + 2]):
            for name in sorted(filter(None, self._header), key=len, reverse=True):
                if row[last].endswith(name) and self._is_header(header := [name, *row[last + 1 :]]):
                    return [[*row[:last], row[last].removesuffix(name).removesuffix('"')], header]
        return [row]

    def _follow(self, header: list[str], line: int) -> None:
        """Read the rows below another header by its names, which may be in another order."""
        ours, theirs = ([self._keys[name] for name in row] for row in (self._header, header))
        if lacking := sorted(self._wanted.intersection(ours).difference(theirs)):
            raise SortalError(
                f"{self._path}, line {line}: another header begins here, and has no column "
                f"'{lacking[0]}'. Remove that part, or save it as a file of its own."
            )
        self._left_out["repeated header"] += 1
        self._header_lines.append(line)
        self._width = width_of(header)
        places = [theirs.index(name) if name and name in theirs else None for name in ours]
        self._places = [] if theirs[: self._width] == ours[: width_of(self._header)] else places

    def columns(self) -> dict[str, list[str]]:
        return {self._header[place]: cells for place, cells in sorted(self._kept.items())}

    def results(self) -> dict[str, list[str]]:
        """A column that says which header each row is under, if there are several."""
        if not self._header_lines or RESULT_COLUMN in self._names:
            return {}
        return {RESULT_COLUMN: [str(1 + bisect_left(self._header_lines, n)) for n in self.lines]}
