"""Showing a screen in the window, and telling which key press counts."""

import math
from collections.abc import Callable

from ....study.design.schema import Design
from ....study.errors import SortalError
from ...screen import QUIT_KEY, Input, Screen
from ...trial_kinds.base import kinds_of
from ...wording import Wording
from .window import Window

_LATE = 1.5  # frame periods


class WindowFrontEnd:
    def __init__(self, window: Window, design: Design) -> None:
        line = _text_line(window, design)
        self._window, self._heights = window, {"middle": 0.0, "above": line, "below": -line}

    def show(self, screen: Screen) -> Input:
        """Keep it up until one of its keys goes down after its onset, or its time runs out."""
        window = self._window
        if screen.before:
            self._ready(screen.before)
        if screen.seconds == 0:
            return Input()
        draw = self._ready(screen)
        draw()
        onset = flipped = window.flip()
        end = math.inf if screen.seconds is None else onset + screen.seconds
        # The next screen comes a frame later. A deadline runs in full, to miss no response.
        leave = end if screen.inputs else end - 1.5 * window.frame_period
        since_opening, late_frames = round(onset - window.opened, 6), 0
        while True:
            for key, time in window.presses():
                if key == QUIT_KEY or (key in screen.inputs and onset <= time <= end):
                    return Input(key, round(time - onset, 6), since_opening, late_frames)
            if flipped >= leave:
                return Input("", None, since_opening, late_frames)
            draw()
            previous, flipped = flipped, window.flip()
            late_frames += flipped - previous > _LATE * max(window.frame_period, 1 / 240)

    def _ready(self, screen: Screen) -> Callable[[], None]:
        """Do the slow part of drawing, and give the rest. It is quick the second time."""
        window = self._window
        if screen.scene:
            window.prepare(screen.scene)
        captions = [
            window.text(text, screen.background, self._heights[place])
            for text, place in screen.captions
        ]

        def draw() -> None:
            window.draw_background(screen.background)
            if screen.scene:
                window.draw_scene()
            for caption in captions:
                caption.draw()

        return draw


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
    for number, kind in enumerate(kinds_of(design).values(), 1):
        pages[f"phases[{number}].trial"] = max(kind.texts(), key=len, default="")
    for setting, text in pages.items():
        width, height = window.text_extent(wording.page(text)) if text else (0, 0)
        if width > window.width or height > 1:
            raise SortalError(
                f"study.toml, {setting}: the text does not fit on the screen. Shorten it, break "
                "its lines, or lower display.text_size."
            )
