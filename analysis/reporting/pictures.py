"""Pictures of a design's stimuli, by condition and category."""

from collections.abc import Iterator, Sequence
from typing import Any

from PIL import Image, ImageOps

from ...experiment.planning import plan_trials
from ...stimuli.appearance import Appearance
from ...stimuli.generators.base import generator_of
from ...study.design.logged import POSITION
from ...study.design.schema import Design
from ...study.design.values import Condition, Pattern, applies, condition_name
from ...study.trial import Trial
from .document import Gallery
from .procedure import named_conditions

_PIXELS = 208
_MOST_GENERATED = 12  # pictures of a category whose items are generated
_MOST_NAMED = 8  # dimensions in a caption
_MOST_COMPARED, _MOST_EXAMPLES = 16, 24  # conditions, and pictures in the Method


def some_conditions(
    conditions: list[Condition], most: int, patterns: Sequence[Pattern] = ()
) -> list[Condition]:
    """All of them if they are few. Otherwise one that fits each pattern, and one with each level,
    as far as there is room, in the design's order."""
    if len(conditions) <= most:
        return conditions
    levels = dict.fromkeys(pair for condition in conditions for pair in condition.items())
    chosen = {0}
    of_levels: list[Pattern] = [{name: (level,)} for name, level in levels]
    for pattern in [*patterns, *of_levels]:
        known = {name: wanted for name, wanted in pattern.items() if name in conditions[0]}
        if len(chosen) < most and not any(applies(known, conditions[place]) for place in chosen):
            chosen.add(next(n for n, cell in enumerate(conditions) if applies(known, cell)))
    chosen |= set([place for place in range(most) if place not in chosen][: most - len(chosen)])
    return [conditions[place] for place in sorted(chosen)]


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


def _look_of(design: Design, appearance: Appearance, condition: Condition) -> int:
    """If a session's problems each have their own look, the problems take the looks in turn."""
    problem = {name: condition[name] for name in design.repeated}
    return design.problems.index(problem) % len(appearance.sets)


def _picture(
    design: Design, appearance: Appearance, trial: Trial, condition: Condition
) -> Image.Image:
    colours = dict(zip(design.contexts, design.context_colours, strict=True))
    background, tags = colours.get(trial.context, design.display.background), trial.tags
    if len(appearance.sets) > 1:
        tags = tags | {POSITION: str(1 + _look_of(design, appearance, condition))}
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
        names = dict(zip(design.labels, design.shown_labels, strict=False))
        caption = f"{phase}: {label or 'no label'}"
        caption += f", which people read as “{names[label]}”" if label in names else ""
        if not design.lists_items_of(design.phase(phase)):
            caption += f" (examples: {len(shown)} of the {len(trials)} generated for one block)"
        yield Gallery(caption, pictures)


def examples(design: Design, appearance: Appearance) -> Iterator[Gallery]:
    """First one gallery with every category, in each set of conditions that has its own items or
    look. Then more items for each such set, if there are several."""
    compared = some_conditions(design.conditions, _MOST_COMPARED)
    alike: dict[str, tuple[dict[str, list[Trial]], list[Condition]]] = {}
    for condition in compared:
        found = distinct_trials(design, condition)
        by_label = {
            label: trials for (_, label), trials in reversed(found.items()) if not trials[0].role
        }
        items = {label: by_label[label] for label in design.labels if label in by_label}
        looks = [[(trial.features, trial.context) for trial in trials] for trials in items.values()]
        key = repr([[*items], looks, _look_of(design, appearance, condition)])
        alike.setdefault(key, (items, []))[1].append(condition)
    sets = [*alike.values()]

    def pictures(place: int, most: int, whose: str) -> Iterator[tuple[Image.Image, str]]:
        items, conditions = sets[place]
        for label, trials in items.items():
            turned = trials[place % len(trials) :] + trials[: place % len(trials)]
            for trial in _evenly_spaced(turned, max(1, most // len(design.labels))):
                name = ", ".join(filter(None, [label, trial.context]))
                yield _picture(design, appearance, trial, conditions[0]), name + whose

    names = [
        named_conditions(design, conditions)
        if len(compared) == len(design.conditions)
        else f" ({condition_name(conditions[0])})"
        for _, conditions in sets
    ]
    n_shown = min(len(sets), max(1, _MOST_EXAMPLES // len(design.labels)))
    is_partial = n_shown < len(sets) or len(compared) < len(design.conditions)
    caption = f"Example stimuli of each category{', in some of the conditions' * is_partial}."
    if len(appearance.sets) > 1:
        caption += " The look went with a problem's position, not with its condition."
    yield Gallery(
        caption,
        [
            picture
            for place in range(n_shown)
            for picture in pictures(place, 6 // n_shown, names[place] if len(sets) > 1 else "")
        ],
    )
    for place, name in enumerate(names[:8] if len(sets) > 1 else ()):
        yield Gallery(f"Example stimuli{name}.", [*pictures(place, 6, "")])
