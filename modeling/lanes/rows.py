"""Weights from their logarithms. NumPy's exp takes one number at a time on most processors."""

import numpy as np

from ..compiled import Floats, kernel
from .functions import exp
from .vectors import WIDTH, as_lanes


def exponentiate_rows(logs: Floats) -> tuple[Floats, Floats]:
    """Replace each row by exp(row − its highest). Gives the highest of each, and each new sum.
    `logs` must be C-contiguous, and its rows a multiple of WIDTH long."""
    highest, sums = logs.max(axis=1), np.empty((len(logs), WIDTH))
    _exponentiate(highest, (logs.reshape(len(logs), logs.shape[1] // WIDTH, WIDTH), sums))
    return highest, sums.sum(axis=1)


@kernel
def _exponentiate(highest: Floats, arrays: tuple[Floats, Floats]) -> None:
    rows, sums = as_lanes(arrays)
    for row in range(len(rows)):
        total = 0.0
        for block in range(rows.shape[1]):
            rows[row, block] = weights = exp(rows[row, block] - highest[row])
            total += weights
        sums[row] = total
