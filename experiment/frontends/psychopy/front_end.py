"""Showing a screen in the window, and telling which key press counts."""

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ....stimuli.scene import Scene, box, moved
from ....stimuli.sounds import Samples, samples_of
from ....study.design.schema import Design
from ....study.design.texts import texts_of
from ....study.errors import SortalError
from ...checks import tasks_of
from ...screen import (
    FIXATION,
    MARK_SIZE,
    QUIT_KEY,
    ROW_GAP,
    Caption,
    Input,
    Page,
    Screen,
    caption_heights,
    leaves_room_for_texts,
)
from ...wording import Wording
from .event_port import EventPort
from .page_reader import PageReader
from .speaker import Speaker
from .window import Drawable, Window

_LATE = 1.5  # frame periods


class WindowFrontEnd:
    def __init__(
        self,
        window: Window,
        design: Design,
        folder: Path,
        speaker: Speaker | None = None,
        port: EventPort | None = None,
    ) -> None:
        self._window, self._page_reader = window, PageReader(window, design, folder, speaker)
        self._speaker, self._port = speaker, port
        self._heights = caption_heights(window.stimulus_size, design.display.text_size)
        self._text_size, self._last_ended = design.display.text_size, window.now()

    def show(self, screen: Screen) -> Input:
        """Show it until one of its keys goes down after its onset, or its time runs out."""
        window = self._window
        draw, samples = self._prepare(screen), samples_of(screen.sound) if screen.sound else None
        if screen.seconds == 0:
            return Input()
        ahead = 1.5 * window.frame_period  # what is drawn now comes a frame later
        due = None if screen.scheduled_at is None else window.opened + screen.scheduled_at

        def n_changes(now: float, start: float) -> int:
            return sum(now + ahead >= start + change.after for change in screen.changes)

        draw(n_drawn := 0 if due is None else n_changes(window.now(), due))
        flipped = window.flip()
        onset = self._begin(screen, samples, flipped)
        start = due or (self._last_ended if screen.from_response else onset)
        end = math.inf if screen.seconds is None else start + screen.seconds
        # A deadline runs in full, to miss no response, unless the next screen has its own time.
        leave = end if screen.inputs and due is None else end - ahead
        given, changed = Input("", None, round(onset - window.opened, 6), 0), None
        while True:
            changed = changed or (round(flipped - window.opened, 6) if n_drawn else None)
            for key, pressed in window.presses():
                if key == QUIT_KEY or (key in screen.inputs and onset <= pressed <= end):
                    self._last_ended = pressed
                    self._send_key(screen, key)
                    return given._replace(key=key, rt=round(pressed - onset, 6), changed=changed)
            if flipped >= leave:
                self._last_ended = end
                return given._replace(changed=changed)
            draw(n_drawn := n_changes(flipped, due or onset))
            previous, flipped = flipped, window.flip()
            self._send(0)
            if flipped - previous > _LATE * max(window.frame_period, 1 / 240):
                given = given._replace(late_frames=(given.late_frames or 0) + 1)

    def _begin(self, screen: Screen, samples: Samples | None, flipped: float) -> float:
        """Play any sound and send any code. Gives the screen's onset."""
        onset = flipped
        if self._speaker and samples is not None:
            delay = self._speaker.play(samples)
            onset = self._window.now() + delay
            if self._port:  # so that the code marks the sound, and not its picture
                time.sleep(max(0, delay))
        elif self._speaker and screen.event == FIXATION:
            self._speaker.stop()
        self._send(screen.event.code if screen.event else 0)
        return onset

    def _send_key(self, screen: Screen, key: str) -> None:
        if screen.event and key in screen.inputs:
            self._send(screen.event.first_key_code + list(screen.inputs).index(key))

    def _send(self, code: int) -> None:
        if self._port:
            self._port.send(code)

    def read(self, page: Page) -> Input:
        self._send(0)
        return self._page_reader.read(page)

    def _prepare(self, screen: Screen) -> Callable[[int], None]:
        """Do the slow part of drawing, for this screen and those that must follow without delay.

        Gives a quick function that draws the screen after so many of its changes.
        """
        window, screens = self._window, list(_with_followers(screen))
        scenes = [[self._placed(one, scene) for scene in _scenes_of(one)] for one in screens]
        window.prepare([scene for several in scenes for scene in several], screen.background)
        captions = [[self._caption(caption, one) for caption in one.captions] for one in screens]
        frames = [window.drawables(scene, screen.background) + captions[0] for scene in scenes[0]]

        def draw(n_changes: int) -> None:
            window.draw_background(screen.background)
            for stimulus in frames[n_changes]:
                stimulus.draw()

        return draw

    def _caption(self, caption: Caption, screen: Screen) -> Drawable:
        behind = caption.band.colour if caption.band else screen.background
        y = self._heights[caption.place]
        if caption.is_row:
            return self._window.row(caption.text.split(ROW_GAP), ROW_GAP, behind, y)
        return self._window.text(caption.text, behind, y)

    def _placed(self, screen: Screen, scene: Scene) -> Scene:
        """The scene in window heights, with any feedback band added."""
        placed = moved(scene, 0, 0, self._window.stimulus_size)
        for text, place, band, _ in screen.captions:
            if band:
                y, size = self._heights[place], self._text_size
                text_width = min(self._window.text_extent(text)[0], self._window.width - 6 * size)
                beside = text_width / 2 + 2 * size
                placed += (box(0, y, self._window.width, 3 * size, band.colour),)
                for x in (-beside, beside):
                    placed += moved(band.mark, x, y, MARK_SIZE * size)
        return placed


def _with_followers(screen: Screen | None) -> Iterator[Screen]:
    while screen:
        yield screen
        screen = screen.next_screen


def _scenes_of(screen: Screen) -> list[Scene]:
    return [screen.scene, *(change.scene for change in screen.changes)]


def check_fit(window: Window, wording: Wording) -> None:
    """Refuse a design whose stimulus or texts would run off this screen."""
    design = wording.design
    if not leaves_room_for_texts(window.stimulus_size, design.display.text_size):
        raise SortalError(
            f"study.toml, display.size: the stimulus would be {window.stimulus_size:.2f} of the "
            "window's height, which leaves no room for the texts. Make it smaller."
        )
    texts = [(text.setting, text.text) for text in texts_of(design) if text.is_on_trials]
    for phase, _, place in design.versions():
        kinds = tasks_of(phase)
        texts += [(f"{place}.trial", text) for kind in kinds for text in kind.texts()]
        if (width := max(kind.width() for kind in kinds)) * window.stimulus_size > window.width:
            raise SortalError(
                f"study.toml, {place}.trial: it is {width:g} stimuli wide, which does not fit "
                "on the screen. Lower display.size."
            )
    for setting, text in texts:
        width, height = window.text_extent(wording.page(text)) if text else (0, 0)
        if width > window.width or height > 1:
            raise SortalError(
                f"study.toml, {setting}: the text does not fit on the screen. Shorten it, break "
                "its lines, or lower display.text_size."
            )
