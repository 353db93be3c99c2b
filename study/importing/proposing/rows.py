"""Proposing which rows are trials, and the column of their response times."""

import itertools
import re

import numpy as np
from numpy.typing import NDArray

from ...tables.table import is_missing
from ..cells import IS_CORRECT, verdict_key
from ..column_names import is_named_as
from ..mapping import names_in
from ..patterns import Column, Floats
from .draft import Draft

_LONG_RUN = 8


def propose_rows(draft: Draft) -> None:
    """Propose the narrowest `--keep` that keeps every answer and every known time-out."""
    mapping = draft.mapping
    if (
        "keep" not in draft.settled
        and any(draft.responses)
        and (trials := _surely_trials(draft)).any()
    ):
        sizes = {"": len(trials)}
        for column in map(draft.column, draft.table.names):
            # A column that is filled only after a response would drop the misses.
            of_answers = any(
                is_named_as(k, column.name) for k in ("response", "rt", "duration", "ending")
            )
            if column.name == mapping.label or not (
                of_answers or column.name in names_in(mapping.response)
            ):
                sizes |= _test_for(column, np.unique(column.codes[trials]).tolist())
        keep = min(
            sizes, key=lambda t: (sizes[t], bool(t), "=" in t, not is_named_as("verdict", t))
        )
        draft.propose(keep=[keep] if keep else [])
    draft.keep_rows(draft.mapping.keep)
    n_unanswered, n_rows = draft.responses.count(""), len(draft.table)
    if mapping.response and n_unanswered > 0.2 * n_rows and not mapping.response.endswith(".keys"):
        draft.leave_blank(
            "keep",
            f"{n_unanswered:,} of {n_rows:,} rows have no response. Say which rows are trials. If "
            "all are, drop the flag; then study trials need --observed, and the space bar --keys.",
        )


def _surely_trials(draft: Draft) -> NDArray[np.bool_]:
    mapping, responses = draft.mapping, draft.responses
    labels = set(draft.labels) - {""}
    trials = np.array([said in labels for said in responses])
    # Unlike a fixation or feedback screen, study trials come many in a row.
    is_unanswered = (
        bool(label and not said) for label, said in zip(draft.labels, responses, strict=True)
    )
    stretches = (list(rows) for _, rows in itertools.groupby(is_unanswered))
    trials |= np.array([row and len(rows) >= _LONG_RUN for rows in stretches for row in rows])
    for column in map(draft.column, draft.table.names):
        if is_named_as("ending", column.name):
            trials |= np.array([IS_CORRECT.get(verdict_key(c), False) for c in column.values])[
                column.codes
            ]
        elif column.name in names_in(mapping.response or "") and column.name.endswith(".keys"):
            trials |= np.array(list(map(bool, column.values)))[column.codes]  # a time-out is None
    return trials


def _test_for(column: Column, seen: list[int]) -> dict[str, int]:
    """A test that passes the values seen on trials, and the number of rows that pass it."""
    values, counts = [column.values[code] for code in seen], np.bincount(column.codes)
    if any(map(is_missing, values)) or re.search("[=!,]", column.name):
        return {}
    names_a_screen = len(values) == 1 or (len(values) < 5 and is_named_as("stage", column.name))
    if names_a_screen and not is_named_as("verdict", column.name) and "," not in "".join(values):
        return {f"{column.name}={','.join(values)}": int(counts[seen].sum())}
    return {column.name: int(counts[[not is_missing(cell) for cell in column.values]].sum())}


def propose_times(draft: Draft) -> None:
    def numbers(names: str) -> Floats:
        return Column.of(names, draft.answers(names)).numbers

    timed = [name for name in draft.named("rt", "duration") if (numbers(name) > 0).any()]
    timed = timed or draft.times
    responses = names_in(draft.mapping.response or "")
    paired = [draft.table.find(re.sub(r"\.\w+$", ".rt", name)) for name in responses if "." in name]
    if paired and all(paired):
        draft.propose(rt=",".join(map(str, paired)))
    elif len(timed) == 1:
        draft.propose(rt=timed[0])
    elif timed:
        draft.leave_blank("rt", f"it could be {' or '.join(map(repr, timed[:4]))}.")
    if not (rt := draft.mapping.rt):
        return
    times = numbers(rt)
    if (times > 0).any() and np.median(times[times > 0]) > 50:
        draft.propose(rt_unit="ms")
    if (n_untimed := sum(itertools.compress(~(times > 0), draft.responses))) > 0.02 * len(times):
        draft.leave_blank(
            "keep",
            f"{n_untimed:,} rows have a response and no time. If they only pad the file, name "
            f"'{rt}'; if they are trials, drop the flag.",
        )
