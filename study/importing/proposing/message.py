"""The proposal as it is shown: the columns, any doubts, and on the last line the command."""

import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from ...errors import SortalError, counted, listed
from ...tables.headers import NoHeader
from ...tables.table import is_missing
from ..mapping import ImportMapping
from ..sources import Sources
from .draft import BLANK, Draft
from .features import propose_features
from .outcomes import propose_outcomes
from .people import propose_people
from .sample import sample_of

# No quoting protects these in both cmd and PowerShell, and the user may have either.
_UNQUOTABLE_ON_WINDOWS = re.compile('[$%!`"“”„]|\\\\$')


_FIRST_FLAGS = ("participant", "label", "response", "nominal", "continuous")


def proposal(folder: Path, sources: Sources, mapping: ImportMapping) -> str:
    paths = [f"./{path}" if str(path)[0] == "-" else str(path) for path in (folder, *sources.given)]
    words = ["sortal", "import", *paths]
    for flag in ("sheet", "encoding"):
        words += [f"--{flag}", value] if (value := getattr(mapping, flag)) else []
    try:
        table, files, given = sample_of(sources.paths, mapping)
    except NoHeader as error:
        blanks = ",".join([BLANK] * len(error.first_row))
        return f"{error}\n\n  {command_line([*words, '--columns', blanks])}"
    if not len(table):
        raise SortalError(f"{table.path} has only a header. Name a file that has trials.")
    draft = Draft(table, files)
    for step in (propose_outcomes, propose_people, propose_features):
        step(draft)
    words += ["--columns", ",".join(given)] if given else []
    for flag in dict.fromkeys([*(f for f in _FIRST_FLAGS if f in draft.flags), *draft.flags]):
        words += [f"--{flag}", draft.flags[flag]]
    if not all(map(_can_be_pasted, words)):
        draft.doubts.append("A name that your shell would misread is left blank. Rename it.")
    n_files, command = len(set(files)), command_line(words)
    whose = f"{table.path} has" if n_files == 1 else f"{counted(n_files, 'file')} have"
    advice = f"Replace each {BLANK} in this guess" if BLANK in command else "Check this guess"
    paragraphs = [
        [f"Say what the columns mean. {whose} {len(table):,} rows of:"],
        _examples(draft),
        [*table.notices, *sources.notices, *draft.doubts],
        [f"{advice}, and then try it with --dry-run:"],
        [f"  {command}"],
    ]
    return "\n\n".join("\n".join(map(_printable, lines)) for lines in paragraphs if lines)


def _printable(line: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in line)


def _examples(draft: Draft) -> list[str]:
    width, lines = min(30, max(map(len, draft.names), default=0)), []
    for name in draft.names:
        cells = (cell for cell in dict.fromkeys(draft.table.columns[name]) if not is_missing(cell))
        examples = [" ".join(cell.split())[:18] for cell in cells]
        lines.append(f"  {name:<{width}}  {listed(examples, 4) or '(empty)'}")
    return lines


def _can_be_pasted(word: str) -> bool:
    on_windows = sys.platform == "win32"
    return word.isprintable() and not (on_windows and _UNQUOTABLE_ON_WINDOWS.search(word))


def command_line(words: Iterable[str]) -> str:
    return " ".join(_quoted(word if _can_be_pasted(word) else BLANK) for word in words)


def _quoted(word: str) -> str:
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w:/\\-][\w.:/\\-]*", word) else f'"{word}"'
