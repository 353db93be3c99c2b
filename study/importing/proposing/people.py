"""Proposing the columns of the ID, the conditions and the order."""

from collections.abc import Sequence

from ...tables.table import is_gap
from ..column_names import is_named_as
from ..identity import CounterDrop, counter_drop, holds_ids, other_ids
from ..made_columns import filled_by_person
from ..mapping import FILE_NAME_COLUMN, FOLDER_COLUMN
from ..patterns import codes_of, crossed, n_runs, n_values
from .draft import Draft

_MOST_LEVELS = 12


def propose_participant(draft: Draft) -> None:
    if given := draft.mapping.participant:
        columns = map(draft.table.optional_text, given)
        draft.people = list(map("-".join, zip(*columns, strict=True)))
        return
    candidates = _candidate_ids(draft)
    draft.people = next(iter(candidates.values()))
    for name, people in candidates.items():
        if _tells_people_apart(draft, name, people):
            draft.propose(participant=[name])
            draft.people = people
            return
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
    found = {name: draft.table.columns[name] for name in draft.named("id")}
    found = {name: cells for name, cells in found.items() if not any(map(is_gap, set(cells)))}
    if not found and _drop(draft, [""] * len(draft.table)) and len(set(draft.files)) == 1:
        found = {name: draft.table.columns[name] for name in draft.spare}
        found = {name: cells for name, cells in found.items() if holds_ids(cells, len(set(cells)))}
    ranked = sorted(found, key=lambda name: (-len(set(found[name])), name == "result"))
    candidates = {name: found[name] for name in ranked}
    if any(len(set(cells)) > 1 for cells in found.values()):
        return candidates
    return candidates | {n: draft.table.columns[n] for n in (FILE_NAME_COLUMN, FOLDER_COLUMN)}


def _tells_people_apart(draft: Draft, name: str, people: list[str]) -> bool:
    person, others = codes_of(people), [other for other in draft.spare if other != name]
    n_people = n_values(person)
    for column in map(draft.column, others if name not in draft.table.names else ()):
        n_parts = n_values(person, column.codes)
        is_divided = n_people < n_parts == n_runs(person, column.codes) <= len(people) / 4
        if is_divided and not is_named_as("stage", column.name):
            return False  # the file's name is an ID only if nothing inside it could be one
    sittings = crossed(person, *(draft.column(day).codes for day in draft.named("visit")))
    drop = _drop(draft, people, draft.named("factor"))
    return (
        (n_people == 1 or len(people) >= 3 * n_people)
        and n_values(sittings, codes_of(draft.files)) == n_values(sittings)
        and not (drop and drop.restarts)
        and not any(other_ids(draft.table, people, others))
    )


def _drop(draft: Draft, people: Sequence[str], stages: Sequence[str] = ()) -> CounterDrop | None:
    return counter_drop(draft.table, people, draft.spare, stages)


def facts_about_people(draft: Draft) -> list[str]:
    """The columns with one value for each person, and few enough values to be groups."""
    found, n_people = [], len(set(draft.people))
    for name in draft.table.names:
        if (
            1 < len(draft.column(name).values) <= _MOST_LEVELS
            and name not in draft.mapping.participant
        ):
            cells = filled_by_person(draft.people, draft.table.columns[name])
            is_constant = len(set(zip(draft.people, cells, strict=True))) == n_people
            if is_constant and len(set(cells)) > 1 and not any(map(is_gap, set(cells))):
                found.append(name)
    return found


def propose_groups(draft: Draft) -> None:
    groups = [name for name in facts_about_people(draft) if name in draft.named("factor")]
    draft.propose(between=list(dict.fromkeys([*draft.mapping.between, *groups])))


def propose_order(draft: Draft) -> None:
    drop = _drop(draft, draft.people, [*draft.parts])
    if drop is None or drop.restarts:
        return
    if n_values(codes_of(draft.people), draft.column(drop.column).codes) == len(draft.table):
        draft.propose(order=[drop.column])
    else:
        draft.leave_blank("order", f"the rows are not in the order of '{drop.column}'.")
