from dataclasses import dataclass

import pandas as pd

from ...data.scores import ByCondition, rows_by_condition
from ...fitting.populations import PopulationTables
from .. import transfer
from ..base import Analysis
from ..partitioning.tables import shows_partitioning
from ..shared.maps import ResponseMap, response_map
from .gamma import CLASSES, measure

_MEDIANS = {
    "model_gamma": "model's_γ",
    "model_clusters": "model's_clusters",
    "person_gamma": "person's_γ",
}


@dataclass(frozen=True)
class ContextSpecificity:
    people: ByCondition
    summary: pd.DataFrame
    largest_r_hat: float  # of the model's chains
    smallest_sample: float
    class_map: ResponseMap | None
    are_classed_on_training: bool
    population: PopulationTables | None
    shows_partitioning: bool


def compute(analysis: Analysis) -> ContextSpecificity | None:
    dataset, classes = analysis.dataset, analysis.plan.context_classes
    model, gamma = analysis.measured(transfer.measure), analysis.measured(measure)
    people = pd.concat([model.people, gamma.people], axis=1).loc[analysis.analysed]
    if "person_gamma" in people:
        people["is_undetermined"] = people["person_gamma_determined"].eq(False)
    elif "model_gamma" not in people:
        return None
    if people.empty:
        return None
    groups, class_map = rows_by_condition(dataset, people), None
    if "context_class" in people:
        members = {kind: people.index[people["context_class"] == kind] for kind in CLASSES[:2]}
        titled = {f"{kind}\n(n = {len(runs)})": runs for kind, runs in members.items()}
        class_map = response_map(dataset, dataset.design.labels[0], {}, titled)
    summary = pd.DataFrame({"condition": name} | _summary(rows) for name, rows in groups.items())
    chains = people.filter(["model_rhat", "model_ess"]).reindex(columns=["model_rhat", "model_ess"])
    return ContextSpecificity(
        people=groups,
        summary=summary,
        largest_r_hat=chains["model_rhat"].max(),
        smallest_sample=chains["model_ess"].min(),
        class_map=class_map,
        are_classed_on_training=classes is not None and classes.scored == "training",
        population=gamma.population.tables(only="gamma") if gamma.population else None,
        shows_partitioning=shows_partitioning(analysis),
    )


def _summary(people: pd.DataFrame) -> dict[str, object]:
    row: dict[str, object] = {
        title: people[column].astype(float).dropna().median()
        for column, title in _MEDIANS.items()
        if column in people
    }
    if "context_class" in people:
        row |= {kind: int((people["context_class"] == kind).sum()) for kind in CLASSES}
    if "is_undetermined" in people:
        row["undetermined_γ"] = int(people["is_undetermined"].sum())
    return row
