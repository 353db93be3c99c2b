"""The trial log on disk: append-only, and readable after a crash in mid-row."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..design.schema import Design
from ..errors import SortalError
from ..files import decode, sync_to_disk, write_atomically
from ..tables.reader import Reading, parse_table
from ..tables.table import Table, format_rows, spelling_key
from ..trial import Response, Trial
from .columns import LoggedTrial, as_cell, log_columns, parse_responses, parse_trials
from .record import SessionRecord, write_stored
from .session import Session

logger = logging.getLogger("sortal")


def _header(design: Design) -> bytes:
    return format_rows([[as_cell(column.name) for column in log_columns(design)]]).encode("utf-8")


class LogWriter:
    def __init__(self, file: BinaryIO, record: SessionRecord, n_trials: int) -> None:
        self._file, self._record = file, record
        self._columns = log_columns(record.design)
        self.n_trials = n_trials

    def append(self, trial: Trial, response: Response) -> None:
        """Add a row. It is on the disk by the time that this returns."""
        row = LoggedTrial(self._record, self.n_trials + 1, trial, response)
        data = format_rows([[as_cell(column.value(row)) for column in self._columns]]).encode()
        while data:  # a filling disk takes part of a row before it fails
            data = data[self._file.write(data) :]
        sync_to_disk(self._file)
        self.n_trials += 1


@contextmanager
def open_log(path: Path, record: SessionRecord, n_trials: int = 0) -> Iterator[LogWriter]:
    """Open a log that holds `n_trials` whole rows, to append to it."""
    whole, _ = split_torn_row(path, record)
    if not whole:
        write_atomically(path, _header(record.design))
    with path.open("r+b", buffering=0) as file:
        if whole:
            file.truncate(len(whole))
        file.seek(0, os.SEEK_END)
        if whole and not whole.endswith(b"\n"):
            file.write(b"\n")
        yield LogWriter(file, record, n_trials)


def check_appendable(path: Path, record: SessionRecord) -> None:
    whole, _ = split_torn_row(path, record)
    first_line = whole.removeprefix(b"\xef\xbb\xbf").splitlines()[:1]
    if whole and first_line != _header(record.design).splitlines():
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
    has_every_cell = tail.count(b",") >= _header(record.design).count(b",")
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
    table = parse_table(decode(whole, path), path, Reading(wanted=("participant", "trial")))
    for notice in table.omissions():
        logger.warning(notice)
    _check_identity(table, record)
    return parse_trials(table, design), parse_responses(table, design)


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


def write_session(session: Session) -> None:
    """Store a session that is not being run now, in one go."""
    write_stored(session.path.with_suffix(".json"), session.record, sync=False)
    rows = format_rows(zip(*session.cells().values(), strict=True))
    write_atomically(
        session.path, _header(session.record.design) + rows.encode("utf-8"), sync=False
    )
