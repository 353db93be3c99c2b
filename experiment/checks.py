"""Checks, before anyone sits down, that a design's items, trials and texts can be shown."""

from collections.abc import Iterator
from pathlib import Path

from ..stimuli.appearance import Appearance
from ..stimuli.fonts import Font, font_of
from ..stimuli.generators.base import generator_of
from ..stimuli.looks.base import Look, look_of, looks_of
from ..stimuli.ordering import why_unorderable
from ..study.design.logged import reserved_in
from ..study.design.mistakes import DesignError, Mistakes, gathered, require_none
from ..study.design.phases import Phase
from ..study.design.presentation import Texts
from ..study.design.schema import Design, PhaseVersion
from ..study.design.texts import texts_of
from ..study.design.values import applies, condition_name
from ..study.errors import SortalError
from ..study.seeds import random_stream
from .added_columns import added_columns
from .scanner import objections_to_scanning
from .second_tasks.base import SecondTask, second_task_of
from .trial_kinds.base import TrialKind, kinds_of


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
        require_none(gathered(*(_check_trials(design, version) for version in design.versions())))
        require_none(_check_added_columns(design))
    except DesignError as error:
        raise SortalError(f"{path}, {error}") from None
    return appearance


def _check_trials(design: Design, version: PhaseVersion) -> Mistakes:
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
        if (count := len(kind.responses())) and len(phase.keys) not in (0, count):
            yield DesignError(f"{place}.keys", f"it has {count} responses. List a key for each.")
        if kind.width() > 1 and any(look.is_heard for look in _looks_in(design, phase)):
            yield DesignError(
                f"{place}.trial",
                'sounds cannot stand side by side. Use a pair with shown = "in turn".',
            )
    second_task = second_task_of(phase, f"{place}.second_task")
    if second_task and (objection := second_task.objection(design, phase)):
        yield DesignError(f"{place}.second_task", objection)
    if second_task and len(phase.keys or design.keys) < 2:
        yield DesignError(f"{place}.keys", "the second task needs two. List them.")
    if design.is_scanned(phase):
        for objection in objections_to_scanning(design, phase):
            yield DesignError(place, objection)
    for condition in conditions if phase.later_settings() else ():
        rng, name = random_stream(0), condition_name(condition)
        block = next(generator.blocks(phase, condition, generator.variants[0], 0, rng))
        if objection := why_unorderable(block, phase):
            setting = "max_run" if phase.max_run else "order"
            raise DesignError(f"{place}.{setting}", f"for {name}, {objection}")
        for kind in kinds:
            if objection := kind.objection_to(block, design, phase):
                yield DesignError(f"{place}.trial", objection)


def _looks_in(design: Design, phase: Phase) -> list[Look]:
    assert design.stimulus is not None
    sets = [phase.stimulus] if phase.stimulus else design.stimulus.sets
    return [look_of(design, Path(), stimulus) for stimulus in sets]


def _check_added_columns(design: Design) -> Mistakes:
    taken = {*design.factors, *design.dimensions, *design.tags, *reserved_in(design)}
    for name in taken & added_columns(design).keys():
        yield DesignError(
            "phases", f"these trials log a column '{name}', and so does the design. Rename yours."
        )


def tasks_of(phase: Phase) -> list[TrialKind | SecondTask]:
    """The phase's kinds of trial, and any second task."""
    return [*kinds_of(phase), *filter(None, [second_task_of(phase)])]


def every_text(design: Design) -> Iterator[str]:
    yield from (entry.text for entry in texts_of(design))
    yield from design.shown_labels or design.labels
    yield from (label for phase in design.phases for label in phase.labels)
    if design.runnable:
        for version in design.versions():
            yield from (text for task in tasks_of(version.phase) for text in task.texts())
        yield design.scanner.text if design.scanner else ""
        yield from (word for look in looks_of(design, Path()) for word in look.words())


def checked_font(design: Design, folder: Path) -> Font:
    # Where the font lacks the letters of a page's own English words, the page uses another.
    built_in = {text for name, text in Texts() if Texts.model_fields[name].exclude_if}
    used = {sign for text in set(every_text(design)) - built_in for sign in text if sign > " "}
    return font_of(design, folder, used)
