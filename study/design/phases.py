"""A phase of a session, and how its settings vary by condition."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, PlainSerializer, StrictBool

from .pages import Pages, QuizQuestion, Rating
from .presentation import StimulusSet
from .values import (
    Condition,
    Count,
    Name,
    Names,
    Pattern,
    Positive,
    RawSettings,
    Settings,
    applies,
    as_list,
    later,
)

VARIABLE_BY_CONDITION = (
    *("instructions", "quiz", "trial", "rating", "order", "max_run", "timing", "keys"),
    *("max_trials", "criterion", "break_every", "second_task"),
)


class Criterion(Settings):
    accuracy: Annotated[Positive, Field(le=1)]
    streak: Count = 1
    pooled: StrictBool = later(False)


class Catch(Settings):
    every: Annotated[Count, Field(ge=2)]
    text: str = "To show that you are reading, press {key}."


class Override(Settings):
    """Settings that replace a phase's in the conditions named by `when`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)

    when: Annotated[Pattern, Field(min_length=1)]

    @property
    def settings(self) -> RawSettings:
        return self.model_extra or {}


def _as_table(value: object) -> object:
    if value is False:  # TOML has no null, and a condition may switch a second task off
        return {}
    return {"kind": value} if isinstance(value, str) else value


TrialSettings = Annotated[RawSettings, BeforeValidator(_as_table)]


def _as_stored(kinds: tuple[RawSettings, ...]) -> object:
    return kinds[0] if len(kinds) == 1 else list(kinds)


class Phase(Settings):
    name: Name
    feedback: StrictBool
    block: Count | None = None
    max_trials: Count | None = None
    criterion: Criterion | None = None
    break_every: Count | None = None
    instructions: Pages = ()
    quiz: tuple[QuizQuestion, ...] = later(())
    trial: Annotated[
        tuple[TrialSettings, ...], BeforeValidator(as_list), PlainSerializer(_as_stored)
    ] = later(())
    rating: Rating | None = later(None)
    second_task: TrialSettings = later({})
    catch: Catch | None = later(None)
    keys: Names = later(())
    timing: RawSettings = later({})
    order: Literal["random", "fixed", "blocked", "interleaved"] = later("random")
    max_run: Count | None = later(None)
    only: Pattern = later({})
    by_condition: tuple[Override, ...] = later(())
    new_visit: StrictBool = later(False)
    practice: StrictBool = later(False)
    labels: Names = later(())
    stimulus: StimulusSet | None = later(None)

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of its trials. If there are several, they alternate by block."""
        return tuple(str(trial.get("kind", "classification")) for trial in self.trial or [{}])

    @property
    def only_classifies(self) -> bool:
        """Whether every trial asks for one of the design's categories."""
        return set(self.kinds) == {"classification"} and not self.has_new_labels

    @property
    def has_new_labels(self) -> bool:
        """Whether it is a later stage of the task, with labels of its own."""
        return bool(self.labels) and not self.practice

    def overrides_for(self, condition: Condition) -> tuple[int, ...]:
        return tuple(
            n for n, override in enumerate(self.by_condition) if applies(override.when, condition)
        )

    def settings_with(self, overrides: tuple[int, ...]) -> RawSettings:
        """The phase's settings with these overrides applied in order.

        `timing` is merged key by key. Any other setting is replaced whole.
        """
        settings, timing = self.model_dump(mode="json", exclude={"by_condition"}), self.timing
        for changes in (self.by_condition[number].settings for number in overrides):
            added = changes.get("timing", {})
            timing = timing | added if isinstance(added, dict) else timing
            settings |= changes | ({"timing": timing} if isinstance(added, dict) else {})
        return settings

    def in_condition(self, condition: Condition) -> "Phase":
        if not self.by_condition:
            return self
        return Phase.model_validate(self.settings_with(self.overrides_for(condition)))
