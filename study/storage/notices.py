"""Notices of what has changed since sessions ran."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..design.changes import design_changes
from ..design.schema import Design
from ..errors import listed
from .record import SessionRecord


def change_notices(records: Iterable[SessionRecord], design: Design) -> list[str]:
    """One sentence for each earlier version of the design, naming who ran with it."""
    people: dict[str, list[str]] = {}
    for record in records:
        if record.design.runnable and (changes := design_changes(record.design, design)):
            people.setdefault(
                "; ".join(changes[:8]) + ("; ..." if len(changes) > 8 else ""), []
            ).append(record.participant)
    return [
        f"The design has changed since {listed(who, 8)} ran: {changes}."
        for changes, who in people.items()
    ]


def image_notices(records: Iterable[SessionRecord], now: Mapping[str, str] = {}) -> list[str]:
    """Names the images whose content differed between sittings, or differs `now`."""
    sittings = [
        images
        for record in records
        for images in (
            record.images,
            *(each.images for each in record.interruptions),
            *(each.images for each in record.visits),
        )
    ]
    versions = Counter(
        name for name, _ in {pair for each in (*sittings, now) for pair in each.items()}
    )
    changed = sorted(name for name, count in versions.items() if count > 1)
    return [f"Images have changed during the study: {listed(changed)}."] if changed else []
