from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....modeling.setups import Setup
from ....study.dataset import Dataset
from ....study.trial import CATEGORY
from ...data.items import (
    FEWEST_FOR_R2,
    informative,
    informative_labels,
    item_name,
    naming_columns,
    squared_correlation,
    transfer_responses,
)
from ...data.scores import ByCondition, curve_along, mean_over_people, rows_by_condition
from ...data.trials import Scores
from .. import partitioning
from ..base import Analysis
from ..shared.anova import Anova, NoTest, anova_of
from ..shared.maps import ResponseMap, response_map
from .rational_model import measure

_MOST_ITEMS = 32  # in a table of responses


class Profile(NamedTuple):
    """Means along the first item column: for each condition, at each level of the last column."""

    columns: list[str]
    levels: list[str]
    means: dict[str, ByCondition]


class ItemTest(NamedTuple):
    name: str  # ends the names of its tables
    response: str  # the label or class whose share is tested; empty for accuracy
    anova: Anova | NoTest
    is_main: bool
    profile: Profile | None


@dataclass(frozen=True)
class Transfer:
    model: Setup | None
    has_predictions: bool
    is_interleaved: bool
    n_lacking: dict[str, int]  # the logs without each column of `transfer_by`
    maps: list[ResponseMap]
    agreement: pd.DataFrame
    points: ByCondition  # the observed and predicted shares of each item, or kind of item
    items: ByCondition  # each label's share of the responses to each item, if they are few
    last_test: list[ItemTest]
    earlier_tests: list[list[ItemTest]]
    has_context_effect: bool  # which has a test of its own


def compute(analysis: Analysis) -> Transfer | None:
    dataset, design, runs = analysis.dataset, analysis.dataset.design, analysis.dataset.runs
    if not any(run.transfer_rows for run in runs):
        return None
    setup, (people, predictions) = analysis.plan.transfer_model, analysis.measured(measure)
    is_mapped = predictions or len(design.dimensions) == 2
    maps = [
        response_map(dataset, label, predictions)
        for label in informative_labels(design)
        if is_mapped
    ]
    return Transfer(
        model=setup,
        has_predictions=bool(predictions),
        is_interleaved=any(run.is_interleaved for run in runs),
        n_lacking={
            name: sum(name not in (*run.design.dimensions, *run.design.tags) for run in runs)
            for name in design.analysis.transfer_by
        },
        maps=maps,
        agreement=pd.DataFrame(_agreement(dataset, maps, people) if predictions else ()),
        points=_points(dataset, maps) if predictions else {},
        items=_item_shares(dataset),
        last_test=list(_item_tests(analysis, design.transfer)),
        earlier_tests=[list(_item_tests(analysis, phases)) for phases in design.tests[:-1]],
        has_context_effect="context_effect" in analysis.measured(partitioning.measure),
    )


def _agreement(
    dataset: Dataset, maps: Sequence[ResponseMap], people: pd.DataFrame
) -> Iterator[dict[str, object]]:
    """R² of the model's predictions with each condition's mean responses."""
    by_condition = rows_by_condition(dataset, people)
    for condition, items in maps[0].items.items():
        if len(items) >= FEWEST_FOR_R2:
            observed, predicted = np.array([table.items[condition] for table in maps]).T
            r2 = squared_correlation(observed, predicted)
            people_r2 = by_condition[condition]["transfer_r2"]
            yield {
                "condition": condition,
                "items": len(items),
                "r2": np.nan if r2 is None else r2,
                "median_of_people's_own": people_r2.astype(float).dropna().median(),
            }


def _points(dataset: Dataset, maps: Sequence[ResponseMap]) -> ByCondition:
    """Where each person has their own items, an item's share is 0 or 1. Such items are pooled into
    tenths of the range of the model's predictions."""
    points = {
        condition: pd.concat(table.items[condition] for table in maps)
        for condition in maps[0].items
    }
    if dataset.design.normal or dataset.design.dots:
        return {
            condition: rows.groupby(
                (10 * rows["predicted"]).clip(0, 9).astype(int).to_numpy()
            ).mean()
            for condition, rows in points.items()
        }
    return points


def _item_shares(dataset: Dataset) -> ByCondition:
    design, tables = dataset.design, dict[str, dict[str, "pd.Series[float]"]]()
    item_of = partial(item_name, design=design, columns=naming_columns(design))
    for label in design.labels:
        responses = transfer_responses(dataset, {}, item_of, [label])
        if responses["item"].nunique() > _MOST_ITEMS:
            return {}
        for condition, rows in rows_by_condition(dataset, responses).items():
            tables.setdefault(condition, {})[label] = mean_over_people(rows, ["item"], "observed")[
                "mean"
            ]
    return {
        condition: pd.DataFrame(shares).rename(index=" ".join)
        for condition, shares in tables.items()
    }


def _item_tests(analysis: Analysis, phases: Sequence[str]) -> Iterator[ItemTest]:
    """Accuracy where items have right answers, and shares of responses where some lack them."""
    dataset, design, trials = analysis.dataset, analysis.dataset.design, analysis.trials
    names = [*design.analysis.transfer_by, *(["context"] if len(design.contexts) > 1 else [])]
    kept = trials.among(phases) & (trials.frame["asked"] == CATEGORY)
    by = {name: trials.column(name) for name in names}
    accuracy_leads = bool(trials.accuracy[kept].notna().all()) or trials.mixes_answers(
        kept, by.values()
    )
    measures = [("accuracy", "", trials.accuracy, accuracy_leads)] if by else []
    for place, (name, labels) in enumerate(informative(design.analysis.recode, design).items(), 1):
        measures.append((f"recoded_{place}", name, trials.share_of(labels), True))
    labels_lead = not (accuracy_leads or design.analysis.recode)
    for place, label in enumerate(informative_labels(design), 1):
        measures.append((str(place), label, trials.share_of([label]), labels_lead))
    for name, response, values, is_main in measures:
        if len((scores := trials.scores(values, kept, by)).values):
            profile = _profile(dataset, scores) if is_main and scores.factors else None
            yield ItemTest(name, response, anova_of(dataset, scores), is_main, profile)


def _profile(dataset: Dataset, scores: Scores) -> Profile:
    along, *others = scores.factors
    rows = (
        scores.rows(along=along, by=others[-1])
        if others
        else scores.rows(along=along).assign(by="")
    )
    means = {
        condition: {
            str(level): curve_along(part, "along")
            for level, part in group.groupby("by", observed=True)
        }
        for condition, group in rows_by_condition(dataset, rows).items()
    }
    return Profile(
        scores.factors, list(rows["along"].cat.remove_unused_categories().cat.categories), means
    )
