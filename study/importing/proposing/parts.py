"""Proposing what the parts of a session are: practice, tests, days or problems."""

import re
from typing import Any

import numpy as np

from ...tables.table import is_gap
from ..column_names import is_named_as
from ..mapping import names_in, parse_test
from ..patterns import Column, are_alike, codes_of, crossed, fixes, n_runs, n_values
from .draft import Draft

FOR_EACH_PART = {
    "learning": "",
    "test": "no_feedback",
    "practice": "practice",
    "study": "observed",
    "skip": "keep",
}
FOR_ALL_PARTS = ("blocks", "days", "problems", "people")
_MOST_PARTS = 8


def propose_parts(draft: Draft) -> None:
    """Each column that divides a session gets a meaning in `draft.parts`, or "" if unclear."""
    seen: list[Column] = []
    named, person = [*draft.named("factor"), *draft.named("stage")], codes_of(draft.people)
    kept_by = [parse_test(test)[0] for test in draft.mapping.keep if "=" in test]
    names = dict.fromkeys([*draft.settled_parts, *kept_by, *named, *draft.spare])
    for column in (draft.column(name) for name in names if draft.table.find(name)):
        if column.name in draft.settled_parts or (
            _divides_sessions(draft, column) and not any(are_alike(person, column, c) for c in seen)
        ):
            seen.append(column)
            meaning = draft.settled_parts.get(column.name) or _guess(draft, column)
            draft.parts[column.name], draft.levels[column.name] = meaning, column.values
            draft.explained.add(column.name)
            draft.flags |= _flags_for(draft, column, meaning)
    flags = draft.mapping
    draft.keep_rows(flags.keep)
    if "people" in draft.parts.values():
        draft.people = (
            list(
                map("-".join, zip(*map(draft.table.optional_text, flags.participant), strict=True))
            )
            or draft.people
        )


def _divides_sessions(draft: Draft, column: Column) -> bool:
    name, values, person = column.name, column.values, codes_of(draft.people)
    is_visit, n_parts = is_named_as("visit", name), n_values(person, column.codes)
    if (len(values) > _MOST_PARTS and not is_visit) or n_parts == n_values(person):
        return False
    if any(is_gap(value) or "," in value for value in values) or re.search("[=!,]", name):
        return False
    if any(is_named_as(kind, value) for kind in ("practice", "test") for value in values):
        return max(map(len, values)) < 30 and not is_named_as("item", name)
    if re.search("(?i)block|rep|cycle|epoch|round", name):
        return False
    is_named = any(is_named_as(kind, name) for kind in ("stage", "factor", "practice", "test"))
    if not is_named and fixes(column.codes, codes_of(draft.labels)):
        return False  # a feature, in a file that is sorted by it
    starts = column.codes[np.flatnonzero(np.diff(crossed(person, column.codes), prepend=-1))]
    is_long = np.median(np.bincount(column.codes) / np.bincount(starts)) >= 4
    return bool(is_long) and (is_named or len(starts) == n_parts)


def _guess(draft: Draft, column: Column) -> str:
    name, values = column.name, column.values
    labelled = np.bincount(column.codes, list(map(bool, draft.labels))) > 0
    answered = np.bincount(column.codes, list(map(bool, draft.responses))) > 0
    words = []
    for value, has_labels, has_responses in zip(values, labelled, answered, strict=True):
        word = name if value.casefold() in ("1", "true", "yes") else value
        if is_named_as("practice", word):
            words.append("practice")
        elif has_labels and not has_responses and answered.any():
            words.append("study")
        else:
            is_test = is_named_as("test", word) or (labelled.any() and not has_labels)
            words.append("test" if is_test else "learning")
    tests = [
        v for v, word, has in zip(values, words, labelled, strict=True) if word == "test" and has
    ]
    if tests:
        draft.leave_blank(
            "no_feedback",
            f"if the labelled trials of '{tests[0]}' had no feedback, write "
            f"{name}={','.join(tests)}; if they had, drop the flag.",
        )
    if set(words) != {"learning"}:
        return ",".join(words)
    if is_named_as("visit", name) and all(len(re.findall("[0-9]+", v)) == 1 for v in values):
        person, files = codes_of(draft.people), codes_of(draft.files)
        if "session" not in name.lower() or n_values(person, files) > n_values(person):
            return "days"
    elif is_named_as("factor", name) and _are_problems(draft, column):
        draft.notes.append(
            f"'{name}' changes within an ID. If each person did several, it is the --problem; if "
            "IDs restart in each condition, add it to --participant and --between."
        )
        return "problems"
    flag = (
        "problem"
        if is_named_as("factor", name)
        else "visit"
        if is_named_as("visit", name)
        else "no_feedback"
    )
    draft.leave_blank(
        flag,
        f"'{name}' divides each person's trials. Its parts could be days (--visit), problems "
        "(--problem), other people (--participant) or tests (--no-feedback). If none, drop the "
        "flag.",
    )
    return ""


def _are_problems(draft: Draft, column: Column) -> bool:
    """Problems come one after another, and each goes through the same phases."""
    person = codes_of(draft.people)
    phases = (draft.column(name) for name in draft.table.names if "phase" in name.lower())
    return (
        n_runs(person) == n_values(person)
        and n_runs(person, column.codes) == n_values(person, column.codes)
        and "group" not in column.name.lower()
        and all(
            n_values(column.codes, c.codes) == len(column.values) * len(c.values) for c in phases
        )
    )


def _flags_for(draft: Draft, column: Column, meaning: str) -> dict[str, Any]:
    name, mapping = column.name, draft.mapping
    for_all: dict[str, dict[str, Any]] = {
        "days": {"visit": name},
        "problems": {"problem": name},
        "people": {
            "participant": [*dict.fromkeys([name, *mapping.participant])],
            "between": [*dict.fromkeys([*mapping.between, name])],
        },
    }
    flags = for_all.get(meaning, {})
    by_flag: dict[str, list[str]] = {}
    for value, word in zip(column.values, names_in(meaning), strict=False):
        by_flag.setdefault(FOR_EACH_PART.get(word, ""), []).append(value)
    for flag, values in by_flag.items():
        if flag == "keep":
            flags[flag] = [*mapping.keep, f"{name}!={','.join(values)}"]
        elif flag:
            flags[flag] = f"{name}={','.join(values)}"
    if name in draft.settled_parts:  # it adds to a list that is settled, but replaces nothing
        return {f: v for f, v in flags.items() if isinstance(v, list) or not draft.settled.get(f)}
    return {
        flag: value for flag, value in flags.items() if flag not in {*draft.settled, *draft.blanks}
    }
