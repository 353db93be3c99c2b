"""Rows of raw cells from each kind of file: delimited or padded text, xlsx and JSON."""

import csv
import io
import itertools
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import SortalError, choose_from, listed

Rows = Iterator[tuple[int, list[str]]]
"""Each row with the number of the line on which it starts."""

SEPARATORS = (",", ";", "\t", "|", " ")
MOST_COLUMNS = 5_000
_MOST_UNPACKED_BYTES = 1_000_000_000
_LONGEST_CELL = 10_000_000


def text_rows(text: str, separator: str, path: Path) -> Rows:
    csv.field_size_limit(_LONGEST_CELL)
    # In pieces, since a StringIO takes four bytes a character.
    pieces = (match[0] for match in re.finditer(r"(?s).{1,100000}[^\n]*\n?", text))
    lines: Iterator[str] = itertools.chain.from_iterable(
        io.StringIO(piece, newline=None) for piece in pieces
    )
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SortalError(
            f"{path}, line {line}: a quote inside a cell is not closed or doubled ({error}). "
            "Remove the stray quote from that line."
        ) from None


def sheet_rows(data: bytes, sheet: str | None, path: Path) -> Rows:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_UNPACKED_BYTES:
                raise SortalError(f"{path} unpacks to over 1 GB. Split it, or save it as CSV.")
            sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
            uncomputed = any(
                re.search(rb"</f>\s*(<v\s*/>|<v></v>|</c>)", _numeric(xml)) for xml in sheets
            )
        if uncomputed:
            raise SortalError(
                f"{path} has formulas whose results were never stored. Open it in a spreadsheet "
                "program and save it."
            )
        with warnings.catch_warnings(action="ignore"):  # about styles that do not matter here
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            chosen = _choose_sheet(book, sheet, path)
            rows = [[_shown(cell) for cell in row] for row in chosen.iter_rows()]
    except SortalError:
        raise
    except Exception as error:  # the zip, XML and workbook layers each raise their own
        raise SortalError(
            f"{path} cannot be read as an Excel workbook ({error}). Save it as .xlsx or CSV."
        ) from None
    width = max(map(len, rows), default=0)
    return ((line, row + [""] * (width - len(row))) for line, row in enumerate(rows, 1))


def _numeric(xml: bytes) -> bytes:
    """Without the formulas that give text, whose stored result may rightly be empty."""
    return re.sub(rb'<c [^>]*t="str"[^>]*>.*?</c>', b"", xml) if b"</f>" in xml else b""


def _choose_sheet(book: Any, wanted: str | None, path: Path) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    if wanted is not None:
        if wanted not in sheets:
            raise SortalError(f"{path} has no sheet '{wanted}'. {choose_from(wanted, sheets)}")
        return sheets[wanted]
    used = [
        name for name, sheet in sheets.items() if any(map(any, sheet.iter_rows(values_only=True)))
    ]
    if len(used) > 1:
        raise SortalError(
            f"{path} has data on several sheets ({listed(used)}). Name one with --sheet, or save "
            "it as a file of its own."
        )
    return sheets[used[0]] if used else book.worksheets[0]


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        padded = re.fullmatch("0+", cell.number_format or "")  # 7 shown as 007
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return "" if value is None else str(value)


def json_rows(text: str, path: Path) -> Rows:
    """jsPsych's list of trials, also under a `trials` key or as one list a line."""
    decoder, records, end = json.JSONDecoder(parse_float=str, parse_int=str), [], 0
    try:
        while start := re.compile(r"\S").search(text, end):
            found, end = decoder.raw_decode(text, start.start())
            found = found.get("trials", [found]) if isinstance(found, dict) else found
            records += found if isinstance(found, list) else [found]
    except (ValueError, RecursionError) as error:
        raise SortalError(f"{path} is not valid JSON ({error}). Download it again.") from None
    if not all(isinstance(record, dict) for record in records):
        raise SortalError(
            f"{path} is not a list of trials. Save it with jsPsych.data.get().json()."
        )
    names = list(dict.fromkeys(name for record in records for name in record))
    yield 0, names
    for number, record in enumerate(records, 1):
        values = (record.get(name, "") for name in names)
        yield number, [value if isinstance(value, str) else json.dumps(value) for value in values]
