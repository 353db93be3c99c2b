"""Finding the font that a design names."""

from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

from matplotlib import font_manager, ft2font

from ..study.design.items import path_in_study
from ..study.design.schema import Design
from ..study.errors import SortalError, listed


@dataclass(frozen=True)
class Font:
    family: str
    path: Path


def font_of(design: Design, folder: Path, characters: Set[str] = frozenset()) -> Font:
    """The design's font. Raises `SortalError` if it is missing or lacks one of the characters."""
    name, place = design.display.font, f"{folder / 'study.toml'}, display.font"
    cure = "Install one that does, or put a .ttf file in the study's folder and name that."
    try:
        if name.lower().endswith((".ttf", ".otf", ".ttc")):
            path = path_in_study(folder, name)
        else:
            path = _installed(name)
        face = ft2font.FT2Font(str(path))
    except (OSError, RuntimeError, ValueError):
        raise SortalError(
            f"{place}: no font '{name}' was found. Name an installed font, or a .ttf file in the "
            "study's folder."
        ) from None
    if lacking := sorted(characters - set(map(chr, face.get_charmap()))):
        raise SortalError(f"{place}: '{name}' cannot show {listed(lacking, 10)}. {cure}")
    return Font(face.family_name, path)


def _installed(family: str) -> Path:
    wanted = font_manager.FontProperties(family=[family])
    try:
        return Path(font_manager.findfont(wanted, fallback_to_default=False))
    except ValueError:
        # matplotlib's list is cached, and may be older than the font.
        return Path(font_manager.FontManager().findfont(wanted, fallback_to_default=False))
