"""Computations on the knowledge-partitioning layout, each small enough to be one task."""

from dataclasses import replace

import numpy as np

from ...modeling.compiled import Floats, Ints
from ...modeling.models.rmc.batch import final_samples, probe_sets
from ...modeling.models.rmc.diagnostics import adjusted_rand_index
from ...modeling.models.rmc.gibbs import Samples, mean_beliefs
from ...modeling.setups import Setup
from ...modeling.trials import Trials
from ...study.design.schema import Design
from ..planning.sequences import Prediction, planned_sequence

BOUNDARY = 20  # the categories change at y = x ± 20
MATCH = 0.9  # the adjusted Rand index above which a partition counts as a solution


def planned(design: Design, condition: str, seed: int) -> Trials:
    return planned_sequence(design, {"condition": condition}, seed).trials


def solutions(rows: Floats) -> dict[str, Ints]:
    """The paper's two partitions of rows (label, context, x, y): B is split by boundary, or not."""
    is_b, is_upper = rows[:, 0].astype(np.int64), rows[:, 3] > rows[:, 2]
    return {"four": 2 * is_b + is_upper, "three": np.where(is_b, 2, is_upper)}


def _with_scaled_distances(trials: Trials, factor: float) -> Trials:
    """With each item's distance from its boundary multiplied by a factor."""
    offset = trials.features[:, 1] - trials.features[:, 0]
    shift = (factor - 1) * (offset - np.sign(offset) * BOUNDARY) / 2
    return replace(trials, features=trials.features + np.column_stack([-shift, shift]))


def solution_shares(
    design: Design, setup: Setup, condition: str, seed: int, distance_scale: float = 1
) -> dict[str, list[float]]:
    """Each solution's posterior probability in each chain, and the sampled γ."""
    trials = _with_scaled_distances(planned(design, condition, seed), distance_scale)
    rows, samples = final_samples(trials, setup.values, seed)
    shares = {
        name: (adjusted_rand_index(samples.partitions, partition) > MATCH).mean(axis=1).tolist()
        for name, partition in solutions(rows).items()
    }
    return shares | {"gamma": samples.gammas.ravel()[::5].tolist()}


def generalization(design: Design, setup: Setup, solution: str) -> list[list[float]]:
    """Rows (context, x, y, P(A)) of the transfer items, given one solution."""
    (transfer,) = probe_sets(planned(design, "systematic", 0))
    partition = Samples(
        solutions(transfer.training)[solution][None, None], np.array([[setup.values["gamma"]]])
    )
    beliefs = mean_beliefs(*transfer.unpack(setup.values), partition)
    rows: list[list[float]] = np.column_stack([transfer.probes[:, 1:], beliefs[:, 0]]).tolist()
    return rows


def context_effect(predictions: list[Prediction]) -> Floats:
    """For transfer items beyond a boundary, P(A) in that boundary's context minus P(A) in the
    other. It is the mean over sequences, for each parameter set."""
    effects = []
    for (_, trials, _), probabilities in predictions:
        offset = trials.features[:, 1] - trials.features[:, 0]
        beyond = (trials.label < 0) & (np.abs(offset) > BOUNDARY)
        matches = (offset > 0) == (trials.context == trials.space.contexts.index("upper"))
        p_a = probabilities[:, :, 0]
        effects.append(p_a[:, beyond & matches].mean(1) - p_a[:, beyond & ~matches].mean(1))
    return np.asarray(np.mean(effects, axis=0))
