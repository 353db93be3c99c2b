"""The participant rates how alike two items are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field, StrictInt

from ...study.design.logged import BETWEEN, PAIR, WITHIN
from ...study.design.pages import Rating
from ...study.design.phases import Phase
from ...study.design.schema import AddedColumn, Design
from ...study.design.texts import scale_ends
from ...study.seeds import random_stream
from ...study.trial import SIMILARITY, Response, Trial
from ..comparisons import Comparison, distinct
from ..other_items import identity_of
from ..rehearsal import SimulatedMind
from ..screen import Caption, Screens
from ..screen_builder import ScreenBuilder, points_of, scale_row
from .base import Block, Procedure


class Similarity(Rating, Comparison):
    text: Annotated[str, Field(min_length=1)] = "How alike are they?"
    points: Annotated[StrictInt, Field(ge=2, le=9)] = 9
    low: str = "not at all"
    high: str = "very"

    columns = {PAIR: AddedColumn(description="within one category or between two, if labelled")}

    def procedures(self, block: Block) -> Iterator[Procedure]:
        """The items stand in a circle, and each block pairs them at another distance around it.
        So n items meet each other in n // 2 blocks, and then again with their sides exchanged."""
        rng, pool = random_stream(block.seed, "pairs", block.phase.name), distinct(block.items)
        circle = [pool[index] for index in rng.permutation(len(pool))]
        places = {identity_of(item): place for place, item in enumerate(circle)}
        steps = (1 + rng.permutation(len(circle) // 2)).tolist()
        steps += [-step for step in steps]
        in_a_block, met = Counter(map(identity_of, block.items)), Counter[object]()
        for item in block.items:
            identity = identity_of(item)
            turn = (block.number - 1) * in_a_block[identity] + met[identity]
            met[identity] += 1
            other = circle[(places[identity] + steps[turn % len(steps)]) % len(circle)]
            pair = WITHIN if item.label == other.label else BETWEEN
            yield Procedure(
                SIMILARITY, "", "", {PAIR: pair * bool(item.label and other.label)}, [other]
            )

    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        captions = Caption(self.text, "above"), scale_row(self)
        return self.compared(trial, builder, points_of(self), *captions)

    def simulated_response(self, trial: Trial, options: Sequence[str], mind: SimulatedMind) -> str:
        distance = mind.perceived_distance(trial, *self.others_in(trial, mind.design))
        return str(min(max(round(self.points - distance * (self.points - 1)), 1), self.points))

    def method(self, design: Design, phase: Phase) -> str:
        shown = self.arrangement("another", f"1 to {self.points}", design, phase)
        return f"{shown}, as a rating of “{self.text}” from {scale_ends(self, ' to ')}"

    def texts(self) -> list[str]:
        return [self.text, scale_row(self).text]
