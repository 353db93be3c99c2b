"""Proposing the columns that describe the stimulus."""

import itertools
import math
import re

from ...errors import listed
from ...tables.table import is_gap, number_in
from ..identity import is_a_count
from ..made_columns import filled_by_person
from .draft import Draft

_MOST_FEATURES = 8
_LONGEST_VALUE = 60  # a longer one is a page or a sentence


def propose_features(draft: Draft) -> None:
    for name in draft.named("context")[:1]:
        if len(values := set(draft.cells(name))) > 1 and not any(map(is_gap, values)):
            draft.propose("context", [name])
    others = draft.named("id", "counter", "stage", "label", "response", "rt", "verdict", "other")
    names = [name for name in draft.spare if name not in others and _varies_by_trial(draft, name)]
    kinds = {name: _kind_of(set(draft.cells(name))) for name in names}
    if not (
        0 < len(names) <= _MOST_FEATURES and all(kinds.values()) and _are_credible(draft, names)
    ):
        draft.leave_blank(
            "nominal",
            "it is unclear which columns describe the stimulus"
            + (f" (perhaps {listed(names, _MOST_FEATURES)})" if names else "")
            + ". Amounts go to --continuous, and cues that may be absent to --absent or --cues.",
        )
        return
    for kind in ("nominal", "continuous"):
        draft.propose(kind, [name for name in names if kinds[name] == kind])


def _varies_by_trial(draft: Draft, name: str) -> bool:
    """Whether a column varies within people as a stimulus does, and is no clock or counter."""
    cells = draft.cells(name)
    n_rises = sum(a < b for a, b in itertools.pairwise(map(number_in, cells)))
    return (
        draft.n_values_a_person(filled_by_person(draft.people, cells)) > 1
        and not (len(cells) > 7 and n_rises > 0.9 * (len(cells) - len(set(draft.people))))
        and not is_a_count(cells, draft.people)
    )


def _kind_of(values: set[str]) -> str | None:
    numbers = list(map(number_in, values))
    if any(map(is_gap, values)) or max(map(len, values)) > _LONGEST_VALUE:
        return None
    if len(values) <= 2 or any(map(math.isnan, numbers)):
        is_damaged = 2 * sum(map(math.isfinite, numbers)) > len(values) > 2
        return None if is_damaged else "nominal"
    if any(re.fullmatch("0[0-9]+", value) for value in values):
        return "nominal"
    # Whole numbers may be amounts, or the names of items.
    return None if all(number.is_integer() for number in numbers) else "continuous"


def _are_credible(draft: Draft, names: list[str]) -> bool:
    """Whether these columns behave as features do.

    Features change about as often as the label. None is a recoding of another, or of the response.
    """
    columns = list(map(draft.cells, names))
    n_runs = [sum(1 for _ in itertools.groupby(cells)) for cells in columns]
    n_labelled_runs = sum(1 for _ in itertools.groupby(draft.labels))
    if not draft.labels or 4 * min(n_runs) < n_labelled_runs:
        return False
    coded = [cells for cells in columns if len(set(cells)) < len(cells) / 2]
    return not any(_are_alike(draft, *pair) for pair in itertools.combinations(coded, 2)) and all(
        _are_alike(draft, cells, draft.labels) or not _are_alike(draft, cells, draft.responses)
        for cells in coded
    )


def _are_alike(draft: Draft, first: list[str], second: list[str]) -> bool:
    """Whether, for each person, one column is another spelling of the other."""
    rows = {row for row in zip(draft.people, first, second, strict=True) if row[2]}
    return len(rows) == len({row[:2] for row in rows}) == len({row[::2] for row in rows})
