"""Finding the columns that divide a session, as into practice, tests, days or problems."""

import re

import numpy as np

from ...tables.table import is_gap
from ..column_names import is_named_as
from ..mapping import parse_test
from ..patterns import Codes, Column, are_alike, codes_of, crossed, fixes, n_values
from .draft import Draft

_MOST_PARTS = 8


def propose_parts(draft: Draft) -> None:
    """Only practice and days are proposed. What other parts were, no file says."""
    person = codes_of(draft.people)
    kept_by = [draft.table.find(parse_test(test)[0]) or "" for test in draft.mapping.keep]
    names = [*draft.named("factor"), *draft.named("stage"), *kept_by, *draft.spare]
    for column in map(draft.column, dict.fromkeys(names)):
        is_new = not any(are_alike(person, column, other) for other in draft.divisions)
        if is_new and _divides_sessions(draft, column, person):
            draft.divisions.append(column)
    for column in draft.divisions:
        name, labelled = column.name, {*column.codes[np.array(draft.labels, dtype=bool)]}
        practice = [value for value in column.values if is_named_as("practice", value)]
        if practice and not draft.flags.get("practice"):
            draft.propose(practice=f"{name}={','.join(practice)}")
        others = [column.values[code] for code in labelled if column.values[code] not in practice]
        if is_named_as("visit", name) and "session" not in name.lower():
            draft.propose(visit=name)
        elif len(others) > 1:
            kind = "problem" if is_named_as("factor", name) else "no_feedback"
            draft.leave_blank(
                "visit" if is_named_as("visit", name) else kind,
                f"'{name}' divides each person's trials. Its parts could be tests (--no-feedback "
                f"{name}={others[-1]}), days (--visit), problems (--problem) or other people "
                "(--participant). If they are none of these, drop the flag.",
            )


def _divides_sessions(draft: Draft, column: Column, person: Codes) -> bool:
    name, values, n_parts = column.name, column.values, n_values(person, column.codes)
    has_too_many = len(values) > _MOST_PARTS and not is_named_as("visit", name)
    if has_too_many or n_parts == n_values(person):
        return False
    if any(is_gap(value) or "," in value for value in values) or re.search("[=!,]", name):
        return False
    if any(is_named_as(kind, value) for kind in ("practice", "test") for value in values):
        return max(map(len, values)) < 30 and not is_named_as("item", name)
    starts = column.codes[np.flatnonzero(np.diff(crossed(person, column.codes), prepend=-1))]
    if np.median(np.bincount(column.codes) / np.bincount(starts)) < 4:
        return False
    if any(is_named_as(kind, name) for kind in ("stage", "factor", "practice", "test")):
        return not re.search("(?i)block|rep|cycle|epoch|round", name)
    return len(starts) == n_parts and not fixes(column.codes, codes_of(draft.labels))
