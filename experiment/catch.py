"""Catch trials: in place of an item, a line of text says which key to press."""

from collections.abc import Iterator, Sequence

from ..stimuli.generators.base import Random
from ..study.design.phases import Phase
from ..study.design.schema import Design
from ..study.trial import CATCH, Response, Trial
from .screen import Caption, Screen, Screens
from .stage import Stage


class CatchTrial:
    def present(self, trial: Trial, stage: Stage) -> Screens[Response]:
        """It has no deadline, since it must be read."""
        assert stage.phase is not None and stage.phase.catch is not None
        caption = Caption(stage.phase.catch.text.replace("{key}", trial.answer.upper()))
        inputs = {key: key for key in stage.wording.keys}
        screen = Screen(stage.neutral, (), (caption,), inputs, trial=trial)
        yield stage.fixation(trial, before=screen)
        given = yield screen
        return Response(given.key, given.rt, given.onset, given.late_frames, key=given.key)

    def conclude(self, trial: Trial, response: Response, stage: Stage) -> Screens[None]:
        yield stage.blank(trial)


def with_catches(
    trials: Sequence[Trial], design: Design, phase: Phase, rng: Random
) -> Iterator[Trial]:
    """One comes at a random place among every so many. None is first, and so none is last."""
    every = phase.catch.every if phase.catch else len(trials) + 1
    starts = range(0, len(trials) - every + 1, every)
    places = {start + int(rng.integers(1, every)) for start in starts}
    keys, nothing = phase.keys or design.keys, dict.fromkeys(design.dimensions, "")
    for place, trial in enumerate(trials):
        if place in places:
            key = keys[rng.integers(len(keys))]
            yield Trial(phase.name, trial.block, {**nothing}, "", "", {}, "key", key, "", CATCH)
        yield trial
