"""What each model predicts for each item of a design, over its typical ranges."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.compiled import Floats
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup
from ...study.design.schema import Design
from ...study.design.values import Condition, condition_name
from ...study.seeds import derive_seed, random_stream
from ...study.tables.table import natural_order
from ...study.trial import Trial
from ..data.items import item_name, unique_naming_columns
from .simulated_choices import Rehearsal, typical_range

MIDDLE = 0.8  # the share of simulated people who lie between `low` and `high`
ITEM_KEYS = ["condition", "phase", "item", "label", "response"]
_ORDERS, _PEOPLE_AN_ORDER = 4, 64


def item_predictions(
    design: Design, setups: Sequence[Setup], seed: int, workers: Workers
) -> pd.DataFrame:
    """A row for each item and model, with the `mean`, `low` and `high` of people's probability of
    one `response`. That is the item's label if it has one, and else the label on which the models
    differ most. `gap` is the largest difference between two models' means."""
    tasks = [
        Task(_predicted, design, condition, setup, seed)
        for condition in design.conditions
        for setup in setups
    ]
    outcomes = workers.run(tasks, "Predicting each item")
    table = pd.DataFrame([row for outcome in outcomes for row in outcome.required()])
    means = table.groupby(ITEM_KEYS, sort=False)["mean"]
    table["gap"] = means.transform("max") - means.transform("min")
    usefulness = table["gap"].round(9) + 2 * (table["response"] == table["label"])
    best = usefulness.groupby([table[key] for key in ITEM_KEYS[:-1]]).transform("idxmax")
    return table[table["response"] == table["response"][best].to_numpy()].reset_index(drop=True)


def _names(plan: Sequence[Trial], design: Design) -> list[str]:
    """A generator's items differ between people, so only their kinds have names."""
    is_listed = {phase.name: design.lists_items_of(phase) for phase in design.phases}
    distinct = {tuple(trial.features.values()): trial for trial in plan if is_listed[trial.phase]}
    columns = unique_naming_columns(design, list(distinct.values())), design.analysis.transfer_by
    named = (item_name(trial, design, columns[not is_listed[trial.phase]]) for trial in plan)
    return [" ".join(parts) or "any" for parts in named]


def _predicted(
    design: Design, condition: Condition, setup: Setup, seed: int
) -> list[dict[str, Any]]:
    by_item: dict[tuple[str, str, str], list[Floats]] = {}
    for order in range(_ORDERS):
        for key, people in _means_by_item(
            design, condition, setup, derive_seed(seed, "items", order)
        ):
            by_item.setdefault(key, []).append(people)
    rows = []
    for key in sorted(
        by_item,
        key=lambda key: (
            design.phase_names.index(key[0]),
            not key[2],
            key[2],
            natural_order(key[1]),
        ),
    ):
        people = np.vstack(by_item[key])
        ends = np.quantile(people, [(1 - MIDDLE) / 2, (1 + MIDDLE) / 2], axis=0)
        for label, mean, low, high in zip(design.labels, people.mean(axis=0), *ends, strict=True):
            named = dict(zip(ITEM_KEYS, [condition_name(condition), *key, label], strict=True))
            found = {"mean": float(mean), "low": float(low), "high": float(high)}
            rows += [named | {"model": setup.name} | found] * (not np.isnan(mean))
    return rows


def _means_by_item(
    design: Design, condition: Condition, setup: Setup, seed: int
) -> Iterator[tuple[tuple[str, str, str], Floats]]:
    """Each item's (phase, name, label), and some people's mean probabilities: (people, labels)."""
    rehearsal = Rehearsal(design, condition, seed, only_tests=False)
    names = zip(rehearsal.plan, _names(rehearsal.plan, design), strict=True)
    keys = [(trial.phase, name, trial.answer) for trial, name in names]
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    items = np.where(rehearsal.is_asked, [places[key] for key in keys], -1)
    points = typical_range(setup, _PEOPLE_AN_ORDER, random_stream(seed))
    for cohort in rehearsal.simulate(setup, points):
        for key, place in places.items():
            if (is_item := items[cohort.is_shown] == place).any():
                yield key, cohort.probabilities[:, is_item].mean(axis=1)
