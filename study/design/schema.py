"""The design of a study: frozen data, one class per section of `study.toml`."""

import itertools
import operator
import re
from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StrictBool,
    StrictInt,
)

DESIGN_FORMAT = 1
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


Colour = Annotated[str, AfterValidator(_checked_colour)]
Name = Annotated[str, AfterValidator(_checked_name)]
Names = Annotated[tuple[Name, ...], AfterValidator(_checked_distinct)]
Number = Annotated[float, Field(strict=True)]
Positive = Annotated[float, Field(strict=True, gt=0)]
Seconds = Annotated[float, Field(strict=True, ge=0), AfterValidator(_checked_seconds)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Count = Annotated[StrictInt, Field(ge=1, le=MOST_TRIALS)]


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )


def _as_table(value: object) -> object:
    return {"kind": value} if isinstance(value, str) else value


@dataclass(frozen=True)
class Generates:
    """Marks the section of a generator of items. `tags` are the facts that it logs about each."""

    tags: tuple[str, ...] = ()


# Settings that are checked by the file which they belong to.
OwnSettings = dict[str, JsonValue]


class Dimension(Settings):
    kind: Literal["nominal", "continuous"]
    values: Names = ()
    range: tuple[Number, Number] | None = None
    depends_on: Names = ()


class Criterion(Settings):
    accuracy: Annotated[Positive, Field(le=1)]
    streak: Count = 1


class Phase(Settings):
    name: Name
    feedback: StrictBool
    block: Count | None = None
    max_trials: Count | None = None
    criterion: Criterion | None = None
    break_every: Count | None = None
    instructions: str = ""
    # Records leave it out when it is unset, and so keep format 1.
    trial: Annotated[OwnSettings, BeforeValidator(_as_table), Field(exclude_if=operator.not_)] = {}


class Item(Settings):
    """A row of the item table. An empty context, condition or list of phases means all."""

    features: Features
    label: str
    context: str
    phases: tuple[str, ...]
    condition: Condition
    tags: dict[str, str]


class ItemTable(Settings):
    file: Name
    shuffle_contexts: Condition | None = None
    rows: tuple[Item, ...] = ()


class FeatureMap(Settings):
    """How a dimension looks: a level for each nominal value, or the two ends of a range."""

    dimension: Name
    levels: tuple[Number | str, ...] = ()


class Stimulus(Settings):
    kind: Name
    features: dict[str, FeatureMap] = {}


class Timing(Settings):
    fixation: Seconds = 0.5
    feedback: Seconds = 1.0
    blank: Seconds = 0.25
    deadline: Annotated[Positive, AfterValidator(_checked_seconds)] | None = None
    thanks: Seconds = 10.0


class Display(Settings):
    size: Positive = 0.6
    units: Literal["height", "degrees"] = "height"
    monitor_width_cm: Positive | None = None
    distance_cm: Positive | None = None
    screen: Count = 1
    background: Colour = "#808080"
    font: Name = "DejaVu Sans"
    text_size: Annotated[Positive, Field(le=0.1)] = 0.032
    direction: Literal["LTR", "RTL", "Arabic"] = "LTR"


class Texts(Settings):
    welcome: str = "Welcome.\n\nPress the space bar to begin."
    key_check: str = "To check the keyboard, press {key}."
    reminder: str = "{key}: {label}"
    correct: str = "Correct. The answer is {label}."
    wrong: str = "Wrong. The answer is {label}."
    too_slow: str = "Too slow."
    rest: str = "Take a short break.\n\nPress the space bar to go on."
    quit: str = "Stop the session?\n\nPress Escape again to stop, or the space bar to go on."
    thanks: str = "That is all. Thank you!\n\nPlease tell the experimenter."


class AnalysisSettings(Settings):
    ttc: Literal["blocks", "sliding"] = "blocks"
    after_criterion: Literal["omit", "error-free"] = "omit"
    transfer_by: Names = ()
    observer: Name | None = None
    contrasts: tuple[Condition, ...] = ()


