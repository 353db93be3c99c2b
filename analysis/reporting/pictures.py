"""Pictures of a design's stimuli, by condition and category."""

from collections.abc import Iterator
from typing import Any

from PIL import Image, ImageOps

from ...experiment.planning import plan_trials
from ...stimuli.appearance import Appearance
from ...stimuli.generators.base import generator_of
from ...study.design.logged import POSITION
from ...study.design.schema import Design
from ...study.design.values import Condition, condition_name
from ...study.trial import Trial
from .document import Gallery

_PIXELS = 208
_MOST_GENERATED = 12  # pictures of a category whose items are generated
_MOST_NAMED = 8  # dimensions in a caption


def distinct_trials(design: Design, condition: Condition) -> dict[tuple[str, str], list[Trial]]:
    """The distinct items of one person's first blocks, by phase and label."""
    groups: dict[tuple[str, str], dict[Any, Trial]] = {
        (phase.name, label): {} for phase in design.phases for label in (*design.all_labels, "")
    }
    for trial in plan_trials(design, condition, generator_of(design).variants[0], design.seed):
        if trial.block == 1:
            facts = (
                trial.context,
                *trial.features.values(),
                *(trial.tags.get(name, "") for name in design.tags),
            )
            groups[trial.phase, trial.label][tuple((fact == "", fact) for fact in facts)] = trial
    return {key: [found[item] for item in sorted(found)] for key, found in groups.items() if found}


def _picture(
    design: Design, appearance: Appearance, trial: Trial, condition: Condition
) -> Image.Image:
    """If a session's problems each have their own look, the conditions take the looks in turn."""
    colours = dict(zip(design.contexts, design.context_colours, strict=True))
    background, tags = colours.get(trial.context, design.display.background), trial.tags
    if len(appearance.sets) > 1:
        tags = tags | {POSITION: str(1 + design.conditions.index(condition) % len(appearance.sets))}
    scene = appearance.scene(trial.features, tags, trial.phase)
    return ImageOps.expand(appearance.picture(scene, background, _PIXELS - 16), 8, background)


def captioned(design: Design) -> tuple[str, ...]:
    """The columns whose values stand under a picture."""
    has_too_many = len(design.dimensions) > _MOST_NAMED
    return design.tags if design.tags and has_too_many else (*design.dimensions,)


def _caption(design: Design, trial: Trial) -> str:
    values = [(trial.features | trial.tags).get(name, "") for name in captioned(design)]
    words = [f"{value:g}" if isinstance(value, float) else value for value in values]
    return ", ".join(filter(None, [*words, trial.context]))


def _evenly_spaced(trials: list[Trial], most: int) -> list[Trial]:
    return trials[:: -(-len(trials) // most)]


def every_item(design: Design, appearance: Appearance, condition: Condition) -> Iterator[Gallery]:
    """A gallery for each phase and label: all the items if they are listed, or else a sample."""
    for (phase, label), trials in distinct_trials(design, condition).items():
        shown = (
            trials
            if design.lists_items_of(design.phase(phase))
            else _evenly_spaced(trials, _MOST_GENERATED)
        )
        pictures = [
            (_picture(design, appearance, trial, condition), _caption(design, trial))
            for trial in shown
        ]
        yield Gallery(f"{phase}: {label or 'no label'}", pictures)


def examples(design: Design, appearance: Appearance) -> Iterator[Gallery]:
    """A few items of each category, for each condition."""
    per_label = max(1, 6 // len(design.labels))
    for condition in design.conditions[:8]:
        by_label = {
            label: trials
            for (_, label), trials in reversed(distinct_trials(design, condition).items())
            if not trials[0].role
        }
        pictures = [
            (
                _picture(design, appearance, trial, condition),
                ", ".join(filter(None, [label, trial.context])),
            )
            for label in design.labels
            if label in by_label
            for trial in _evenly_spaced(by_label[label], per_label)
        ]
        yield Gallery(f"Example stimuli: {condition_name(condition)}.", pictures)
