"""Showing a page in the window until it is turned, and passing on its keys and clicks."""

import math
from collections.abc import Iterator
from pathlib import Path

from ....stimuli.sounds import samples_of
from ....study.design.schema import Design
from ...screen import QUIT_KEY, Input, Page
from .page_turner import PageTurner
from .sheets import Box, Sheets, Target
from .speaker import Speaker
from .window import Click, Window

_WIDEST, _HEIGHT = 1.4, 0.94  # of a sheet, in window heights
_MOST_PIXELS = 1440  # of a window's height; a finer sheet would lag behind typing
_DOUBLE_CLICK, _BETWEEN_BEEPS = 0.3, 1.4  # seconds


class PageReader:
    def __init__(
        self, window: Window, design: Design, folder: Path, speaker: Speaker | None
    ) -> None:
        self._speaker = speaker
        self._window, self._design, self._folder = window, design, folder
        self._scale = min(window.pixel_height, _MOST_PIXELS)
        lengths = min(_WIDEST, 0.96 * window.width), _HEIGHT
        width, height = (2 * round(self._scale * length / 2) for length in lengths)
        self._pixels, self._size = (width, height), (width / self._scale, height / self._scale)
        self._button_clicked = -math.inf

    def read(self, page: Page) -> Input:
        window, design = self._window, self._design
        sheets = Sheets(page, design, window.font.path, self._folder, self._pixels, self._scale)
        turner, drawn, onset = PageTurner(page, sheets, design.texts), None, math.inf
        window.show_pointer(True)
        played = -math.inf
        try:
            while True:
                if drawn != (state := (turner.sheet, turner.answer, turner.objection)):
                    pixels, targets = sheets.draw(*state)
                    stimulus, drawn = window.sheet(pixels, self._size), state
                window.draw_background(design.display.background)
                stimulus.draw()
                flipped = window.flip()
                if flipped < onset:
                    onset = flipped
                    window.events()  # which were meant for the screen before
                if page.sound and self._speaker and flipped > played + _BETWEEN_BEEPS:
                    played = flipped + self._speaker.play(samples_of(page.sound))
                for action in self._actions(page, onset, targets):
                    if given := Input(QUIT_KEY) if action == QUIT_KEY else turner.take(action):
                        return given
                if page.seconds is not None and flipped >= onset + page.seconds:
                    return Input()
        finally:
            window.show_pointer(False)
            if page.sound and self._speaker:
                self._speaker.stop()

    def _actions(self, page: Page, onset: float, targets: dict[Target, Box]) -> Iterator[Target]:
        """A document takes keys by position, as a trial does. An answer goes by the layout."""
        for key, time in self._window.presses():
            if key == QUIT_KEY or (time >= onset and not page.question):
                yield key
        for event in self._window.events():
            if isinstance(event, Click):
                yield from self._clicked(event, targets)
            elif page.question:
                yield event

    def _clicked(self, click: Click, targets: dict[Target, Box]) -> Iterator[Target]:
        x = self._pixels[0] / 2 + click.x * self._scale
        y = self._pixels[1] / 2 - click.y * self._scale
        for target, (left, top, right, bottom) in targets.items():
            if not (left <= x < right and top <= y < bottom):
                continue
            if isinstance(target, int):
                yield target
            elif self._window.now() > self._button_clicked + _DOUBLE_CLICK:
                self._button_clicked = self._window.now()
                yield target
