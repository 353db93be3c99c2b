"""The participant chooses the item's category, and is then told it if the phase has feedback."""

from dataclasses import replace

from ...stimuli.generators.base import Exemplar, Random
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.errors import series
from ...study.trial import CATEGORY, Response, Trial
from ..screen import Screens
from ..screen_builder import ScreenBuilder
from .base import Procedure, TrialKind, until_a_key


class Classification(TrialKind):
    gives_feedback = True

    def procedure(self, item: Exemplar, design: Design, phase: Phase, rng: Random) -> Procedure:
        return Procedure(CATEGORY, item.answer, item.label if phase.feedback else "")

    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        shown = builder.item(trial, builder.wording.reminder_row)
        return builder.question(trial, shown, builder.wording.labels_by_key)

    def conclude(self, trial: Trial, response: Response, builder: ScreenBuilder) -> Screens[None]:
        texts, is_right = builder.design.texts, response.value == trial.taught
        text = texts.correct if is_right else texts.wrong
        return builder.ending(trial, response, builder.feedback(trial, response, text, is_right))

    def rated(self, trial: Trial, response: Response) -> Trial:
        return replace(trial, label=response.value)

    def method(self, design: Design, phase: Phase) -> str:
        keys = (phase.keys or design.keys)[: len(phase.labels or design.labels)]
        named = series([key.upper() for key in keys], "or")
        return until_a_key("the stimulus", named, design.timing_of(phase))

    def objection(self, design: Design, phase: Phase) -> str:
        count = len(phase.labels or design.labels)
        if len(phase.keys or design.keys[:count]) != count:
            return (
                f"it needs a key for each of its {count} labels. List them in the phase's `keys`."
            )
        return ""
