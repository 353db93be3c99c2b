"""Checks that need the item table, once it is loaded."""

from collections.abc import Sequence

from ..errors import listed
from .items import better_answers, items_for
from .logged import ONLY_ABOUT_PEOPLE, reserved_in
from .mistakes import (
    DesignError,
    Mistakes,
    gathered,
    unknown,
)
from .phase_checks import check_catches, check_criterion
from .phases import Phase
from .schema import Design, Item
from .values import MOST_TRIALS, condition_name


def check_item_use(design: Design) -> Mistakes:
    taken = reserved_in(design) - ONLY_ABOUT_PEOPLE
    taken |= {*design.between, *design.within, *design.dimensions}
    for tag in design.tags:
        if tag in taken:
            yield DesignError("items", f"another column is named '{tag}'. Rename the items' one.")
    if design.items is None:
        return
    if not any(map(design.lists_items_of, design.phases)) or any(
        not item.phases and len(design.generators) > 1 for item in design.items.rows
    ):
        raise DesignError(
            "items",
            f"beside [{design.generators[0]}], each row of {design.items.file} must name its "
            "phase. Fill in its `phase` column, or remove one of the two sections.",
        )
    for phase, conditions, place in design.versions():
        if not design.lists_items_of(phase):
            continue
        if phase.block and phase.block > MOST_TRIALS:
            counts = sorted({len(items_for(design, phase, condition)) for condition in conditions})
            yield DesignError(
                f"{place}.block",
                f"the conditions have {listed(counts, 8)} items, so the least block that shows "
                f"each equally often has {phase.block:,} trials, and the limit is {MOST_TRIALS:,}. "
                "Give the conditions the same number of items.",
            )
            continue
        yield from check_criterion(design, phase, place)
        yield from check_catches(phase, place)
        for condition in conditions:
            where = f"phase '{phase.name}' ({condition_name(condition)}) in {design.items.file}"
            items = items_for(design, phase, condition)
            if found := gathered(_check_items(design, phase, items, place, where)):
                yield from found
                break  # the other conditions would mostly say the same


def _check_items(
    design: Design, phase: Phase, items: Sequence[Item], place: str, where: str
) -> Mistakes:
    if not items:
        raise DesignError(place, f"there is no item for {where}. Add its rows.")
    if (phase.feedback or phase.criterion) and not all(item.label for item in items):
        raise DesignError(
            place,
            f"feedback and criteria need labels, and an item of {where} has none. "
            "Give it a label, or name its phase.",
        )
    given = (item.label for item in items if item.label)
    yield from unknown(place, given, phase.labels or design.labels, f"a label of {where}")
    if phase.criterion and not all(better_answers(design, items)):
        yield DesignError(
            f"{place}.criterion",
            f"an item of {where} has two labels equally often, so no answer to it can be scored. "
            "Remove the criterion, or change the frequencies.",
        )
    spans_blocks = phase.order == "fixed" and len(items) % (phase.block or 1) == 0
    if phase.block and phase.block % len(items) and not spans_blocks:
        sizes = listed(len(items) * times for times in (1, 2, 3))
        yield DesignError(
            f"{place}.block",
            f"{phase.block} trials cannot show the {len(items)} items of {where} equally "
            f"often. Use {sizes}, ..., or remove the line.",
        )
