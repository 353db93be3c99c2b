"""The screens that trials and pages are built from, as one participant sees them."""

from collections.abc import Callable, Mapping

from ..stimuli.scene import Scene
from ..study.design.schema import Features
from ..study.trial import Response, Trial
from .screen import CONTINUE_KEY, Caption, Screen, Screens
from .wording import Wording

SceneOf = Callable[[Features, Mapping[str, str]], Scene]


class Stage:
    """`scene_of` draws an item. A simulated participant needs no picture."""

    def __init__(self, wording: Wording, scene_of: SceneOf = lambda *_: ()) -> None:
        self.wording, self.design, self._scene_of = wording, wording.design, scene_of
        self._neutral = self.design.display.background

    def page(self, text: str, key: str = CONTINUE_KEY, seconds: float | None = None) -> Screen:
        return Screen(self._neutral, (), (Caption(self.wording.page(text)),), {key: ""}, seconds)

    def fixation(self, before: Screen) -> Screen:
        seconds = self.design.timing.fixation
        return Screen(self._neutral, (), (Caption("+"),), seconds=seconds, before=before)

    def item(self, trial: Trial, caption: Caption, seconds: float | None) -> Screen:
        colour = self.wording.assignment.colours.get(trial.context, self._neutral)
        return Screen(
            colour, self._scene_of(trial.features, trial.tags), (caption,), seconds=seconds
        )

    def question(self, trial: Trial, prompt: str, inputs: Mapping[str, str]) -> Screens[Response]:
        """A fixation cross, then the item until one of the inputs or the deadline."""
        shown = self.item(trial, Caption(prompt, "below"), self.design.timing.deadline)
        screen = shown._replace(inputs=inputs, trial=trial)
        yield self.fixation(before=screen)
        given = yield screen
        return Response(inputs.get(given.key, ""), given.rt, given.onset, given.late_frames)

    def blank(self) -> Screen:
        return Screen(self._neutral, seconds=self.design.timing.blank)
