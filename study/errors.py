"""The one error that a user's mistake raises, and help in wording it."""

import difflib
from collections.abc import Iterable


class SortalError(Exception):
    """Bad input. The message names the place, the cause and the cure."""


def listed(names: Iterable[object], most: int = 50) -> str:
    """Join names for a message, cutting a very long list short."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    """'1 trial', '2 trials'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def did_you_mean(name: str, choices: Iterable[str], similarity: float = 0.6) -> str:
    """A sentence that offers the nearest choice, or nothing if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=similarity)
    return f"Did you mean '{by_folded[nearest[0]]}'? " if nearest else ""


def choose_from(name: str, choices: Iterable[str]) -> str:
    """The cure for a name that is not among the choices."""
    names = list(choices)
    if not names:
        return "There are none to choose from."
    return f"{did_you_mean(name, names)}Choose from: {listed(names)}."


def series(phrases: Iterable[str], joiner: str = "and") -> str:
    *first, last = phrases
    return f"{', '.join(first)} {joiner} {last}" if first else last
