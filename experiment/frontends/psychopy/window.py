"""The PsychoPy window and keyboard: drawing, flipping and key presses, and nothing of the task."""

import math
import os
import sys
import time
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
from pydantic import JsonValue

from ....stimuli.raster import pixels_of
from ....stimuli.scene import Gabor, Picture, Polygon, Scene, ink_for
from ....study.design.schema import Display
from ....study.errors import SortalError
from ...fonts import Font
from ...screen import SessionStopped
from .systems import claim_real_pixels, drop_dead_display_link, require_psychopy

_WINDOWED_SIZE = (1024, 720)
_SHORTEST_FRAME = 1 / 500
_PYGLET_ESCAPE, _KEYBOARD_LAG = 0xFF1B, 0.25


class Press(NamedTuple):
    key: str
    time: float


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
        self._display, self._font, self._windowed = display, font, windowed
        self._escapes: list[float] = []
        self._open()
        self._texts: dict[tuple[str, str, float], Any] = {}
        self._polygons: list[Any] = []
        self._pool_holds: list[Polygon | None] = []
        self._image: Any = None
        self._image_holds: Gabor | Picture | None = None
        self._prepared: list[Any] = []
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
        handle.on_key_press = self._note_window_key
        handle.activate()  # on Windows and macOS, only the active window hears keys
        self.width = handle.width / handle.height
        self._height_on_screen = handle.height / screen.width  # in screen widths
        # The window's own colour would change a frame after the stimulus.
        self._backdrop = visual.Rect(
            self._window, size=(2 * self.width, 2), lineColor=None, colorSpace="hex", autoLog=False
        )

    def _note_window_key(self, symbol: int, modifiers: int) -> None:
        if symbol == _PYGLET_ESCAPE:
            self._escapes.append(self.now())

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
            "font": self._font.family,
        }

    def _measure_frame_period(self) -> float:
        flips = [self.flip() for _ in range(40)]
        return float(np.median(np.diff(flips[10:])))

    def prepare(self, scene: Scene) -> None:
        """Get a scene ready, outside the timed part. Stimuli are reused, or memory would grow."""
        size = self.stimulus_size
        self._prepared = [
            self._polygon(index, shape, size)
            if isinstance(shape, Polygon)
            else self._picture(shape)
            for index, shape in enumerate(scene)
        ]

    def _polygon(self, index: int, shape: Polygon, size: float) -> Any:
        while len(self._polygons) <= index:
            self._polygons.append(
                self._visual.ShapeStim(
                    self._window,
                    fillColor=shape.fill,
                    lineColor=None,
                    lineWidth=0,
                    colorSpace="hex",
                    autoLog=False,
                )
            )
            self._pool_holds.append(None)
        stimulus = self._polygons[index]
        if self._pool_holds[index] != shape:
            stimulus.vertices = np.array(shape.points) * size
            stimulus.fillColor = shape.fill
            self._pool_holds[index] = shape
        return stimulus

    def _picture(self, shape: Gabor | Picture) -> Any:
        if self._image is None:
            self._image = self._visual.ImageStim(self._window, interpolate=True, autoLog=False)
        if self._image_holds != shape:
            pixels = pixels_of(shape)
            self._image.image = pixels
            self._image.size = np.array(pixels.size) / max(pixels.size) * self.stimulus_size
            self._image_holds = shape
        return self._image

    def draw_background(self, colour: str) -> None:
        self._backdrop.fillColor = colour
        self._backdrop.draw()

    def draw_scene(self) -> None:
        for stimulus in self._prepared:
            stimulus.draw()

    def text(self, text: str, background: str, y: float = 0) -> Any:
        """A text stimulus, ready to draw. Each is made once."""
        key = (text, ink_for(background), y)
        if key not in self._texts:
            self._texts[key] = self._visual.TextStim(
                self._window,
                text=text,
                font=self._font.family,
                fontFiles=[str(self._font.path)],
                color=ink_for(background),
                colorSpace="hex",
                pos=(0, y),
                height=self._display.text_size,
                wrapWidth=min(0.92 * self.width, 1.3),
                languageStyle=self._display.direction,
                autoLog=False,
            )
        return self._texts[key]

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
                fresh.append(Press(key.name, float(key.tDown)))
        # Until the keyboard is known to work, the window's own Escape is the only way out.
        if self._latest_press:
            self._escapes.clear()
        elif self._escapes and self.now() > self._escapes[0] + _KEYBOARD_LAG:
            fresh.append(Press("escape", self._escapes.pop(0)))
        # PsychoPy keeps every log message, even those that it does not print.
        self._log.flush()
        self._log.root.flushed.clear()
        return fresh
