"""How hard each condition is for a model, before anyone is tested."""

import numpy as np
import pandas as pd

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup
from ...stimuli.ordering import plan_trials
from ...study.design.schema import Design, Phase, condition_name
from ...study.seeds import derive_seed
from .efficiency import ttc_task

_SEQUENCES = 40


def observer_ttcs(
    design: Design, observer: Setup, phase: Phase, workers: Workers, count: int = _SEQUENCES
) -> list[list[int | None]]:
    """The model's ttc on planned sequences, by condition."""
    through = design.phases[: [each.name for each in design.phases].index(phase.name) + 1]
    shortened = design.model_copy(update={"phases": through})
    tasks = [
        Task(_planned_ttc, shortened, observer, place, number)
        for place in range(len(design.conditions))
        for number in range(count)
    ]
    found = [outcome.required() for outcome in workers.run(tasks, "Running the observer")]
    return [found[first : first + count] for first in range(0, len(found), count)]


def _planned_ttc(design: Design, observer: Setup, place: int, number: int) -> int | None:
    diagnostics = design.chips.diagnostic if design.chips else (None,)
    seed = derive_seed(design.seed, "planning", place, number)
    plan = plan_trials(
        design, design.conditions[place], diagnostics[number % len(diagnostics)], seed
    )
    return ttc_task(observer, design, plan, design.phases[-1]).call()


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
