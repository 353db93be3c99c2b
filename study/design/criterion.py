"""The learning criterion, shared by the running session, the analysis and the models."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate

from .phases import Phase


def passing_score(accuracy: float, block: int) -> int:
    """ceil(accuracy × block), without the float error that makes 0.28 × 25 exceed 7."""
    return math.ceil(Fraction(accuracy).limit_denominator(10**9) * block)


def trials_to_criterion(
    scores: Sequence[float], phase: Phase, *, sliding: bool = False
) -> int | None:
    """The last trial of the first streak of passing blocks, or None if there is no such streak.

    A score is 1 or 0 for a person, and a fraction where a model ties. With `sliding`, the
    streak may end on any trial rather than at the end of a block.
    """
    if phase.criterion is None or phase.block is None:
        return None
    block, span = phase.block, phase.block * phase.criterion.streak
    scored = span if phase.criterion.pooled else block
    needed = passing_score(phase.criterion.accuracy, scored) - 1e-9  # thirds must add up to one
    totals = [0.0, *accumulate(scores[: phase.max_trials])]
    for last in range(span, len(totals), 1 if sliding else block):
        ends = range(last, last - span, -scored)
        if all(totals[end] - totals[end - scored] >= needed for end in ends):
            return last
    return None


def phase_is_over(scores: Sequence[float], phase: Phase) -> bool:
    """Whether the phase ends after trials with these scores, at its cap or its criterion."""
    if len(scores) == phase.max_trials:
        return True
    at_block_end = len(scores) % (phase.block or 1) == 0
    return at_block_end and trials_to_criterion(scores, phase) is not None
