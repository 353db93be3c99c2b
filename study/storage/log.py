"""The trial log on disk, which can be read after a crash in mid-row."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..design.schema import Design
from ..errors import SortalError
from ..files import decode
from ..tables.reader import Reading, parse_table, strictly_first
from ..tables.table import Table, format_rows, spelling_key
from ..trial import Response, Trial
from .columns import LogValues, log_columns
from .record import SessionRecord
from .rows import as_cell, log_cells, read_values, responses_of, trials_of

logger = logging.getLogger("sortal")


def header_of(design: Design) -> bytes:
    return format_rows([[as_cell(column.name) for column in log_columns(design)]]).encode("utf-8")


def check_appendable(path: Path, record: SessionRecord) -> None:
    whole, _ = split_torn_row(path, record)
    first_line = whole.removeprefix(b"\xef\xbb\xbf").splitlines()[:1]
    if whole and first_line != header_of(record.design).splitlines():
        raise SortalError(
            f"{path} was saved by another program, with other columns or separators, so trials "
            "cannot be added to it. Restore the original file."
        )


def split_torn_row(path: Path, record: SessionRecord) -> tuple[bytes, bytes]:
    """A log's bytes as (whole rows, the unfinished row that a crash left)."""
    data = path.read_bytes() if path.exists() else b""
    if not b"participant,".startswith(data[:12].rstrip(b"\0")):
        return data, b""  # saved by another program, and so not torn by a crash of ours
    end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    tail = data[end:].rstrip(b"\0")  # a power cut can leave zeros where data was due
    has_every_cell = tail.count(b",") >= header_of(record.design).count(b",")
    if (
        has_every_cell
        and b"\0" not in tail
        and tail.rstrip(b", ").endswith(f",{record.source}".encode())
    ):
        end += len(tail)  # only its line end is missing
    return data[:end], data[end:]


def read_log(
    path: Path, record: SessionRecord, design: Design
) -> tuple[Sequence[Trial], Sequence[Response]]:
    whole, _ = split_torn_row(path, record)
    if not whole:
        return [], []
    text = decode(whole, path)

    def read(reading: Reading) -> LogValues:
        table = parse_table(text, path, reading)
        _check_identity(table, record)
        values = read_values(table, design)
        for notice in table.omissions():
            logger.warning(notice)
        return values

    values = strictly_first(read, ("participant", "trial"))
    return trials_of(design, values), responses_of(design, values)


def _check_identity(table: Table, record: SessionRecord) -> None:
    expected: dict[str, list[str]] = {
        "participant": [record.participant] * len(table),
        "trial": [str(number) for number in range(1, len(table) + 1)],
        "source": [record.source] * len(table),
        **{factor: [level] * len(table) for factor, level in record.slot.condition.items()},
    }
    for column, cells in expected.items():
        for row, (found, wanted) in enumerate(zip(table.text(column), cells, strict=True)):
            if found != wanted and spelling_key(found) != spelling_key(wanted):
                raise table.error(
                    row,
                    column,
                    f"'{found}' should be '{wanted}'. The file was edited, sorted or saved by a "
                    "spreadsheet. Restore the original.",
                )


def files_of_session(record: SessionRecord, values: LogValues, path: Path) -> dict[Path, bytes]:
    """The record and the log of a session that is stored in one go, with its log at `path`."""
    rows = format_rows(zip(*log_cells(record, values).values(), strict=True))
    return {
        path.with_suffix(".json"): record.as_json().encode("utf-8"),
        path: header_of(record.design) + rows.encode("utf-8"),
    }
