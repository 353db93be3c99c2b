"""Locks between processes and computers. The system releases one when its process dies."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import SortalError
from .folder import Study
from .naming import id_digest


@contextmanager
def _holding(path: Path, seconds: float, refusal: str) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, timeout=seconds)
    try:
        lock.acquire()
    except Timeout:
        raise SortalError(refusal) from None
    try:
        yield
    finally:
        lock.release()


def _session_lock(study: Study, participant: str) -> Path:
    return study.root / ".locks" / id_digest(participant)


def holding_enrolment(study: Study) -> AbstractContextManager[None]:
    """Held while participants are added or removed."""
    refusal = f"Another program is adding participants to {study.root}. Try again when it is done."
    return _holding(study.root / ".locks" / "enrolment", 120, refusal)


def holding_session(study: Study, participant: str) -> AbstractContextManager[None]:
    refusal = (
        f"Participant '{participant}' is in a session now, in another window or on another "
        "computer. End that session first."
    )
    return _holding(_session_lock(study, participant), 0.5, refusal)


def refuse_if_running(study: Study, participant: str) -> None:
    if _session_lock(study, participant).exists():
        with holding_session(study, participant):
            pass
