"""Participant IDs, and the file names that stand for them."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from ..errors import SortalError

LONGEST_ID = 64


def checked_id(text: str) -> str:
    """An ID in its stored form: trimmed, with accents composed as Windows and Linux type them."""
    participant = unicodedata.normalize("NFC", text.strip())
    if not 0 < len(participant) <= LONGEST_ID or not participant.isprintable():
        raise SortalError(
            f"{text!r} cannot be a participant ID. Use 1 to {LONGEST_ID} printable characters."
        )
    return participant


def id_digest(participant: str) -> str:
    return hashlib.sha256(participant.encode("utf-8")).hexdigest()[:12]


def file_stems(participant: str) -> list[str]:
    """The names that an ID's files may have, best first.

    Psych-DS allows only letters and digits. The name with a digest serves other IDs, and those
    that differ from a used one only by case, which Windows and macOS ignore.
    """
    plain = re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", participant))
    codes = ([plain] if plain == participant else []) + [f"{plain[:24]}x{id_digest(participant)}"]
    return [f"subject-{code}_data" for code in codes]


def free_log_paths(folder: Path, participants: Iterable[str]) -> list[Path]:
    """Where the logs of new participants go."""
    taken, paths = {path.stem.casefold() for path in folder.glob("subject-*")}, []
    for participant in participants:
        first, *others = file_stems(participant)
        stem = others[0] if others and first.casefold() in taken else first
        taken.add(stem.casefold())
        paths.append(folder / f"{stem}.csv")
    return paths


def exclusion_path(root: Path, participant: str, *, withdrawn: bool = False) -> Path:
    """A withdrawal has its own name, so that a copy of an older exclusion cannot overwrite it."""
    suffix = "-withdrawn" if withdrawn else ""
    return root / "exclusions" / f"{id_digest(participant)}{suffix}.json"