class ExclusionRules(Settings):
    min_accuracy: Share | None = None
    max_misses: Share | None = None
    min_median_rt: Annotated[Positive, AfterValidator(_checked_seconds)] | None = None
    unfinished: StrictBool = False


class Design(Settings):
    format: StrictInt
    name: Name
    seed: Annotated[StrictInt, Field(ge=0)] = 1
    labels: Annotated[Names, Field(min_length=2)]
    keys: Names = ()
    counterbalance: tuple[Literal["keys", "labels", "colours"], ...] = ()
    factors: dict[Name, Annotated[Names, Field(min_length=1)]] = {}
    problem: Name | None = None
    dimensions: Annotated[dict[Name, Dimension], Field(min_length=1)]
    contexts: Names = ()
    context_colours: tuple[Colour, ...] = ()
    phases: Annotated[tuple[Phase, ...], Field(min_length=1)]
    chips: Annotated[OwnSettings | None, Generates(tags=("diagnostic",))] = None
    items: Annotated[ItemTable | None, Generates()] = None
    stimulus: Stimulus | None = None
    timing: Timing = Timing()
    display: Display = Display()
    texts: Texts = Texts()
    analysis: AnalysisSettings = AnalysisSettings()
    exclude: ExclusionRules = ExclusionRules()
    models: dict[str, dict[str, Number | str]] = {}

    @property
    def generators(self) -> list[str]:
        """The sections that generate items. A study that can be run has one."""
        return [name for name in GENERATORS if getattr(self, name) is not None]

    @property
    def runnable(self) -> bool:
        """Whether trials can be generated. The design of imported data only describes them."""
        return bool(self.generators)

    @property
    def only_classifies(self) -> bool:
        """Whether no phase names its kind of trial, so that format 1 can hold the sessions."""
        return not any(phase.trial for phase in self.phases)

    @property
    def conditions(self) -> list[Condition]:
        return [
            dict(zip(self.factors, levels, strict=True))
            for levels in itertools.product(*self.factors.values())
        ]

    @property
    def tags(self) -> tuple[str, ...]:
        """Logged facts about an item that no model sees, such as its area or image file."""
        if self.items:
            return tuple(self.items.rows[0].tags) if self.items.rows else ()
        if self.runnable:
            return GENERATORS[self.generators[0]].tags
        own = (name for name in self.analysis.transfer_by if name not in self.dimensions)
        return (*own, *([self.problem] if self.problem else []))

    @property
    def between(self) -> list[str]:
        """The factors, but for the one that names each person's several problems."""
        return [factor for factor in self.factors if factor != self.problem]

    @property
    def tests(self) -> list[tuple[str, ...]]:
        """The names in each stretch of phases without feedback."""
        stretches = itertools.groupby(self.phases, lambda phase: phase.feedback)
        return [tuple(phase.name for phase in own) for taught, own in stretches if not taught]

    @property
    def transfer(self) -> tuple[str, ...]:
        """The phases of the last test, unless that is a pretest."""
        is_pretest = len(self.tests) == 1 and not self.phases[0].feedback
        trains = any(phase.feedback for phase in self.phases)
        return () if not self.tests or (is_pretest and trains) else self.tests[-1]

    def dimensions_of(self, kind: Literal["nominal", "continuous"]) -> list[str]:
        return [name for name, dimension in self.dimensions.items() if dimension.kind == kind]

    def phase(self, name: str) -> Phase:
        return next(phase for phase in self.phases if phase.name == name)


GENERATORS = {
    name: mark
    for name, field in Design.model_fields.items()
    for mark in field.metadata
    if isinstance(mark, Generates)
}


def condition_name(condition: Condition) -> str:
    """A level that is a bare number gets its factor's name."""
    names = (
        f"{factor} {level}" if level.isdigit() else level for factor, level in condition.items()
    )
    return ", ".join(names) or "everyone"


def matches(pattern: Condition, condition: Condition) -> bool:
    """Whether a condition has every level that the pattern names."""
    return pattern.items() <= condition.items()
