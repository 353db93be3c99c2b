"""The fonts of figures: finding those that users' names need, and embedding them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from ...study.errors import listed

logger = logging.getLogger("sortal")

_LAYOUT_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "kern"]


def fonts_for(text: str) -> list[str]:
    """The font files that a figure with this text needs. Warns of what none of them has."""
    if text.isascii():
        return []
    from matplotlib import font_manager

    lacking = {character for character in text if character > "~" and character.isprintable()}
    lacking -= _characters_in(font_manager.findfont("DejaVu Sans"))
    fonts, lacking = _covering(frozenset(lacking)) if lacking else ([], set())
    if lacking:
        logger.warning(
            f"No installed font has {listed(sorted(lacking), 10)}, so the PDF and PNG figures show "
            "boxes there. Install one, such as Noto Sans for that script, and run this again."
        )
    return fonts


@cache
def _covering(characters: frozenset[str]) -> tuple[list[str], set[str]]:
    """A few installed fonts that between them have these characters, and those that none has."""
    from matplotlib import font_manager

    # macOS's LastResort has a box for every character.
    paths = [path for path in font_manager.findSystemFonts() if "LastResort" not in path]
    plainest_first = sorted(paths, key=lambda path: (len(Path(path).name), path))
    offers = {path: _characters_in(path) & characters for path in plainest_first}
    fonts, lacking = [], set(characters)
    while any(offer & lacking for offer in offers.values()):
        fonts.append(max(offers, key=lambda path: len(offers[path] & lacking)))
        lacking -= offers[fonts[-1]]
    return fonts, lacking


def _characters_in(path: str) -> set[str]:
    from matplotlib import ft2font

    try:
        font = ft2font.FT2Font(path)
    except (OSError, RuntimeError):
        return set()
    return set(map(chr, font.get_charmap())) if font.scalable else set()


def families_of(fonts: Sequence[str]) -> list[str]:
    """matplotlib's `font.family`, with these files as fallbacks."""
    from matplotlib import font_manager

    for path in fonts:
        font_manager.fontManager.addfont(path)
    return ["sans-serif", *(font_manager.get_font(path).family_name for path in fonts)]


@contextmanager
def embedding_only_glyphs() -> Iterator[None]:
    """A PDF places each glyph itself, so it needs no layout tables in its fonts. Trimming them is
    slow, and matplotlib has no setting that leaves them out."""
    from fontTools.subset import Options

    usual = Options().drop_tables
    Options._drop_tables_default = [*usual, *_LAYOUT_TABLES]
    try:
        yield
    finally:
        Options._drop_tables_default = usual
