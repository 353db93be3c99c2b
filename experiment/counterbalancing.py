"""How each person meets the design. It follows from their place within their group."""

import math
from collections.abc import Sequence
from typing import TypeVar

from ..stimuli.appearance import exchangeable
from ..stimuli.generators.base import Random, generator_of
from ..study.design.schema import Design
from ..study.design.values import Condition
from ..study.seeds import random_stream
from ..study.storage.record import Assignment, Slot

T = TypeVar("T")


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
    shown = design.shown_labels or design.labels
    names = dict(zip(design.labels, _turned(shown, name_turn), strict=True))
    key_of_name = dict(zip(shown, _turned(design.keys, key_turn), strict=True))
    return Assignment(
        names=names,
        keys={label: key_of_name[name] for label, name in names.items()},
        colours=dict(
            zip(design.contexts, _turned(design.context_colours, colour_turn), strict=True)
        ),
        diagnostic=variants[variant],
        problems=_order_of_problems(design, seed, slot),
        drawn_as=_exchanges(design, seed, slot),
        turns=_turns(design, seed, slot),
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


def _dealt(seed: int, slot: Slot, count: int, *purpose: str) -> tuple[int, Random]:
    """One of so many choices, each of which comes once in every round of as many people, and a
    stream that the round shares. Rounds are shuffled apart, so no two purposes go together."""
    whose = [slot.station, *sorted(map(":".join, slot.condition.items()))]
    rng = random_stream(seed, "dealt", *purpose, *whose, slot.place // count)
    return int(rng.permutation(count)[slot.place % count]), rng


def _order_of_problems(design: Design, seed: int, slot: Slot) -> tuple[Condition, ...]:
    if not design.within:
        return ()
    problems = design.problems
    orders = williams_orders(len(problems))
    return tuple(problems[each] for each in orders[_dealt(seed, slot, len(orders), "order")[0]])


def williams_orders(count: int) -> list[list[int]]:
    """Each number comes equally often in each position, and after each other number."""
    first = [(step + 1) // 2 if step % 2 else -step // 2 for step in range(count)]
    orders = [[(each + shift) % count for each in first] for shift in range(count)]
    return orders if count % 2 == 0 else orders + [each[::-1] for each in orders]


def _exchanges(design: Design, seed: int, slot: Slot) -> dict[str, str]:
    """A round is a random Latin square: each dimension takes each feature once."""
    drawn_as: dict[str, str] = {}
    for names in exchangeable(design) if "dimensions" in design.counterbalance else ():
        turn, rng = _dealt(seed, slot, len(names), "dimensions", *names)
        shuffled = tuple(names[index] for index in rng.permutation(len(names)))
        drawn_as |= zip(names, _turned(shuffled, turn), strict=True)
    return drawn_as


def _turns(design: Design, seed: int, slot: Slot) -> dict[str, int]:
    """A continuous dimension has two: forwards and reversed."""
    return {
        name: _dealt(seed, slot, len(dimension.values) or 2, "values", name)[0]
        for name, dimension in design.dimensions.items()
        if "values" in design.counterbalance
    }
