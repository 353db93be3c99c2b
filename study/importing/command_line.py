"""An import as a command that can be pasted into a shell."""

import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .mapping import COMMA_LISTS, flag

BLANK = "COLUMN"  # in a command, for the user to replace

# No quoting protects these in both cmd and PowerShell, and the user may have either.
_UNQUOTABLE_ON_WINDOWS = re.compile('[$%!`"“”„]|\\\\$')
_FIRST_FLAGS = ("columns", "participant", "label", "response", "nominal", "continuous")


def import_command(folder: Path, files: Sequence[Path], flags: Mapping[str, Any]) -> str:
    paths = [f"./{path}" if str(path)[0] == "-" else str(path) for path in (folder, *files)]
    words = ["sortal", "import", *paths]
    for name in filter(flags.get, dict.fromkeys([*_FIRST_FLAGS, *flags])):
        values = flags[name] if isinstance(flags[name], list | tuple) else [flags[name]]
        for value in [",".join(values)] if name in COMMA_LISTS else values:
            words += [flag(name)] if value is True else [flag(name), str(value)]
    return command_line(words)


def printable(line: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in line)


def can_be_pasted(word: str) -> bool:
    # "!=" is safe, since cmd expands only !NAME!, and only if it is told to.
    is_unquotable = _UNQUOTABLE_ON_WINDOWS.search(word.replace("!=", "", 1))
    return word.isprintable() and not (sys.platform == "win32" and is_unquotable)


def command_line(words: Iterable[str]) -> str:
    return " ".join(_quoted(word if can_be_pasted(word) else BLANK) for word in words)


def _quoted(word: str) -> str:
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w:/\\-][\w.:/\\-]*", word) else f'"{word}"'
