"""Participant IDs, and the file names that stand for them."""

import hashlib
import re
import unicodedata
from collections.abc import Collection

from ..errors import SortalError

_LONGEST_ID = 64


def checked_id(text: str) -> str:
    """An ID in its stored form: trimmed, with accents composed as Windows and Linux type them."""
    participant = unicodedata.normalize("NFC", text.strip())
    if not 0 < len(participant) <= _LONGEST_ID or not participant.isprintable():
        raise SortalError(
            f"{text!r} cannot be a participant ID. Use 1 to {_LONGEST_ID} printable characters."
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
    codes = [plain] * (plain == participant) + [f"{plain[:24]}x{id_digest(participant)}"]
    return [f"subject-{code}_data" for code in codes]


def free_stem(participant: str, taken: Collection[str]) -> str:
    """`taken` holds the case-folded names in use."""
    first, *others = file_stems(participant)
    return others[0] if others and first.casefold() in taken else first
