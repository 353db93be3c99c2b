"""The participant says whether two items are the same, or of the same category."""

from collections.abc import Iterator, Sequence

from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.trial import Response, Trial
from ..comparisons import Judgement, distinct, half_of
from ..rehearsal import SimulatedMind
from ..screen import Caption, Screens
from ..screen_builder import ScreenBuilder
from .base import Block, Procedure, keys_in_words

SAME, DIFFERENT = "same", "different"


class SameDifferent(Judgement):
    text: str = "Are they the same?"
    yes: str = "same"
    no: str = "different"

    def responses(self) -> dict[str, str]:
        return {SAME: self.yes, DIFFERENT: self.no}

    def procedures(self, block: Block) -> Iterator[Procedure]:
        pool = distinct(block.items)
        for item, is_same in zip(block.items, half_of(len(block.items), block.rng), strict=True):
            other = self.partner(item, pool, block.rng, is_same=is_same)
            yield Procedure("same or different", SAME if is_same else DIFFERENT, "", {}, [other])

    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        captions = Caption(self.text, "above"), builder.wording.reminder_row
        return self.compared(trial, builder, builder.wording.labels_by_key, *captions)

    def simulated_response(self, trial: Trial, options: Sequence[str], mind: SimulatedMind) -> str:
        (other,) = self.others_in(trial, mind.design)
        limit = 0.5 if self.same == "category" else 0.15
        return SAME if mind.perceived_distance(trial, other) < limit else DIFFERENT

    def method(self, design: Design, phase: Phase) -> str:
        keys = f"{keys_in_words(design, phase, 2)}, for the same or a different {self.same}"
        shown = self.arrangement("another", keys, design, phase)
        return f"{shown} (half of the pairs were the same{self.feedback_in_words()})"

    def texts(self) -> list[str]:
        return [self.text, self.yes, self.no, self.correct, self.wrong]
