"""Changing several files as one: a command completes, or changes nothing.

New files are drafted in a hidden folder. A journal there then lists the steps, and each step is
done by renaming, with the old file set aside. If a step fails, as it does on a file that is open in
Excel, those before it are undone. If the program is killed, the next command to open the folder
finds the journal and finishes the steps; drafts that have no journal are thrown away.
"""

import errno
import logging
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from ..errors import SortalError
from ..files import as_bytes, errors_naming, move, write_atomically, write_new
from .locks import LOCKS, holding

logger = logging.getLogger("sortal")

PENDING = ".pending"

_FORWARD, _BACKWARD = "do-1.json", "undo-1.json"  # the number is the journal's format
_LONGEST_WAIT = 600  # seconds


class Step(NamedTuple):
    path: str  # from the folder that is changed
    deletes: bool


_JOURNAL = TypeAdapter(list[Step])


class Transaction:
    """Nothing in `folder` changes until `commit`."""

    def __init__(self, folder: Path, pending: Path) -> None:
        self._folder, self._pending = folder, pending
        self._steps: list[Step] = []

    def write(self, path: Path, content: str | bytes, *, sync: bool = False) -> None:
        data = as_bytes(content)
        with errors_naming(path):
            # A file that stays the same may stay open in Excel.
            if not (path.is_file() and path.read_bytes() == data):
                write_new(self._add(path, deletes=False), data, sync=sync)

    def move_in(self, source: Path, path: Path) -> None:
        """Move a finished file or folder to `path` when the transaction commits."""
        with errors_naming(path):
            move(source, self._add(path, deletes=False))

    def delete(self, path: Path) -> None:
        if path.exists():
            self._add(path, deletes=True)

    def _add(self, path: Path, *, deletes: bool) -> Path:
        self._steps.append(Step(path.relative_to(self._folder).as_posix(), deletes))
        return self._pending / f"{len(self._steps)}.new"

    def commit(self) -> None:
        if self._steps:
            write_atomically(self._pending / _FORWARD, _JOURNAL.dump_json(self._steps))
            self._do_or_undo()

    def recover(self) -> None:
        """Finish what a killed command left."""
        if not self._pending.exists():
            return
        if (self._pending / _BACKWARD).exists():
            self._read_journal(_BACKWARD)
            self._undo()
        elif (self._pending / _FORWARD).exists():
            self._read_journal(_FORWARD)
            self._do_or_undo()
        shutil.rmtree(self._pending)

    def discard(self) -> None:
        """Throw the drafts away, unless a journal still needs them."""
        if not _has_journal(self._pending):
            shutil.rmtree(self._pending, ignore_errors=True)

    def _read_journal(self, name: str) -> None:
        with suppress(ValidationError):
            self._steps = _JOURNAL.validate_json((self._pending / name).read_bytes())
        paths = [PureWindowsPath(step.path) for step in self._steps]  # reads both kinds of slash
        if not paths or any(not path.parts or path.anchor or ".." in path.parts for path in paths):
            raise SortalError(
                f"{self._pending} holds the damaged remains of a command that was cut short. Move "
                "it out of the folder, and run that command again."
            )

    def _places(self) -> list[tuple[Path, Path | None, Path]]:
        """Each step's file, its draft if it has one, and where its old content is set aside."""
        return [
            (
                self._folder / step.path,
                None if step.deletes else self._pending / f"{number}.new",
                self._pending / f"{number}.old",
            )
            for number, step in enumerate(self._steps, 1)
        ]

    def _do_or_undo(self) -> None:
        try:
            self._do()
        except BaseException:
            move(self._pending / _FORWARD, self._pending / _BACKWARD)
            self._undo()
            raise
        with suppress(OSError):  # all is in place, and doing the steps again would change nothing
            (self._pending / _FORWARD).unlink()

    def _do(self) -> None:
        for path, draft, aside in self._places():
            is_done = not draft.exists() if draft else aside.exists()
            if is_done:
                continue
            with errors_naming(path):
                if path.exists():
                    _move_between_disks(path, aside)
                if draft:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    _move_between_disks(draft, path)

    def _undo(self) -> None:
        for path, draft, aside in reversed(self._places()):
            with errors_naming(path):
                if draft and not draft.exists() and path.exists():
                    _move_between_disks(path, draft)
                if aside.exists():
                    _move_between_disks(aside, path)
        (self._pending / _BACKWARD).unlink()


def _move_between_disks(source: Path, target: Path) -> None:
    try:
        move(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)  # `data` or `results` is a link to another disk


def _has_journal(pending: Path) -> bool:
    return any((pending / name).exists() for name in (_FORWARD, _BACKWARD))


def _holding_folder(folder: Path) -> AbstractContextManager[bool]:
    rival = f"Another command is changing or reading {folder}."
    return holding(folder / LOCKS / "enrolment", rival, seconds=_LONGEST_WAIT)


@contextmanager
def locking(folder: Path) -> Iterator[None]:
    """Lock a folder against other commands, and finish any transaction that was cut short."""
    with _holding_folder(folder) as is_first:
        if is_first:
            Transaction(folder, folder / PENDING).recover()
        yield


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Like `locking`, but it makes no lock folder, and works in a read-only folder too."""
    with ExitStack() as stack:
        if _has_journal(folder / PENDING):
            stack.enter_context(locking(folder))
        elif (folder / LOCKS).is_dir():
            with suppress(OSError):
                stack.enter_context(locking(folder))
            if _has_journal(folder / PENDING):  # left meanwhile, and it could not be finished
                stack.enter_context(locking(folder))
        yield


@contextmanager
def changing(folder: Path) -> Iterator[Transaction]:
    """All that is given to the transaction happens when the block ends, or none of it does."""
    with locking(folder):
        Transaction(folder, folder / PENDING).recover()
        transaction = Transaction(folder, folder / PENDING)
        try:
            yield transaction
            transaction.commit()
        finally:
            transaction.discard()


@contextmanager
def creating(target: Path) -> Iterator[Path]:
    """Yields a temporary path, at which to make a file or folder that then becomes `target`.

    The target must be new, or an empty folder. No lock is left behind.
    """
    target = target.resolve()
    # The draft's path does not repeat the target's name, since Windows stops at 260 characters.
    beside = target.with_name(f".{zlib.crc32(os.fsencode(target.name.casefold())):08x}{PENDING}")
    home = target if target.is_dir() and not beside.exists() else target.parent
    hidden = home / beside.name
    pending, draft = hidden / PENDING, hidden / PENDING / "new"
    with ExitStack() as stack:
        stack.enter_context(holding(hidden / "lock", f"{target} is being written.", seconds=0.5))
        try:
            Transaction(home, pending).recover()
            require_new(target)
            yield draft
            transaction = Transaction(home, pending)
            # What makes a folder look whole goes in last.
            parts = sorted(draft.iterdir(), key=Path.is_file) if home == target else [draft]
            for part in parts:
                transaction.move_in(part, target if part == draft else home / part.name)
            transaction.commit()
        finally:
            stack.close()  # Windows cannot delete a lock that is held
            if not _has_journal(pending):
                shutil.rmtree(hidden, ignore_errors=True)


def require_new(target: Path) -> None:
    """It may be an empty folder, or hold only what an interrupted `creating` left."""
    if target.is_file() or any(not path.name.endswith(PENDING) for path in target.glob("*")):
        raise already_there(target)


def already_there(path: Path) -> SortalError:
    return SortalError(f"{path} exists already, and nothing is replaced. Name a new one.")
