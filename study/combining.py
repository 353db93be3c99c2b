"""Several datasets with one design, as one."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

from .dataset import Dataset
from .design.changes import design_changes, incompatibility
from .design.checks import check_design
from .design.mistakes import DesignError, own_settings
from .design.schema import Design
from .errors import SortalError, listed
from .storage.record import Slot
from .storage.session import Session


def combine(datasets: Mapping[str, Dataset], factor: str = "study") -> Dataset:
    """Each dataset's name becomes a level of a new factor, and goes before its people's IDs."""
    parts = {str(name): dataset for name, dataset in datasets.items()}
    if len(parts) < 2:
        raise SortalError(
            'Name two or more datasets, as in combine({"lab": first, "web": second}).'
        )
    (first_name, first), *others = parts.items()
    notices = [
        notice for name, other in others for notice in _compared(first_name, first, name, other)
    ]

    def widened(design: Design) -> Design:
        return design.model_copy(update={"factors": {**design.factors, factor: tuple(parts)}})

    design = widened(first.design)
    if factor in first.design.factors or factor in design.tags:
        raise SortalError(f"These studies have a '{factor}' already. Name another factor.")
    try:
        own_settings(Design, design.model_dump(), "")
        check_design(design)
    except DesignError as error:
        raise SortalError(f"The studies cannot be combined: {error}") from None

    def moved(session: Session, name: str) -> Session:
        own = widened(session.design) if session.design.runnable else design
        slot = _in_study(session.record.slot, factor, name)
        changes = {"participant": f"{name}-{session.participant}", "design": own, "slot": slot}
        return replace(session, record=session.record.model_copy(update=changes), design=own)

    named = parts.items()
    sessions = [moved(session, name) for name, each in named for session in each.sessions]
    if len({session.participant for session in sessions}) < len(sessions):
        raise SortalError("These names make two participants' IDs the same. Choose other names.")
    return Dataset(
        design,
        sessions,
        reduce(operator.or_, (each.longest for each in parts.values())),
        [(moved(one, name), why) for name, each in named for one, why in each.excluded],
        [_in_study(slot, factor, name) for name, each in named for slot in each.withdrawn],
        [*notices, *(f"{name}: {notice}" for name, each in named for notice in each.notices)],
    )


def _in_study(slot: Slot, factor: str, name: str) -> Slot:
    return slot.model_copy(update={"condition": {**slot.condition, factor: name}})


def _compared(first_name: str, first: Dataset, name: str, other: Dataset) -> list[str]:
    """Refuses what cannot be analysed together, and gives a notice of any other difference."""
    ours, theirs = first.design, other.design
    reason = incompatibility(ours, theirs) or incompatibility(theirs, ours)
    if first.simulated != other.simulated:
        reason = "one is simulated, and the other is not"
    elif (ours.runnable, ours.repeated, ours.tags) != (
        theirs.runnable,
        theirs.repeated,
        theirs.tags,
    ):
        reason = "their logs have different columns"
    elif not ours.runnable and ours.phases != theirs.phases:
        reason = "their phases have different blocks, criteria or caps"
    if reason:
        raise SortalError(
            f"'{first_name}' and '{name}' cannot be combined: {reason}. They need the same design."
        )
    changes = design_changes(ours, theirs.model_copy(update={"seed": ours.seed}))
    settings = ("analysis", "models", "exclude")
    changes += [
        f"[{each}] differs" for each in settings if getattr(ours, each) != getattr(theirs, each)
    ]
    return [f"From '{first_name}' to '{name}': {listed(changes, 8)}."] if changes else []
