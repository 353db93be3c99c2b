"""The PsychoPy window and keyboard: drawing, flipping and key presses, and nothing of the task."""

import math
import os
import sys
import time
import unicodedata
from collections import deque
from collections.abc import Sequence
from importlib.metadata import version
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image
from pydantic import JsonValue

from ....stimuli.fonts import Font
from ....stimuli.scene import Scene, Word, ink_for
from ....study.design.presentation import Display
from ....study.errors import SortalError
from ...screen import ENTER_KEY, QUIT_KEY, SessionStopped
from .shapes import ShapePool
from .systems import claim_real_pixels, drop_dead_display_link, require_psychopy
from .typesetting import in_visual_order

_WINDOWED_SIZE = (1024, 720)
_SHORTEST_FRAME = 1 / 500
_PYGLET_KEYS = {0xFF1B: QUIT_KEY, 0xFF0D: ENTER_KEY, 0xFF8D: ENTER_KEY}
_PYGLET_KEYS |= {0xFF51: "left", 0xFF53: "right"}
_PYGLET_MOTIONS = {0xFF08: "backspace", 0xFF52: "up", 0xFF54: "down"}  # these repeat while held
_PYGLET_SHIFT = 1
_KEYBOARD_LAG = 0.25


class Drawable(Protocol):
    """A PsychoPy stimulus. Only a text stimulus has the attribute."""

    boundingBox: tuple[float, float]

    def draw(self) -> None: ...


class Press(NamedTuple):
    key: str
    time: float


class Click(NamedTuple):
    x: float
    y: float


def require_psychopy_and_display() -> None:
    """Check first, since without a display PsychoPy's keyboard crashes the process."""
    require_psychopy()
    claim_real_pixels()
    no_display = "There is no display to open a window on{}. Run this at a computer with a screen."
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise SortalError(no_display.format(" (DISPLAY is not set)"))
    try:
        import pyglet

        pyglet.options["shadow_window"] = False
        pyglet.canvas.get_display()
    except Exception as error:  # pyglet has another class of error for each system
        raise SortalError(no_display.format(f" ({error})")) from None


