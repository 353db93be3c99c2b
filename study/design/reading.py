"""Reading `study.toml`, and saying what is wrong with it."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import SortalError, did_you_mean
from ..files import read_text
from .checks import DesignError, check_design, check_item_use
from .items import with_items
from .schema import DESIGN_FORMAT, Design, Settings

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
        raise SortalError(f"{path}, {_first_problem(error, settings)}") from None
    except DesignError as error:
        raise SortalError(f"{path}, {error}") from None
    return design


def _first_problem(error: ValidationError, settings: dict[str, Any]) -> str:
    # A mistyped key also leaves the right one missing; the typo is the cause.
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    kind, key = problem["type"], str(problem["loc"][-1])
    place = _place(problem["loc"], settings)
    if kind == "extra_forbidden":
        known = {name for section in Settings.__subclasses__() for name in section.model_fields}
        if key in known:
            return f"{place}: '{key}' does not belong in this section. Move it to its own."
        return f"{place}: there is no such setting. {did_you_mean(key, known)}Correct or remove it."
    if kind == "missing":
        return f"{place}: a value is missing. Add it."
    if kind == "value_error":
        return f"{place}: {problem['ctx']['error']}."
    if kind in ("too_short", "too_long"):
        bound = "least" if kind == "too_short" else "most"
        length = problem["ctx"].get("min_length") or problem["ctx"]["max_length"]
        return f"{place}: the number of entries should be at {bound} {length}. Change the list."
    expected = _EXPECTED_TYPES.get(kind, problem["msg"].removeprefix("Input "))
    return f"{place}: the value {expected}, but is {problem['input']!r}. Change it."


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
