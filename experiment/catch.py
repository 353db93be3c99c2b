"""Catch trials: in place of an item, a line of text says which key to press."""

from collections.abc import Iterator, Sequence

from ..stimuli.generators.base import Random
from ..study.design.phases import Phase
from ..study.design.schema import Design
from ..study.trial import CATCH, Response, Trial
from .screen import Caption, Screen, Screens
from .screen_builder import ScreenBuilder


class CatchTrial:
    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        """It has no deadline, since it must be read."""
        assert builder.phase is not None and builder.phase.catch is not None
        caption = Caption(builder.phase.catch.text.replace("{key}", trial.answer.upper()))
        inputs = {key: key for key in builder.wording.keys}
        screen = Screen(builder.neutral, (), (caption,), inputs, trial=trial)
        yield builder.fixation(trial, next_screen=screen)
        given = yield screen
        return Response(given.key, given.rt, given.onset, given.late_frames, key=given.key)

    def conclude(self, trial: Trial, response: Response, builder: ScreenBuilder) -> Screens[None]:
        yield builder.blank(trial)


def with_catches(
    trials: Sequence[Trial], design: Design, phase: Phase, rng: Random
) -> Iterator[Trial]:
    """Insert one at a random place in each run of `catch.every` trials, never first or last."""
    every = phase.catch.every if phase.catch else len(trials) + 1
    starts = range(0, len(trials) - every + 1, every)
    places = {start + int(rng.integers(1, every)) for start in starts}
    keys, nothing = phase.keys or design.keys, dict.fromkeys(design.dimensions, "")
    for place, trial in enumerate(trials):
        if place in places:
            key = keys[rng.integers(len(keys))]
            yield Trial(phase.name, trial.block, {**nothing}, "", "", {}, "key", key, "", CATCH)
        yield trial
