"""Screens and pages as JSON for the player. Each shape, picture and screen is sent once."""

import io
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from ....stimuli.raster import pixels_of
from ....stimuli.scene import Gabor, Noise, Picture, Polygon, Scene, Shape, Word, ink_for, moved
from ....stimuli.sounds import Sound, wav_of
from ....study.design.items import path_in_study
from ....study.design.markdown import html_of
from ....study.design.presentation import Timing
from ...answers import objections_to
from ...screen import (
    FIXATION,
    MARK_SIZE,
    MOST_TYPED,
    ROW_GAP,
    Caption,
    Page,
    Screen,
    caption_heights,
)
from ...screen_builder import ScreenBuilder

Json = dict[str, Any]
Source = Picture | Noise | Sound  # a file that the player fetches

_LARGEST_PICTURE = 1600  # pixels
_LEFT_TO_RIGHT, _RIGHT_TO_LEFT, _END_OF_RUN = "\u2066", "\u2067", "\u2069"  # Unicode's isolates


class Numbered:
    """Gives each distinct value its place in a list."""

    def __init__(self) -> None:
        self.values: list[Json] = []
        self._places: dict[str, int] = {}

    def place_of(self, value: Json) -> int:
        place = self._places.setdefault(json.dumps(value), len(self.values))
        if place == len(self.values):
            self.values.append(value)
        return place


class Drawings:
    """Pictures are numbered in the order of their first use, so no name gives a category away."""

    def __init__(self, builder: ScreenBuilder) -> None:
        self._builder, self._display = builder, builder.design.display
        self._heights = caption_heights(self._display.size, self._display.text_size)
        self._shapes, self._screens, self._pages = Numbered(), Numbered(), Numbered()
        self._scenes: dict[tuple[Scene, str, float], list[int]] = {}
        self.pictures: dict[Source, int] = {}

    def as_json(self) -> Json:
        lists = {"shapes": self._shapes, "screens": self._screens, "pages": self._pages}
        return {name: numbered.values for name, numbered in lists.items()}

    def screen(self, screen: Screen, timing: Timing | None = None) -> int:
        """Give `timing` if it follows a key press, since a late press shortens a mask."""
        ink, size = ink_for(screen.background), self._display.size
        scene = self._scene(screen.scene, ink, size)
        found: Json = {"background": screen.background, "scene": scene}
        found["captions"] = [self._caption(text, ink) for text in screen.captions]
        if screen.seconds is not None:
            found |= {"seconds": screen.seconds, "from_response": screen.from_response}
        if screen.changes:
            found["changes"] = [[at, self._scene(later, ink, size)] for at, later in screen.changes]
        if timing and timing.stimulus and screen.scene == (Noise(),):
            found["mask"] = {"stimulus": timing.stimulus, "seconds": timing.mask}
        if screen.sound:
            found["sound"] = self.pictures.setdefault(screen.sound, len(self.pictures))
        if screen.event == FIXATION:
            found["begins_trial"] = True
        return self._screens.place_of(found)

    def page(self, page: Page) -> int:
        found: Json = {"html": self.html(page.text), "key": page.key, "number": page.number}
        if page.sound:
            found["sound"] = self.pictures.setdefault(page.sound, len(self.pictures))
        if question := page.question:
            texts, is_number = self._builder.design.texts, question.kind == "number"
            hints = [texts.type_number] * is_number + [texts.may_skip] * question.optional
            found["question"] = {
                "kind": question.kind,
                "choices": question.choices,
                "ends": [question.low, question.high],
                "optional": question.optional,
                "limits": question.range,
                "most_typed": MOST_TYPED,
                "hint": " ".join(hints),
                "objections": objections_to(question, texts),
                "expected": page.expected,
                "shortcuts": page.shortcuts,
            }
        return self._pages.place_of(found)

    def html(self, markdown: str) -> str:
        def attributes_of(file: str) -> dict[str, str]:
            assert self._builder.appearance is not None
            picture = Picture(path_in_study(self._builder.appearance.folder, file))
            return {"data-picture": str(self.pictures.setdefault(picture, len(self.pictures)))}

        return html_of(markdown, attributes_of)

    def _caption(self, caption: Caption, ink: str) -> Json:
        text, place, band, is_row = caption
        if is_row and self._display.direction != "LTR":
            parts = (f"{_RIGHT_TO_LEFT}{part}{_END_OF_RUN}" for part in text.split(ROW_GAP))
            text = _LEFT_TO_RIGHT + ROW_GAP.join(parts) + _END_OF_RUN
        found: Json = {"text": text, "ink": ink_for(band.colour) if band else ink}
        found |= {"y": self._heights[place], "room": 1 if place == "middle" else 0.2}
        if band:
            mark = self._scene(band.mark, ink, MARK_SIZE * self._display.text_size)
            found["band"] = {"colour": band.colour, "mark": mark}
        return found

    def _scene(self, scene: Scene, ink: str, size: float) -> list[int]:
        if (places := self._scenes.get((scene, ink, size))) is None:
            places = [self._shape(shape, ink) for shape in moved(scene, 0, 0, size)]
            self._scenes[scene, ink, size] = places
        return places

    def _shape(self, shape: Shape, ink: str) -> int:
        if isinstance(shape, Polygon):
            corners = [round(value, 5) for point in shape.points for value in point]
            return self._shapes.place_of({"polygon": corners, "fill": shape.fill})
        found: Json = {"x": shape.x, "y": shape.y, "size": shape.size}
        if isinstance(shape, Word):
            found |= {"word": shape.text, "ink": ink}
        elif isinstance(shape, Gabor):
            found["gabor"] = [shape.frequency, shape.orientation, shape.contrast]
        else:
            source = Picture(shape.path) if isinstance(shape, Picture) else Noise()
            found["picture"] = self.pictures.setdefault(source, len(self.pictures))
            found["aspect"] = getattr(shape, "aspect", 1)
        return self._shapes.place_of(found)


def picture_file(source: Source) -> bytes:
    """Its pixels alone, without the file's name or any notes inside it."""
    if isinstance(source, Sound):
        return wav_of(source)
    changed = source.path.stat().st_mtime_ns if isinstance(source, Picture) else 0
    return _encoded(source, changed)


@lru_cache(maxsize=500)
def _encoded(source: Picture | Noise, changed: int) -> bytes:
    image, buffer = pixels_of(source).copy(), io.BytesIO()
    image.thumbnail((_LARGEST_PICTURE, _LARGEST_PICTURE))
    image.info.clear()
    path = source.path if isinstance(source, Picture) else Path()
    if path.suffix.lower() in (".jpg", ".jpeg"):  # as PNG, a photograph is ten times the size
        image.convert("RGB").save(buffer, "JPEG", quality=95)
    else:
        image.save(buffer, "PNG")
    return buffer.getvalue()
