"""The differences between the design that a session ran with and the current one."""

from collections.abc import Iterator
from typing import Any

from ..errors import listed
from .schema import Design

# These change the analysis or the hardware, and nothing that a participant meets.
_NOT_PROCEDURE: Any = {
    "name": True,
    "analysis": True,
    "models": True,
    "optimized": True,
    "exclude": True,
    "online": True,
    "added_columns": True,
    "shared_unit": True,
    "event_codes": True,
    "hours_between_visits": True,
    "display": {"screen"},
    "dimensions": {"__all__": {"depends_on", "relation"}},
}


def design_changes(old: Design, new: Design) -> list[str]:
    """Phrases such as 'timing.feedback was 1.0 and is now 2.0'."""
    if old == new:
        return []
    before, after = (
        design.model_dump(mode="json", exclude=_NOT_PROCEDURE) for design in (old, new)
    )
    return list(_differences(before, after, ""))


def plan_changes(old: Design, new: Design) -> list[str]:
    """Changes to what a pre-registration fixes: the analysis, exclusions and procedure."""
    before, after = (_plan_of(design) for design in (old, new))
    return [*_differences(before, after, ""), *design_changes(old, new)]


def _plan_of(design: Design) -> dict[str, Any]:
    """The analysis plan, with its defaults filled in and the settings of figures left out."""
    plan = design.model_dump(mode="json", include={"analysis", "exclude", "models", "shared_unit"})
    for name in ("axis_names", "boundaries"):
        plan["analysis"].pop(name, None)
    plan["analysis"].setdefault("tests", [])
    plan["analysis"].setdefault("rt_limits", list(design.analysis.rt_limits))
    return plan


def _differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if old == new or (isinstance(old, list) and isinstance(new, list) and _spelt_alike(old, new)):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(old, list) and isinstance(new, list) and isinstance([*old, *new][0], dict):
        if len(old) != len(new):
            yield f"{place} had {len(old)} entries and now has {len(new)}"
        else:
            for number, (first, second) in enumerate(zip(old, new, strict=True), 1):
                yield from _differences(first, second, f"{place}[{number}]")
    else:
        yield f"{place} was {_shown(old)} and is now {_shown(new)}"


def _spelt_alike(old: list[Any], new: list[Any]) -> bool:
    """Whether two lists are equal as text. A name typed as a number is stored as text."""
    return [*map(str, old)] == [*map(str, new)]


def _shown(value: Any) -> str:
    text = "unset" if value is None else repr(value)
    return text if len(text) <= 70 else f"{text[:35]}...{text[-32:]}"


def incompatibility(old: Design, new: Design) -> str | None:
    """Why trials of the old design cannot be analysed under the new one, or None if they can."""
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
        "phases": tuple(phase.name for phase in design.main_phases),
        **({"contexts": design.contexts} if design.contexts else {}),
        **{
            f"factors.{name}{' (within)' if name in design.within else ''}": levels
            for name, levels in design.factors.items()
        },
        **{
            f"dimensions.{name} ({dimension.kind})": dimension.values
            for name, dimension in design.dimensions.items()
        },
    }
