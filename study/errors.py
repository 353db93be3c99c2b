"""The one error that a user's mistake raises, and help in wording it."""

import difflib
from collections.abc import Iterable


class SortalError(Exception):
    """Raised for bad input, such as a faulty design, data file or argument.

    Its message says where the fault is, what it is, and how to mend it. The `sortal` command prints
    that message and exits with status 2.

    >>> from sortal.study import SortalError, load
    >>> try:
    ...     load("missing")
    ... except SortalError as error:
    ...     print(str(error).split(". ")[0])
    missing is not a study: it has no study.toml
    """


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
    if not nearest:
        return ""
    # A slip leaves most of what was typed. Two words that only end alike do not.
    blocks = difflib.SequenceMatcher(None, nearest[0], name.casefold()).get_matching_blocks()
    is_a_slip = sum(block.size for block in blocks) >= len(name) - max(2, 0.3 * len(name))
    return f"Did you mean '{by_folded[nearest[0]]}'? " if is_a_slip else ""


def choose_from(name: str, choices: Iterable[str]) -> str:
    """Advice for a name that is not among the choices: the nearest one, and then all."""
    names = list(choices)
    if not names:
        return "There are none to choose from."
    return f"{did_you_mean(name, names)}Choose from: {listed(names)}."


def series(phrases: Iterable[str], joiner: str = "and") -> str:
    """'a, b and c'."""
    *first, last = phrases
    return f"{', '.join(first)} {joiner} {last}" if first else last
