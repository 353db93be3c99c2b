"""The delta rule, compiled across sets.

W is always a weighted sum of the items taught, so the kernel keeps each item's share of it. The
output then follows from how many units two items have in common, and no conjunction is ever listed.
"""

from ...compiled import Floats, Ints, kernel
from ...lanes.layout import beliefs_by_set, in_blocks, lane_arrays
from ...lanes.vectors import as_lanes, clear
from ...trials import Trials
from ..cues import Cues
from ..network_steps import dot, softmax_into


def run(trials: Trials, cues: Cues, overlaps: Floats, sets: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row (rate, phi, absent_target). `overlaps`
    counts the units that each item shown has in common with each training item."""
    n_labels, blocks = trials.n_labels, in_blocks(sets)
    shapes = (n_labels, len(cues.nodes)), (n_labels,), (len(trials), n_labels, len(blocks))
    shares, output, beliefs = lane_arrays(*shapes)
    _run(cues, overlaps, trials.label, (blocks, shares, output, beliefs))
    return beliefs_by_set(beliefs, len(sets))


@kernel
def _run(cues: Cues, overlaps: Floats, labels: Ints, arrays: tuple[Floats, ...]) -> None:
    blocks, shares, output, beliefs = as_lanes(arrays)
    for block in range(len(blocks)):
        rate, phi, absent_target = blocks[block]
        clear(shares)
        for trial in range(len(labels)):
            for label in range(len(output)):
                output[label] = dot(shares[label], overlaps[cues.item_of_trial[trial]])
            softmax_into(output, phi, beliefs[trial, :, block])
            for label in range(len(output) if labels[trial] >= 0 else 0):
                target = 1.0 if label == labels[trial] else absent_target
                shares[label, cues.node_of_trial[trial]] += rate * (target - output[label])
