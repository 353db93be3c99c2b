from typing import NamedTuple

import numpy as np
import pandas as pd

from ....modeling.parallel.workers import Workers
from ....study.dataset import Dataset
from ...data.scores import ByCondition, rows_by_condition
from ...statistics import ALPHA
from ...statistics.contrasts import holm, one_sample
from ..base import Analysis, Columns
from ..shared.anova import Anova, NoTest, anova_of
from .context_effect import context_effects


class Partitioning(NamedTuple):
    people: ByCondition
    tests: pd.DataFrame
    anova: Anova | NoTest


def measure(analysis: Analysis, _: Workers) -> pd.DataFrame:
    return context_effects(analysis.dataset)


def columns(analysis: Analysis) -> Columns:
    yield analysis.measured(measure), ""


def compute(analysis: Analysis) -> Partitioning | None:
    dataset, effects = analysis.dataset, analysis.measured(measure)
    if "context_effect" not in effects:
        return None
    anova = anova_of(dataset, effects["context_effect"])
    return Partitioning(
        rows_by_condition(dataset, effects), effect_by_condition(dataset, effects), anova
    )


def shows_partitioning(analysis: Analysis) -> bool:
    effects = analysis.measured(measure)
    if "context_effect" not in effects:
        return False
    return bool(effect_by_condition(analysis.dataset, effects)["partitions"].any())


def effect_by_condition(dataset: Dataset, effects: pd.DataFrame) -> pd.DataFrame:
    """Each condition's mean, tested against 0. `partitions` is the report's verdict."""
    rows = []
    for name, people in rows_by_condition(dataset, effects.dropna(subset="context_effect")).items():
        scores = people["context_effect"]
        row = {"condition": name, "n": len(scores), "mean": scores.mean(), "df": len(scores) - 1}
        if np.ptp(scores) > 1e-12:
            row |= one_sample(scores, 0)
        else:  # everyone has the same score, so only a sign test is left
            row["p"] = min(1, 2 * 0.5 ** len(scores)) if scores.mean() else 1
        rows.append(row | {"people_with_an_effect": int((people["context_p"] < ALPHA).sum())})
    names = [
        "condition",
        "n",
        "mean",
        "low",
        "high",
        "df",
        "t",
        "p",
        "bf10",
        "people_with_an_effect",
    ]
    table = pd.DataFrame(rows, columns=names).astype({"p": float})
    table.insert(names.index("bf10"), "p_holm", holm(table["p"].tolist()))
    return table.assign(partitions=(table["p_holm"] < ALPHA) & (table["mean"] > 0))
