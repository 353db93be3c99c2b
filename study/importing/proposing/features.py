"""Proposing the columns that describe the stimulus."""

import itertools
import re

import numpy as np

from ...errors import listed
from ...tables.table import is_gap
from ..column_names import is_named_as
from ..mapping import parse_test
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
    chosen, is_sure = _features_among(candidates, trials) if trials else ([], False)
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
    if others := [column.name for column in candidates if column.name not in kinds]:
        draft.notes.append(f"Not taken for features, though they vary: {listed(others, 8)}.")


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


def _candidates(draft: Draft) -> tuple[Trials | None, list[Column]]:
    """The columns that change from trial to trial, and are no times, counts or outcomes."""
    labels, responses, mapping = draft.labels, draft.responses, draft.mapping
    is_main = [bool(label and said) for label, said in zip(labels, responses, strict=True)]
    if mapping.practice and draft.table.find((test := parse_test(mapping.practice))[0]):
        is_main = (np.array(is_main) & ~np.array(draft.table.converted(*test))).tolist()
    rows = np.flatnonzero(is_main)[:_MOST_ROWS].tolist()
    if len(rows) < 2:
        return None, []
    trials = Trials.of(
        draft.runs[rows].tolist(), *([c[r] for r in rows] for c in (labels, responses))
    )
    others = draft.named(
        "id", "counter", "stage", "label", "response", "verdict", "other", "duration"
    )
    tested = [parse_test(test)[0] for test in mapping.keep if "=" not in test]
    names = [n for n in draft.table.names if n not in others and (n in draft.spare or n in tested)]
    roles = {name for columns in mapping.roles.values() for name in columns}
    columns = (
        Column.of(n, [draft.table.columns[n][r] for r in rows]) for n in names if n not in roles
    )
    varying = [
        column
        for column in columns
        if n_values(trials.run, column.codes) > n_values(trials.run)
        and 4 * n_runs(column.codes) >= n_runs(trials.label)
        and max(map(len, column.values)) <= _LONGEST_VALUE
    ]
    doubts = {column.name: trials.why_no_feature(column) for column in varying}
    draft.times = [name for name, doubt in doubts.items() if doubt and doubt[1] == "--rt"]
    return trials, [column for column in varying if not doubts[column.name]]


def _features_among(candidates: list[Column], trials: Trials) -> tuple[list[Column], bool]:
    """The likely features, and whether that is sure. The item fixes them, and they its label."""
    items = [column for column in candidates if is_named_as("item", column.name)]
    columns = [column for column in candidates if not is_named_as("item", column.name)]
    for item in (crossed(trials.run, item.codes) for item in items[:1]):
        if fixes(item, trials.label):
            columns = [column for column in columns if not exceptions(item, column.codes) > 0.1]
    if not columns:
        return items[:1], len(items) == 1
    families = [
        [c for c in columns if _stem(c) == stem] for stem in dict.fromkeys(map(_stem, columns))
    ]
    if len(families) == 1:
        return columns, len(columns) > 1 or len(trials.run) < 50 or _tell_label(columns, trials)
    if telling := [
        family for family in families if len(family) > 1 and _tell_label(family, trials)
    ]:
        whole = crossed(trials.run, *(column.codes for column in telling[0]))
        rest = (column for column in columns if _stem(column) != _stem(telling[0][0]))
        adds = any(trials.predict_label(c) and exceptions(whole, c.codes) > 0.1 for c in rest)
        return telling[0], len(telling) == 1 and not adds
    has_twins = any(are_alike(trials.run, *pair) for pair in itertools.combinations(columns, 2))
    if len(columns) > _MOST_UNNUMBERED or has_twins or not _tell_label(columns, trials):
        return [], False

    def is_believed(column: Column) -> bool:
        others = (crossed(trials.run, c.codes) for c in candidates if c is not column)
        is_fixed = any(fixes(other, column.codes) for other in others)
        return is_fixed or column.is_graded or trials.predict_label(column)

    is_evenly_crossed = len(set(np.bincount(crossed(*(c.codes for c in columns))))) == 1
    return columns, is_evenly_crossed or all(map(is_believed, columns))


def _stem(column: Column) -> str:
    """What the names of a family share, as in d1, d2 and d3, or x and y."""
    return re.sub(r"[0-9]+|(?<![a-z])[xyz](?![a-z])", "#", column.name.casefold())


def _tell_label(columns: list[Column], trials: Trials) -> bool:
    return trials.predict_label(*columns) or any(map(trials.predict_label, columns))
