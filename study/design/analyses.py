"""The section `[analysis]`: the planned tests, and how measures are computed."""

from typing import Annotated, Literal

from pydantic import Field

from .values import (
    Condition,
    Count,
    Name,
    Names,
    Number,
    Pattern,
    Range,
    Settings,
    SomeNames,
    later,
)

BLOCK = "block"  # as a within-subject factor
CONTEXT_CHANGE, CHANGES = "context_change", ("stay", "switch")  # relative to the previous trial
PERSON_MEASURES = ("ttc", "efficiency", "error_efficiency", "context_effect")


class DeclaredTest(Settings):
    """A planned test of a measure: an `effect`, a `contrast`, or a comparison `against` a value."""

    question: str = ""
    measure: Literal[
        "accuracy",
        "rt",
        "rating",
        "response",
        "ttc",
        "efficiency",
        "error_efficiency",
        "context_effect",
    ]
    response: Name | None = None
    phases: SomeNames = ()
    where: Pattern = {}
    ranges: dict[Name, Range] = {}
    effect: SomeNames = ()
    contrast: Condition = {}
    versus: Condition = {}
    against: Number | Literal["chance"] | None = None

    @property
    def compared(self) -> list[str]:
        """The factors and item columns whose levels it compares."""
        return list(dict.fromkeys([*self.effect, *self.contrast, *self.versus]))


Point = tuple[Number, Number]


class AnalysisSettings(Settings):
    ttc: Literal["blocks", "sliding"] = "blocks"
    after_criterion: Literal["omit", "error-free"] = "omit"
    transfer_by: Names = ()
    observer: Name | None = None
    contrasts: tuple[Condition, ...] = ()
    tests: tuple[DeclaredTest, ...] = later(())
    bin: Count | None = later(None)
    rt_limits: Range = later((0.15, 15.0))
    covariates: SomeNames = later(())
    recode: dict[Name, Annotated[SomeNames, Field(min_length=1)]] = later({})
    axis_names: dict[Name, Name] = later({})
    boundaries: tuple[Annotated[tuple[Point, ...], Field(min_length=2)], ...] = later(())
