"""Asking one question at the terminal, until the answer makes sense."""

import re
import shutil
import textwrap
from collections.abc import Callable, Sequence
from typing import TypeVar

from ...study.errors import SortalError, did_you_mean
from ...study.importing.command_line import printable
from ...study.tables.table import column_key

T = TypeVar("T")

NONE = "none"


def say(text: str = "") -> None:
    width = min(100, shutil.get_terminal_size().columns - 1)
    print(textwrap.fill(printable(text), width, break_on_hyphens=False, break_long_words=False))


def ask(question: str, default: str, understand: Callable[[str], T]) -> T:
    """Enter takes the default, if there is one. `understand` raises `SortalError` to ask again."""
    print()
    say(question)
    while True:
        answer = input(f"[{printable(default)}] > " if default else "> ").strip() or default
        try:
            if answer:
                return understand(answer)
            say("This one needs a typed answer. Ctrl-C stops.")
        except SortalError as error:
            say(str(error))


def columns_in(answer: str, names: Sequence[str], others: Sequence[str] = ()) -> list[str]:
    """The columns that an answer gives by name, by number or as a range such as 4-7."""
    known = {column_key(name): name for name in (*others, *names)} | {name: name for name in names}

    def find(word: str) -> list[str]:
        if found := known.get(word) or known.get(column_key(word.strip("\"'"))):
            return [found]
        if numbers := re.fullmatch(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", word):
            first, last = int(numbers[1]), int(numbers[2] or numbers[1])
            return list(names[first - 1 : last]) if 0 < first <= last <= len(names) else []
        return []

    if answer.casefold() == NONE and not find(answer):
        return []
    chosen = []
    for part in filter(None, map(str.strip, [answer] if find(answer) else answer.split(","))):
        words = [part] if find(part) else part.split()
        if not all(map(find, words)):
            raise SortalError(
                f"There is no column '{part}'. {did_you_mean(part, names)}Give its name, or its "
                f"number from 1 to {len(names)}."
            )
        chosen += [name for word in words for name in find(word)]
    if unnameable := [name for name in chosen if "," in name]:
        raise SortalError(f"'{unnameable[0]}' has a comma in its name. Rename it in the file.")
    return list(dict.fromkeys(chosen))


def is_yes(answer: str) -> bool:
    if answer.casefold() not in ("y", "yes", "n", "no"):
        raise SortalError("Answer yes or no.")
    return answer.casefold()[0] == "y"
