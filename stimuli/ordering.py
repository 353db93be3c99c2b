"""A participant's planned trials: every block that they could need, each balanced and shuffled."""

from dataclasses import replace

import numpy as np

from ..study.design.items import items_for
from ..study.design.schema import Condition, Design, Item, Phase, matches
from ..study.seeds import random_stream
from ..study.trial import Trial
from .generators.chips import diagnostic_name, draw_chip, exemplar_types


def plan_trials(
    design: Design, condition: Condition, diagnostic: int | None, seed: int
) -> list[Trial]:
    plan = []
    for phase in design.phases:
        assert phase.block is not None and phase.max_trials is not None
        rng = random_stream(seed, "sequence", phase.name)
        items = _items_as_shown(design, phase, condition, seed) if design.items else []
        trials: list[Trial] = []
        while len(trials) < phase.max_trials:
            if design.chips:
                block = _chip_block(design, phase, condition, diagnostic, rng)
            else:
                block = [_trial(item, phase) for item in items] * (phase.block // len(items))
            number = len(trials) // phase.block + 1
            trials += [replace(block[index], block=number) for index in rng.permutation(len(block))]
        plan += trials[: phase.max_trials]
    return plan


def _trial(item: Item, phase: Phase) -> Trial:
    return Trial(phase.name, 0, item.features, item.context, item.label, phase.feedback, item.tags)


def _chip_block(
    design: Design,
    phase: Phase,
    condition: Condition,
    diagnostic: int | None,
    rng: np.random.Generator,
) -> list[Trial]:
    assert phase.block is not None
    types = exemplar_types(design, condition, diagnostic)
    tags = {"diagnostic": diagnostic_name(condition, diagnostic)}
    return [
        Trial(
            phase.name,
            0,
            draw_chip(design, condition, values, rng),
            "",
            label,
            phase.feedback,
            tags,
        )
        for label, values in types * (phase.block // len(types))
    ]


def _items_as_shown(design: Design, phase: Phase, condition: Condition, seed: int) -> list[Item]:
    assert design.items is not None
    pattern = design.items.shuffle_contexts
    if pattern is not None and matches(pattern, condition):
        rows = _with_shuffled_contexts(
            design.items.rows, condition, random_stream(seed, "contexts")
        )
        design = design.model_copy(update={"items": design.items.model_copy(update={"rows": rows})})
    return items_for(design, phase, condition)


def _with_shuffled_contexts(
    rows: tuple[Item, ...], condition: Condition, rng: np.random.Generator
) -> tuple[Item, ...]:
    """Permute contexts within each label, so that context alone says no more about the label."""
    groups: dict[tuple[str, tuple[str, ...]], list[int]] = {}
    for index, item in enumerate(rows):
        if item.label and item.context and matches(item.condition, condition):
            groups.setdefault((item.label, item.phases), []).append(index)
    shuffled = list(rows)
    for indices in groups.values():
        for index, donor in zip(indices, rng.permutation(indices), strict=True):
            shuffled[index] = rows[index].model_copy(update={"context": rows[donor].context})
    return tuple(shuffled)
