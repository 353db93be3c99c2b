"""How hard each condition is for a model, before anyone is tested."""

import numpy as np
import pandas as pd

from ...experiment.planning import plan_trials
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup
from ...modeling.trials import Space, encode, taught_items
from ...stimuli.generators.base import generator_of
from ...study.design.schema import Design, Phase, condition_name
from ...study.seeds import derive_seed
from .efficiency import ttc_task

_SEQUENCES = 40


def observer_ttcs(
    design: Design, observer: Setup, phase: Phase, workers: Workers, count: int = _SEQUENCES
) -> list[list[int | None]]:
    """The model's ttc on planned sequences, by condition."""
    tasks = [
        Task(_planned_ttc, design, observer, phase, place, number)
        for place in range(len(design.conditions))
        for number in range(count)
    ]
    found = [outcome.required() for outcome in workers.run(tasks, "Running the observer")]
    return [found[first : first + count] for first in range(0, len(found), count)]


def _planned_ttc(
    design: Design, observer: Setup, phase: Phase, place: int, number: int
) -> int | None:
    variants = generator_of(design).variants
    seed = derive_seed(design.seed, "planning", place, number)
    plan = plan_trials(design, design.conditions[place], variants[number % len(variants)], seed)
    end = max(row for row, trial in enumerate(plan, 1) if trial.phase == phase.name)
    planned = taught_items(encode(plan, Space.of(design)))
    return ttc_task(observer, design, plan[:end], phase, planned).call()


def difficulty_table(
    design: Design, observer: Setup, phase: Phase | None, ttcs: list[list[int | None]]
) -> pd.DataFrame:
    rows = []
    for condition, found in zip(design.conditions, ttcs, strict=False):
        assert phase is not None and phase.max_trials is not None
        scores = np.array([ttc or phase.max_trials + 1 for ttc in found])
        rows.append(
            {
                "condition": condition_name(condition),
                "model": observer.name,
                "sequences": len(found),
                "mean_ttc": scores.mean(),
            }
            | {
                "sd": scores.std(ddof=1),
                "fewest": int(scores.min()),
                "most": int(scores.max()),
                "not_learnt": found.count(None),
            }
        )
    return pd.DataFrame(rows)
