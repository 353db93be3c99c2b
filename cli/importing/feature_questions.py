"""The questions about the stimulus."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...study.errors import SortalError, series
from ...study.importing.cells import parts_of
from ...study.importing.proposing.features import FEATURE_FLAGS, kind_of
from ...study.importing.sources import matches_of
from ...study.tables.reader import Reading, read_table
from ...study.tables.table import are_numbers, is_gap
from .interview import Interview
from .prompts import NONE, ask, is_yes, say

_ALL = "all"


def ask_features(interview: Interview) -> None:
    def understand(answer: str) -> list[str]:
        if re.search(r"\.[a-z]+$", answer) and (paths := _tables_named(answer, interview)):
            _join_items(interview, Path(answer.strip("\"'")), paths[0])
            return []
        if not (names := interview.columns_in(answer)):
            raise SortalError("At least one is needed. A column with the item's name will do.")
        return names

    draft = interview.draft
    given = [name for flag in FEATURE_FLAGS for name in getattr(draft.mapping, flag)]
    names = ask(
        "Which columns say what the stimulus was like, such as its size or shape? If they are in a "
        "table of items, name that file.",
        ",".join(given or draft.features),
        understand,
    )
    if not names:
        return ask_features(interview)
    interview.settle(**dict.fromkeys(FEATURE_FLAGS, ()) | _kinds_of(interview, names))


def _tables_named(answer: str, interview: Interview) -> list[Path]:
    path = Path(answer.strip("\"'"))
    if interview.sample.table.find(answer):
        return []
    return [path] if path.is_file() else matches_of(path)


def _join_items(interview: Interview, given: Path, first: Path) -> None:
    table = read_table(first, Reading(is_imported=True))
    shared = [name for name in table.columns if interview.sample.table.find(name)]
    keys = [name for name in shared if len(set(table.text(name))) == len(table)]
    if not keys:
        raise SortalError(
            f"{first} needs a column that the trials have too, and that names each row."
        )
    interview.settle(items=given, item=keys[0])
    say(f"Each trial's item is looked up by '{keys[0]}'.")
    interview.show_columns()


def _kinds_of(interview: Interview, names: list[str]) -> dict[str, Any]:
    """The flags for these features. What the values cannot settle is asked."""
    columns = {name: interview.draft.column(name) for name in names}
    values = {n: [v for v in column.values if not is_gap(v)] for n, column in columns.items()}
    kinds = {name: kind_of(column) for name, column in columns.items()}
    if len(names) == 1 and kinds[names[0]] == "nominal":
        return _as_code(names[0], values[names[0]])
    words = [set(found) for found in values.values() if not are_numbers(found)]
    if len(words) == len(names) > 1 and len(words[0]) > 2 and words[0] & words[1]:
        question = "Do these columns list the cues that were shown, in no special place? yes or no."
        if ask(question, "", is_yes):
            return {"cues": names}
    amounts = [name for name in names if kinds[name] == "continuous"]
    if unclear := [
        n for n in names if not kinds[n] and are_numbers(values[n]) and len(values[n]) > 2
    ]:
        amounts += ask(
            f"Which of {series(unclear)} are amounts, such as a length, where 2 lies between 1 and "
            "3? In the others, a number is only a name.",
            ",".join(unclear),
            lambda answer: unclear if answer.casefold() == _ALL else interview.columns_in(answer),
        )
    named = [name for name in names if name not in amounts]
    absent = [name for name in named if len(values[name]) < len(columns[name].values)]
    return {"nominal": named, "continuous": [n for n in names if n in amounts], "absent": absent}


def _as_code(name: str, values: list[str]) -> dict[str, Any]:
    """One column may spell several features, as 011 or big-red-circle does."""
    for count in range(2, 13) if len(values) > 3 else ():
        names = [f"{name}{place}" for place in range(1, count + 1)]
        with suppress(ValueError):
            parts = zip(*(parts_of(value, names) for value in values), strict=True)
            if all(1 < len(set(part)) <= 4 for part in parts):
                question = f"Does '{values[0]}' spell {count} features? Name them, or answer none."
                names = ask(question, ",".join(names), lambda a: _names_for(count, a))  # noqa: B023
                return (
                    {"split": [f"{name}={','.join(names)}"], "nominal": names}
                    if names
                    else {"nominal": [name]}
                )
    return {"nominal": [name]}


def _names_for(count: int, answer: str) -> list[str]:
    names = [] if answer.casefold() in (NONE, "no") else answer.replace(",", " ").split()
    if names and len(set(names)) != count:
        raise SortalError(f"Give {count} different names, or none.")
    return names
