"""Whose data a file holds, told from its content: sync clients and people rename copies freely."""

import csv
import io
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..design.texts import PICTURE_SUFFIXES
from ..errors import SortalError
from ..files import decode, read_bytes
from ..tables.reader import Reading, read_table
from ..tables.table import unescaped

_NAMED_IN_JSON = re.compile(r'^\s*\{\s*"format":\s*\d+,\s*"participant":\s*("(?:[^"\\]|\\.)*")')
_LOG_HEADER = re.compile(r'"?participant"?([,;\t])"?trial"?\1"?phase')
_NO_TABLES = (*PICTURE_SUFFIXES, ".pdf", ".svg")


@dataclass(frozen=True)
class Contents:
    """What a file is, and whose. A `table` lists participants, but sortal did not write it."""

    kind: Literal["log", "record", "table", "other"]
    people: frozenset[str] = frozenset()

    @property
    def owner(self) -> str | None:
        """The one person whose log, record or exclusion it is."""
        return min(self.people) if self.kind != "table" and len(self.people) == 1 else None


def contents_of(path: Path) -> Contents:
    """Identify a file, even one that is cut short or that a spreadsheet has saved."""
    if path.suffix.lower() in _NO_TABLES:
        return Contents("other")
    with suppress(SortalError, csv.Error, json.JSONDecodeError):
        # A power cut can leave zeros where data was due.
        text = decode(re.sub(rb"\0\0+\Z", b"", read_bytes(path)), path)
        if named := _NAMED_IN_JSON.match(text):
            return Contents("record", frozenset([json.loads(named[1])]))
        if header := _LOG_HEADER.match(text):
            _, *rows = csv.reader(io.StringIO(text, newline=None), delimiter=header[1])
            return Contents("log", frozenset(unescaped(row[0]) for row in rows if any(row[1:])))
    with suppress(SortalError):
        table = read_table(path, Reading(wanted=["participant"], also=["trial", "phase", "source"]))
        is_log = all(map(table.find, ("trial", "phase", "source")))
        return Contents("log" if is_log else "table", frozenset(table.text("participant")))
    return Contents("other")
