"""The kinds of value that a setting can have."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StrictInt,
)

MOST_TRIALS = 100_000  # in a phase

Condition = dict[str, str]
Features = dict[str, str | float]


def _checked_colour(text: str) -> str:
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", text):
        raise ValueError(f"'{text}' is not a colour. Write six hex digits, such as \"#3366cc\"")
    return text.lower()


def _checked_name(text: str) -> str:
    if not text or text != text.strip() or re.search(r"[\x00-\x1f]", text):
        raise ValueError(f"{text!r} cannot be a name. Use one line, with no space at either end")
    return text


def _checked_distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"'{name}' is listed twice. List it once")
    return names


def _checked_seconds(seconds: float) -> float:
    if seconds > 60:
        raise ValueError(f"{seconds:g} is over a minute. Give seconds, not milliseconds")
    return seconds


def _checked_rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError("write the lower end first, then a higher one")
    return ends


def as_list(value: object) -> Sequence[object]:
    """Let a single value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


Colour = Annotated[str, AfterValidator(_checked_colour)]
Name = Annotated[str, AfterValidator(_checked_name)]
Names = Annotated[tuple[Name, ...], AfterValidator(_checked_distinct)]
Number = Annotated[float, Field(strict=True)]
Positive = Annotated[float, Field(strict=True, gt=0)]
Seconds = Annotated[float, Field(strict=True, ge=0), AfterValidator(_checked_seconds)]
Duration = Annotated[Positive, AfterValidator(_checked_seconds)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Count = Annotated[StrictInt, Field(ge=1, le=MOST_TRIALS)]
Range = Annotated[tuple[Number, Number], AfterValidator(_checked_rising)]
Jitter = Annotated[tuple[Seconds, Seconds], AfterValidator(_checked_rising)]
SomeNames = Annotated[Names, BeforeValidator(as_list)]

Pattern = dict[Name, Annotated[SomeNames, Field(min_length=1)]]
"""Some conditions, by the levels that they have. An empty pattern means all."""

RawSettings = dict[str, JsonValue]
"""Settings as they were typed. The generator or kind of trial that uses them checks them."""


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    def later_settings(self) -> list[str]:
        """The settings of this section that are in use and that storage format 1 lacks."""
        return [
            name
            for name, field in type(self).model_fields.items()
            if field.exclude_if and not field.exclude_if(getattr(self, name))
        ]


def later(default: Any) -> Any:
    """Give a default to a field that storage format 1 lacks.

    A record leaves the field out while it has this default, so a session that uses nothing newer is
    still stored as format 1.
    """
    return Field(default=default, exclude_if=lambda value: value == default)


EVERYONE = "everyone"  # the one condition of a study with no factors


def condition_name(condition: Condition) -> str:
    """A condition's levels, for a message. A bare number is given its factor's name."""
    names = (
        f"{factor} {level}" if level.isdigit() else level for factor, level in condition.items()
    )
    return ", ".join(names) or EVERYONE


def matches(levels: Condition, condition: Condition) -> bool:
    """Whether a condition has all of these levels."""
    return levels.items() <= condition.items()


def applies(pattern: Mapping[str, tuple[str, ...]], condition: Condition) -> bool:
    """Whether a condition has one of the pattern's levels of every factor in the pattern."""
    return all(condition.get(factor) in levels for factor, levels in pattern.items())
