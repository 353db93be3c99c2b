"""A design's texts, filled in for one participant, and the font that shows them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from matplotlib import font_manager, ft2font

from ..study.design.items import path_in_study
from ..study.design.schema import Design
from ..study.errors import SortalError, listed
from ..study.storage.record import Assignment
from ..study.trial import Response, Trial


@dataclass(frozen=True)
class Wording:
    design: Design
    assignment: Assignment

    @property
    def labels_by_key(self) -> dict[str, str]:
        """In the order of the keys, from left to right."""
        labels = {key: label for label, key in self.assignment.keys.items()}
        return {key: labels[key] for key in self.design.keys}

    def about(self, text: str, label: str) -> str:
        key, name = self.assignment.keys[label], self.assignment.names[label]
        return text.replace("{key}", key.upper()).replace("{label}", name)

    def reminders(self) -> list[str]:
        return [
            self.about(self.design.texts.reminder, label) for label in self.labels_by_key.values()
        ]

    def page(self, text: str) -> str:
        return text.replace("{keys}", "\n".join(self.reminders()))

    def feedback(self, trial: Trial, response: Response) -> str:
        texts = self.design.texts
        if not trial.feedback:
            return "" if response.label else texts.too_slow
        verdict = texts.correct if response.label == trial.label else texts.wrong
        verdict = self.about(verdict, trial.label)
        return verdict if response.label else f"{texts.too_slow} {verdict}"


def every_text(design: Design) -> Iterator[str]:
    yield from (text for _, text in design.texts)
    yield from (phase.instructions for phase in design.phases)
    yield from design.labels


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
