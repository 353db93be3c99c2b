from typing import NamedTuple

import pandas as pd

from ...data.items import item_name, naming_columns
from ...data.scores import mean_over_people, rows_by_condition, stacked
from ..base import Analysis
from ..shared.anova import Anova, NoTest, anova_of


class Ratings(NamedTuple):
    phase: str
    by_item: pd.DataFrame
    anova: Anova | NoTest


def compute(analysis: Analysis) -> list[Ratings]:
    trials, ratings, found = analysis.trials, analysis.trials.frame["rating"], []
    for phase in analysis.dataset.design.phases:
        kept = trials.among([phase.name])
        if ratings[kept].notna().any():
            scores = trials.scores(ratings, kept, trials.item_columns(phase))
            found.append(
                Ratings(
                    phase.name, _by_item(analysis, phase.name), anova_of(analysis.dataset, scores)
                )
            )
    return found


def _by_item(analysis: Analysis, phase: str) -> pd.DataFrame:
    dataset, design = analysis.dataset, analysis.dataset.design
    # Generated items differ from person to person, so only their kinds have names.
    columns = (
        naming_columns(design) if design.generators == ["items"] else design.analysis.transfer_by
    )
    rows = [
        (
            number,
            " ".join(item_name(trial, design, columns)) or "all",
            trial.label,
            float(response.rating),
        )
        for number, run in enumerate(dataset.runs)
        for trial, response in zip(run.trials, run.responses, strict=True)
        if trial.phase == phase and response.rating
    ]
    ratings = pd.DataFrame(rows, columns=["run", "item", "label", "score"]).set_index("run")
    groups = rows_by_condition(dataset, ratings).items()
    means = {condition: mean_over_people(group, ["item", "label"]) for condition, group in groups}
    return stacked(means).drop(columns=["low", "high"])
