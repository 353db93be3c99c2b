from typing import NamedTuple

import pandas as pd

from ....experiment.other_items import identity_of, other_item
from ....experiment.trial_kinds.base import kinds_of
from ....experiment.trial_kinds.similarity import Similarity
from ....study.dataset import Dataset
from ....study.design.logged import PAIR
from ....study.errors import SortalError
from ....study.trial import SIMILARITY, Trial
from ...data.items import item_name, unique_naming_columns
from ...statistics.scaling import Scaling, dissimilarity_matrix, most_dimensions, scalings
from ..base import Analysis
from ..shared.anova import Anova, NoTest, anova_of

_MOST_DIMENSIONS = 6  # that the report tries


class Space(NamedTuple):
    solutions: list[Scaling]  # in one dimension, in two, and so on
    labels: dict[str, str]  # of the items that have one


class Similarities(NamedTuple):
    phase: str
    by_pair: Anova | NoTest | None  # within a category against between two
    space: Space | NoTest


def rated_phases(dataset: Dataset) -> list[str]:
    trials = (trial for run in dataset.runs for trial in run.trials if trial.asked == SIMILARITY)
    return sorted({trial.phase for trial in trials}, key=dataset.design.phase_names.index)


def rated_pairs(dataset: Dataset, phase: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """Each person's mean dissimilarity for each pair, which is the top of the scale less their
    rating; and the label of each item that has just one."""
    if not dataset.design.lists_items_of(dataset.design.phase(phase)):
        raise SortalError(
            f"The items of {phase} are generated anew, so they cannot be put in one space. List "
            "them in an item table."
        )
    rows, items = [], dict[object, list[Trial]]()
    for run in dataset.runs:
        kind = kinds_of(run.phase(phase))[0]
        for trial, response in zip(run.trials, run.responses, strict=True):
            if trial.phase == phase and response.value and isinstance(kind, Similarity):
                pair = trial, other_item(trial, run.design, 2)
                for item in pair:
                    items.setdefault(identity_of(item), []).append(item)
                rows.append(
                    (run.participant, *map(identity_of, pair), kind.points - int(response.value))
                )
    columns = unique_naming_columns(dataset.design, [shown[0] for shown in items.values()])
    names = {key: item_name(shown[0], dataset.design, columns)[0] for key, shown in items.items()}
    pairs = pd.DataFrame(
        [(who, *sorted([names[first], names[second]]), gap) for who, first, second, gap in rows],
        columns=["person", "first", "second", "dissimilarity"],
    )
    labels = {names[key]: {item.label for item in shown} for key, shown in items.items()}
    return (
        pairs.groupby(["person", "first", "second"], as_index=False).mean(),
        {name: min(found) for name, found in labels.items() if len(found) == 1},
    )


def compute(analysis: Analysis) -> list[Similarities] | None:
    dataset, trials, found = analysis.dataset, analysis.trials, []
    for phase in rated_phases(dataset):
        scores = trials.scores(trials.rating, trials.among([phase]), {PAIR: trials.column(PAIR)})
        by_pair = anova_of(dataset, scores) if scores.factors else None
        found.append(Similarities(phase, by_pair, _space(dataset, phase)))
    return found or None


def _space(dataset: Dataset, phase: str) -> Space | NoTest:
    try:
        pairs, labels = rated_pairs(dataset, phase)
        matrix = dissimilarity_matrix(pairs)
    except SortalError as error:
        return NoTest(str(error))
    if (most := most_dimensions(matrix)) < 2:
        return NoTest("Too few pairs were rated to place the items in two dimensions.")
    return Space(list(scalings(matrix, min(most, _MOST_DIMENSIONS))), labels)
