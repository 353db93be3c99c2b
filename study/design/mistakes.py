"""Saying what is wrong with a setting, where it is, and how to mend it."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..errors import choose_from, did_you_mean, listed
from .values import Settings

SettingsT = TypeVar("SettingsT", bound=Settings)

_EXPECTED_TYPES = {
    "tuple_type": 'should be a list in square brackets, such as ["a", "b"]',
    "dict_type": "should be a table of name = value pairs",
    "model_type": "should be a table of name = value pairs",
    "bool_type": "should be true or false, without quotes",
    "int_type": "should be a whole number, without quotes",
    "float_type": "should be a number, without quotes",
    "string_type": "should be text in quotes",
}
_MOST_LISTED = 20
_TYPO_SIMILARITY = 0.75  # an unknown name this similar to a known one is taken for a typing error


class DesignError(Exception):
    """Faults in settings. The caller turns it into a `SortalError` that names the file."""

    def __init__(self, setting: str, problem: str) -> None:
        super().__init__(setting, problem)
        self.mistakes = [(setting, problem)]

    def __str__(self) -> str:
        lines = [f"{setting}: {problem}" for setting, problem in self.mistakes]
        if len(lines) == 1:
            return lines[0]
        rest = [f"And {len(lines) - _MOST_LISTED} more."] if len(lines) > _MOST_LISTED else []
        return "\n  ".join([f"{len(lines)} mistakes:", *lines[:_MOST_LISTED], *rest])


Mistakes = Iterator[DesignError]
"""What a check finds. It yields a mistake and goes on, or raises one that it cannot see past."""


def gathered(*checks: Iterable[DesignError]) -> list[DesignError]:
    found: list[DesignError] = []
    for check in checks:
        try:
            found.extend(check)
        except DesignError as error:
            found.append(error)
    return found


def as_one(errors: Iterable[DesignError]) -> DesignError:
    mistakes = list(dict.fromkeys(mistake for error in errors for mistake in error.mistakes))
    combined = DesignError(*mistakes[0])
    combined.mistakes = mistakes
    return combined


def require_none(errors: Iterable[DesignError]) -> None:
    if found := list(errors):
        raise as_one(found)


def unknown(setting: str, names: Iterable[str], known: Collection[str], what: str) -> Mistakes:
    for name in names:
        if name not in known:
            yield DesignError(setting, f"'{name}' is not {what}. {choose_from(name, known)}")


def unknown_levels(
    setting: str,
    pattern: Mapping[str, str | tuple[str, ...]],
    factors: Mapping[str, Collection[str]],
) -> Mistakes:
    yield from unknown(setting, pattern, factors, "a factor")
    for factor, levels in pattern.items():
        named = [levels] if isinstance(levels, str) else levels
        yield from unknown(setting, named, factors.get(factor, named), f"a level of {factor}")


def require_known(setting: str, names: Iterable[str], known: Collection[str], what: str) -> None:
    require_none(unknown(setting, names, known, what))


def require_levels(
    setting: str,
    pattern: Mapping[str, str | tuple[str, ...]],
    factors: Mapping[str, Collection[str]],
) -> None:
    require_none(unknown_levels(setting, pattern, factors))


def read_settings(kind: type[SettingsT], given: Mapping[str, Any], place: str) -> SettingsT:
    """Check the settings of a section, which is at `place` in the file. Raises `DesignError`."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        problems = error.errors()
    # A mistyped key also leaves the right one missing, and a bad entry leaves its list short.
    mistyped = {found["loc"][:-1] for found in problems if found["type"] == "extra_forbidden"}
    outer = {found["loc"][:n] for found in problems for n in range(len(found["loc"]))}
    by_setting: dict[str, DesignError] = {}  # it may fail once for each of its entries or forms
    for found in problems:
        follows = found["type"] == "missing" and found["loc"][:-1] in mistyped
        if not (follows or found["loc"] in outer):
            where = ".".join(filter(None, [place, _place(found, given)]))
            setting = re.sub(r"\[\d+\]$", "", where)
            by_setting.setdefault(setting, DesignError(where, _explained(found, kind)))
    raise as_one(by_setting.values())


def unknown_setting(name: str, allowed: Collection[str]) -> str:
    if hint := did_you_mean(name, allowed, similarity=_TYPO_SIMILARITY):
        return f"there is no such setting. {hint}Correct or remove it."
    choices = f"This section takes: {listed(allowed)}" if allowed else "This section takes none"
    return f"there is no such setting: sortal does not support it here. Remove it. {choices}."


def _sections_in(annotation: Any) -> Iterator[type[Settings]]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for part in get_args(annotation):
        yield from _sections_in(part)


def _all_sections(root: type[Settings], path: str = "") -> Iterator[tuple[str, type[Settings]]]:
    yield path, root
    for name, field in root.model_fields.items():
        for section in _sections_in(field.annotation):
            yield from _all_sections(section, f"{path}.{name}".lstrip("."))


def _misplaced(location: tuple[int | str, ...], root: type[Settings]) -> str:
    *steps, name = map(str, location)
    section = root
    for step in steps:
        if step in section.model_fields:
            section = next(_sections_in(section.model_fields[step].annotation), section)
    allowed = [key for key in section.model_fields if key not in ("rows", "added_columns")]
    sections = [
        f"[{path}]" if path else "the top of the file"
        for path, other in _all_sections(root)
        if name in other.model_fields
    ]
    if sections and not did_you_mean(name, allowed, similarity=_TYPO_SIMILARITY):
        return f"'{name}' does not belong in this section. Move it to {' or '.join(sections[:3])}."
    return unknown_setting(name, allowed)


def _explained(problem: ErrorDetails, root: type[Settings]) -> str:
    kind = problem["type"]
    if kind == "extra_forbidden":
        return _misplaced(problem["loc"], root)
    if kind == "missing":
        return "a value is missing. Add it."
    if kind == "value_error":
        return f"{problem['ctx']['error']}."
    if kind == "string_too_short":
        return "the text is empty. Write it."
    if kind in ("too_short", "too_long"):
        bound = "least" if kind == "too_short" else "most"
        length = problem["ctx"].get("min_length") or problem["ctx"]["max_length"]
        return f"the number of entries should be at {bound} {length}. Change the list."
    expected = _EXPECTED_TYPES.get(kind, problem["msg"].removeprefix("Input "))
    return f"the value {expected}, but is {problem['input']!r}. Change it."


def _place(problem: ErrorDetails, settings: Any) -> str:
    """A path such as phases[1].criterion.accuracy, counting from 1."""
    place = ""
    for step in problem["loc"]:
        if isinstance(step, int) and isinstance(settings, list):
            place += f"[{step + 1}]"
            settings = settings[step] if step < len(settings) else None
        elif isinstance(step, str) and isinstance(settings, dict):
            if step not in settings and problem["type"] != "missing":
                continue  # the name of one of the forms that the setting may take
            place += f".{step}"
            settings = settings.get(step)
    return place.lstrip(".")