class Window:
    """Positions and sizes are in window heights, from the centre. Times are in seconds."""

    def __init__(self, display: Display, font: Font, *, windowed: bool) -> None:
        require_psychopy_and_display()
        self._display, self.font, self._windowed = display, font, windowed
        self._escapes: list[float] = []
        self._events: deque[str | Click] = deque(maxlen=1000)
        self._open()
        self._texts: dict[tuple[Word, str, str], Drawable] = {}
        self._sheet = self._visual.ImageStim(self._window, interpolate=True, autoLog=False)
        self._shapes = ShapePool(self._visual, self._window)
        self._latest_press: dict[str, float] = {}
        self._flipped = self.opened = self.now()
        self.frame_period = self._measure_frame_period()

    def _open(self) -> None:
        try:
            import pyglet
            from psychopy import logging, visual
            from psychopy.hardware import keyboard
        except Exception as error:
            raise SortalError(
                f"PsychoPy could not start ({error}). Update the graphics driver; on Debian or "
                "Ubuntu, install libgl1, libglu1-mesa and libgl1-mesa-dri."
            ) from None
        logging.console.setLevel(logging.ERROR)
        screens = pyglet.canvas.get_display().get_screens()
        if self._display.screen > len(screens):
            raise SortalError(
                f"Screen {self._display.screen} was asked for, but this computer has "
                f"{len(screens)}. Connect it, or choose another with --screen."
            )
        if not keyboard.havePTB:
            raise SortalError(
                "PsychoPy cannot load psychtoolbox, without which response times are wrong. "
                'Install it again with: python -m pip install ".[lab]"'
            )
        screen = screens[self._display.screen - 1]
        self._screen_size = (screen.width, screen.height)
        self._visual, self._log = visual, logging
        try:
            self._keyboard = keyboard.Keyboard(backend="ptb")
            self._window = visual.Window(
                size=_WINDOWED_SIZE if self._windowed else self._screen_size,
                fullscr=not self._windowed,
                screen=self._display.screen - 1,
                units="height",
                color=self._display.background,
                colorSpace="hex",
                allowGUI=self._windowed,
                checkTiming=False,
                autoLog=False,
                title="sortal",
            )
        except Exception as error:
            raise SortalError(
                f"PsychoPy could not open its window or keyboard ({error}). Update the graphics "
                "driver; on macOS, allow Input Monitoring for the terminal."
            ) from None
        drop_dead_display_link(self._window.backend)
        if not self._windowed:  # off Linux, PsychoPy drops every key if it doubts that it has focus
            self._keyboard.device.muteOutsidePsychopy = False
        handle = self._window.winHandle
        handle.on_key_press, handle.on_text = self._note_window_key, self._note_text
        handle.on_text_motion, handle.on_mouse_press = self._note_motion, self._note_click
        handle.activate()  # on Windows and macOS, only the active window hears keys
        self.width, self.pixel_height = handle.width / handle.height, int(self._window.size[1])
        self._height_on_screen = handle.height / screen.width  # in screen widths
        # The window's own colour would change a frame after the stimulus.
        self._backdrop = visual.Rect(
            self._window, size=(2 * self.width, 2), lineColor=None, colorSpace="hex", autoLog=False
        )

    def _note_window_key(self, symbol: int, modifiers: int) -> None:
        name = _PYGLET_KEYS.get(symbol)
        if name == QUIT_KEY:
            self._escapes.append(self.now())
        elif name:  # unlike text, a press does not repeat while it is held
            is_new_line = name == ENTER_KEY and modifiers & _PYGLET_SHIFT
            self._events.append("\n" if is_new_line else name)

    def _note_text(self, text: str) -> None:
        self._events.extend(sign for sign in text if unicodedata.category(sign) != "Cc")

    def _note_motion(self, motion: int) -> None:
        if motion in _PYGLET_MOTIONS:
            self._events.append(_PYGLET_MOTIONS[motion])

    def _note_click(self, x: int, y: int, button: int, modifiers: int) -> None:
        handle = self._window.winHandle
        self._events.append(Click((x - handle.width / 2) / handle.height, y / handle.height - 0.5))

    def events(self) -> list[str | Click]:
        """The clicks, characters and editing keys since the last call, by the keyboard's layout."""
        events = list(self._events)
        self._events.clear()
        return events

    def show_pointer(self, is_shown: bool) -> None:
        self._window.mouseVisible = is_shown or self._windowed

    def close(self) -> None:
        self._keyboard.stop()
        self._window.close()

    def now(self) -> float:
        return float(self._log.defaultClock.getTime())

    @property
    def stimulus_size(self) -> float:
        display = self._display
        if display.units == "height":
            return display.size
        assert display.distance_cm is not None and display.monitor_width_cm is not None
        centimetres = 2 * display.distance_cm * math.tan(math.radians(min(display.size, 179)) / 2)
        return float(centimetres / (display.monitor_width_cm * self._height_on_screen))

    def facts(self) -> dict[str, JsonValue]:
        return {
            "psychopy": version("psychopy"),
            "keyboard": "ptb",
            "screen": self._display.screen,
            "window_pixels": [int(side) for side in self._window.size],
            "full_screen": not self._windowed,
            "refresh_hz": round(1 / self.frame_period, 1),
            "stimulus_heights": round(self.stimulus_size, 4),
            "font": self.font.family,
        }

    def _measure_frame_period(self) -> float:
        flips = [self.flip() for _ in range(40)]
        return float(np.median(np.diff(flips[10:])))

    def prepare(self, scenes: Sequence[Scene], background: str) -> None:
        """Make the stimuli of these scenes, in place of earlier ones, before timing starts."""
        shapes = [shape for scene in scenes for shape in scene]
        self._shapes.hold(shape for shape in shapes if not isinstance(shape, Word))
        for shape in shapes:
            if isinstance(shape, Word):
                self._word(shape, background)

    def draw_background(self, colour: str) -> None:
        self._backdrop.fillColor = colour
        self._backdrop.draw()

    def drawables(self, scene: Scene, background: str) -> list[Drawable]:
        """The stimuli of a scene that `prepare` was given."""
        return [
            self._word(shape, background) if isinstance(shape, Word) else self._shapes[shape]
            for shape in scene
        ]

    def text(self, text: str, background: str, y: float = 0) -> Drawable:
        """A text stimulus, ready to draw."""
        return self._word(Word(text, 0, y, self._display.text_size), background)

    def row(self, parts: Sequence[str], gap: str, background: str, y: float) -> Drawable:
        """Texts from left to right, whichever way each of them is written."""
        text = gap.join(in_visual_order(part, self._display.direction) for part in parts)
        return self._word(Word(text, 0, y, self._display.text_size), background, "LTR")

    def _word(self, word: Word, background: str, direction: str = "") -> Drawable:
        """Text stimuli are slow to make, so each is kept."""
        key = (word, ink_for(background), direction or self._display.direction)
        if key not in self._texts:
            self._texts[key] = self._new_text(*key)
        return self._texts[key]

    def sheet(self, pixels: Image.Image, size: tuple[float, float]) -> Drawable:
        """The stimulus for a page, which is reused."""
        self._sheet.image, self._sheet.size = pixels, size
        stimulus: Drawable = self._sheet
        return stimulus

    def _new_text(self, word: Word, ink: str, direction: str) -> Drawable:
        stimulus: Drawable = self._visual.TextStim(
            self._window,
            text=word.text,
            font=self.font.family,
            fontFiles=[str(self.font.path)],
            color=ink,
            colorSpace="hex",
            pos=(word.x, word.y),
            height=word.size,
            wrapWidth=min(0.92 * self.width, 1.3),
            languageStyle=direction,
            autoLog=False,
        )
        return stimulus

    def text_extent(self, text: str) -> tuple[float, float]:
        width, height = self.text(text, self._display.background).boundingBox
        points = self._window.winHandle.height  # as the box is; a Retina window's size is in pixels
        return width / points, height / points

    def flip(self) -> float:
        """Show what was drawn, and give the time at which it appeared."""
        # Without vertical sync, this keeps a waiting screen from taking a whole core.
        time.sleep(max(0, _SHORTEST_FRAME - (self.now() - self._flipped)))
        self._flipped = float(self._window.flip())
        if self._window.winHandle.has_exit:
            raise SessionStopped("the window was closed")
        return self._flipped

    def presses(self) -> list[Press]:
        """Each key that has gone down since the last call, once, oldest first.

        A quick tap shows only among released keys, and a held key shows again on its release.
        """
        found = self._keyboard.getKeys(waitRelease=False) + self._keyboard.getKeys(waitRelease=True)
        fresh = []
        for key in sorted(found, key=lambda key: key.tDown):
            if key.tDown > self._latest_press.get(key.name, -math.inf):
                self._latest_press[key.name] = key.tDown
                fresh.append(Press(key.name.removeprefix("num_"), float(key.tDown)))
        # Until the keyboard is known to work, the window's own Escape is the only way out.
        if self._latest_press:
            self._escapes.clear()
        elif self._escapes and self.now() > self._escapes[0] + _KEYBOARD_LAG:
            fresh.append(Press("escape", self._escapes.pop(0)))
        # PsychoPy keeps every log message, even those that it does not print.
        self._log.flush()
        self._log.root.flushed.clear()
        return fresh
