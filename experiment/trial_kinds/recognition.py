"""The participant says whether the item is old or new."""

from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.trial import RECOGNITION, Response, Trial
from ..old_or_new import OldOrNew
from ..screen import Caption, Screens
from ..screen_builder import ScreenBuilder
from .base import Block, Procedure, TrialKind, keys_in_words, teaches_nothing, until_a_key


class Recognition(OldOrNew, TrialKind):
    def procedures(self, block: Block) -> list[Procedure]:
        return [Procedure(RECOGNITION, answer, "") for answer in self.right_answers(block)]

    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        shown = builder.item(trial, Caption(self.text, "above"), builder.wording.reminder_row)
        return builder.question(trial, shown, builder.wording.labels_by_key)

    def method(self, design: Design, phase: Phase) -> str:
        keys = f"{keys_in_words(design, phase, 2)}, for old or new"
        return until_a_key("the stimulus", keys, design, phase)

    def objection(self, design: Design, phase: Phase) -> str:
        return teaches_nothing("recognition", phase) or self.objection_to_study(design, phase)
