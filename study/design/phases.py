"""A phase of a session, and the versions of it that conditions meet."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, PlainSerializer, StrictBool

from .pages import Pages, QuizQuestion, Rating
from .presentation import StimulusSet
from .values import (
    Condition,
    Count,
    Name,
    Names,
    OwnSettings,
    Pattern,
    Positive,
    Settings,
    applies,
    as_list,
    later,
)

VARIABLE_BY_CONDITION = (
    *("instructions", "quiz", "trial", "rating", "order", "max_run", "timing", "keys"),
    *("max_trials", "criterion", "break_every"),
)


class Criterion(Settings):
    accuracy: Annotated[Positive, Field(le=1)]
    streak: Count = 1
    pooled: StrictBool = later(False)


class Catch(Settings):
    every: Annotated[Count, Field(ge=2)]
    text: str = "To show that you are reading, press {key}."


class Override(Settings):
    """The rest of its entries are a phase's settings, and are checked as such."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)

    when: Annotated[Pattern, Field(min_length=1)]

    @property
    def settings(self) -> OwnSettings:
        return self.model_extra or {}


def _as_table(value: object) -> object:
    return {"kind": value} if isinstance(value, str) else value


TrialSettings = Annotated[OwnSettings, BeforeValidator(_as_table)]


def _as_stored(kinds: tuple[OwnSettings, ...]) -> object:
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
    catch: Catch | None = later(None)
    keys: Names = later(())
    timing: OwnSettings = later({})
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
        """Of its trials. Several take the blocks in turn."""
        return tuple(str(each.get("kind", "classification")) for each in self.trial or [{}])

    @property
    def only_classifies(self) -> bool:
        return set(self.kinds) == {"classification"}

    def overrides_for(self, condition: Condition) -> tuple[int, ...]:
        return tuple(n for n, each in enumerate(self.by_condition) if applies(each.when, condition))

    def settings_with(self, overrides: tuple[int, ...]) -> OwnSettings:
        """A later override wins. Timings add up, and any other setting is replaced whole."""
        settings, timing = self.model_dump(mode="json", exclude={"by_condition"}), self.timing
        for own in (self.by_condition[number].settings for number in overrides):
            added = own.get("timing", {})
            timing = timing | added if isinstance(added, dict) else timing
            settings |= own | ({"timing": timing} if isinstance(added, dict) else {})
        return settings

    def in_condition(self, condition: Condition) -> "Phase":
        if not self.by_condition:
            return self
        return Phase.model_validate(self.settings_with(self.overrides_for(condition)))
