"""Parameters and equations that several models share, and the equations' compiled forms."""

import math

import numpy as np

from ..compiled import Floats, step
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


def humble_error(output: Floats, label: int, absent: float = -1) -> Floats:
    """Target minus output, under a humble teacher. The target is 1 for the label and `absent` for
    the others, but an output beyond its target is no error."""
    is_label = np.arange(len(output)) == label
    return np.where(is_label, np.maximum(output, 1), np.minimum(output, absent)) - output


@step
def softmax_into(scores: Floats, scale: float, result: Floats) -> None:
    highest, total = -math.inf, 0.0
    for score in scores:
        highest = max(highest, score)
    for index in range(len(scores)):
        result[index] = math.exp(scale * (scores[index] - highest))
        total += result[index]
    for index in range(len(scores)):
        result[index] /= total


@step
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@step
def one_humble_error(output: float, is_target: bool) -> float:
    return max(0.0, 1 - output) if is_target else min(0.0, -1 - output)
