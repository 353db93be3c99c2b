"""What a kind of trial is. Its fields are its settings, given in a phase's `trial`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...stimuli.generators.base import Exemplar, Random
from ...study.design.mistakes import own_settings, require_known
from ...study.design.phases import Phase
from ...study.design.presentation import Timing
from ...study.design.schema import Design
from ...study.design.values import Settings
from ...study.plugins import plugin, plugin_names
from ...study.trial import Response, Trial
from ..screen import Screens
from ..stage import Stage


class Procedure(NamedTuple):
    asked: str
    answer: str
    taught: str
    tags: Mapping[str, str] = {}  # what else was decided


class TrialKind(Settings, ABC):
    @abstractmethod
    def procedure(self, item: Exemplar, design: Design, phase: Phase, rng: Random) -> Procedure:
        """What is asked about this item, which answer is right, and what is then taught."""

    @abstractmethod
    def present(self, trial: Trial, stage: Stage) -> Screens[Response]:
        """The screens up to the response. They start again if the quit key is pressed."""

    def conclude(self, trial: Trial, response: Response, stage: Stage) -> Screens[None]:
        """The screens after the trial is logged."""
        return stage.ending(trial, response)

    def rated(self, trial: Trial, response: Response) -> Trial:
        """What a rating after this response shows and names, which must give nothing away."""
        return trial

    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        """From the stimulus to the blank, for someone who takes `response` seconds to answer."""
        taken = min(response, timing.deadline or response)
        if not phase.feedback:
            return taken + timing.mask
        return taken + max(timing.mask, timing.feedback_delay) + timing.feedback

    @abstractmethod
    def method(self, design: Design, phase: Phase) -> str:
        """What the report's Method puts after the fixation cross: "A trial had ..."."""

    @property
    def gives_feedback(self) -> bool:
        """Whether a phase with feedback has a screen of it, after the response."""
        return False

    @property
    def width(self) -> float:
        """Of its widest screen, in stimuli."""
        return 1

    def texts(self) -> list[str]:
        """Any words of its own, which the font must have."""
        return []

    def objection(self, design: Design, phase: Phase) -> str:
        """Why the phase cannot have this kind of trial, with the cure."""
        return ""

    def objection_to(self, item: Exemplar, design: Design, phase: Phase) -> str:
        """The same, for one of the phase's items."""
        return ""


def kinds_of(phase: Phase, place: str = "trial") -> list[TrialKind]:
    """They take the phase's blocks in turn. Raises `DesignError`."""
    kinds = []
    for name, given in zip(phase.kinds, phase.trial or [{}], strict=True):
        require_known(
            place, [name], plugin_names(__package__), "a kind of trial that sortal supports"
        )
        settings = {key: value for key, value in given.items() if key != "kind"}
        kinds.append(own_settings(plugin(__package__, name, TrialKind), settings, place))  # type: ignore[type-abstract]
    return kinds


def in_block(kinds: Sequence[TrialKind], block: int) -> TrialKind:
    return kinds[(block - 1) % len(kinds)]


def until_a_key(what: str, keys: str, timing: Timing) -> str:
    """For the Method: how long something that awaits a key stays."""
    if timing.stimulus:
        limit = f" within {timing.deadline:g} s" if timing.deadline else ""
        return (
            f"{what} for {timing.stimulus:g} s or until a key ({keys}) was pressed, which could "
            f"also come later{limit}"
        )
    limit = f" or for {timing.deadline:g} s" if timing.deadline else ""
    return f"{what} until a key ({keys}) was pressed{limit}"
