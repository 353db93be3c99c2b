"""One online session on disk.

Its entries are written first, and synced, in a file of their own. The log and the record follow
from them, and so can be written again after a crash at any point.
"""

import hashlib
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from ....study.design.values import later
from ....study.errors import SortalError
from ....study.files import sync_to_disk, write_atomically
from ....study.storage.folder import Study
from ....study.storage.log import header_of
from ....study.storage.record import SessionRecord, now
from ....study.storage.recruits import ONLINE_FOLDER
from ....study.storage.rows import log_cells, values_of
from ....study.tables.table import format_rows
from .entries import Entry, Post, Refusal, Sent, Sitting
from .replay import Replay

SentT = TypeVar("SentT", bound=Sent)

_FORMAT = 1
_SPARE_ENTRIES = 5000  # beyond two for each planned trial


class Ticket(Sent):
    """The hash of the token that opens a session. It is the first line of the session's entries,
    and a second one in its own file lets another browser in."""

    format: int = _FORMAT
    participant: str
    token_digest: str

    @classmethod
    def of(cls, participant: str, token: str) -> "Ticket":
        return cls(participant=participant, token_digest=hashlib.sha256(token.encode()).hexdigest())

    def admits(self, token: str) -> bool:
        return secrets.compare_digest(self.token_digest, Ticket.of("", token).token_digest)


class Line(Sent):
    """An entry and the time of its arrival. With no entry, the session was abandoned then,
    or else some entries were `set_aside`: another browser's had already taken their place."""

    time: str
    entry: Entry | None = None
    new_images: dict[str, str] | None = None  # at a sitting, the hashes that are not the record's
    set_aside: Post | None = later(None)


def entries_path(study: Study, participant: str) -> Path:
    return study.root / ONLINE_FOLDER / f"{participant}.jsonl"


def spare_ticket_path(study: Study, participant: str) -> Path:
    return study.root / ONLINE_FOLDER / f"{participant}-link.json"


def as_lines(lines: Sequence[Sent]) -> bytes:
    return "".join(line.model_dump_json() + "\n" for line in lines).encode()


def read_ticket(path: Path) -> Ticket | None:
    if not path.exists():
        return None
    with path.open("rb") as file:
        return _parsed(Ticket, file.readline(), path)


def _parsed(kind: type[SentT], line: bytes, path: Path) -> SentT:
    try:
        return kind.model_validate_json(line)
    except ValidationError:
        raise SortalError(f"{path} is damaged. Restore it from a backup.") from None


def read_lines(path: Path) -> tuple[list[Line], int]:
    """The whole lines, and their size in bytes. A line torn by a crash was never acknowledged."""
    content = path.read_bytes()
    whole = content[: content.rfind(b"\n") + 1]
    ticket, *lines = whole.splitlines() or [b""]
    if (found := _parsed(Ticket, ticket, path).format) != _FORMAT:
        raise SortalError(f"{path} has format {found}, which this sortal cannot read. Upgrade it.")
    return [_parsed(Line, line, path) for line in lines], len(whole)


class EntryLog:
    """Hold the participant's lock while using it. After any error, make a new one."""

    def __init__(self, study: Study, participant: str) -> None:
        self._log, record = study.require(participant)
        self._path = entries_path(study, participant)
        lines, self._size = read_lines(self._path)
        self.entries = [line.entry for line in lines if line.entry]
        self._set_aside = [line.set_aside for line in lines if line.set_aside]
        self.replay = Replay(self._log, record)
        for line in lines:
            if line.set_aside:
                self.replay.set_aside(line.set_aside)
            elif line.entry is None:
                self.replay.abandon()
            else:
                self.replay.take(line.entry, line.time, line.new_images or {})
        self._stored_record: SessionRecord | None = None
        self._rows, self._n_rows, self._size_on_disk = header_of(record.design), 0, -1
        self._store()

    def add(
        self,
        post: Post,
        images_now: Callable[[], dict[str, str]],
        seconds_to_wait: Callable[[SessionRecord], float],
    ) -> int:
        """Store the entries, up to any that begins a visit before it is due. Gives the number of
        the next. Any that are stored already must be the same."""
        first, entries = post.first, post.entries
        if first > len(self.entries):
            raise Refusal(409, "conflict", f"entries {len(self.entries)} to {first} are missing")
        known = self.entries[first : first + len(entries)]
        if list(entries[: len(known)]) != known:
            raise Refusal(409, "conflict", "these entries contradict those that were received")
        fresh, lines = entries[len(known) :], []
        self._check_room(len(self.entries) + len(fresh))
        for entry in fresh:
            if isinstance(entry, Sitting) and seconds_to_wait(self.replay.record) > 0:
                break
            shown = images_now() if isinstance(entry, Sitting) else {}
            new_images = dict(sorted(shown.items() - self.replay.record.images.items()))
            lines.append(Line(time=now(), entry=entry, new_images=new_images or None))
            self.replay.take(entry, lines[-1].time, new_images)
        self._write(lines)
        self.entries += fresh[: len(lines)]
        return first + len(known) + len(lines)

    def set_aside(self, post: Post) -> None:
        if post not in self._set_aside:
            self._check_room(sum(1 + len(kept.entries) for kept in [*self._set_aside, post]))
            self.replay.set_aside(post)
            self._write([Line(time=now(), set_aside=post)])
            self._set_aside.append(post)

    def _check_room(self, n_entries: int) -> None:
        if n_entries > 2 * len(self.replay.record.plan["phase"]) + _SPARE_ENTRIES:
            raise Refusal(413, "failed", "the session has too many entries")

    def abandon(self) -> None:
        self.replay.abandon()
        self._write([Line(time=now())])

    def _write(self, lines: Sequence[Line]) -> None:
        if content := as_lines(lines):
            with self._path.open("r+b") as file:
                file.seek(self._size)
                file.write(content)
                file.truncate()
                sync_to_disk(file)
            self._size += len(content)
        self._store()

    def _store(self) -> None:
        """The log goes first, so that the record never counts a trial which the log lacks."""
        replay, record = self.replay, self.replay.record
        trials, responses = replay.trials[self._n_rows :], replay.responses[self._n_rows :]
        numbers = list(range(self._n_rows + 1, len(replay.trials) + 1))
        cells = log_cells(record, values_of(record.design, trials, responses) | {"trial": numbers})
        added = format_rows(zip(*cells.values(), strict=True)).encode()
        self._rows, self._n_rows = self._rows + added, len(replay.trials)
        if not self._log.exists() or self._log.stat().st_size != self._size_on_disk:
            self._write_whole_log()
        elif added:
            with self._log.open("ab") as file:
                file.write(added)
                if replay.is_visit_over:  # after which nothing may come to write it again
                    sync_to_disk(file)
        self._size_on_disk = len(self._rows)
        if record is not self._stored_record:
            write_atomically(self._log.with_suffix(".json"), record.as_json())
            self._stored_record = record

    def _write_whole_log(self) -> None:
        found = self._log.read_bytes() if self._log.exists() else b""
        if not self._rows.startswith(found.rstrip(b"\0")):  # another program has changed it
            digest = hashlib.sha256(found).hexdigest()[:8]
            write_atomically(self._log.with_name(f"found-{digest}-{self._log.name}"), found)
        if found != self._rows:
            write_atomically(self._log, self._rows)
