"""Proposing which rows are trials, and the column of their response times."""

import itertools
import re

import numpy as np
from numpy.typing import NDArray

from ...tables.table import is_missing
from ..column_names import is_named_as
from ..mapping import names_in
from ..patterns import Column, Floats
from .draft import Draft

_LONG_RUN = 8


def propose_rows(draft: Draft) -> None:
    """Propose the narrowest `--keep` that keeps every answer, and whatever may be a time-out."""
    mapping = draft.mapping
    if "keep" not in draft.settled and set(draft.responses) & set(draft.labels) - {""}:
        labelled = np.array(draft.labels, dtype=bool)
        for name in set(draft.named("practice")).intersection(draft.named("response")):
            labelled &= ~np.array(draft.table.text(name), dtype=bool)  # another keyboard's trials
        trials = _surely_trials(draft, labelled)
        tests = {"": np.ones_like(trials)}
        # A column that is filled only after a response would drop the misses.
        of_answers = {*draft.named("response", "rt", "duration", "ending"), mapping.rt}
        for name in draft.table.names:
            if name not in (*of_answers, *names_in(mapping.response or "")):
                tests |= _test_for(draft.column(name), trials)

        def rank(test: str) -> tuple[int, ...]:
            others = tests[test] & ~trials
            may_be_misses = labelled[others].all() and 5 * others.sum() <= trials.sum()
            size = -others.sum() if may_be_misses else others.sum()
            return size, bool(test), "=" not in test, test != mapping.correct

        draft.propose(keep=list(filter(None, [min(tests, key=rank)])))
    draft.keep_rows(draft.mapping.keep)
    n_unanswered, n_rows = draft.responses.count(""), len(draft.table)
    if mapping.response and n_unanswered > 0.2 * n_rows and not mapping.response.endswith(".keys"):
        draft.leave_blank(
            "keep",
            f"{n_unanswered:,} of {n_rows:,} rows have no response. Say which rows are trials. If "
            "all are, drop the flag; then study trials need --observed, and the space bar --keys.",
        )


def _surely_trials(draft: Draft, labelled: NDArray[np.bool_]) -> NDArray[np.bool_]:
    known, responses = set(draft.labels) - {""}, draft.responses
    trials = np.array([said in known for said in responses])
    # Unlike a fixation or feedback screen, study trials come many in a row.
    unanswered = labelled & ~np.array(responses, dtype=bool)
    stretches = (list(rows) for _, rows in itertools.groupby(unanswered))
    trials |= np.array([row and len(rows) >= _LONG_RUN for rows in stretches for row in rows])
    for name in draft.named("ending"):
        trials |= np.isin(draft.answers(name), ["1", "true", "yes"])
    for name in names_in(draft.mapping.response or ""):
        if name.endswith(".keys"):  # PsychoPy's time-out is None
            trials |= np.array(draft.table.optional_text(name), dtype=bool)
    return trials


def _test_for(column: Column, trials: NDArray[np.bool_]) -> dict[str, NDArray[np.bool_]]:
    """A test that passes the values seen on trials, and the rows that pass it."""
    seen = np.unique(column.codes[trials])
    values = [column.values[code] for code in seen]
    if any(map(is_missing, values)) or re.search("[=!,]", column.name):
        return {}
    names_a_screen = len(values) == 1 or (len(values) < 5 and is_named_as("stage", column.name))
    if names_a_screen and not is_named_as("verdict", column.name) and "," not in "".join(values):
        return {f"{column.name}={','.join(values)}": np.isin(column.codes, seen)}
    return {column.name: ~np.array(list(map(is_missing, column.values)))[column.codes]}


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
