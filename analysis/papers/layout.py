"""Computations on the knowledge-partitioning layout, each small enough to be one task."""

from dataclasses import replace

import numpy as np

from ...experiment.planning import plan_trials
from ...modeling.compiled import Floats, Ints
from ...modeling.models.rmc.batch import final_samples, probe_sets
from ...modeling.models.rmc.diagnostics import adjusted_rand_index
from ...modeling.models.rmc.gibbs import Samples, mean_beliefs
from ...modeling.setups import Setup
from ...modeling.trials import Space, Trials, encode
from ...study.design.schema import Design

BOUNDARY = 20  # the categories change at y = x ± 20
MATCH = 0.9  # the adjusted Rand index above which a partition counts as a solution


def planned(design: Design, condition: str, seed: int) -> Trials:
    return encode(plan_trials(design, {"condition": condition}, None, seed), Space.of(design))


def solutions(rows: Floats) -> dict[str, Ints]:
    """The paper's two partitions of rows (label, context, x, y): B is split by boundary, or not."""
    is_b, is_upper = rows[:, 0].astype(np.int64), rows[:, 3] > rows[:, 2]
    return {"four": 2 * is_b + is_upper, "three": np.where(is_b, 2, is_upper)}


def _stretched(trials: Trials, factor: float) -> Trials:
    """With each item's distance from its boundary multiplied by a factor."""
    offset = trials.features[:, 1] - trials.features[:, 0]
    shift = (factor - 1) * (offset - np.sign(offset) * BOUNDARY) / 2
    return replace(trials, features=trials.features + np.column_stack([-shift, shift]))


def solution_shares(
    design: Design, setup: Setup, condition: str, seed: int, stretch: float = 1
) -> dict[str, list[float]]:
    """Each solution's posterior probability in each chain, and the sampled γ."""
    rows, samples = final_samples(
        _stretched(planned(design, condition, seed), stretch), setup.values, seed
    )
    shares = {
        name: (adjusted_rand_index(samples.partitions, partition) > MATCH).mean(axis=1).tolist()
        for name, partition in solutions(rows).items()
    }
    return shares | {"gamma": samples.gammas.ravel()[::5].tolist()}


def generalization(design: Design, setup: Setup, solution: str) -> list[list[float]]:
    """Rows (context, x, y, P(A)) of the transfer items, given one solution."""
    (stage,) = probe_sets(planned(design, "systematic", 0))
    given = Samples(
        solutions(stage.training)[solution][None, None], np.array([[setup.values["gamma"]]])
    )
    beliefs = mean_beliefs(*stage.unpack(setup.values), given)
    rows: list[list[float]] = np.column_stack([stage.probes[:, 1:], beliefs[:, 0]]).tolist()
    return rows


def context_effect(design: Design, setup: Setup, n_sequences: int) -> list[float]:
    """For items beyond a boundary, P(A) in that boundary's context minus P(A) in the other; and
    accuracy in the last training block. Both are means over sequences."""
    results = []
    for seed in range(n_sequences):
        trials = planned(design, "systematic", seed)
        beliefs = setup.predict(trials, seed)
        offset = trials.features[:, 1] - trials.features[:, 0]
        beyond = (trials.label < 0) & (np.abs(offset) > BOUNDARY)
        at_home = (offset > 0) == (trials.context == design.contexts.index("upper"))
        last = np.flatnonzero(trials.label >= 0)[-40:]
        effect = beliefs[beyond & at_home, 0].mean() - beliefs[beyond & ~at_home, 0].mean()
        results.append([effect, beliefs[last, trials.label[last]].mean()])
    means: list[float] = np.mean(results, axis=0).tolist()
    return means
