"""Equations that several of the network models share."""

import numpy as np

from ..compiled import Floats


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())


def humble_error(output: Floats, label: int, absent: float = -1) -> Floats:
    """Target minus output. The target is 1 for the label and `absent` for the others, but an
    output beyond its target is no error."""
    is_label = np.arange(len(output)) == label
    return np.where(is_label, np.maximum(output, 1), np.minimum(output, absent)) - output
