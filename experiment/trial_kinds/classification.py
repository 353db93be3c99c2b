"""The participant chooses the item's category, and is then told it if the phase has feedback."""

from dataclasses import replace

from ...stimuli.generators.base import Exemplar, Random
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.errors import series
from ...study.trial import CATEGORY, Response, Trial
from ..screen import Caption, Screens
from ..stage import Stage
from .base import Procedure, TrialKind, until_a_key


class Classification(TrialKind):
    def procedure(self, item: Exemplar, design: Design, phase: Phase, rng: Random) -> Procedure:
        return Procedure(CATEGORY, item.answer, item.label if phase.feedback else "")

    def present(self, trial: Trial, stage: Stage) -> Screens[Response]:
        shown = stage.item(trial, Caption(stage.wording.reminder_line, "below"))
        return stage.question(trial, shown, stage.wording.labels_by_key)

    def conclude(self, trial: Trial, response: Response, stage: Stage) -> Screens[None]:
        texts, is_right = stage.design.texts, response.value == trial.taught
        verdict = stage.verdict(
            trial, response, texts.correct if is_right else texts.wrong, is_right
        )
        return stage.ending(trial, response, verdict)

    def rated(self, trial: Trial, response: Response) -> Trial:
        return replace(trial, label=response.value)

    def method(self, design: Design, phase: Phase) -> str:
        keys = (phase.keys or design.keys)[: len(phase.labels or design.labels)]
        return until_a_key(
            "the stimulus", series([key.upper() for key in keys], "or"), design.timing_of(phase)
        )

    @property
    def gives_feedback(self) -> bool:
        return True

    def objection(self, design: Design, phase: Phase) -> str:
        count = len(phase.labels or design.labels)
        if len(phase.keys or design.keys[:count]) != count:
            return (
                f"it needs a key for each of its {count} labels. List them in the phase's `keys`."
            )
        return ""
