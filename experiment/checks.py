"""Checks, before anyone sits down, that a design's items, trials and texts can be shown."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from ..stimuli.appearance import Appearance
from ..stimuli.fonts import Font, font_of
from ..stimuli.generators.base import generator_of
from ..stimuli.looks.base import looks_of
from ..stimuli.ordering import why_unorderable
from ..study.design.mistakes import DesignError
from ..study.design.presentation import Texts
from ..study.design.schema import Design, PhaseVersion
from ..study.design.texts import texts_of
from ..study.design.values import applies, condition_name
from ..study.errors import SortalError
from ..study.seeds import random_stream
from .trial_kinds.base import kinds_of


def checked_appearance(design: Design, folder: Path) -> Appearance:
    """Refuses a design whose items cannot be made, drawn or presented."""
    path = folder / "study.toml"
    if not design.runnable:
        raise SortalError(
            f"{path} describes imported data, and has no stimuli to show. Start a study that can "
            "be run with `sortal new`."
        )
    try:
        appearance = Appearance(design, folder)
        generator_of(design).check(appearance)
        for version in design.versions():
            _check_trials(design, version)
    except DesignError as error:
        raise SortalError(f"{path}, {error}") from None
    return appearance


def _check_trials(design: Design, version: PhaseVersion) -> None:
    phase, conditions, place = version
    kinds, generator = kinds_of(phase, f"{place}.trial"), generator_of(design, phase)
    read = tuple(
        page
        for page in phase.instructions
        if any(applies(page.only, group) for group in conditions)
    )
    for kind in kinds:
        if objection := kind.objection(design, phase.model_copy(update={"instructions": read})):
            raise DesignError(f"{place}.trial" if phase.trial else place, objection)
    for condition in conditions if phase.later_settings() else ():
        rng, name = random_stream(0), condition_name(condition)
        block = next(generator.blocks(phase, condition, generator.variants[0], 0, rng))
        if objection := why_unorderable(block, phase):
            setting = "max_run" if phase.max_run else "order"
            raise DesignError(f"{place}.{setting}", f"for {name}, {objection}")
        for kind, item in itertools.product(kinds, block):
            if objection := kind.objection_to(item, design, phase):
                raise DesignError(f"{place}.trial", objection)


def every_text(design: Design) -> Iterator[str]:
    yield from (entry.text for entry in texts_of(design))
    yield from design.shown_labels or design.labels
    yield from (label for phase in design.phases for label in phase.labels)
    if design.runnable:
        for version in design.versions():
            yield from (text for kind in kinds_of(version.phase) for text in kind.texts())
        yield from (word for look in looks_of(design, Path()) for word in look.words())


def checked_font(design: Design, folder: Path) -> Font:
    # Where the font lacks the letters of a page's own English words, the page uses another.
    built_in = {text for name, text in Texts() if Texts.model_fields[name].exclude_if}
    used = {sign for text in set(every_text(design)) - built_in for sign in text if sign > " "}
    return font_of(design, folder, used)
