"""The one file that has recruiters' IDs. It links them to the study's, and says whom to pay."""

import itertools
import logging
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from ..errors import SortalError
from ..files import write_atomically
from ..tables.reader import Reading, read_table
from ..tables.table import escaped, format_rows
from .folder import Study
from .locks import LOCKS, holding
from .naming import file_stems
from .record import FAILED_QUIZ, SessionRecord, now

logger = logging.getLogger("sortal")

ONLINE_FOLDER = "online"
_COLUMNS = ("recruiter_id", "participant", "event", "time")
_OWN_ID = "subject-"  # as in a log's name, it marks an ID as the study's and not a recruiter's


class Event(NamedTuple):
    recruit: str
    participant: str  # empty for someone who has withdrawn
    what: str
    time: str
    added: dict[str, str] = {}  # the cells of the researcher's own columns


class AlreadyWithdrawn(SortalError):
    """The recruiter's ID is no longer linked to one of the study's."""


def recruits_path(root: Path) -> Path:
    return root / ONLINE_FOLDER / "recruits.csv"


def holding_recruits(root: Path) -> AbstractContextManager[bool]:
    return holding(root / LOCKS / "recruits", "Another command is changing recruits.csv.")


def _read(path: Path) -> list[Event]:
    if not path.exists():
        return []
    table = read_table(path, Reading(wanted=_COLUMNS))
    others = [name for name in table.columns if name not in map(table.find, _COLUMNS)]
    return [
        Event(recruit, participant, what, time, {name: table.columns[name][row] for name in others})
        for row, (recruit, participant, what, time) in enumerate(
            zip(*map(table.text, _COLUMNS), strict=True)
        )
    ]


class Recruits:
    """The events in `recruits.csv`. Methods whose names begin with `add` work in memory only."""

    def __init__(self, study: Study) -> None:
        self._study, self.path = study, recruits_path(study.root)
        self._written: bytes | None = None
        self._remember(_read(self.path))

    def _remember(self, events: list[Event]) -> None:
        self._events, self._known = events, {event[:3] for event in events}
        self._participants = {event.recruit: event.participant for event in events}
        self._recruits = {event.participant: event.recruit for event in events if event.participant}
        self._added_columns = [*dict.fromkeys(name for event in events for name in event.added)]

    def __len__(self) -> int:
        return len(self._participants)

    def participant_of(self, recruit: str) -> str | None:
        return self._participants.get(recruit)

    def recruit_of(self, participant: str) -> str | None:
        return self._recruits.get(participant)

    def participant_named(self, name: str) -> str:
        """The study's ID of the person whom a researcher names, by that ID or by a recruiter's."""
        study, online = self._study, self.participant_of(name)
        is_own = study.has_withdrawn(name) or self._has_record(name)
        if online is None:
            bare = name.removeprefix(_OWN_ID)
            return bare if not is_own and self.participant_of(bare) is not None else name
        if is_own and online != name:
            other = f"{online}, who took part online" if online else "someone who has withdrawn"
            cure = f"{_OWN_ID}{name} for the first" + (
                f", or {online} for the second" * bool(online)
            )
            raise SortalError(
                f"'{name}' could mean two people: participant {name}, and by the recruiter's ID "
                f"{other}. Nothing was changed. Write {cure}."
            )
        if not online:
            raise AlreadyWithdrawn(f"'{name}' has already withdrawn, and their data is deleted.")
        return online

    def _has_record(self, participant: str) -> bool:
        folder = self._study.data_folder
        return any((folder / f"{stem}.json").exists() for stem in file_stems(participant))

    def withdrawn_participants(self) -> list[str]:
        """The IDs that people who took part online had until they withdrew."""
        names = (f"web{number:04}" for number in range(1, len(self._events) + 1))
        return list(filter(self._study.has_withdrawn, names))

    def _free_id(self) -> str:
        names = (f"web{number:04}" for number in itertools.count(len(self) + 1))
        return next(
            name
            for name in names
            if not (self._has_record(name) or self._study.has_withdrawn(name))
            and name not in self._recruits
        )

    def _endings_to_add(self, record: SessionRecord) -> list[Event]:
        participant, recruit = record.participant, self.recruit_of(record.participant)
        endings = [f"finished visit {visit + 1}" for visit in range(record.n_visits_finished)]
        if record.status == "complete":
            endings[-1] = "finished"
        endings += ["failed the quiz"] if record.stop_cause == FAILED_QUIZ else []
        events = (Event(recruit, participant, what, now()) for what in endings if recruit)
        return [event for event in events if event[:3] not in self._known]

    def _add(self, events: list[Event]) -> None:
        for event in events:
            self._events.append(event)
            self._known.add(event[:3])
            self._participants[event.recruit] = event.participant
            self._recruits[event.participant] = event.recruit

    def add(self, recruit: str) -> str:
        """Give a recruit a new participant ID."""
        self._add([Event(recruit, participant := self._free_id(), "began", now())])
        return participant

    def add_endings(self, record: SessionRecord) -> None:
        self._add(self._endings_to_add(record))

    def as_file(self) -> dict[Path, bytes]:
        header = format_rows([map(escaped, [*_COLUMNS, *self._added_columns])])
        return {self.path: header.encode() + self._as_rows(self._events)}

    def _as_rows(self, events: list[Event]) -> bytes:
        rows = (
            [*event[:4], *(event.added.get(name, "") for name in self._added_columns)]
            for event in events
        )
        return format_rows(map(escaped, row) for row in rows).encode()

    def admit(self, recruit: str) -> str:
        """A recruit's participant ID, new if need be. It is on the disk when this returns."""
        if not (participant := self.participant_of(recruit)):
            self._append([Event(recruit, participant := self._free_id(), "began", now())])
        return participant

    def note_endings(self, record: SessionRecord) -> None:
        """Give each visit that this person has finished its row on the disk."""
        if events := self._endings_to_add(record):
            self._append(events)

    def restore_if_missing(self) -> None:
        if self._events and not self.path.exists():
            self._append([])

    def _append(self, events: list[Event]) -> None:
        with holding_recruits(self._study.root):
            content = self.path.read_bytes() if self.path.exists() else b""
            if content != self._written:
                self._take_in_changes()
                content = self.as_file()[self.path]
            content += self._as_rows(events)
            write_atomically(self.path, content)
            self._written = content
            self._add(events)

    def _take_in_changes(self) -> None:
        """A withdrawal or a spreadsheet may have rewritten the file. No row of ours is given up."""
        found = _read(self.path)
        present = {(event.recruit, event.what) for event in found}
        lost = [event for event in self._events if (event.recruit, event.what) not in present]
        if lost:
            logger.warning(
                f"{self.path} was moved or has lost rows, which are now written again. The server "
                "needs it, so work on a copy."
            )
        self._remember([*found, *lost])
        self._unlink(set(filter(self._study.has_withdrawn, self._recruits)))

    def _unlink(self, participants: set[str]) -> None:
        self._remember(
            [
                event._replace(participant="") if event.participant in participants else event
                for event in self._events
            ]
        )

    def forget(self, participant: str) -> None:
        """Unlink a participant. Their rows stay, so that they are paid and cannot re-enrol."""
        if self.recruit_of(participant):
            self._unlink({participant})
            write_atomically(self.path, self.as_file()[self.path])
