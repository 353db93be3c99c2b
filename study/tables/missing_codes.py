"""Numbers such as -999, which programs write where there is no value."""

import math
from collections import Counter
from collections.abc import Iterable

from ..errors import counted

CODES = frozenset(
    [-1, -9, -77, -88, 99, -99, 888, -888, 999, -999, 9999, -9999, 99999, -99999, 999999, -999999]
)


def code_notices(values: Iterable[float], what: str, cure: str) -> list[str]:
    """Warn of each usual code that lies far outside the range of the other values."""
    counts = Counter(values)
    others = [value for value in counts if value not in CODES and not math.isnan(value)]
    if len(others) < 2:
        return []
    low, high = min(others), max(others)
    return [
        f"{what} has {counted(counts[code], 'value')} of {code}, and the rest lie from {low:g} to "
        f"{high:g}. If that is a code for a missing value, {cure.format(code=code)}."
        for code in sorted(CODES.intersection(counts))
        if max(low - code, code - high) > high - low or (code < 0 < low and len(others) > 5)
    ]
