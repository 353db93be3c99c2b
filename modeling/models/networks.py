"""Parameters and equations that several models share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled import Floats, Ints
from ..model import Parameter

DECISIVENESS = "Decisiveness: how strongly the category with more evidence is preferred."
DISTANCE_METRIC = Parameter(
    "r", 1, (1, 2), free=False, limits=(1, 10),
    description="The distance metric: 1 is city-block, as for separable dimensions, and 2 is "
    "Euclidean, as for integral ones.",
)  # fmt: skip


def softmax(scores: Floats) -> Floats:
    """exp(score_k) / Σ_l exp(score_l)"""
    odds: Floats = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())


def faded_sums(amounts: NDArray[Any], ends: Ints, kept: float) -> Floats:
    """For each end, the sum of the rows before it, of which each later row has `kept` a share."""
    if kept == 1:
        sums = amounts.cumsum(axis=0, dtype=float)
    else:
        from scipy.signal import lfilter

        sums = lfilter([1], [1, -kept], amounts.astype(float), axis=0)
    return np.where((ends > 0)[:, None], sums[ends - 1], 0)


def humble_error(output: Floats, label: int, absent: float = -1) -> Floats:
    """Target minus output, under a humble teacher. The target is 1 for the label and `absent` for
    the others, but an output beyond its target is no error."""
    is_label = np.arange(len(output)) == label
    return np.where(is_label, np.maximum(output, 1), np.minimum(output, absent)) - output
