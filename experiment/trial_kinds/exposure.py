"""The item is shown for a while without its category, and nothing is asked."""

from ...study.design.phases import Phase
from ...study.design.presentation import Timing
from ...study.design.schema import Design
from ...study.design.values import Duration
from ...study.trial import Response, Trial
from ..screen import Screens
from ..screen_builder import ScreenBuilder
from .base import Block, Procedure, TrialKind, teaches_nothing


class Exposure(TrialKind):
    duration: Duration = 2.0

    asks = False

    def procedures(self, block: Block) -> list[Procedure]:
        return [Procedure(asked="", answer="", taught="")] * len(block.items)

    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        return builder.viewing(trial, builder.item(trial, seconds=self.duration))

    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        return self.duration + timing.mask

    def method(self, design: Design, phase: Phase) -> str:
        return f"the stimulus for {self.duration:g} s, with no label and no response"

    def objection(self, design: Design, phase: Phase) -> str:
        if phase.timing.get("stimulus"):
            return "an exposure lasts for its own `duration`. Remove the phase's timing.stimulus."
        return teaches_nothing("exposure", phase)
