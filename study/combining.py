"""Combining several datasets that have the same design."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

from .dataset import Dataset
from .design.changes import design_changes, incompatibility
from .design.checks import check_design
from .design.mistakes import DesignError, read_settings, require_none
from .design.schema import Design
from .errors import SortalError, listed
from .storage.record import Slot
from .storage.session import Session


def combine(datasets: Mapping[str, Dataset], factor: str = "study") -> Dataset:
    """Join datasets that have the same design, so that they can be analysed as one.

    `datasets` maps a name to each of two or more datasets. The names become the levels of a new
    between-subjects factor, called `factor`, and each is put before its participants' IDs.

    Returns a new `Dataset`. Raises `SortalError` if the labels, dimensions, factors or phases
    differ, or if one dataset is simulated and another is not. Smaller differences, such as in
    timing, are listed in the report.

    >>> from sortal.analysis import simulate_dataset
    >>> from sortal.study import combine
    >>> lab = simulate_dataset("custom", 2, jobs=1)
    >>> web = simulate_dataset("custom", 2, seed=2, jobs=1)
    >>> combine({"lab": lab, "web": web}, factor="site").people[["participant", "site"]]
      participant site
    0  lab-sim001  lab
    1  lab-sim002  lab
    2  web-sim001  web
    3  web-sim002  web
    """
    parts = {str(name): dataset for name, dataset in datasets.items()}
    if len(parts) < 2:
        raise SortalError(
            'Name two or more datasets, as in combine({"lab": first, "web": second}).'
        )
    (first_name, first), *others = parts.items()
    notices = [
        notice for name, other in others for notice in _differences(first_name, first, name, other)
    ]

    def with_factor(design: Design) -> Design:
        return design.model_copy(update={"factors": {**design.factors, factor: tuple(parts)}})

    design = with_factor(first.design)
    if factor in first.design.factors or factor in design.tags:
        raise SortalError(f"These studies have a '{factor}' already. Name another factor.")
    try:
        read_settings(Design, design.model_dump(), "")
        require_none(check_design(design))
    except DesignError as error:
        raise SortalError(f"The studies cannot be combined: {error}") from None

    def relabelled(session: Session, name: str) -> Session:
        new_design = with_factor(session.design) if session.design.runnable else design
        slot = _with_level(session.record.slot, factor, name)
        changes = {
            "participant": f"{name}-{session.participant}",
            "design": new_design,
            "slot": slot,
        }
        return replace(session, record=session.record.model_copy(update=changes), design=new_design)

    named = parts.items()
    sessions = [relabelled(session, name) for name, part in named for session in part.sessions]
    if len({session.participant for session in sessions}) < len(sessions):
        raise SortalError("These names make two participants' IDs the same. Choose other names.")
    return Dataset(
        design,
        sessions,
        reduce(operator.or_, (part.longest for part in parts.values())),
        [
            (relabelled(session, name), why)
            for name, part in named
            for session, why in part.excluded
        ],
        [_with_level(slot, factor, name) for name, part in named for slot in part.withdrawn],
        [*notices, *(f"{name}: {notice}" for name, part in named for notice in part.notices)],
    )


def _with_level(slot: Slot, factor: str, name: str) -> Slot:
    return slot.model_copy(update={"condition": {**slot.condition, factor: name}})


def _differences(first_name: str, first: Dataset, name: str, other: Dataset) -> list[str]:
    """Notices of how two designs differ. Raises if they cannot be analysed together."""
    ours, theirs = first.design, other.design
    reason = incompatibility(ours, theirs) or incompatibility(theirs, ours)
    if first.simulated != other.simulated:
        reason = "one is simulated, and the other is not"
    elif any(
        getattr(ours, key) != getattr(theirs, key) for key in ("runnable", "repeated", "tags")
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
        f"[{name}] differs" for name in settings if getattr(ours, name) != getattr(theirs, name)
    ]
    return [f"From '{first_name}' to '{name}': {listed(changes, 8)}."] if changes else []
