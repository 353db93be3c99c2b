"""Proposing the columns that describe the stimulus."""

import itertools
import re
from collections import Counter

import numpy as np

from ...errors import listed
from ...tables.table import is_gap
from ..column_names import is_named_as
from ..patterns import Column, Trials, are_alike, crossed, exceptions, fixes, n_runs, n_values
from .draft import Draft

_MOST_UNNUMBERED, _MOST_ROWS = 6, 20_000
_LONGEST_VALUE = 60  # a longer one is a page or a sentence
_MOST_NAMED_NUMBERS = 12  # so few whole numbers may be amounts, or only names
FEATURE_FLAGS = ("nominal", "continuous", "absent", "cues")


def propose_features(draft: Draft) -> None:
    for name in draft.named("context")[:1]:
        if len(values := draft.column(name).values) > 1 and not any(map(is_gap, values)):
            draft.propose(context=name)
    trials, candidates = _candidates(draft)
    if any(draft.settled.get(flag) for flag in FEATURE_FLAGS):
        return
    chosen, is_sure = _features_among(candidates, trials)
    draft.features = [column.name for column in chosen]
    kinds = {name: kind_of(draft.column(name)) for name in draft.features}
    # Files with no trial may be tables of the items' features.
    is_sure &= len(chosen) > 1 or set(draft.files) == set(draft.sample.files)
    if not (is_sure and all(kinds.values())) or any("," in name for name in kinds):
        perhaps = listed((column.name for column in chosen or candidates), 8)
        draft.leave_blank(
            "nominal",
            f"it is unclear which columns describe the stimulus ({perhaps or 'none seems to'}). "
            "Amounts go to --continuous, and cues that may be absent to --absent or --cues.",
        )
        return
    for kind in ("nominal", "continuous"):
        draft.propose(**{kind: [name for name in kinds if kinds[name] == kind]})


def kind_of(column: Column) -> str | None:
    """Nominal or continuous, or None for numbers that could be either, and for gaps."""
    is_number, values = np.isfinite(column.numbers), column.values
    if any(map(is_gap, values)) or (len(values) > 2 and 0.5 < is_number.mean() < 1):
        return None
    is_a_code = is_named_as("item", column.name) or any(re.fullmatch("0[0-9]+", v) for v in values)
    if len(values) <= 2 or not is_number.all() or is_a_code:
        return "nominal"
    is_unclear = len(values) <= _MOST_NAMED_NUMBERS and (column.numbers % 1 == 0).all()
    return None if is_unclear else "continuous"


def _candidates(draft: Draft) -> tuple[Trials, list[Column]]:
    """The columns that change from trial to trial, and are no times, counts or outcomes."""
    mapping, labels, responses = draft.mapping, draft.labels, draft.responses
    rows = [row for row, pair in enumerate(zip(labels, responses, strict=True)) if all(pair)]

    def scored(cells: list[str]) -> list[str]:
        return [cells[row] for row in rows[:_MOST_ROWS]]

    trials = Trials.of(scored(draft.people), scored(labels), scored(responses))
    for division in draft.divisions:  # each part may be a problem of its own
        trials = trials._replace(run=crossed(trials.run, division.codes[rows[:_MOST_ROWS]]))
    others = draft.named("id", "counter", "stage", "label", "response", "verdict", "other")
    kept_by = [test for test in mapping.keep if test in draft.table.names]
    names = [name for name in (*draft.spare, *kept_by) if name not in (*others, mapping.label)]
    varying = [
        column
        for column in (Column.of(name, scored(draft.table.columns[name])) for name in names)
        if n_values(trials.run, column.codes) > n_values(trials.run)
        and max(map(len, column.values)) <= _LONGEST_VALUE
    ]
    doubts = {column.name: trials.why_no_feature(column) for column in varying}
    draft.times = [name for name, doubt in doubts.items() if doubt and doubt[1] == "--rt"]
    lively = [
        c for c in varying if not doubts[c.name] and 4 * n_runs(c.codes) >= n_runs(trials.label)
    ]
    stems = {_stem(column) for column in lively if not is_named_as("duration", column.name)}
    # A file may be sorted by one of a family, which then rises as a count does.
    plausible = (c for c in varying if (doubts[c.name] or ("", "--carry"))[1] == "--carry")
    return trials, [column for column in plausible if _stem(column) in stems]


def _features_among(candidates: list[Column], trials: Trials) -> tuple[list[Column], bool]:
    """The likely features, and whether that is sure. The item fixes them, and they its label."""
    items = [column for column in candidates if is_named_as("item", column.name)]
    columns = [column for column in candidates if not is_named_as("item", column.name)]
    if items and fixes(item := crossed(trials.run, items[0].codes), trials.label):
        columns = [column for column in columns if not exceptions(item, column.codes) > 0.1]
    if not columns or (items and not _tell_label(columns, trials)):
        return items[:1], len(items) == 1 and not columns
    stems = Counter(map(_stem, columns))
    family = [column for column in columns if _stem(column) == stems.most_common()[0][0]]
    if len(stems) == 1:
        return columns, len(columns) > 1 or len(trials.run) < 50 or _tell_label(columns, trials)
    if len(family) > 1 and _tell_label(family, trials):
        whole = crossed(trials.run, *(column.codes for column in family))
        rest = (c for c in columns if _stem(c) != _stem(family[0]) and not fixes(whole, c.codes))
        return family, not any(items or _is_even(c) or trials.predict_label(c) for c in rest)
    has_twins = any(are_alike(trials.run, *pair) for pair in itertools.combinations(columns[:7], 2))
    if len(columns) > _MOST_UNNUMBERED or has_twins or not _tell_label(columns, trials):
        return [], False
    # One that says nothing of the label may be a feature, or the side that the item was shown on.
    return columns, all(
        trials.predict_label(column)
        or any(fixes(other.codes, column.codes) for other in candidates if other is not column)
        for column in columns
    )


def _is_even(column: Column) -> bool:
    """Whether each value comes more nearly equally often than chance would have it."""
    return bool(np.ptp(np.bincount(column.codes)) < 0.2 * len(column.codes) ** 0.5)


def _stem(column: Column) -> str:
    """What the names of a family share, as in d1, d2 and d3, or x and y."""
    return re.sub(r"[0-9]+|(?<![a-z])[xyz](?![a-z])", "#", column.name.casefold())


def _tell_label(columns: list[Column], trials: Trials) -> bool:
    return trials.predict_label(*columns) or any(map(trials.predict_label, columns))
