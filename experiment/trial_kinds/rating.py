"""The participant only rates the item, on the scale of the phase's `rating`."""

from dataclasses import replace

from ...study.design.phases import Phase
from ...study.design.presentation import Timing
from ...study.design.schema import Design
from ...study.trial import RATING, Response, Trial
from ..screen import Screens
from ..screen_builder import ScreenBuilder
from .base import Block, Procedure, TrialKind, until_a_key


class RatingAlone(TrialKind):
    is_modelled = True

    def procedures(self, block: Block) -> list[Procedure]:
        return [Procedure(RATING, "", item.label * block.phase.feedback) for item in block.items]

    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        screen = builder.scale(trial, trial.taught)
        response = yield from builder.question(trial, screen, screen.inputs)
        return replace(response, rating=response.value, rating_rt=response.rt)

    def conclude(self, trial: Trial, response: Response, builder: ScreenBuilder) -> Screens[None]:
        return builder.ending(
            trial, response, builder.feedback(trial._replace(taught=""), response)
        )

    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        return min(response, timing.deadline or response) + timing.mask

    def method(self, design: Design, phase: Phase) -> str:
        assert phase.rating is not None
        return until_a_key("the stimulus", f"1 to {phase.rating.points}", design, phase)

    def objection(self, design: Design, phase: Phase) -> str:
        if len(phase.kinds) > 1:
            return "sortal does not support ratings in turn with other kinds. Give them a phase."
        if phase.rating is None:
            return 'it needs a scale. Give the phase one, as in rating = { text = "How typical?" }.'
        if phase.criterion:
            return "a rating has no right answer. Remove the phase's criterion."
        if "{label}" in phase.rating.text and not phase.feedback:
            return "a text with {label} reveals the item's category. Set feedback = true."
        if phase.feedback and "{label}" not in phase.rating.text:
            return "nothing reveals the category. Set feedback = false, or put {label} in the text."
        return ""
