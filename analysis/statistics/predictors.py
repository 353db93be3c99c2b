"""Factors and covariates as the columns of a regression."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import helmert

from ...modeling.compiled import Floats
from ...study.errors import SortalError
from ...study.tables.table import natural_order

_COVARIATE_SCALE = 0.5**0.5  # so that it varies as much as the codes of a two-level factor


@dataclass(frozen=True)
class Predictor:
    """A factor or covariate. `codes` has the values of its columns at each level of a factor, or
    at a covariate's mean and one SD above it."""

    name: str
    columns: Floats  # (people, columns), each centred on no effect
    codes: dict[str, Floats]
    is_factor: bool

    def contrasts(self) -> Iterator[tuple[str, Floats, Floats]]:
        """Each term's name, and the two codes whose difference it is."""
        for (first, before), (second, after) in itertools.combinations(self.codes.items(), 2):
            difference = f"{second} - {first}" if self.is_factor else second
            yield f"{self.name}: {difference}", before, after


def as_predictor(name: str, values: Sequence[Any], order: Sequence[str] = ()) -> Predictor:
    """Text makes a factor, and numbers a covariate. A factor's codes are orthonormal, so that the
    difference between any two of its levels has the same prior."""
    if len(set(values)) < 2:
        raise SortalError(f"'{name}' is the same for everyone who is fitted. Leave it out of --by.")
    if isinstance(values[0], str):
        in_order = order or sorted(set(values), key=natural_order)
        levels = [level for level in in_order if level in values]
        codes = dict(zip(levels, np.asarray(helmert(len(levels))).T, strict=True))
        return Predictor(name, np.array([codes[level] for level in values]), codes, is_factor=True)
    numbers = np.array(values)
    sd = numbers.std(ddof=1)
    codes = {"mean": np.zeros(1), f"per SD of {sd:.3g}": np.array([_COVARIATE_SCALE])}
    columns = _COVARIATE_SCALE * (numbers[:, None] - numbers.mean()) / sd
    return Predictor(name, columns, codes, is_factor=False)
