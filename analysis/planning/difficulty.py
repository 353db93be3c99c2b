"""How hard each condition is for a model, before anyone is tested."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup
from ...modeling.trials import taught_items
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import condition_name
from ...study.seeds import derive_seed
from ..fitting.observer import ttc_task
from .sequences import planned_sequence

Ttcs = list[list[int | None]]
"""Trials to criterion, by condition and sequence. None where the criterion was not reached."""


def criterion_phase(phases: Iterable[Phase]) -> Phase | None:
    """The first phase in which categories are learnt to a criterion."""
    learnt = (phase for phase in phases if phase.criterion and phase.only_classifies)
    return next((phase for phase in learnt if not phase.practice), None)


def observer_ttcs(
    design: Design, observers: Sequence[Setup], workers: Workers, n_sequences: int = 40
) -> list[Ttcs]:
    """Each observer's trials to criterion on the same sequences. A condition without a criterion
    gets an empty list."""
    phases = [criterion_phase(design.phases_in(condition)) for condition in design.conditions]
    tasks = [
        Task(_ttcs_on_sequence, design, observers, phase, place, number)
        for place, phase in enumerate(phases)
        if phase
        for number in range(n_sequences)
    ]
    results = (outcome.required() for outcome in workers.run(tasks, "Running the observer"))
    by_condition = [[*itertools.islice(results, n_sequences if phase else 0)] for phase in phases]
    return [
        [[ttcs[observer] for ttcs in sequences] for sequences in by_condition]
        for observer in range(len(observers))
    ]


def _ttcs_on_sequence(
    design: Design, observers: Sequence[Setup], phase: Phase, place: int, number: int
) -> list[int | None]:
    """The observers share a task, since planning a sequence takes longer than learning it."""
    seed = derive_seed(design.seed, "planning", place, number)
    _, trials, plan = planned_sequence(design, design.conditions[place], seed, turn=number)
    end = max(row for row, trial in enumerate(plan, 1) if trial.phase == phase.name)
    items = taught_items(trials)
    return [ttc_task(observer, design, plan[:end], phase, items).call() for observer in observers]


def scored_ttcs(ttcs: Sequence[int | None], phase: Phase) -> list[int]:
    """A sequence that was not learnt scores the cap plus one."""
    assert phase.max_trials is not None
    return [ttc or phase.max_trials + 1 for ttc in ttcs]


def difficulty_table(design: Design, observer: Setup, by_condition: Ttcs) -> pd.DataFrame:
    rows = []
    for condition, ttcs in zip(design.conditions, by_condition, strict=False):
        if phase := criterion_phase(design.phases_in(condition)):
            scores = scored_ttcs(ttcs, phase)
            rows.append(
                {
                    "condition": condition_name(condition),
                    "model": observer.name,
                    "sequences": len(ttcs),
                    "mean_ttc": np.mean(scores),
                    "sd": np.std(scores, ddof=1),
                    "fewest": min(scores),
                    "most": max(scores),
                    "not_learnt": ttcs.count(None),
                }
            )
    return pd.DataFrame(rows)
