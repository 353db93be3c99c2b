"""The item is shown with its category, and nothing is asked."""

from ...study.design.phases import Phase
from ...study.design.presentation import Timing
from ...study.design.schema import Design
from ...study.design.values import Duration
from ...study.trial import Response, Trial
from ..screen import Caption, Screens
from ..screen_builder import ScreenBuilder
from .base import Block, Procedure, TrialKind


class Observation(TrialKind):
    duration: Duration = 2.0
    text: str = "This is {label}."

    asks = False
    is_modelled = True

    def procedures(self, block: Block) -> list[Procedure]:
        return [Procedure(asked="", answer="", taught=item.label) for item in block.items]

    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        caption = Caption(builder.wording.about(self.text, trial.taught), "above")
        return builder.viewing(trial, builder.item(trial, caption, seconds=self.duration))

    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        return self.duration + timing.mask

    def method(self, design: Design, phase: Phase) -> str:
        return f"the stimulus with its category for {self.duration:g} s and no response"

    def texts(self) -> list[str]:
        return [self.text]

    def objection(self, design: Design, phase: Phase) -> str:
        if not phase.feedback:
            return "an observation teaches the category. Set feedback = true."
        if phase.criterion:
            return "an observation has no response to score. Remove the phase's criterion."
        if "{label}" not in self.text:
            return "its text must name the category. Put {label} in it."
        if phase.timing.get("stimulus"):
            return (
                "an observation lasts for its own `duration`. Remove the phase's timing.stimulus."
            )
        return ""
