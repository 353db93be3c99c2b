"""Reading text as lab software saves it, and writing files that survive a crash."""

import hashlib
import logging
import os
import re
import secrets
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import chardet

from .errors import SortalError, listed

logger = logging.getLogger("sortal")

MOST_BYTES = 500_000_000


def read_bytes(path: Path) -> bytes:
    if not path.exists():
        raise SortalError(f"{path} does not exist. Check the name and the folder.")
    if not path.is_file():
        raise SortalError(f"{path} is not a file. Name a file.")
    if path.stat().st_size > MOST_BYTES:
        raise SortalError(f"{path} is over {MOST_BYTES // 10**6} MB. Split it into smaller files.")
    return path.read_bytes()


def decoded(data: bytes, path: Path, encoding: str | None = None) -> tuple[str, list[str]]:
    """A file's text, and a notice if it had to be guessed and is not UTF-8."""
    in_use = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
    found = encoding or chardet.detect(data, encoding_era=in_use, max_bytes=MOST_BYTES)["encoding"]
    try:
        text = data.decode(found or "utf-8")
    except (UnicodeError, LookupError):
        raise SortalError(
            f"{path} is not text in {encoding or 'a known encoding'}. Save it as UTF-8 "
            "(in Excel: 'CSV UTF-8')."
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise SortalError(
            f"{path}, line {line} has a zero byte, so the file is damaged or is not text. A crash "
            "or a failed copy leaves these: use another copy, or mend that line."
        )
    is_utf8 = (found or "utf-8").lower().startswith(("utf-8", "ascii"))
    # \x1a ends some old Windows files. Accents are composed, as macOS may not.
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff").rstrip("\x1a"))
    return text, [] if encoding or is_utf8 else [_encoding_notice(text, path, str(found))]


def decode(data: bytes, path: Path) -> str:
    text, notices = decoded(data, path)
    for notice in notices:
        logger.warning(notice)
    return text


def _encoding_notice(text: str, path: Path, encoding: str) -> str:
    found = re.finditer(r"[a-zA-Z]{0,20}[^\0-\x7f][^\0-@\[-`{-\x7f]{0,20}", text[:1_000_000])
    words = list(dict.fromkeys(match[0] for match in found))[:4]
    check = f", with words such as {listed(words)}. If they look wrong, save it as UTF-8"
    return f"{path} was read as {encoding}{check if words else ''}."


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path).replace("\r\n", "\n").replace("\r", "\n")


def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def sync_to_disk(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # there, fsync leaves the data in the drive's own cache
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Make an OSError name the user's file, rather than the temporary file that stands for it."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def as_bytes(content: str | bytes) -> bytes:
    return content.encode("utf-8") if isinstance(content, str) else content


def write_new(path: Path, content: str | bytes, *, sync: bool = False) -> None:
    """Write a file that does not exist yet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(as_bytes(content))
        if sync:
            sync_to_disk(file)


def write_atomically(path: Path, content: str | bytes, *, sync: bool = True) -> None:
    """Replace a file so that a crash leaves either the old content or the new."""
    draft = _draft_in(path.parent)
    try:
        with errors_naming(path):
            write_new(draft, content, sync=sync)
            move(draft, path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    if sync:
        _sync_folder(path.parent)


def _draft_in(folder: Path) -> Path:
    return folder / f".{secrets.token_hex(6)}.tmp"


def try_writing(folder: Path) -> None:
    """Raise an OSError if the folder takes no file. On Windows, `tempfile` would retry for ever."""
    probe = _draft_in(folder)
    try:
        write_new(probe, b"probe")
    finally:
        with suppress(OSError):
            probe.unlink()


def move(source: Path, target: Path) -> None:
    """Rename a file or folder, replacing any file of that name."""
    # Windows refuses while a virus scanner or another station is reading the file.
    for _ in range(10):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.05)
    source.replace(target)


def _sync_folder(folder: Path) -> None:
    # Makes a new name durable. Windows and some network drives cannot sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
