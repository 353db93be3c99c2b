"""Blocked random assignment to conditions, and counterbalancing within each.

The session records are the only state. Each station balances its own participants, so folders
from offline computers can be copied together with nothing to merge.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from ..stimuli.generators.base import generator_of
from ..study.design.schema import Design
from ..study.seeds import random_stream
from ..study.storage.record import Assignment, Slot

T = TypeVar("T")


def free_slots(
    design: Design, seed: int, station: str, held: Iterable[Slot], vacated: Iterable[Slot]
) -> Iterator[Slot]:
    """The slots to give out, in order: vacated ones, then blocks with one of every condition."""
    conditions = design.conditions
    taken: dict[int, set[int]] = defaultdict(set)

    def claim(slot: Slot) -> bool:
        if slot.station != station or slot.condition not in conditions:
            return False
        places = taken[conditions.index(slot.condition)]
        free = slot.place not in places
        places.add(slot.place)
        return free

    for slot in held:
        claim(slot)
    yield from filter(claim, sorted(vacated, key=lambda slot: slot.place))
    for place in itertools.count():
        order = random_stream(seed, "allocation", station, place).permutation(len(conditions))
        block = (Slot(condition=conditions[cell], station=station, place=place) for cell in order)
        yield from filter(claim, block)


def counterbalance(design: Design, seed: int, slot: Slot) -> Assignment:
    variants = generator_of(design).variants
    sizes = {
        "keys": len(design.keys),
        "labels": len(design.labels),
        "colours": len(design.contexts),
    }
    sizes = {
        name: max(size, 1) if name in design.counterbalance else 1 for name, size in sizes.items()
    }
    counts = [len(variants), sizes["keys"], sizes["labels"], sizes["colours"]]
    rng = random_stream(seed, "counterbalance", slot.station, *sorted(slot.condition.values()))
    variant, key_turn, name_turn, colour_turn = (
        int(rng.permutation(count)[choice])
        for count, choice in zip(counts, balanced_combination(slot.place, counts), strict=True)
    )
    names = dict(zip(design.labels, _turned(design.labels, name_turn), strict=True))
    key_of_name = dict(zip(design.labels, _turned(design.keys, key_turn), strict=True))
    return Assignment(
        names=names,
        keys={label: key_of_name[name] for label, name in names.items()},
        colours=dict(
            zip(design.contexts, _turned(design.context_colours, colour_turn), strict=True)
        ),
        diagnostic=variants[variant],
    )


def balanced_combination(place: int, counts: Sequence[int]) -> list[int]:
    """The combination for a place. Every combination comes once a cycle, and each factor stays
    balanced to within one wherever the study stops."""
    choices, period = [], 1
    for count in counts:
        step = place % (period * count)
        choices.append((step + step // math.lcm(period, count)) % count)
        period *= count
    return choices


def _turned(values: tuple[T, ...], steps: int) -> tuple[T, ...]:
    return values[steps:] + values[:steps]
