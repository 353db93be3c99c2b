"""A person at the window: what they see on each screen, and which key presses count."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ....stimuli.appearance import Appearance
from ....study.design.schema import Design, Phase
from ....study.errors import SortalError
from ....study.trial import Response, Trial
from ...timeline import SessionStopped
from ...wording import Wording
from .window import Press, Window

_QUIT_KEY, _CONTINUE_KEY = "escape", "space"
_LATE = 1.5  # frame periods


class QuitPressed(Exception):
    pass


class Shown(NamedTuple):
    onset: float
    press: Press | None
    late_frames: int


class Person:
    def __init__(self, window: Window, wording: Wording, appearance: Appearance) -> None:
        self._window, self._wording, self._appearance = window, wording, appearance
        self._design = wording.design
        self._neutral = self._design.display.background
        self._text_y = _text_line(window, self._design)
        self._interrupted = False

    def welcome(self) -> None:
        self._page(self._wording.page(self._design.texts.welcome))
        for key, label in self._wording.labels_by_key.items():
            self._page(self._wording.about(self._design.texts.key_check, label), key)

    def begin_phase(self, phase: Phase, upcoming: Sequence[Trial]) -> None:
        if phase.instructions:
            self._page(self._wording.page(phase.instructions))

    def rest(self) -> None:
        self._page(self._wording.page(self._design.texts.rest))

    def thank(self) -> None:
        text = self._window.text(self._wording.page(self._design.texts.thanks), self._neutral)
        with suppress(SessionStopped, QuitPressed):  # all is saved by now
            self._show(text.draw, [_CONTINUE_KEY], self._design.timing.thanks)

    def respond(self, trial: Trial) -> Response:
        self._window.prepare(self._appearance.scene(trial.features, trial.tags))
        while True:
            try:
                response = self._ask(trial)
            except QuitPressed:
                self._confirm_quit()  # if they go on, the trial starts again
            else:
                response = replace(response, interrupted=self._interrupted)
                self._interrupted = False
                return response

    def conclude_trial(self, trial: Trial, response: Response) -> None:
        timing, feedback = self._design.timing, self._wording.feedback(trial, response)
        try:
            if feedback:
                self._show(self._stimulus_with(trial, feedback, self._text_y), (), timing.feedback)
            self._show(lambda: None, (), timing.blank)
        except QuitPressed:
            self._confirm_quit()

    def _ask(self, trial: Trial) -> Response:
        labels, timing = self._wording.labels_by_key, self._design.timing
        draw = self._stimulus_with(trial, _reminder_line(self._wording), -self._text_y)
        self._show(self._window.text("+", self._neutral).draw, (), timing.fixation)
        onset, press, late_frames = self._show(draw, labels, timing.deadline)
        return Response(
            label=labels[press.key] if press else "",
            rt=round(press.time - onset, 6) if press else None,
            onset=round(onset - self._window.opened, 6),
            late_frames=late_frames,
        )

    def _stimulus_with(self, trial: Trial, text: str, y: float) -> Callable[[], None]:
        colour = self._wording.assignment.colours.get(trial.context, self._neutral)
        caption = self._window.text(text, colour, y)

        def draw() -> None:
            self._window.draw_background(colour)
            self._window.draw_scene()
            caption.draw()

        return draw

    def _page(self, text: str, key: str = _CONTINUE_KEY) -> None:
        while True:
            try:
                self._show(self._window.text(text, self._neutral).draw, [key], None)
                return
            except QuitPressed:
                self._confirm_quit()
                self._interrupted = False  # no trial was disturbed

    def _confirm_quit(self) -> None:
        question = self._window.text(self._wording.page(self._design.texts.quit), self._neutral)
        try:
            self._show(question.draw, [_CONTINUE_KEY], None)
        except QuitPressed:
            raise SessionStopped("the quit key was pressed") from None
        self._interrupted = True

    def _show(
        self, draw: Callable[[], None], keys: Collection[str], seconds: float | None
    ) -> Shown:
        """Keep a screen up until one of the keys goes down after its onset, or time runs out."""
        window = self._window
        if seconds == 0:
            return Shown(window.now(), None, 0)
        draw()
        onset = flipped = window.flip()
        end = float("inf") if seconds is None else onset + seconds
        # The next screen comes a frame later. A deadline runs in full, to miss no response.
        leave = end if keys else end - 1.5 * window.frame_period
        late_frames = 0
        while True:
            for press in window.presses():
                if press.key == _QUIT_KEY:
                    raise QuitPressed
                if press.key in keys and onset <= press.time <= end:
                    return Shown(onset, press, late_frames)
            if flipped >= leave:
                return Shown(onset, None, late_frames)
            draw()
            previous, flipped = flipped, window.flip()
            late_frames += flipped - previous > _LATE * max(window.frame_period, 1 / 240)


def _reminder_line(wording: Wording) -> str:
    reminders = wording.reminders()
    # Right-to-left text is laid out from the right, but the keys stay where they are.
    return "        ".join(reminders[:: 1 if wording.design.display.direction == "LTR" else -1])


def _text_line(window: Window, design: Design) -> float:
    return window.stimulus_size / 2 + 2.5 * design.display.text_size


def check_fit(window: Window, wording: Wording) -> None:
    """Refuse a design whose stimulus or texts would run off this screen."""
    design = wording.design
    if _text_line(window, design) + design.display.text_size > 0.5:
        raise SortalError(
            f"study.toml, display.size: the stimulus would be {window.stimulus_size:.2f} of the "
            "window's height, which leaves no room for the texts. Make it smaller."
        )
    pages = {f"texts.{name}": text for name, text in design.texts}
    pages |= {f"phases[{n}].instructions": p.instructions for n, p in enumerate(design.phases, 1)}
    for setting, text in pages.items():
        width, height = window.text_extent(wording.page(text)) if text else (0, 0)
        if width > window.width or height > 1:
            raise SortalError(
                f"study.toml, {setting}: the text does not fit on the screen. Shorten it, break "
                "its lines, or lower display.text_size."
            )
