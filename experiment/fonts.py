"""The font that shows a design's texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from matplotlib import font_manager, ft2font

from ..study.design.items import path_in_study
from ..study.design.schema import Design
from ..study.errors import SortalError, listed
from .trial_kinds.base import kinds_of


def every_text(design: Design) -> Iterator[str]:
    yield from (text for _, text in design.texts)
    yield from (phase.instructions for phase in design.phases)
    yield from design.labels
    yield from (text for kind in kinds_of(design).values() for text in kind.texts())


@dataclass(frozen=True)
class Font:
    family: str
    path: Path


def checked_font(design: Design, folder: Path) -> Font:
    """The design's font, if it can be found and has every character of the texts."""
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
    used = {character for text in every_text(design) for character in text if character > " "}
    if lacking := sorted(used - set(map(chr, face.get_charmap()))):
        raise SortalError(f"{place}: '{name}' cannot show {listed(lacking, 10)}. {cure}")
    return Font(face.family_name, path)


def _installed(family: str) -> Path:
    wanted = font_manager.FontProperties(family=[family])
    try:
        return Path(font_manager.findfont(wanted, fallback_to_default=False))
    except ValueError:
        # matplotlib's list is cached, and may be older than the font.
        return Path(font_manager.FontManager().findfont(wanted, fallback_to_default=False))
