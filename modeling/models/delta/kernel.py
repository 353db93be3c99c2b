"""The delta rule, compiled.

W is always a weighted sum of the items taught, so the kernel keeps each item's share of it. The
output then follows from how many units two items have in common, and no conjunction is ever listed.
"""

import numpy as np

from ...compiled import Floats, Ints, kernel
from ...trials import Trials
from ..cues import Cues
from ..networks import dot, softmax_into


def run(trials: Trials, cues: Cues, overlaps: Floats, sets: Floats) -> Floats:
    """Beliefs shaped (sets, trials, labels), for each row (rate, phi, absent_target). `overlaps`
    counts the units that each item shown has in common with each training item."""
    beliefs = np.empty((len(sets), len(trials), trials.n_labels))
    shares, output = np.empty((trials.n_labels, len(cues.nodes))), np.empty(trials.n_labels)
    _run(cues, overlaps, trials.label, sets, shares, output, beliefs)
    return beliefs


@kernel
def _run(
    cues: Cues,
    overlaps: Floats,
    labels: Ints,
    sets: Floats,
    shares: Floats,
    output: Floats,
    beliefs: Floats,
) -> None:
    for number, (rate, phi, absent_target) in enumerate(sets):
        shares.fill(0.0)
        for trial in range(len(labels)):
            for label in range(len(output)):
                output[label] = dot(shares[label], overlaps[cues.item_of_trial[trial]])
            softmax_into(output, phi, beliefs[number, trial])
            for label in range(len(output) if labels[trial] >= 0 else 0):
                target = 1.0 if label == labels[trial] else absent_target
                shares[label, cues.node_of_trial[trial]] += rate * (target - output[label])
