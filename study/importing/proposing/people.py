"""Proposing the columns of the ID, the conditions, the order and the stages of a session."""

import itertools
import re
from collections.abc import Sequence

from ...tables.table import is_gap
from ..column_names import is_named_as
from ..identity import CounterDrop, counter_drop, holds_ids, other_ids
from ..made_columns import filled_by_person, filled_ids
from ..mapping import FILE_NAME_COLUMN, FOLDER_COLUMN
from .draft import Draft


def propose_people(draft: Draft) -> None:
    _propose_participant(draft)
    _propose_factors(draft)
    _propose_order(draft)
    _propose_stages(draft)


def _propose_participant(draft: Draft) -> None:
    candidates = _candidate_ids(draft)
    for name, people in candidates.items():
        if _tells_people_apart(draft, name, people):
            draft.propose("participant", [name])
            draft.people = people
            return
    draft.people = next(iter(candidates.values()))
    draft.leave_blank(
        "participant",
        "no one column clearly tells the people apart. Several can be named, as in group,id, and "
        "filename and folder count as columns.",
    )


def _candidate_ids(draft: Draft) -> dict[str, list[str]]:
    """The columns that could be the ID, the likeliest first.

    One that is not named like an ID must hold codes in long runs, and the trial counter must
    restart.
    """
    found = {name: draft.of_trials(_filled_in(draft, name)) for name in draft.named("id")}
    found = {name: cells for name, cells in found.items() if not any(map(is_gap, cells))}
    if not found and _drop(draft, [""] * len(draft.rows)) and len(set(draft.files)) == 1:
        found = {name: draft.cells(name) for name in draft.spare}
        found = {name: cells for name, cells in found.items() if holds_ids(cells, len(set(cells)))}
    ranked = sorted(found, key=lambda name: (-len(set(found[name])), name == "result"))
    candidates = {name: found[name] for name in ranked}
    if any(len(set(cells)) > 1 for cells in found.values()):
        return candidates
    return candidates | {name: draft.cells(name) for name in (FILE_NAME_COLUMN, FOLDER_COLUMN)}


def _filled_in(draft: Draft, name: str) -> list[str]:
    rows = itertools.groupby(range(len(draft.files)), draft.files.__getitem__)
    return [cell for _, group in rows for cell in filled_ids(draft.table.subset(list(group)), name)]


def _tells_people_apart(draft: Draft, name: str, people: list[str]) -> bool:
    files = [draft.files[row] for row in draft.rows]
    n_people = len(set(people))
    drop = _drop(draft, people, draft.named("factor"))
    others = [other for other in draft.spare if other != name]
    if name not in draft.names and any(_comes_in_runs(draft, other, people) for other in others):
        return False  # the file's name is an ID only if nothing inside it could be one
    return (
        (n_people == 1 or len(people) >= 3 * n_people)
        and len(set(zip(people, files, strict=True))) == n_people
        and not (drop and drop.restarts)
        and not any(other_ids(draft.table.subset(draft.rows), people, others))
    )


def _comes_in_runs(draft: Draft, name: str, people: list[str]) -> bool:
    pairs = list(zip(people, draft.cells(name), strict=True))
    is_divided = len(set(people)) < len(set(pairs)) <= len(pairs) / 4
    return is_divided and _has_one_run_each(pairs) and not is_named_as("stage", name)


def _drop(draft: Draft, people: Sequence[str], stages: Sequence[str] = ()) -> CounterDrop | None:
    return counter_drop(draft.table.subset(draft.rows), people, draft.spare, stages)


def _has_one_run_each(cells: Sequence[object]) -> bool:
    return sum(1 for _ in itertools.groupby(cells)) == len(set(cells))


def _propose_factors(draft: Draft) -> None:
    """Propose `--between` for factors constant within people, and `--problem` otherwise."""
    between, problems = [], []
    for name in draft.named("factor"):
        cells = filled_by_person(draft.people, draft.cells(name))
        pairs = list(zip(draft.people, cells, strict=True))
        if any(is_gap(cell) or is_named_as("practice", cell) for cell in set(cells)):
            continue
        if draft.n_values_a_person(cells) == 1:
            between += [name] if len(set(cells)) > 1 else []
        elif _has_one_run_each(pairs) and len(set(pairs)) <= len(cells) / 4:
            problems.append(name)
    draft.propose("between", between)
    if not problems:
        return
    draft.taken.update(problems)
    either = (
        f"'{problems[0]}' changes within an ID. If each person did several, it is the --problem; "
        "if IDs restart in each condition, add it to --participant and --between."
    )
    if len(problems) == 1 and _are_problems(draft, problems[0]):
        draft.propose("problem", problems)
        draft.doubts.append(either)
    else:
        draft.leave_blank("problem", either)


def _are_problems(draft: Draft, name: str) -> bool:
    """Whether a column's levels look like problems that a person does one after another.

    Each problem has training, and goes through the same phases. Types of test item do not.
    """
    levels, phases = draft.cells(name), [n for n in draft.spare if "phase" in n.lower()]
    return (
        _has_one_run_each(draft.people)
        and "group" not in name.lower()
        and set(itertools.compress(levels, draft.labels)) == set(levels)
        and all(
            len(set(zip(levels, cells, strict=True))) == len(set(levels)) * len(set(cells))
            for cells in map(draft.cells, phases)
        )
    )


def _propose_order(draft: Draft) -> None:
    drop = _drop(draft, draft.people, [n for n in draft.names if is_named_as("factor", n)])
    if drop is None or drop.restarts:
        return
    if len(set(zip(draft.people, draft.cells(drop.column), strict=True))) == len(draft.rows):
        draft.propose("order", [drop.column])
    else:
        draft.leave_blank("order", f"the rows are not in the order of '{drop.column}'.")


def _propose_stages(draft: Draft) -> None:
    """Propose flags for practice and test trials, which would otherwise count as training."""
    typed = [name for name in draft.spare if re.search("(?i)type|kind", name)]
    for name in dict.fromkeys([*draft.named("stage", "factor"), *typed]):
        values = list(dict.fromkeys(itertools.compress(draft.cells(name), draft.labels)))
        practice = [value for value in values if is_named_as("practice", value)]
        tests = [value for value in values if re.search("(?i)test|transfer|generali", value)]
        if 0 < len(practice) < len(values) and "practice" not in draft.flags:
            draft.flags["practice"] = f"{name}={','.join(practice)}"
            draft.taken.add(name)
        if 0 < len(tests) < len(values) and "no-feedback" not in draft.flags:
            draft.taken.add(name)
            draft.leave_blank(
                "no-feedback",
                f"if the labelled trials of '{tests[0]}' had no feedback, write "
                f"{name}={','.join(tests)}; if they had, drop the flag.",
            )
