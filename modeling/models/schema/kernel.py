"""The schemas' equations, compiled across sets. The counts are the observer's."""

import numpy as np

from ...compiled import Floats, Ints, kernel
from ...lanes.layout import beliefs_by_set, in_blocks, lane_arrays
from ...lanes.vectors import as_lanes, clear, maximum, where
from ...trials import Trials, first_informed_trial, nominal_cues


def run(trials: Trials, sets: Floats) -> Floats:
    """The probability that each category's schema answers, shaped (sets, trials, labels), for each
    row (notice, caution)."""
    shown, n_labels, blocks = trials.derived(_relations), trials.n_labels, in_blocks(sets)
    n_relations, n_values = shown.shape[1], int(shown.max(initial=0)) + 1
    shapes = (n_labels, n_relations, n_values), (n_labels, n_relations), *[(n_labels,)] * 2
    answers, *state = lane_arrays((len(trials), n_labels, len(blocks)), *shapes)
    _run(shown, trials.label, trials.derived(first_informed_trial), (blocks, *state, answers))
    return beliefs_by_set(answers, len(sets))


def _relations(trials: Trials) -> Ints:
    codes, _ = nominal_cues(trials)
    return np.ascontiguousarray(codes[:, trials.space.is_relation])


@kernel
def _run(shown: Ints, labels: Ints, first_informed: int, arrays: tuple[Floats, ...]) -> None:
    """`held` is each schema summed over a relation's values."""
    blocks, schemas, held, ages, fits, answers = as_lanes(arrays)
    for block in range(len(blocks)):
        notice, caution = blocks[block]
        clear(schemas)
        clear(held)
        clear(ages)
        for trial, taught in enumerate(labels):
            for label in range(len(fits)):
                agrees, is_empty = 1.0, 1.0
                for relation, value in enumerate(shown[trial]):
                    agrees *= 1 - held[label, relation] + schemas[label, relation, value]
                    is_empty *= 1 - held[label, relation]
                fits[label] = maximum(0.0, agrees - is_empty) * (trial >= first_informed)
            for label in range(len(fits)):
                alone = fits[label] * ages[label] / (ages[label] + caution)
                for other in range(len(fits)):
                    if other != label:
                        alone *= maximum(0.0, 1 - fits[other])
                answers[trial, label, block] = alone
            if taught < 0:
                continue
            schema, emptied, size = schemas[taught], 1.0, 0.0
            for relation, value in enumerate(shown[trial]):
                emptied *= 1 - schema[relation, value]
                size += held[taught, relation]
            rate = where(size > 0, notice, 1.0)
            for relation, value in enumerate(shown[trial]):
                kept = schema[relation, value] + emptied
                for other in range(schema.shape[1]):
                    schema[relation, other] *= 1 - rate
                schema[relation, value] += rate * kept
                held[taught, relation] += rate * (kept - held[taught, relation])
            ages[taught] += rate * ((1 - emptied) * (ages[taught] + 1) - ages[taught])
