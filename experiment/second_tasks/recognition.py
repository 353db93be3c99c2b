"""After their response, the participant says whether the item is old or new."""

from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.trial import RECOGNITION, SECOND_ANSWER, SECOND_ASKED, Trial
from ..old_or_new import OldOrNew
from ..screen import Caption, Screen
from ..screen_builder import ScreenBuilder
from ..trial_kinds.base import Block
from .base import SecondTask


class RecognitionAfterwards(OldOrNew, SecondTask):
    def planned_cells(self, block: Block) -> list[dict[str, str]]:
        answers = self.right_answers(block)
        return [{SECOND_ASKED: RECOGNITION, SECOND_ANSWER: answer} for answer in answers]

    def question(self, trial: Trial, builder: ScreenBuilder) -> Screen:
        return builder.still_there(builder.item(trial, Caption(self.text, "above")))

    def method(self) -> tuple[str, str]:
        return "", "a judgement of the item as old or new"

    def objection(self, design: Design, phase: Phase) -> str:
        if RECOGNITION in phase.kinds:
            return "the trial asks this already. Remove one of the two."
        if design.timing_of(phase).mask:
            return "sortal does not support a mask before this question. Set the phase's mask to 0."
        return self.objection_to_study(design, phase)
