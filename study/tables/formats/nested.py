"""JSON, as jsPsych, lab.js, JATOS and psiTurk save it. A nested field is named `outer.inner`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import SortalError
from .rows import Rows, columns_of_records, rows_of_columns

RESULT_COLUMN = "result"  # which of a file's several lists a trial came from
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)  # 0.10 and 007 stay as written
_LIST_OF_TRIALS = re.compile(r"(?i).*trial.*|data|results?|records|rows|responses")
_NEXT = re.compile(r"[^\s,]")


def is_json(text: str) -> bool:
    return bool(re.match(r'[\s\[\],]*\{\s*"|\s*\[\s*\]\s*$', text))


def json_rows(text: str, path: Path) -> Rows:
    """A list of trials, one such list a line, or one trial a line."""
    results: list[str] = []

    def records() -> Iterator[dict[str, str]]:
        for number, value in enumerate(_values_in(text), 1):
            for record in records_in(value):
                results.append(str(number))
                yield record

    try:
        columns = columns_of_records(records(), path)
    except (ValueError, RecursionError) as error:
        raise SortalError(
            f"{path} is not valid JSON ({error}). Download it again, or remove that line."
        ) from None
    except TypeError:
        raise SortalError(
            f"{path} is not a list of trials. Save it with jsPsych.data.get().json()."
        ) from None
    if 1 < len(set(results)) < len(results):
        columns.setdefault(RESULT_COLUMN, results)
    return rows_of_columns(columns)


def _values_in(text: str) -> Iterator[Any]:
    """Each top-level value. A list comes as an iterator, so that a long one is never held whole."""
    place = 0

    def elements() -> Iterator[Any]:
        nonlocal place
        while (start := _NEXT.search(text, place)) is None or start[0] != "]":
            element, place = _DECODER.raw_decode(text, start.start() if start else len(text))
            yield element
        place = start.end()

    while start := _NEXT.search(text, place):
        if re.compile(r"\[\s*\[").match(text, start.start()):  # several people's lists in one
            people, place = _DECODER.raw_decode(text, start.start())
            yield from people
        elif start[0] == "[":
            place = start.end()
            yield elements()
        else:
            value, place = _DECODER.raw_decode(text, start.start())
            yield value


def records_in(value: Any) -> Iterator[dict[str, str]]:
    """An object that holds a list of trials gives a record for each, with its own fields too."""
    if isinstance(value, list | Iterator):
        for element in value:
            yield from records_in(element)
    elif not isinstance(value, dict):
        raise TypeError
    elif key := _key_of_trials(value):
        shared = _fields({name: field for name, field in value.items() if name != key})
        yield from (shared | record for record in records_in(value[key]))
    else:
        yield _fields(value)


def _key_of_trials(record: dict[str, Any]) -> str | None:
    lists = [
        name
        for name, value in record.items()
        if isinstance(value, list)
        and _LIST_OF_TRIALS.fullmatch(name)
        and all(isinstance(element, dict) for element in value)
        and (value or name == "trials")
    ]
    if "trials" in lists:
        return "trials"
    return max(lists, key=lambda name: len(record[name]), default=None)


def _fields(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    fields = {}
    for name, value in record.items():
        fields[prefix + name] = as_cell(value)
        if isinstance(value, dict):
            fields |= _fields(value, f"{prefix}{name}.")
    return fields


def as_cell(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def json_in(cell: str) -> Any:
    """The list or object that a cell holds, or else None."""
    try:
        return _DECODER.decode(cell) if cell[:1] in ("[", "{") else None
    except (ValueError, RecursionError):
        return None
