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
            summary = "; ".join(changes[:8]) + ("; ..." if len(changes) > 8 else "")
            people.setdefault(summary, []).append(record.participant)
    return [
        f"The design has changed since {listed(who, 8)} ran: {changes}."
        for changes, who in people.items()
    ]


def image_notices(records: Iterable[SessionRecord], now: Mapping[str, str] = {}) -> list[str]:
    """Names the images whose content differed between sittings, or differs `now`."""
    sittings = [now]
    for record in records:
        sittings += [record.images, *(pause.images for pause in record.interruptions)]
        sittings += [visit.images for visit in record.visits]
    versions = Counter(name for name, _ in {pair for images in sittings for pair in images.items()})
    changed = sorted(name for name, count in versions.items() if count > 1)
    return [f"Images have changed during the study: {listed(changed)}."] if changed else []
