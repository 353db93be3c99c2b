"""Keeping users' column names apart from ours."""

import logging
from collections.abc import Collection, Iterable

logger = logging.getLogger("sortal")


def unused(name: str, taken: Collection[str]) -> str:
    """The name, with `_value` added until it is not taken."""
    while name in taken:
        name += "_value"
    return name


def beside(ours: Collection[str], theirs: Iterable[str], where: str) -> dict[str, str]:
    """Rename the user's columns that clash with sortal's, and warn. Maps old names to new."""
    names = {name: name for name in theirs}
    for name in [name for name in names if name in ours]:
        names[name] = unused(name, {*ours, *names.values()})
        logger.warning(
            f"In {where}, your '{name}' is called '{names[name]}', since ours has that name."
        )
    return names
