"""Blocked random assignment to conditions.

The session records are the only state. Each station balances its own participants, so folders
from offline computers can be copied together with nothing to merge.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..study.design.schema import Design
from ..study.design.values import Condition, matches
from ..study.seeds import random_stream
from ..study.storage.record import Slot


def free_slots(
    design: Design,
    seed: int,
    station: str,
    held: Iterable[Slot],
    vacated: Iterable[Slot],
    given: Condition | None = None,
) -> Iterator[Slot]:
    """The slots to give out, in order: vacated ones, then blocks with one of every condition.

    A slot is a condition and a place within it. `given` keeps only the slots of those groups.
    """
    conditions = design.groups
    cells = {
        frozenset(condition.items()): n
        for n, condition in enumerate(conditions)
        if matches(given or {}, condition)
    }
    taken: dict[int, set[int]] = defaultdict(set)

    def claim(slot: Slot) -> bool:
        cell = cells.get(frozenset(slot.condition.items()))
        if slot.station != station or cell is None:
            return False
        places = taken[cell]
        free = slot.place not in places
        places.add(slot.place)
        return free

    for slot in held:
        claim(slot)
    yield from filter(claim, sorted(vacated, key=lambda slot: slot.place))
    for place in itertools.count():
        if all(place in taken[cell] for cell in cells.values()):
            continue
        order = random_stream(seed, "allocation", station, place).permutation(len(conditions))
        block = (Slot(condition=conditions[cell], station=station, place=place) for cell in order)
        yield from filter(claim, block)
