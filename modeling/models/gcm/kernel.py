"""The GCM's summed similarities, compiled. `memory` counts each item's trials under each label."""

import math

import numpy as np

from ...compiled import Floats, Ints, kernel
from ...trials import Exemplars, Trials, exemplars_met, first_informed_trial


def run(trials: Trials, sets: Floats, weights: Floats) -> Floats:
    """Evidence shaped (sets, trials, labels), for each row (c, r, p, decay) and row of weights."""
    items, first_informed = trials.derived(exemplars_met), trials.derived(first_informed_trial)
    n_nodes, evidence = items.nodes.shape[1], np.ones((len(sets), len(trials), trials.n_labels))
    memory, similarity = np.empty((trials.n_labels, n_nodes)), np.empty(n_nodes)
    _run(items, trials.label, first_informed, sets, weights, memory, similarity, evidence)
    return evidence


@kernel
def _run(
    items: Exemplars,
    labels: Ints,
    first_informed: int,
    sets: Floats,
    weights: Floats,
    memory: Floats,
    similarity: Floats,
    evidence: Floats,
) -> None:
    for number, (c, r, p, decay) in enumerate(sets):
        memory.fill(0.0)
        n_seen, last_stored = 0, 0
        for trial in range(len(labels)):
            if trial >= first_informed:
                for node in range(n_seen):
                    similarity[node] = 0.0
                for cue in range(len(items.caps)):
                    x, cap = items.points[trial, cue], items.caps[cue]
                    for node in range(n_seen):
                        gap = min(abs(x - items.nodes[cue, node]), cap)
                        similarity[node] += weights[number, cue] * (gap if r == 1 else gap**r)
                nearest = math.inf
                for node in range(n_seen):
                    if r != p:
                        similarity[node] **= p / r
                    nearest = min(nearest, similarity[node])
                for node in range(n_seen):  # relative to the nearest, or all could be 0
                    similarity[node] = math.exp(-c * (similarity[node] - nearest))
                for label in range(len(memory)):
                    total = 0.0
                    for node in range(n_seen):
                        total += memory[label, node] * similarity[node]
                    evidence[number, trial, label] = total
            if labels[trial] >= 0:
                if decay:  # only when something is stored, or a long test would leave nothing
                    kept, last_stored = math.exp(-decay * (trial - last_stored)), trial
                    for label in range(len(memory)):
                        for node in range(n_seen):
                            memory[label, node] *= kept
                memory[labels[trial], items.node_of_trial[trial]] += 1
                n_seen = max(n_seen, items.node_of_trial[trial] + 1)
