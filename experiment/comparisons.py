"""What the kinds of trial that compare items have in common."""

from abc import ABC
from collections.abc import Mapping, Sequence
from typing import Literal

from ..stimuli.generators.base import Exemplar, Random
from ..study.design.phases import Phase
from ..study.design.presentation import Timing
from ..study.design.schema import Design
from ..study.design.values import Duration, Seconds
from ..study.trial import Response, Trial
from .other_items import identity_of, other_item
from .screen import Caption, Screen, Screens
from .screen_builder import ROW_WIDTH, ScreenBuilder
from .trial_kinds.base import TrialKind, teaches_nothing, until_a_key


def distinct(items: Sequence[Exemplar]) -> list[Exemplar]:
    """Each item once, in an order that does not depend on theirs."""
    found = {identity_of(item): item for item in items}
    return [found[identity] for identity in sorted(found, key=repr)]


class Comparison(TrialKind, ABC):
    """The trial's first item is shown beside the others, or before them."""

    shown: Literal["side by side", "in turn"] = "side by side"
    duration: Duration = 1.0  # of the first item, if they come in turn
    gap: Seconds = 0.5

    n_items = 2

    def others_in(self, trial: Trial, design: Design) -> list[Trial]:
        return [other_item(trial, design, number) for number in range(2, self.n_items + 1)]

    def compared(
        self, trial: Trial, builder: ScreenBuilder, inputs: Mapping[str, str], *captions: Caption
    ) -> Screens[Response]:
        others = self.others_in(trial, builder.design)
        if self.shown == "side by side":
            others.insert(len(others) // 2, trial)  # a sample stands between its alternatives
            return builder.question(trial, builder.row(trial, others, *captions), inputs)
        first = builder.item(trial, seconds=self.duration)
        pause = Screen(builder.background(trial), seconds=self.gap)
        last = builder.item(others[0], *captions)
        if len(others) > 1:
            last = builder.row(trial, others, *captions)
        return builder.question(trial, last, inputs, after=[first, pause])

    def width(self) -> float:
        return 1 if self.shown == "in turn" and self.n_items == 2 else ROW_WIDTH

    def has_one_stimulus_screen(self) -> bool:
        return self.shown == "side by side"

    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        first = self.duration + self.gap if self.shown == "in turn" else 0
        return first + super().seconds(phase, timing, response)

    def arrangement(self, others: str, keys: str, design: Design, phase: Phase) -> str:
        """For the Method."""
        if self.shown == "side by side":
            return until_a_key(f"one item beside {others}", keys, design, phase)
        last = until_a_key(others, keys, design, phase)
        return f"one item for {self.duration:g} s, a gap of {self.gap:g} s, {last}"

    def objection(self, design: Design, phase: Phase) -> str:
        if phase.rating:
            return "sortal does not support a rating after a comparison. Remove the phase's."
        return teaches_nothing("a comparison of items", phase)

    def objection_to(self, items: Sequence[Exemplar], design: Design, phase: Phase) -> str:
        return "it needs two different items. Add some." if len(distinct(items)) < 2 else ""


class Judgement(Comparison, ABC):
    """A comparison with a right answer. Its feedback is given only if it has words."""

    same: Literal["item", "category"] = "item"
    correct: str = ""
    wrong: str = ""

    def group_of(self, item: Exemplar | Trial) -> object:
        return item.label if self.same == "category" else identity_of(item)

    def partner(
        self, item: Exemplar, pool: Sequence[Exemplar], rng: Random, *, is_same: bool
    ) -> Exemplar:
        """For the same category it is another member, if there is one."""
        group = self.group_of(item)
        fitting = [other for other in pool if (self.group_of(other) == group) == is_same]
        fitting = [other for other in fitting if identity_of(other) != identity_of(item)] or [item]
        return fitting[rng.integers(len(fitting))]

    def conclude(self, trial: Trial, response: Response, builder: ScreenBuilder) -> Screens[None]:
        is_right = response.value == trial.answer
        words = self.correct if is_right else self.wrong
        feedback = builder.verdict(trial, words, is_right) if response.value and words else None
        missed = builder.feedback(trial._replace(taught=""), response)
        return builder.ending(trial, response, feedback or (missed and missed._replace(scene=())))

    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        told = timing.feedback if self.correct or self.wrong else 0
        return super().seconds(phase, timing, response) + told

    def feedback_in_words(self) -> str:
        return ", with feedback" if self.correct or self.wrong else ""

    def objection_to(self, items: Sequence[Exemplar], design: Design, phase: Phase) -> str:
        labels = {item.label for item in items}
        if self.same == "category" and ("" in labels or len(labels) < 2):
            return 'same = "category" needs a label on every item, and two labels. Give them.'
        return super().objection_to(items, design, phase)


def half_of(count: int, rng: Random) -> list[bool]:
    """True in a random half of the places. An odd one out goes either way."""
    n_true = (count + int(rng.integers(2))) // 2
    return [place < n_true for place in rng.permutation(count).tolist()]
