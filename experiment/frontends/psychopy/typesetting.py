"""Markdown as lines of pixels. PsychoPy's own text has no styles, and no way to turn a page."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
from markdown_it.token import Token
from matplotlib import ft2font
from PIL import Image, ImageDraw, ImageFont

from ....stimuli.raster import pixels_of
from ....stimuli.scene import Picture
from ....study.design.items import path_in_study
from ....study.design.markdown import file_of, tokens_of

_SPARE_FONT = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf"
_LINE_HEIGHT, _PARAGRAPH_GAP, _INDENT, _PICTURE_HEIGHT = 1.35, 0.65, 1.6, 11  # in text sizes
_HEADING_SIZES = {"h1": 1.35, "h2": 1.15}
_SLANT = 0.2
_RIGHT_TO_LEFT_MARK = "\u200f"


class Style(NamedTuple):
    size: float = 1  # relative to plain text
    is_bold: bool = False
    is_italic: bool = False


PLAIN = Style()
Span = tuple[str, Style]


class Strip(NamedTuple):
    """A line or a picture, which is never split between sheets."""

    image: Image.Image
    gap: int = 0  # above it, in pixels


def in_visual_order(text: str, direction: str) -> str:
    """One line's characters from left to right, with Arabic letters in their joined forms."""
    has_own_direction = any(unicodedata.bidirectional(sign) in ("R", "AL") for sign in text)
    if direction == "LTR" or (not has_own_direction and any(map(str.isalnum, text))):
        return text
    from arabic_reshaper import ArabicReshaper
    from bidi.algorithm import get_display

    if direction == "Arabic":
        settings = {"delete_harakat": False, "shift_harakat_position": True}
        text = ArabicReshaper(configuration=settings).reshape(text)
    return str(get_display(text, base_dir="R")).replace(_RIGHT_TO_LEFT_MARK, "")


@cache
def _characters_of(font: Path) -> frozenset[str]:
    return frozenset(map(chr, ft2font.FT2Font(str(font)).get_charmap()))


@cache
def _face(font: Path, pixels: int) -> ImageFont.FreeTypeFont:
    # The basic layout is the one that Pillow has on every system.
    return ImageFont.truetype(str(font), pixels, layout_engine=ImageFont.Layout.BASIC)


