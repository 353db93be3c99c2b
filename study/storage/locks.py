"""Locks between processes and computers. The system releases one when its process dies."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import SortalError
from .naming import id_digest

logger = logging.getLogger("sortal")

LOCKS = ".locks"

_QUIET_SECONDS = 2
_held: set[tuple[int, Path]] = set()  # by thread


@contextmanager
def holding(path: Path, rival: str, *, seconds: float = math.inf) -> Iterator[bool]:
    """Hold a lock, waiting up to `seconds` for it. Yields False if this thread already held it.

    `rival` is a sentence for the user that says who else may be holding it.
    """
    claim = threading.get_ident(), path.absolute()
    if claim in _held:
        yield False
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    lock, deadline, announced = FileLock(path), time.monotonic() + seconds, False
    while not lock.is_locked:
        try:
            lock.acquire(timeout=min(seconds, _QUIET_SECONDS))
        except Timeout:
            if time.monotonic() >= deadline:
                raise SortalError(f"{rival} Try again when it has ended.") from None
            if not announced:
                logger.info(f"{rival} Waiting for it.")
                announced = True
    _held.add(claim)
    try:
        yield True
    finally:
        _held.remove(claim)
        lock.release()


def holding_session(root: Path, participant: str) -> AbstractContextManager[bool]:
    rival = (
        f"Participant '{participant}' is in a session now, in another window or on another "
        "computer."
    )
    return holding(root / LOCKS / id_digest(participant), rival, seconds=0.5)


def holding_server(root: Path) -> AbstractContextManager[bool]:
    return holding(root / LOCKS / "serve", f"`sortal serve` is running for {root}.", seconds=0.5)


def refuse_if_running(root: Path, participant: str) -> None:
    if (root / LOCKS / id_digest(participant)).exists():
        with holding_session(root, participant):
            pass
