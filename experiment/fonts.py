"""Checking that a design's font can show its texts."""

from collections.abc import Iterator
from pathlib import Path

from ..stimuli.fonts import Font, font_of
from ..stimuli.looks.base import looks_of
from ..study.design.schema import Design
from ..study.design.texts import texts_of
from .trial_kinds.base import kinds_of


def every_text(design: Design) -> Iterator[str]:
    yield from (each.text for each in texts_of(design))
    yield from design.shown_labels or design.labels
    yield from (label for phase in design.phases for label in phase.labels)
    if design.runnable:
        yield from (
            text
            for each in design.versions()
            for kind in kinds_of(each.phase)
            for text in kind.texts()
        )
        yield from (word for look in looks_of(design, Path()) for word in look.words())


def checked_font(design: Design, folder: Path) -> Font:
    used = {character for text in every_text(design) for character in text if character > " "}
    return font_of(design, folder, used)
