"""The participant chooses the item's category, and is then told it if the phase has feedback."""

from ...stimuli.generators.base import Exemplar
from ...study.design.schema import Design, Phase, Timing
from ...study.errors import series
from ...study.trial import CATEGORY, Response, Trial
from ..screen import Caption, Screens
from ..stage import Stage
from ..wording import Wording
from .base import Procedure, TrialKind


class Classification(TrialKind):
    def procedure(self, item: Exemplar, phase: Phase) -> Procedure:
        return Procedure(CATEGORY, item.label, item.label if phase.feedback else "")

    def present(self, trial: Trial, stage: Stage) -> Screens[Response]:
        return stage.question(trial, stage.wording.reminder_line, stage.wording.labels_by_key)

    def conclude(self, trial: Trial, response: Response, stage: Stage) -> Screens[None]:
        if verdict := _verdict(trial, response, stage.wording):
            yield stage.item(trial, Caption(verdict, "above"), stage.design.timing.feedback)
        yield stage.blank()

    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        feedback = timing.feedback if phase.feedback else 0
        return (
            timing.fixation + min(response, timing.deadline or response) + feedback + timing.blank
        )

    def method(self, design: Design) -> str:
        timing, keys = design.timing, series([key.upper() for key in design.keys], "or")
        limit = f" or for {timing.deadline:g} s" if timing.deadline else ""
        return (
            f"a fixation cross for {timing.fixation:g} s, the stimulus until a key ({keys}) was "
            f"pressed{limit}, any feedback for {timing.feedback:g} s, and a blank of "
            f"{timing.blank:g} s"
        )


def _verdict(trial: Trial, response: Response, wording: Wording) -> str:
    texts = wording.design.texts
    words = [] if response.value else [texts.too_slow]
    if trial.taught:
        verdict = texts.correct if response.value == trial.taught else texts.wrong
        words.append(wording.about(verdict, trial.taught))
    return " ".join(words)
