"""Whether groups differ in how many people fall into each class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...study.seeds import random_stream
from .cells import Floats

N_SHUFFLES = 4999


class CountTest(NamedTuple):
    chi2: float
    df: int
    p: float


def compare_counts(
    classes: Sequence[str], groups: Sequence[str], strata: Sequence[str]
) -> CountTest:
    """Pearson's χ², with p from shuffling the groups within each stratum: expected counts are
    seldom large enough for its usual distribution."""
    table = pd.DataFrame({"stratum": strata, "group": groups, "class": classes})
    codes = table.sort_values(["stratum", "group", "class"]).apply(
        lambda cells: pd.factorize(cells, sort=True)[0]
    )
    stratum, group, class_ = codes.to_numpy().T
    n_groups, n_classes = group.max() + 1, class_.max() + 1
    expected = np.outer(np.bincount(group), np.bincount(class_)).ravel() / len(table)

    def chi2(cells: Floats) -> Floats:
        counts = np.stack([(cells == cell).sum(axis=-1) for cell in range(len(expected))], axis=-1)
        return np.asarray(((counts - expected) ** 2 / expected).sum(axis=-1))

    orders = np.argsort(stratum + random_stream(0, "counts").random((N_SHUFFLES, len(table))))
    observed = float(chi2(group * n_classes + class_))
    n_as_large = (chi2(group[orders] * n_classes + class_) >= observed - 1e-9).sum()
    return CountTest(
        observed, (n_groups - 1) * (n_classes - 1), (1 + n_as_large) / (1 + N_SHUFFLES)
    )
