"""What a kind of trial is. Its fields are its settings, given in a phase's `trial`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from ...stimuli.generators.base import Exemplar, Random
from ...study.design.mistakes import read_settings, require_known
from ...study.design.phases import Phase
from ...study.design.presentation import Timing
from ...study.design.schema import Design
from ...study.design.values import Settings
from ...study.plugins import plugin, plugin_names
from ...study.trial import Response, Trial
from ..screen import Screens
from ..screen_builder import ScreenBuilder


class Procedure(NamedTuple):
    asked: str
    answer: str
    taught: str
    tags: Mapping[str, str] = {}  # further columns of the log


class TrialKind(Settings, ABC):
    gives_feedback: ClassVar[bool] = False  # whether feedback has a screen after the response
    width: ClassVar[float] = 1  # of its widest screen, in multiples of the stimulus size

    @abstractmethod
    def procedure(self, item: Exemplar, design: Design, phase: Phase, rng: Random) -> Procedure:
        """What is asked about this item, which answer is right, and what is then taught."""

    @abstractmethod
    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        """The screens up to the response. They start again if the quit key is pressed."""

    def conclude(self, trial: Trial, response: Response, builder: ScreenBuilder) -> Screens[None]:
        """The screens after the trial is logged."""
        return builder.ending(trial, response)

    def rated(self, trial: Trial, response: Response) -> Trial:
        """The trial as a rating that follows shows it. It must not reveal the right answer."""
        return trial

    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        """The time from the stimulus to the blank, if the answer takes `response` seconds."""
        taken = min(response, timing.deadline or response)
        if not phase.feedback:
            return taken + timing.mask
        return taken + max(timing.mask, timing.feedback_delay) + timing.feedback

    @abstractmethod
    def method(self, design: Design, phase: Phase) -> str:
        """What the report's Method puts after the fixation cross: "A trial had ..."."""

    def texts(self) -> list[str]:
        """Any words of its own, which the font must have."""
        return []

    def objection(self, design: Design, phase: Phase) -> str:
        """Why the phase cannot have this kind of trial, with the cure. Empty if it can."""
        return ""

    def objection_to(self, item: Exemplar, design: Design, phase: Phase) -> str:
        """Why this item cannot be shown in this kind of trial, with the cure. Empty if it can."""
        return ""


def kinds_of(phase: Phase, place: str = "trial") -> list[TrialKind]:
    """The phase's kinds of trial, which take its blocks in turn. Raises `DesignError`."""
    kinds, known = [], plugin_names(__package__)
    for name, given in zip(phase.kinds, phase.trial or [{}], strict=True):
        require_known(place, [name], known, "a kind of trial that sortal supports")
        settings = {key: value for key, value in given.items() if key != "kind"}
        kinds.append(read_settings(plugin(__package__, name, TrialKind), settings, place))  # type: ignore[type-abstract]
    return kinds


def in_block(kinds: Sequence[TrialKind], block: int) -> TrialKind:
    return kinds[(block - 1) % len(kinds)]


def until_a_key(what: str, keys: str, timing: Timing) -> str:
    """For the Method: how long something that awaits a key stays."""
    stimulus, deadline = timing.stimulus, timing.deadline
    shown = f"{what} until a key ({keys}) was pressed"
    if stimulus and not (deadline and deadline <= stimulus):
        limit = f"{deadline:g} s from its onset" if deadline else "unlimited time"
        return f"{shown} or for at most {stimulus:g} s (with {limit} to respond)"
    return f"{shown} or for at most {deadline:g} s" if deadline else shown
