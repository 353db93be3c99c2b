"""Reading `study.toml`, and saying what is wrong with it."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..errors import SortalError, did_you_mean
from ..files import read_text
from .checks import DesignError, check_design, check_item_use
from .items import with_items
from .schema import DESIGN_FORMAT, Design, Settings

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


def load_design(path: Path) -> Design:
    return parse_design(read_text(path), path)


def parse_design(text: str, path: Path) -> Design:
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SortalError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes, decimals take a "
            "point, true and false are lower case, a phase starts with [[phases]], and each "
            "setting appears once."
        ) from None
    if settings.get("format", DESIGN_FORMAT) != DESIGN_FORMAT:
        raise SortalError(
            f"{path} has format = {settings['format']!r}, and this sortal reads format "
            f"{DESIGN_FORMAT}. Upgrade sortal, or restore the line if it was edited."
        )
    try:
        design = Design.model_validate(settings)
        check_design(design)
        design = with_items(design, path.parent)
        check_item_use(design)
    except ValidationError as error:
        sections = (
            each for each in Settings.__subclasses__() if each.__module__ == Design.__module__
        )
        known = {name for section in sections for name in section.model_fields}
        raise SortalError(f"{path}, {_first_problem(error, settings, '', known)}") from None
    except DesignError as error:
        raise SortalError(f"{path}, {error}") from None
    return design


def own_settings(kind: type[SettingsT], given: Mapping[str, Any], place: str) -> SettingsT:
    """Check a section whose settings are declared outside the schema. Raises `DesignError`."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise _first_problem(error, given, place, kind.model_fields) from None


def _first_problem(
    error: ValidationError, settings: Mapping[str, Any], within: str, known: Collection[str]
) -> DesignError:
    # A mistyped key also leaves the right one missing; the typo is the cause.
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    place = ".".join(filter(None, [within, _place(problem["loc"], settings)]))
    return DesignError(place, _explained(problem, known))


def _explained(problem: ErrorDetails, known: Collection[str]) -> str:
    kind, key = problem["type"], str(problem["loc"][-1])
    if kind == "extra_forbidden":
        if key in known:
            return f"'{key}' does not belong in this section. Move it to its own."
        return f"there is no such setting. {did_you_mean(key, known)}Correct or remove it."
    if kind == "missing":
        return "a value is missing. Add it."
    if kind == "value_error":
        return f"{problem['ctx']['error']}."
    if kind in ("too_short", "too_long"):
        bound = "least" if kind == "too_short" else "most"
        length = problem["ctx"].get("min_length") or problem["ctx"]["max_length"]
        return f"the number of entries should be at {bound} {length}. Change the list."
    expected = _EXPECTED_TYPES.get(kind, problem["msg"].removeprefix("Input "))
    return f"the value {expected}, but is {problem['input']!r}. Change it."


def _place(location: tuple[int | str, ...], settings: Any) -> str:
    """A path such as phases[1].criterion.accuracy, counting from 1."""
    place = ""
    for step in location:
        if isinstance(step, int) and isinstance(settings, list):
            place += f"[{step + 1}]"
            settings = settings[step] if step < len(settings) else None
        elif isinstance(settings, dict):
            place += f".{step}"
            settings = settings.get(step)
    return place.lstrip(".")
