"""Pictures of a design's stimuli, by condition and category."""

from collections.abc import Iterator
from typing import Any

from PIL import Image, ImageOps

from ...experiment.planning import plan_trials
from ...stimuli.appearance import Appearance
from ...stimuli.generators.base import generator_of
from ...stimuli.raster import render
from ...study.design.schema import Condition, Design, condition_name
from ...study.trial import Trial
from .document import Gallery

_PIXELS = 208


def distinct_trials(design: Design, condition: Condition) -> dict[tuple[str, str], list[Trial]]:
    """The distinct items of one person's first blocks, by phase and label."""
    groups: dict[tuple[str, str], dict[Any, Trial]] = {
        (phase.name, label): {} for phase in design.phases for label in (*design.labels, "")
    }
    for trial in plan_trials(design, condition, generator_of(design).variants[0], design.seed):
        if trial.block == 1:
            item = (trial.context, *trial.features.values(), *trial.tags.values())
            groups[trial.phase, trial.label][item] = trial
    return {key: [found[item] for item in sorted(found)] for key, found in groups.items() if found}


def _picture(design: Design, appearance: Appearance, trial: Trial) -> Image.Image:
    colours = dict(zip(design.contexts, design.context_colours, strict=True))
    background = colours.get(trial.context, design.display.background)
    inner = render(appearance.scene(trial.features, trial.tags), background, _PIXELS - 16)
    return ImageOps.expand(inner, 8, background)


def every_item(design: Design, appearance: Appearance, condition: Condition) -> Iterator[Gallery]:
    for (phase, label), trials in distinct_trials(design, condition).items():
        captions = (
            ", ".join(
                filter(
                    None,
                    [
                        *(f"{v:g}" if isinstance(v, float) else v for v in t.features.values()),
                        t.context,
                    ],
                )
            )
            for t in trials
        )
        pictures = [
            (_picture(design, appearance, t), text)
            for t, text in zip(trials, captions, strict=True)
        ]
        yield Gallery(f"{phase}: {label or 'no label'}", pictures)


def examples(design: Design, appearance: Appearance) -> Iterator[Gallery]:
    """A few items of each category, for each condition."""
    each = max(1, 6 // len(design.labels))
    for condition in design.conditions[:8]:
        by_label = {
            label: trials
            for (_, label), trials in reversed(distinct_trials(design, condition).items())
        }
        pictures = [
            (_picture(design, appearance, trial), ", ".join(filter(None, [label, trial.context])))
            for label in design.labels
            for trial in by_label.get(label, [])[:: -(-len(by_label.get(label, "-")) // each)]
        ]
        yield Gallery(f"Example stimuli: {condition_name(condition)}.", pictures)
