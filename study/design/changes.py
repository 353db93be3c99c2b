"""Naming the differences between the design that a session ran with and today's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..errors import listed
from ..storage.record import SessionRecord
from .schema import Design

# These change the analysis or the hardware, and nothing that a participant meets.
_NOT_PROCEDURE: Any = {
    "name": True,
    "analysis": True,
    "models": True,
    "exclude": True,
    "display": {"screen"},
    "dimensions": {"__all__": {"depends_on"}},
}


def design_changes(old: Design, new: Design) -> list[str]:
    """Phrases such as 'timing.feedback was 1.0 and is now 2.0'."""
    if old == new:
        return []
    before, after = (
        design.model_dump(mode="json", exclude=_NOT_PROCEDURE) for design in (old, new)
    )
    return list(_differences(before, after, ""))


def _differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(old, list) and isinstance(new, list) and old and isinstance(old[0], dict):
        if len(old) != len(new):
            yield f"{place} had {len(old)} entries and now has {len(new)}"
        else:
            for number, (first, second) in enumerate(zip(old, new, strict=True), 1):
                yield from _differences(first, second, f"{place}[{number}]")
    else:
        yield f"{place} was {_shown(old)} and is now {_shown(new)}"


def _shown(value: Any) -> str:
    text = "unset" if value is None else repr(value)
    return text if len(text) <= 70 else f"{text[:35]}...{text[-32:]}"


def change_notices(records: Iterable[SessionRecord], design: Design) -> list[str]:
    """One sentence for each earlier version of the design, naming who ran with it."""
    people: dict[str, list[str]] = {}
    for record in records:
        if record.design.runnable and (changes := design_changes(record.design, design)):
            people.setdefault("; ".join(changes[:8]) + "; ..." * (len(changes) > 8), []).append(
                record.participant
            )
    return [
        f"The design has changed since {listed(who, 8)} ran: {changes}."
        for changes, who in people.items()
    ]


def image_notices(records: Iterable[SessionRecord], now: Mapping[str, str] = {}) -> list[str]:
    """Names the images whose content differed between sittings, or differs `now`."""
    sittings = [
        images
        for record in records
        for images in (record.images, *(each.images for each in record.interruptions))
    ]
    versions = Counter(
        name for name, _ in {pair for each in (*sittings, now) for pair in each.items()}
    )
    changed = sorted(name for name, count in versions.items() if count > 1)
    return [f"Images have changed during the study: {listed(changed)}."] * bool(changed)


def incompatibility(old: Design, new: Design) -> str | None:
    """Why trials of the old design cannot be analysed under the new one, if they cannot."""
    was, now = _vocabulary(old), _vocabulary(new)
    for setting in was | now:
        if setting not in was or setting not in now:
            return f"{setting} was {'removed' if setting in was else 'added'}"
        if lost := [name for name in was[setting] if name not in now[setting]]:
            return f"{setting} no longer has {listed(lost)}"
    return None


def _vocabulary(design: Design) -> dict[str, tuple[str, ...]]:
    return {
        "labels": design.labels,
        "phases": tuple(phase.name for phase in design.phases),
        **({"contexts": design.contexts} if design.contexts else {}),
        **{f"factors.{name}": levels for name, levels in design.factors.items()},
        **{
            f"dimensions.{name} ({dimension.kind})": dimension.values
            for name, dimension in design.dimensions.items()
        },
    }
