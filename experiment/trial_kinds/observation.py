"""The item is shown with its category, and nothing is asked."""

from typing import Annotated

from pydantic import Field

from ...stimuli.generators.base import Exemplar
from ...study.design.schema import Design, Phase, Seconds, Timing
from ...study.trial import Response, Trial
from ..screen import Caption, Screens
from ..stage import Stage
from .base import Procedure, TrialKind


class Observation(TrialKind):
    duration: Annotated[Seconds, Field(gt=0)] = 2.0
    text: str = "This is {label}."

    def procedure(self, item: Exemplar, phase: Phase) -> Procedure:
        return Procedure(asked="", answer="", taught=item.label)

    def present(self, trial: Trial, stage: Stage) -> Screens[Response]:
        caption = Caption(stage.wording.about(self.text, trial.taught), "above")
        screen = stage.item(trial, caption, self.duration)
        yield stage.fixation(before=screen)
        shown = yield screen
        return Response("", onset=shown.onset, late_frames=shown.late_frames)

    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        return timing.fixation + self.duration + timing.blank

    def method(self, design: Design) -> str:
        return (
            f"a fixation cross for {design.timing.fixation:g} s, the stimulus with its category "
            f"for {self.duration:g} s and no response, and a blank of {design.timing.blank:g} s"
        )

    def texts(self) -> list[str]:
        return [self.text]

    def objection(self, phase: Phase) -> str:
        if not phase.feedback:
            return "an observation teaches the category. Set feedback = true."
        if phase.criterion:
            return "an observation has no response to score. Remove the phase's criterion."
        if "{label}" not in self.text:
            return "its text must name the category. Put {label} in it."
        return ""
