"""A page as the window shows it: as many sheets as its text needs, with options and buttons."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from ....study.design.pages import Question
from ....study.design.schema import Design
from ....study.design.texts import scale_ends
from ...answers import objections_to
from ...screen import BACK_KEY, CONTINUE_KEY, ENTER_KEY, Page
from .typesetting import Strip, Style, Typesetter

_SMALL, _LARGEST_TEXT = Style(0.8), 0.045  # the second in window heights
_MOST_IN_ONE_COLUMN, _LINES_TO_TYPE = 8, 5

Box = tuple[int, int, int, int]
Target = int | str
"""What a click can hit: an option's index, or the key that a button stands for."""


class Palette(NamedTuple):
    paper: str
    ink: str
    faint: str
    accent: str
    alert: str


_LIGHT = Palette("#ffffff", "#1b1f24", "#57606a", "#0b57d0", "#b3261e")
_DARK = Palette("#1b1f24", "#f0f2f4", "#b1b8c0", "#8ab4f8", "#ffb4ab")


class Row(NamedTuple):
    """Text, some options side by side, or the field to type in."""

    strip: Strip
    options: Sequence[tuple[int, int, int]] = ()  # the index, left edge and width of each
    is_field: bool = False


class Sheets:
    """`size` is in pixels, and `window_height` is the whole window's in those pixels."""

    def __init__(
        self,
        page: Page,
        design: Design,
        font: Path,
        folder: Path,
        size: tuple[int, int],
        window_height: int,
    ) -> None:
        display, self._texts, self._page, self._size = design.display, design.texts, page, size
        is_dim = max(bytes.fromhex(display.background[1:])) < 80  # as for eyes used to the dark
        self._colours = _DARK if is_dim else _LIGHT
        unit = self._unit = round(min(display.text_size, _LARGEST_TEXT) * window_height)
        self._type = Typesetter(font, unit, display.direction, self._colours.ink, folder)
        self._margin = round(1.4 * unit)
        self._width = size[0] - 2 * self._margin
        objections = objections_to(page.question, design.texts).values() if page.question else ()
        self._top, self._buttons_top = round(2.6 * unit), size[1] - round(2.6 * unit)
        notes = [self._note(text, "") for text in (self._hint(), design.texts.go_on, *objections)]
        bottom = self._buttons_top - max(note.height for note in notes) - unit // 2
        rows = [Row(strip) for strip in self._type.markdown(page.text, self._width)]
        rows += self._answer_rows(page.question) if page.question else []
        self._sheets = _in_sheets(rows, bottom - self._top)

    def __len__(self) -> int:
        return len(self._sheets)

    def asks_on(self, sheet: int) -> bool:
        return any(row.options or row.is_field for row in self._sheets[sheet])

    def sheet_of(self, option: int) -> int:
        return next(
            number
            for number, rows in enumerate(self._sheets)
            if any(index == option for row in rows for index, _, _ in row.options)
        )

    def _hint(self) -> str:
        texts, question = self._texts, self._page.question
        if question is None:
            return texts.go_on if self._page.key == CONTINUE_KEY else ""
        typing = texts.type_text if question.kind == "text" else texts.type_number
        hint = texts.choose if question.choices else typing
        return f"{hint} {texts.may_skip}" if question.optional else hint

    def _note(self, text: str, ink: str) -> Image.Image:
        return _stacked(self._type.plain(text, self._width, _SMALL, ink))

    def _answer_rows(self, question: Question) -> list[Row]:
        unit, width = self._unit, self._width
        if not question.choices:
            n_lines = _LINES_TO_TYPE if question.kind == "text" else 1
            height = n_lines * self._type.plain("", width)[0].image.height + unit
            return [Row(Strip(Image.new("RGBA", (width, height)), unit), is_field=True)]
        rows, labels = list[Row](), list(question.choices)
        if question.low or question.high:
            ends = self._type.plain(scale_ends(question, "  …  "), width)
            rows.append(Row(Strip(_stacked(ends), unit // 2)))
        if shortcuts := self._page.shortcuts:
            labels = [
                f"{text} ({key.upper()})" for text, key in zip(labels, shortcuts, strict=True)
            ]
        mark, widest = round(1.7 * unit), max(map(self._type.width_of, labels))
        is_grid = question.kind == "scale" or len(labels) > _MOST_IN_ONE_COLUMN
        n_columns = min(len(labels), max(1, width // (mark + widest + unit // 2))) if is_grid else 1
        cell = width // n_columns
        for first in range(0, len(labels), n_columns):
            words = [
                _stacked(self._type.plain(label, cell - mark))
                for label in labels[first : first + n_columns]
            ]
            image = Image.new("RGBA", (width, max(text.height for text in words) + unit // 2))
            options = []
            for column, text in enumerate(words):
                left = self._type.left_of(column * cell + mark, text.width, width)
                image.paste(text, (left, unit // 4))
                left = self._type.left_of(column * cell, cell, width)
                options.append((first + column, left, cell))
            rows.append(Row(Strip(image, 0 if first else unit // 2), options))
        return rows

    def draw(
        self, sheet: int, answer: str = "", objection: str = ""
    ) -> tuple[Image.Image, dict[Target, Box]]:
        """`answer` is what has been typed, or the number of the selected option."""
        colours, unit, margin = self._colours, self._unit, self._margin
        image, targets = Image.new("RGBA", self._size, colours.paper), dict[Target, Box]()
        self._draw_heading(image, sheet)
        y = self._top
        for place, (strip, options, is_field) in enumerate(self._sheets[sheet]):
            y += strip.gap if place else 0
            for index, left, width in options:
                targets[index] = margin + left, y, margin + left + width, y + strip.image.height
                self._draw_option(image, targets[index], answer == str(index + 1))
            if is_field:
                self._draw_field(image, y, strip.image.height, answer)
            image.alpha_composite(strip.image, (margin, y))
            y += strip.image.height
        is_last = self.asks_on(sheet) or sheet == len(self) - 1
        note = self._note(self._hint() if is_last else self._texts.go_on, colours.faint)
        note = self._note(objection, colours.alert) if objection else note
        image.alpha_composite(note, (margin, self._buttons_top - note.height - unit // 3))
        if sheet or self._page.can_go_back:
            targets[BACK_KEY] = self._draw_button(image, self._texts.back, is_main=False)
        if self._page.key == CONTINUE_KEY or not is_last:
            targets[ENTER_KEY] = self._draw_button(image, self._texts.next, is_main=True)
        return image.convert("RGB"), targets

    def _draw_heading(self, image: Image.Image, sheet: int) -> None:
        """The title, a bar for the place among these pages, and the sheet's number."""
        colours, unit, width = self._colours, self._unit, self._width
        count = f"{sheet + 1}/{len(self)}" if len(self) > 1 else ""
        for text, is_first in ((self._texts.title, True), (count, False)):
            length = min(self._type.width_of(text, _SMALL) + 2, width)
            words = self._type.plain(text, length, _SMALL, colours.faint)[0].image
            left = self._type.left_of(0 if is_first else width - length, length, width)
            image.alpha_composite(words, (self._margin + left, round(0.6 * unit)))
        (number, n_pages), top = self._page.number, round(1.9 * unit)
        done = round(width * (number - 1 + (sheet + 1) / len(self)) / n_pages)
        left, pen = self._margin + self._type.left_of(0, done, width), ImageDraw.Draw(image)
        pen.line((self._margin, top, self._margin + width, top), colours.faint)
        if n_pages * len(self) > 1:
            pen.line((left, top, left + done, top), colours.accent, max(2, unit // 7))

    def _draw_option(self, image: Image.Image, box: Box, is_selected: bool) -> None:
        (left, top, right, _), unit, colours = box, self._unit, self._colours
        side = round(0.9 * unit)
        # Pillow draws circles with rough edges, so it is drawn large and shrunk.
        circle = Image.new("RGBA", (100, 100), colours.paper)
        pen = ImageDraw.Draw(circle)
        pen.ellipse((2, 2, 97, 97), None, colours.accent if is_selected else colours.faint, 9)
        if is_selected:
            pen.ellipse((24, 24, 75, 75), colours.accent)
            ImageDraw.Draw(image).rounded_rectangle(box, unit // 4, None, colours.accent, 2)
        x = left + self._type.left_of(round(0.45 * unit), side, right - left)
        image.paste(circle.resize((side, side), Image.Resampling.LANCZOS), (x, top + unit // 2))

    def _draw_field(self, image: Image.Image, top: int, height: int, typed: str) -> None:
        left, unit = self._margin, self._unit
        box = left, top, left + self._width, top + height - 1
        ImageDraw.Draw(image).rounded_rectangle(box, unit // 4, None, self._colours.accent, 2)
        lines = self._type.plain(f"{typed[-600:]}_", self._width - unit)[-_LINES_TO_TYPE:]
        shown = _stacked(lines[-((height - unit) // lines[0].image.height) :])
        image.alpha_composite(shown, (left + unit // 2, top + unit // 2))

    def _draw_button(self, image: Image.Image, label: str, *, is_main: bool) -> Box:
        colours, unit = self._colours, self._unit
        length = min(self._type.width_of(label) + 2, self._width // 2 - 2 * unit)
        words = self._type.plain(label, length, ink=colours.paper if is_main else colours.accent)
        width, top = length + 2 * unit, self._buttons_top
        start = self._width - width if is_main else 0
        left = self._margin + self._type.left_of(start, width, self._width)
        box = left, top, left + width, top + round(1.9 * unit)
        fill = colours.accent if is_main else None
        ImageDraw.Draw(image).rounded_rectangle(box, unit // 3, fill, colours.accent, 2)
        image.alpha_composite(words[0].image, (left + unit, top + round(0.3 * unit)))
        return box


def _stacked(strips: Sequence[Strip]) -> Image.Image:
    height = sum(strip.image.height for strip in strips)
    image, y = Image.new("RGBA", (strips[0].image.width, height)), 0
    for strip in strips:
        image.paste(strip.image, (0, y))
        y += strip.image.height
    return image


def _in_sheets(rows: Sequence[Row], room: int) -> list[list[Row]]:
    sheets, used = [list[Row]()], 0
    for row in rows:
        used += row.strip.image.height + (row.strip.gap if sheets[-1] else 0)
        if used > room and sheets[-1]:
            sheets.append([])
            used = row.strip.image.height
        sheets[-1].append(row)
    return sheets
