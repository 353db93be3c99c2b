"""The population that a power analysis assumes: as the user states it, or from a pilot."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ...study.dataset import Dataset
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import EVERYONE, Condition, condition_name
from ...study.errors import SortalError, listed
from ...study.storage.folder import Study
from ...study.storage.loading import load_study
from ...study.tables.table import spelling_key
from ..data.scores import conditions_of, in_design_order, plain_scores
from ..fitting.observer import person_ttc
from ..statistics.arranging import arrange
from ..statistics.cells import Cells, combinations
from ..statistics.survival import censored_cells
from .difficulty import criterion_phase
from .simulated_power import AssumedCells

USUAL_CORRELATION = 0.5

StatedCells = Mapping[str, tuple[float, float]]
"""A mean and an SD, by the levels of a cell."""


class Moments(NamedTuple):
    """A mean and an SD for each of the design's conditions. For ttc, they are of its log."""

    means: list[float]
    sds: list[float]
    correlation: float = USUAL_CORRELATION


def cell_names(conditions: Sequence[Condition]) -> list[str]:
    return [",".join(condition.values()) or EVERYONE for condition in conditions]


def stated_moments(
    conditions: Sequence[Condition], cells: StatedCells, measure: str, prefix: str = ""
) -> Moments:
    """`prefix` comes before each cell's name in a message."""
    names = cell_names(conditions)
    given = {
        spelling_key(",".join(part.strip() for part in name.split(",")) or EVERYONE): moments
        for name, moments in cells.items()
    }
    if set(given) != set(map(spelling_key, names)):
        raise SortalError(
            f"Give each of these cells once, as --cell LEVELS=MEAN,SD: "
            f"{'; '.join(prefix + name for name in names)}. Given: "
            f"{'; '.join(prefix + name for name in cells)}."
        )
    means, sds = np.array([given[spelling_key(name)] for name in names], dtype=float).T
    if (
        not np.isfinite([means, sds]).all()
        or sds.min() <= 0
        or (measure == "ttc" and means.min() <= 0)
    ):
        raise SortalError(
            "Standard deviations, and mean trials to criterion, must be above 0. Correct --cell."
        )
    if measure == "ttc":  # the lognormal that has this mean and standard deviation
        variances = np.log1p((sds / means) ** 2)
        means, sds = np.log(means) - variances / 2, np.sqrt(variances)
    if measure == "accuracy" and (sds**2 >= means * (1 - means)).any():
        raise SortalError(
            "Accuracy is a share from 0 to 1, and its SD is below √(mean × (1 − mean)), as in "
            "0.75,0.12. Correct --cell."
        )
    return Moments(means.tolist(), sds.tolist())


def pilot_moments(design: Design, pilot: Study, measure: str) -> Moments:
    dataset = load_study(pilot)
    phase = criterion_phase(version.phase for version in pilot.design.versions())
    same_factors = _levels(pilot.design) == _levels(design)
    if measure == "normal" or (measure == "ttc" and phase is None) or not same_factors:
        raise SortalError(
            f"Pilot data give accuracy or trials to criterion, so {pilot.folder} needs the same "
            f"factors and levels ({listed(design.factors)}) and, for the latter, a criterion."
        )
    try:
        if phase and measure == "ttc":
            return _ttc_moments(design, dataset, phase)
        return _accuracy_moments(design, dataset)
    except SortalError as reason:
        raise SortalError(
            f"The pilot data in {pilot.root} are too few to plan from. {reason}"
        ) from None


def _levels(design: Design) -> dict[str, set[str]]:
    return {name: set(levels) for name, levels in design.factors.items()}


def _ttc_moments(design: Design, dataset: Dataset, phase: Phase) -> Moments:
    """By censored regression, so that the pilot's non-learners do not shrink its means."""
    rows = {
        number: person_ttc(run, run.phase(phase.name), dataset.cap(run, phase.name), sliding=False)
        for number, run in enumerate(dataset.runs)
        if run.scores(phase.name)
    }
    times = pd.Series(
        {number: row.get("censored_at") or row["ttc"] for number, row in rows.items()}
    )
    reached = np.array([not row["censored"] for row in rows.values()])
    medians, scale = censored_cells(_by_condition(design, dataset, times, "ttc"), reached)
    # These times were rounded up to a block's end, and the simulation will round them again.
    means = np.log(medians["median"] - (phase.block or 0) / 2).tolist()
    return Moments(means, [scale] * len(means), _correlation(design, dataset, times.apply(np.log)))


def _accuracy_moments(design: Design, dataset: Dataset) -> Moments:
    """A proportion's SD is at most √(mean × (1 − mean)). All cells get the same share of that."""
    scores = plain_scores(dataset)["accuracy"].dropna()
    cells = _by_condition(design, dataset, scores, "accuracy")
    means = cells.means[:, 0].clip(0.001, 0.999)
    largest_sds = np.sqrt(means * (1 - means))
    share = math.sqrt(np.sum((cells.residuals[:, 0] / largest_sds[cells.group]) ** 2) / cells.df)
    sds = min(share, 0.99) * largest_sds
    return Moments(means.tolist(), sds.tolist(), _correlation(design, dataset, scores))


def _by_condition(design: Design, dataset: Dataset, scores: "pd.Series[float]", name: str) -> Cells:
    """A person's problems count as independent, which suits an estimate though not a test."""
    factors = [factor for factor, levels in design.factors.items() if len(levels) > 1]
    table = in_design_order(design, conditions_of(dataset).loc[scores.index])
    cells = arrange(table.assign(**{name: scores}), name, factors)
    if len(cells.counts) < len(design.conditions):
        raise SortalError("A condition has nobody in it.")
    return cells


def _correlation(design: Design, dataset: Dataset, scores: "pd.Series[float]") -> float:
    """The mean correlation between scores on two of a person's problems, or 0 if negative."""
    if len(design.problems) == 1:
        return 0
    table = conditions_of(dataset).loc[scores.index].assign(accuracy=scores)
    between, within = (
        [n for n in names if len(design.factors[n]) > 1]
        for names in (design.between, design.repeated)
    )
    covariance = arrange(table, "accuracy", between, within, "participant").error_covariance
    shared = covariance[~np.eye(len(covariance), dtype=bool)].mean()
    return float(np.clip(shared / covariance.diagonal().mean(), 0, 0.99))


def assumed_table(design: Design, population: AssumedCells, test: str = "") -> pd.DataFrame:
    """The cells of the conditions or, with a name such as `test2`, those of a declared test."""
    means, sds = np.array(population.means), np.array(population.sds)
    cells = combinations(population.factors) if test else design.conditions
    names = [f"{test}: {name}" if test else name for name in map(condition_name, cells)]
    table: dict[str, object] = {"condition": names}
    if population.within:
        table["correlation_within_a_person"] = population.correlation
    if population.phase is None:
        return pd.DataFrame({**table, "mean": means, "sd": sds})
    mean = np.exp(means + sds**2 / 2)
    beyond = ndtr((means - math.log(population.phase.max_trials or 1)) / sds)
    sd = mean * np.sqrt(np.expm1(sds**2))
    return pd.DataFrame({**table, "mean": mean, "sd": sd, "share_beyond_the_cap": beyond})
