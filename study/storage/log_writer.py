"""Adding to the log of a running session, whatever other programs do to the file meanwhile."""

import hashlib
import logging
from pathlib import Path
from typing import BinaryIO

from ..errors import SortalError
from ..files import sync_to_disk, write_atomically
from ..tables.table import format_rows
from ..trial import Response, Trial
from .log import header_of, read_log, split_torn_row
from .record import SessionRecord
from .rows import log_cells, values_of

logger = logging.getLogger("sortal")


class LogWriter:
    """Appends trials to a log, and restores the log if another program changes it.

    A sync client or an editor replaces a file by renaming. The open file is then a deleted one, and
    writing to it still succeeds. So the writer keeps the whole log in memory, and compares the file
    with it at every trial.
    """

    def __init__(self, path: Path, record: SessionRecord, n_trials: int = 0) -> None:
        self._path, self._record, self._n_trials = path, record, n_trials
        whole, _ = split_torn_row(path, record)
        if len(read_log(path, record, record.design)[0]) != n_trials:
            raise SortalError(f"{path} changed as the session began. Let it finish syncing")
        self._content = whole or header_of(record.design)
        if not self._content.endswith(b"\n"):
            self._content += b"\n"
        if self._on_disk() != self._content:  # it is new, or a crash tore its last row
            write_atomically(path, self._content)
        self._file: BinaryIO = path.open("ab", buffering=0)

    def append(self, trial: Trial, response: Response) -> None:
        """Add a row. It is on the disk, with all before it, by the time that this returns."""
        values = values_of(self._record.design, [trial], [response])
        values["trial"] = [self._n_trials + 1]
        row = format_rows(zip(*log_cells(self._record, values).values(), strict=True)).encode()
        self._restore_if_changed()
        unwritten = row
        while unwritten:  # a filling disk takes part of a row before it fails
            unwritten = unwritten[self._file.write(unwritten) :]
        sync_to_disk(self._file)
        self._content += row
        self._n_trials += 1
        self._restore_if_changed()

    @property
    def record(self) -> SessionRecord:
        return self._record

    def amend(self, **changes: object) -> None:
        """Change fields of the session's record. They are on the disk when this returns."""
        self._record = self._record.model_copy(update=changes)
        write_atomically(self._path.with_suffix(".json"), self._record.as_json())

    def close(self) -> None:
        try:
            if not self._on_disk().startswith(self._content):  # a torn row is left for the record
                self._restore_if_changed()
        finally:
            self._file.close()

    def _on_disk(self) -> bytes:
        try:
            return self._path.read_bytes()
        except FileNotFoundError:
            return b""

    def _restore_if_changed(self) -> None:
        found = self._on_disk()
        if found != self._content:
            self._file.close()  # Windows cannot replace a file that is open
            if not self._content.startswith(found):  # it may hold another computer's trials
                self._keep_beside(found, "found")
            try:
                write_atomically(self._path, self._content)
            except PermissionError:  # the program that changed it is holding it
                self._keep_beside(self._content, "whole")
                raise
            self._file = self._path.open("ab", buffering=0)
            logger.warning(
                f"Another program replaced or deleted {self._path} during the session, so it was "
                "written again in full. If that was a sync client, pause it while sessions run."
            )
        if not self._path.with_suffix(".json").exists():
            self.amend()

    def _keep_beside(self, content: bytes, note: str) -> None:
        digest = hashlib.sha256(content).hexdigest()[:8]
        write_atomically(self._path.with_name(f"{note}-{digest}-{self._path.name}"), content)
