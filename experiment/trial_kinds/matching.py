"""Matching to a sample: the participant says which of two items goes with a third."""

from collections.abc import Iterator, Sequence

from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.trial import Response, Trial
from ..comparisons import Judgement, distinct, half_of
from ..rehearsal import SimulatedMind
from ..screen import Caption, Screens
from ..screen_builder import ScreenBuilder
from .base import Block, Procedure, keys_in_words

LEFT, RIGHT = "left", "right"


class Matching(Judgement):
    text: str = "Which one matches?"
    left: str = "left"
    right: str = "right"

    n_items = 3

    def responses(self) -> dict[str, str]:
        return {LEFT: self.left, RIGHT: self.right}

    def procedures(self, block: Block) -> Iterator[Procedure]:
        pool = distinct(block.items)
        for item, is_left in zip(block.items, half_of(len(block.items), block.rng), strict=True):
            sides = [
                self.partner(item, pool, block.rng, is_same=same) for same in (is_left, not is_left)
            ]
            yield Procedure("match", LEFT if is_left else RIGHT, "", {}, sides)

    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        captions = Caption(self.text, "above"), builder.wording.reminder_row
        return self.compared(trial, builder, builder.wording.labels_by_key, *captions)

    def simulated_response(self, trial: Trial, options: Sequence[str], mind: SimulatedMind) -> str:
        left, right = (
            mind.perceived_distance(trial, side) for side in self.others_in(trial, mind.design)
        )
        return LEFT if left < right else RIGHT

    def method(self, design: Design, phase: Phase) -> str:
        keys = f"{keys_in_words(design, phase, 2)}, for the left or the right one"
        shown = self.arrangement("two alternatives", keys, design, phase)
        return f"{shown} (one was the same {self.same}{self.feedback_in_words()})"

    def texts(self) -> list[str]:
        return [self.text, self.left, self.right, self.correct, self.wrong]
