"""Counterbalancing of keys, names, colours, features and order, by a person's slot."""

import math
from collections.abc import Sequence

from ..stimuli.appearance import exchangeable
from ..stimuli.generators.base import Random, generator_of
from ..study.design.schema import Design
from ..study.design.values import Condition
from ..study.seeds import random_stream
from ..study.storage.record import Assignment, Slot


def counterbalance(design: Design, seed: int, slot: Slot) -> Assignment:
    variants = generator_of(design).variants
    rotated = {"keys": design.keys, "labels": design.labels, "colours": design.contexts}
    counts = [len(variants)] + [
        max(len(values), 1) if name in design.counterbalance else 1
        for name, values in rotated.items()
    ]
    rng = random_stream(seed, "counterbalance", slot.station, *sorted(slot.condition.values()))
    variant, key_turn, name_turn, colour_turn = (
        int(rng.permutation(count)[choice])
        for count, choice in zip(counts, balanced_combination(slot.place, counts), strict=True)
    )
    shown = design.shown_labels or design.labels
    names = dict(zip(design.labels, _rotated(shown, name_turn), strict=True))
    key_of_name = dict(zip(shown, _rotated(design.keys, key_turn), strict=True))
    colours = _rotated(design.context_colours, colour_turn)
    return Assignment(
        names=names,
        keys={label: key_of_name[name] for label, name in names.items()},
        colours=dict(zip(design.contexts, colours, strict=True)),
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


def _rotated(values: tuple[str, ...], steps: int) -> tuple[str, ...]:
    return values[steps:] + values[:steps]


def _balanced_choice(seed: int, slot: Slot, count: int, *purpose: str) -> tuple[int, Random]:
    """One of `count` choices, and a random stream that a round of `count` people shares.

    Each choice comes once in a round. Each purpose has its own shuffle, so none are confounded.
    """
    group = [slot.station, *sorted(map(":".join, slot.condition.items()))]
    rng = random_stream(seed, "dealt", *purpose, *group, slot.place // count)
    return int(rng.permutation(count)[slot.place % count]), rng


def _order_of_problems(design: Design, seed: int, slot: Slot) -> tuple[Condition, ...]:
    if not design.within:
        return ()
    problems = design.problems
    orders = williams_orders(len(problems))
    choice, _ = _balanced_choice(seed, slot, len(orders), "order")
    return tuple(problems[number] for number in orders[choice])


def williams_orders(count: int) -> list[list[int]]:
    """A Williams square: each number is equally often in each position and after each other."""
    first = [(step + 1) // 2 if step % 2 else -step // 2 for step in range(count)]
    orders = [[(number + shift) % count for number in first] for shift in range(count)]
    return orders if count % 2 == 0 else orders + [order[::-1] for order in orders]


def _exchanges(design: Design, seed: int, slot: Slot) -> dict[str, str]:
    """Which feature shows each dimension. Over a round of people this is a Latin square."""
    drawn_as: dict[str, str] = {}
    for names in exchangeable(design) if "dimensions" in design.counterbalance else ():
        turn, rng = _balanced_choice(seed, slot, len(names), "dimensions", *names)
        shuffled = tuple(names[index] for index in rng.permutation(len(names)))
        drawn_as |= zip(names, _rotated(shuffled, turn), strict=True)
    return drawn_as


def _turns(design: Design, seed: int, slot: Slot) -> dict[str, int]:
    """How far each dimension's values are rotated. A continuous one is forwards or reversed."""
    return {
        name: _balanced_choice(seed, slot, len(dimension.values) or 2, "values", name)[0]
        for name, dimension in design.dimensions.items()
        if "values" in design.counterbalance
    }
