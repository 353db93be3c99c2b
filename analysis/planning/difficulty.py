"""How hard each condition is for a model, before anyone is tested."""

import itertools
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...experiment.planning import plan_trials
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup
from ...modeling.trials import Space, encode, taught_items
from ...stimuli.generators.base import generator_of
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import condition_name
from ...study.seeds import derive_seed
from ..fitting.observer import ttc_task

_SEQUENCES = 40


def criterion_phase(phases: Iterable[Phase]) -> Phase | None:
    """The first in which categories are learnt to a criterion."""
    learnt = (each for each in phases if each.criterion and each.only_classifies)
    return next((each for each in learnt if not each.practice), None)


def observer_ttcs(
    design: Design, observer: Setup, workers: Workers, count: int = _SEQUENCES
) -> list[list[int | None]]:
    """The model's ttc on planned sequences, by condition. One without a criterion has none."""
    counts = [count if criterion_phase(design.phases_in(each)) else 0 for each in design.conditions]
    tasks = [
        Task(_planned_ttc, design, observer, place, number)
        for place, own in enumerate(counts)
        for number in range(own)
    ]
    found = (outcome.required() for outcome in workers.run(tasks, "Running the observer"))
    return [list(itertools.islice(found, own)) for own in counts]


def _planned_ttc(design: Design, observer: Setup, place: int, number: int) -> int | None:
    variants, condition = generator_of(design).variants, design.conditions[place]
    seed, phase = (
        derive_seed(design.seed, "planning", place, number),
        criterion_phase(design.phases_in(condition)),
    )
    assert phase is not None
    plan = plan_trials(design, condition, variants[number % len(variants)], seed)
    plan = [trial for trial in plan if not trial.role]
    end = max(row for row, trial in enumerate(plan, 1) if trial.phase == phase.name)
    planned = taught_items(encode(plan, Space.of(design)))
    return ttc_task(observer, design, plan[:end], phase, planned).call()


def difficulty_table(design: Design, observer: Setup, ttcs: list[list[int | None]]) -> pd.DataFrame:
    rows = []
    for condition, found in zip(design.conditions, ttcs, strict=False):
        if (phase := criterion_phase(design.phases_in(condition))) is None:
            continue
        assert phase.max_trials is not None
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
