"""The numerical Stroop task of Waldron and Ashby (2001), which loads working memory.

Two digits that differ in value and in size come before the trial. After its feedback, the
participant says on which side the greater value, or the larger digit, was.
"""

from collections.abc import Iterator, Sequence

from ...stimuli.scene import Noise, Word
from ...study.design.presentation import Timing
from ...study.design.schema import AddedColumn
from ...study.design.values import Duration, Share
from ...study.trial import SECOND_ANSWER, SECOND_ASKED, SECOND_RESPONSE, Response, Trial
from ..rehearsal import SimulatedMind
from ..screen import Caption, Screen
from ..screen_builder import ScreenBuilder
from ..trial_kinds.base import Block
from .base import SecondTask

LEFT, RIGHT, VALUE, SIZE = "left", "right", "value", "size"
_SIDES = {LEFT: -0.55, RIGHT: 0.55}  # these and the heights are in stimuli
_LARGE, _SMALL, _MASK = 0.3, 0.15, 0.35
_SIMULATED_ACCURACY = 0.9


class NumericalStroop(SecondTask):
    duration: Duration = 0.2  # of the digits, and then of their masks
    incongruent: Share = 0.85  # of the trials, on which the greater value is the smaller digit
    value: str = "VALUE: which number was greater?"
    size: str = "SIZE: which number was printed larger?"
    left: str = "left"
    right: str = "right"
    correct: str = "Correct."
    wrong: str = "Wrong."

    waits_for_feedback = True
    columns = {
        "left_digit": AddedColumn(description="The digit on the left", is_number=True),
        "right_digit": AddedColumn(description="The digit on the right", is_number=True),
        "larger_digit": AddedColumn(description="The side of the digit that was printed larger"),
    }

    def planned_cells(self, block: Block) -> Iterator[dict[str, str]]:
        for _ in block.items:
            left, right = block.rng.choice(range(2, 9), 2, replace=False).tolist()
            greater, lesser = (LEFT, RIGHT) if left > right else (RIGHT, LEFT)
            larger = lesser if block.rng.random() < self.incongruent else greater
            asked, answer = (VALUE, greater) if block.rng.random() < 0.5 else (SIZE, larger)
            digits = {"left_digit": str(left), "right_digit": str(right), "larger_digit": larger}
            yield {SECOND_ASKED: asked, SECOND_ANSWER: answer} | digits

    def before(self, trial: Trial, builder: ScreenBuilder) -> list[Screen]:
        sizes = dict.fromkeys(_SIDES, _SMALL) | {trial.tags["larger_digit"]: _LARGE}
        words = (Word(trial.tags[f"{side}_digit"], x, 0, sizes[side]) for side, x in _SIDES.items())
        noise = tuple(Noise(x, 0, _MASK) for x in _SIDES.values())
        masks = Screen(builder.neutral, noise, seconds=self.duration)
        digits = Screen(builder.neutral, tuple(words), seconds=self.duration, next_screen=masks)
        return [builder.fixation(trial, next_screen=digits), digits, masks]

    def responses(self) -> dict[str, str]:
        return {LEFT: self.left, RIGHT: self.right}

    def question(self, trial: Trial, builder: ScreenBuilder) -> Screen:
        text = self.value if trial.tags[SECOND_ASKED] == VALUE else self.size
        return Screen(builder.neutral, (), (Caption(text),))

    def after(self, trial: Trial, response: Response, builder: ScreenBuilder) -> list[Screen]:
        is_right = response.cells[SECOND_RESPONSE] == trial.tags[SECOND_ANSWER]
        words = self.correct if is_right else self.wrong
        told = builder.verdict(trial, words, is_right)._replace(background=builder.neutral)
        return [*[told] * bool(words), builder.blank(trial)]

    def simulated_response(self, trial: Trial, options: Sequence[str], mind: SimulatedMind) -> str:
        is_right = mind.rng.random() < _SIMULATED_ACCURACY
        return next(side for side in options if (side == trial.answer) == is_right)

    def width(self) -> float:
        return 2 * _SIDES[RIGHT] + _MASK

    def seconds(self, timing: Timing, response: float) -> float:
        return timing.mean_gaps + 2 * self.duration + response + timing.feedback

    def method(self) -> tuple[str, str]:
        return (
            f"two digits of different value and size for {self.duration:g} s (a numerical Stroop "
            f"task, incongruent with probability {self.incongruent:g}), their masks for as long, "
            "the cross again",
            "a question on which digit had the greater value or the greater size"
            + (", with its own feedback" if self.correct or self.wrong else ""),
        )

    def texts(self) -> list[str]:
        return [self.value, self.size, self.left, self.right, self.correct, self.wrong, "2345678"]
