"""A study's scores, arranged by its factors and with its covariates."""

from typing import Any

from ...study.covariates import person_values
from ...study.dataset import Dataset
from ...study.errors import SortalError
from ...study.tables.table import free_name
from ..statistics.arranging import UntestableError, arrange
from ..statistics.cells import Cells
from .scores import conditions_of, in_design_order
from .trials import Scores


def covariates_of(dataset: Dataset) -> dict[str, dict[str, float]]:
    """Each of `analysis.covariates`, by participant."""
    covariates: dict[str, Any] = {
        name: person_values(dataset, name) for name in dataset.design.analysis.covariates
    }
    for name, values in covariates.items():
        if any(isinstance(value, str) for value in values.values()):
            raise SortalError(
                f"study.toml, analysis.covariates: '{name}' is not a number. Code it as one, or "
                "leave it out."
            )
    return covariates


def cells_of(dataset: Dataset, scores: Scores, *, to_compare: bool = False) -> Cells:
    """The cells of the factors that vary among these scores. There may be no such factor, unless
    the cells are wanted `to_compare`."""
    design, (values, within) = dataset.design, scores
    data = in_design_order(design, conditions_of(dataset).loc[values.index]).reset_index(drop=True)
    varying = [name for name in design.factors if data[name].nunique() > 1]
    between = [name for name in varying if name not in design.repeated]
    repeated = [*(name for name in varying if name in design.repeated), *scores.factors]
    if within is not None:
        data = data.join(within.reset_index(drop=True))
    if to_compare and not (between or repeated or design.analysis.covariates):
        raise UntestableError(
            "", "The data come from one condition, so there is nothing to compare."
        )
    for name, by_person in covariates_of(dataset).items():
        if name in data:
            raise UntestableError(f"The covariate {name} has the name of an item column.")
        data[name] = data["participant"].map(by_person)
    dv = free_name(str(values.name), list(data.columns))
    data[dv] = values.astype(float).to_numpy()
    return arrange(data, dv, between, repeated, "participant", design.analysis.covariates)
