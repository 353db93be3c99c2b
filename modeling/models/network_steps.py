"""The compiled steps that several models' kernels share."""

from ..compiled import Floats, step
from ..lanes.functions import exp
from ..lanes.vectors import LaneArray, Lanes, maximum, minimum, multiply_add, where
from ..trials import Exemplars


@step
def softmax_into(scores: LaneArray, scale: Lanes, result: LaneArray) -> None:
    """`scale` is from 0 up. `result` may be `scores` itself."""
    if len(scores) == 2:  # the usual case needs only one exp
        lead = scores[0] - scores[1]
        odds = exp(-scale * abs(lead))
        likelier = 1 / (1 + odds)
        result[0] = where(lead > 0, likelier, odds * likelier)
        result[1] = where(lead > 0, odds * likelier, likelier)
        return
    highest, total = scores[0], 0.0
    for index in range(len(scores)):
        highest = maximum(highest, scores[index])
    for index in range(len(scores)):
        result[index] = exp(scale * (scores[index] - highest))
        total += result[index]
    for index in range(len(scores)):
        result[index] /= total


@step
def logistic(x: Lanes) -> Lanes:
    return 1 / (1 + exp(-x))


@step
def dot(first: LaneArray, second: LaneArray | Floats) -> Lanes:
    total = 0.0
    for index in range(len(first)):
        total = multiply_add(first[index], second[index], total)
    return total


@step
def one_humble_error(output: Lanes, is_target: bool) -> Lanes:
    return maximum(0.0, 1 - output) if is_target else minimum(0.0, -1 - output)


@step
def measure_gaps(items: Exemplars, trial: int, n_nodes: int, gaps: Floats) -> None:
    """From a trial's item to the first nodes, as (cues, nodes). They are the same for every set."""
    for cue in range(len(gaps)):
        x, cap = items.points[trial, cue], items.caps[cue]
        for node in range(n_nodes):
            gaps[cue, node] = min(abs(x - items.nodes[cue, node]), cap)
