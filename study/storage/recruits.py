"""The one file that has recruiters' IDs. It links them to the study's, and says whom to pay."""

import itertools
from contextlib import AbstractContextManager
from pathlib import Path

from ..files import write_atomically
from ..tables.reader import Reading, read_table
from ..tables.table import escaped, format_rows
from .folder import Study
from .locks import LOCKS, holding
from .record import now

ONLINE_FOLDER = "online"
_COLUMNS = ("recruiter_id", "participant", "event", "time")

Row = tuple[str, ...]


def recruits_path(root: Path) -> Path:
    return root / ONLINE_FOLDER / "recruits.csv"


def _as_bytes(rows: list[Row]) -> bytes:
    return format_rows(map(escaped, row) for row in rows).encode()


class Recruits:
    """The events in `recruits.csv`. Someone who has withdrawn has an empty `participant`."""

    def __init__(self, root: Path) -> None:
        self.path, self._rows = recruits_path(root), list[Row]()
        self._written: bytes | None = None
        if self.path.exists():
            table = read_table(self.path, Reading(wanted=_COLUMNS))
            self._rows += zip(*map(table.text, _COLUMNS), strict=True)
        self._participants = {recruit: participant for recruit, participant, *_ in self._rows}
        self._events = {row[:3] for row in self._rows}

    def __len__(self) -> int:
        return len(self._participants)

    def participant_of(self, recruit: str) -> str | None:
        return self._participants.get(recruit)

    def recruit_of(self, participant: str) -> str | None:
        return next((row[0] for row in self._rows if row[1] == participant != ""), None)

    def add(self, recruit: str, study: Study) -> str:
        """Give a recruit a new participant ID, in memory only."""
        names = (f"web{number:04}" for number in itertools.count(len(self) + 1))
        participant = next(name for name in names if self._is_free(name, study))
        self.add_event(recruit, participant, "began")
        return participant

    def _is_free(self, name: str, study: Study) -> bool:
        has_record = (study.data_folder / f"subject-{name}_data.json").exists()
        return not (has_record or study.has_withdrawn(name) or name in self._participants.values())

    def add_event(self, recruit: str, participant: str, event: str) -> None:
        if (recruit, participant, event) not in self._events:
            self._events.add((recruit, participant, event))
            self._rows.append((recruit, participant, event, now()))
            self._participants[recruit] = participant

    def as_file(self) -> dict[Path, bytes]:
        return {self.path: _as_bytes([_COLUMNS, *self._rows])}

    def admit(self, recruit: str, study: Study) -> str:
        """A recruit's participant ID, new if need be. It is on the disk when this returns."""
        participant = self.participant_of(recruit) or self.add(recruit, study)
        self._append((recruit, participant, "began", now()))
        return participant

    def note(self, recruit: str, event: str) -> None:
        """Record an event on the disk, unless this recruit already has it."""
        participant = self._participants[recruit]
        if (recruit, participant, event) not in self._events:
            self._append((recruit, participant, event, now()))
            self.add_event(recruit, participant, event)

    def _append(self, row: Row) -> None:
        """Add a row to the file as it is on disk: a withdrawal or Excel may have rewritten it."""
        root = self.path.parents[1]
        with holding_recruits(root):
            content = self.path.read_bytes() if self.path.exists() else b""
            if content != self._written:
                content = Recruits(root).as_file()[self.path]
            content += _as_bytes([row])
            write_atomically(self.path, content)
            self._written = content

    def forget(self, participant: str) -> None:
        """Unlink a participant. Their rows stay, so that they are paid and cannot re-enrol."""
        if self.recruit_of(participant):
            self._rows = [
                (row[0], "", *row[2:]) if row[1] == participant else row for row in self._rows
            ]
            write_atomically(self.path, self.as_file()[self.path])


def holding_recruits(root: Path) -> AbstractContextManager[bool]:
    return holding(root / LOCKS / "recruits", "Another command is changing recruits.csv.")