class Typesetter:
    """`size` is that of plain text. It and all other lengths are in pixels."""

    def __init__(self, font: Path, size: int, direction: str, ink: str, folder: Path) -> None:
        self._font, self.size, self._direction = font, size, direction
        self._ink, self._folder = ink, folder

    def left_of(self, start: int, width: int, room: int) -> int:
        """The left edge of something that begins `start` from the side where reading begins."""
        return start if self._direction == "LTR" else room - start - width

    def width_of(self, text: str, style: Style = PLAIN) -> int:
        shown = in_visual_order(text, self._direction)
        return round(self._face_for(shown, style).getlength(shown))

    def plain(self, text: str, width: int, style: Style = PLAIN, ink: str = "") -> list[Strip]:
        """Lines of a text in which no character has a special meaning."""
        lines = self._wrapped([(text, style)], width)
        return [Strip(self._line(line, width, 0, ink or self._ink)) for line in lines]

    def markdown(self, text: str, width: int) -> list[Strip]:
        strips, style, marker = list[Strip](), PLAIN, ""
        counts: list[int | None] = []  # for each open list, the number of its next item
        for token in tokens_of(text):
            if token.type in ("bullet_list_open", "ordered_list_open"):
                counts.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
            elif token.type in ("bullet_list_close", "ordered_list_close"):
                counts.pop()
            elif token.type == "list_item_open":
                marker = "•" if counts[-1] is None else f"{counts[-1]}."
                marker += "" if self._direction == "LTR" else _RIGHT_TO_LEFT_MARK
                counts[-1] = None if counts[-1] is None else counts[-1] + 1
            elif token.type == "heading_open":
                style = Style(_HEADING_SIZES.get(token.tag, 1), is_bold=True)
            elif token.type == "inline":
                indent = min(round(_INDENT * self.size) * len(counts), width // 2)
                lines = [*self._paragraph(token, style, width, indent, marker)]
                gap = round(_PARAGRAPH_GAP * self.size / (2 if counts else 1))
                strips += [Strip(line, 0 if row else gap) for row, line in enumerate(lines)]
                style, marker = PLAIN, ""
        return strips

    def _paragraph(
        self, inline: Token, style: Style, width: int, indent: int, marker: str
    ) -> Iterator[Image.Image]:
        pieces = _pieces(inline.children or (), style)
        for is_picture, run in itertools.groupby(pieces, lambda piece: isinstance(piece, str)):
            if is_picture:
                yield from (self._picture(str(file), width) for file in run)
                continue
            spans = [span for span in run if not isinstance(span, str)]
            for line in self._wrapped(spans, width - indent):
                image = self._line(line, width, indent, self._ink)
                if marker:
                    start = max(0, indent - self.width_of(f"{marker} "))
                    image.alpha_composite(self._line([(marker, PLAIN)], width, start, self._ink))
                marker = ""
                yield image

    def _picture(self, file: str, width: int) -> Image.Image:
        picture = pixels_of(Picture(path_in_study(self._folder, file)))
        scale = min(width / picture.width, _PICTURE_HEIGHT * self.size / picture.height)
        picture = picture.resize([max(1, round(scale * side)) for side in picture.size])
        image = Image.new("RGBA", (width, picture.height))
        image.paste(picture, ((width - picture.width) // 2, 0))
        return image

    def _wrapped(self, spans: Sequence[Span], width: int) -> list[list[Span]]:
        lines, used = [list[Span]()], 0
        for text, style in spans:
            for word in re.findall(r"\n|[^ \n]+ *| +", text):
                fits = self.width_of(word.rstrip(), style) <= width
                # A script without spaces is broken between its characters.
                for piece in [word] if fits else word:
                    if piece == "\n" or used + self.width_of(piece.rstrip(), style) > width:
                        lines, used = [*lines, []], 0
                    if piece != "\n":
                        lines[-1].append((piece, style))
                        used += self.width_of(piece, style)
        return lines

    def _line(self, line: Sequence[Span], width: int, start: int, ink: str) -> Image.Image:
        tallest = max((style.size for _, style in line), default=1) * self.size
        image = Image.new("RGBA", (width, round(_LINE_HEIGHT * tallest)))
        for style, spans in itertools.groupby(line, lambda span: span[1]):
            text = "".join(words for words, _ in spans)
            shown, length = in_visual_order(text, self._direction), self.width_of(text, style)
            mask, baseline = Image.new("L", image.size), round(tallest)
            pen, face = ImageDraw.Draw(mask), self._face_for(shown, style)
            # A font is one file, so bold and italic letters are made from the plain ones.
            for shift in range(1 + style.is_bold * max(1, round(face.size / 20))):
                x = self.left_of(start, length, width) + shift
                pen.text((x, baseline), shown, 255, face, anchor="ls")
            if style.is_italic:
                shear = (1, _SLANT, -_SLANT * baseline, 0, 1, 0)
                mask = mask.transform(
                    mask.size, Image.Transform.AFFINE, shear, Image.Resampling.BILINEAR
                )
            layer = Image.new("RGBA", image.size, ink)
            layer.putalpha(mask)
            image.alpha_composite(layer)
            start += length
        return image

    def _face_for(self, text: str, style: Style) -> ImageFont.FreeTypeFont:
        has_letters = set(text.strip()) <= _characters_of(self._font)
        return _face(self._font if has_letters else _SPARE_FONT, round(style.size * self.size))


def _pieces(tokens: Sequence[Token], style: Style) -> Iterator[Span | str]:
    """Styled words, and the files of pictures. A link cannot be followed, so it is spelt out."""
    address = ""
    for token in tokens:
        if token.tag == "strong":
            style = style._replace(is_bold=token.nesting > 0)
        elif token.tag == "em":
            style = style._replace(is_italic=token.nesting > 0)
        elif token.type == "link_open" and not token.hidden and token.markup != "autolink":
            address = str(token.attrs["href"]).removeprefix("mailto:")
        elif token.type == "link_close" and address:
            yield f" ({address})", style
            address = ""
        elif token.type == "image":
            yield file_of(token)
        elif token.tag != "a":
            yield ("\n" if token.tag == "br" else token.content), style
