"""What a kind of trial is. Its fields are its settings, given in a phase's `trial`."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ...stimuli.generators.base import Exemplar
from ...study.design.checks import DesignError, require_known
from ...study.design.reading import own_settings
from ...study.design.schema import Design, Phase, Settings, Timing
from ...study.plugins import plugin, plugin_names
from ...study.trial import Response, Trial
from ..screen import Screens
from ..stage import Stage


class Procedure(NamedTuple):
    asked: str
    answer: str
    taught: str


class TrialKind(Settings, ABC):
    @abstractmethod
    def procedure(self, item: Exemplar, phase: Phase) -> Procedure:
        """What is asked about this item, which answer is right, and what is then taught."""

    @abstractmethod
    def present(self, trial: Trial, stage: Stage) -> Screens[Response]:
        """The screens up to the response. They start again if the quit key is pressed."""

    def conclude(self, trial: Trial, response: Response, stage: Stage) -> Screens[None]:
        """The screens after the trial is logged."""
        yield stage.blank()

    @abstractmethod
    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        """The length of a trial, for someone who takes `response` seconds to answer."""

    @abstractmethod
    def method(self, design: Design) -> str:
        """What the report's Method says: "A trial had ..."."""

    def texts(self) -> list[str]:
        """Any words of its own, which the font must have."""
        return []

    def objection(self, phase: Phase) -> str:
        """Why the phase cannot have this kind of trial, with the cure."""
        return ""


def kinds_of(design: Design) -> dict[str, TrialKind]:
    """By phase. Raises `DesignError`."""
    kinds = {}
    for number, phase in enumerate(design.phases, 1):
        place, settings = f"phases[{number}].trial", dict(phase.trial)
        name = str(settings.pop("kind", "classification"))
        require_known(place, [name], plugin_names(__package__), "a kind of trial that sortal has")
        kind = own_settings(plugin(__package__, name, TrialKind), settings, place)  # type: ignore[type-abstract]
        if objection := kind.objection(phase):
            raise DesignError(place, objection)
        kinds[phase.name] = kind
    return kinds
