"""How a column behaves over trials, whatever it is called."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..tables.table import number_in
from .column_names import is_named_as

Codes = NDArray[np.int64]
Floats = NDArray[np.float64]

_MOST_LEVELS = 12  # a column of numbers with more is compared by its quartiles
_FEWEST_CHANCES = 3  # to see an exception, before the lack of any counts as evidence


def codes_of(cells: Sequence[object]) -> Codes:
    """Number the distinct values from 0, in order of appearance."""
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    return np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))


def crossed(first: Codes, *others: Codes) -> Codes:
    """A code for each combination of the columns' codes."""
    for other in others:
        first = np.unique(first * (other.max(initial=0) + 1) + other, return_inverse=True)[1]
    return first


def n_values(*columns: Codes) -> int:
    return len(np.unique(crossed(*columns)))


def n_runs(*columns: Codes) -> int:
    return 1 + int(np.count_nonzero(np.diff(crossed(*columns))))


def exceptions(given: Codes, column: Codes) -> float:
    """How often a column differs between rows that are alike in `given`, relative to chance.

    It is 0 if `given` fixes the column, about 1 if they are unrelated, and NaN if too few rows are
    alike to tell.
    """
    shuffled = np.random.default_rng(0).permutation(len(given))  # neighbours in time are alike
    order = shuffled[np.argsort(given[shuffled], kind="stable")]
    differs = np.diff(column[order])[np.diff(given[order]) == 0] != 0
    by_chance = len(differs) * (1 - np.sum((np.bincount(column) / max(1, len(column))) ** 2))
    return float(differs.sum() / by_chance) if by_chance >= _FEWEST_CHANCES else math.nan


def fixes(given: Codes, column: Codes) -> bool:
    return exceptions(given, column) < 0.03


class Column(NamedTuple):
    name: str
    values: list[str]  # the distinct ones
    codes: Codes
    numbers: Floats  # NaN for text

    @classmethod
    def of(cls, name: str, cells: Sequence[str]) -> "Column":
        values, codes = list(dict.fromkeys(cells)), codes_of(cells)
        return cls(name, values, codes, np.array(list(map(number_in, values)))[codes])

    @property
    def is_graded(self) -> bool:
        return len(self.values) > _MOST_LEVELS and bool(np.isfinite(self.numbers).mean() > 0.8)

    @property
    def levels(self) -> Codes:
        if not self.is_graded:
            return self.codes
        return np.digitize(self.numbers, np.nanquantile(self.numbers, [0.25, 0.5, 0.75]))


def are_alike(person: Codes, first: Column, second: Column) -> bool:
    """Whether, for each person, one column is another spelling of the other."""
    a, b = (crossed(person, column.codes) for column in (first, second))
    return fixes(a, second.codes) and fixes(b, first.codes)


class Trials(NamedTuple):
    """Trials that have both a label and a response, which are coded alike."""

    run: Codes  # one person's trials on one problem
    label: Codes
    response: Codes

    @classmethod
    def of(cls, runs: Sequence[object], labels: list[str], responses: list[str]) -> "Trials":
        both = codes_of([*labels, *responses])
        return cls(codes_of(runs), both[: len(labels)], both[len(labels) :])

    def predict_label(self, *columns: Column) -> bool:
        """Whether a person could learn the label from these columns."""
        given = crossed(self.run, *(column.levels for column in columns))
        baseline = exceptions(self.run, self.label)
        return exceptions(given, self.label) < baseline * min(0.9, 1 - 2.5 / len(given) ** 0.5)

    def why_no_feature(self, column: Column) -> tuple[str, str] | None:
        """What a column seems to be if it is no feature of the stimulus, and the flag for that."""
        is_right = (self.label == self.response).astype(np.int64)
        # Someone who always gives one answer is right just when a deciding feature has one value.
        if n_values(self.response) > 1 and exceptions(column.codes, is_right) == 0:
            return "only says whether the response was right", "--correct"
        own = crossed(self.run, column.codes)
        is_recoded = n_values(own) == n_values(self.run, self.response)
        if is_recoded and exceptions(own, self.response) == 0 < exceptions(own, self.label):
            return "only says which response was given", "--response"
        if is_named_as("rt", column.name) or self._is_spread_like_times(column):
            return "seems to be a response time", "--rt"
        steps = np.diff(column.numbers)[np.diff(self.run) == 0]
        if (
            min(len(column.values), len(steps)) > 7
            and (steps >= 0).mean() > 0.9
            and (steps > 0).mean() > 0.4
        ):
            return "rises through the session, as a clock or a count does", "--carry"
        return None

    def _is_spread_like_times(self, column: Column) -> bool:
        """Times are positive, have a long right tail, and say nothing of the label."""
        numbers = column.numbers[np.isfinite(column.numbers)]
        if not column.is_graded or len(column.values) < min(200, len(numbers) / 3):
            return False
        low, middle, high = np.quantile(numbers, [0.1, 0.5, 0.9])
        skew = np.mean(((numbers - numbers.mean()) / numbers.std()) ** 3)
        is_skewed = high - middle > 1.2 * (middle - low) and skew > 0.5 + 4 / len(numbers) ** 0.5
        return bool(low > 0 and is_skewed) and not self.predict_label(column)
