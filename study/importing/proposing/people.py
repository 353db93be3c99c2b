"""Proposing the columns of the ID, the conditions and the order."""

from collections import Counter

from ...tables.table import is_gap
from ..column_names import is_named_as
from ..identity import counter_drop, holds_ids, other_ids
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
    is_one_file, as_one_person = len(set(draft.files)) == 1, [""] * len(draft.table)
    if not found and is_one_file and counter_drop(draft.table, as_one_person, draft.spare):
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
    drop = counter_drop(draft.table, people, draft.spare, draft.named("factor"))
    return (
        (n_people == 1 or len(people) >= 3 * n_people)
        and n_values(sittings, codes_of(draft.files)) == n_values(sittings)
        and not (drop and drop.restarts)
        and not any(other_ids(draft.table, people, others))
    )


def share_constant(draft: Draft, name: str) -> float:
    """The share of people with one value of a column. It is 0 unless that could name groups."""
    if not 1 < len(draft.column(name).values) <= _MOST_LEVELS:
        return 0
    pairs = set(
        zip(draft.people, filled_by_person(draft.people, draft.table.columns[name]), strict=True)
    )
    counts, values = Counter(who for who, _ in pairs), {cell for _, cell in pairs}
    is_usable = len(values) > 1 and not any(map(is_gap, values))
    return is_usable * list(counts.values()).count(1) / len(counts)


def propose_groups(draft: Draft) -> None:
    in_the_id = (name for name in draft.mapping.participant if is_named_as("factor", name))
    shares = {name: share_constant(draft, name) for name in (*in_the_id, *draft.named("factor"))}
    draft.propose(between=[name for name, share in shares.items() if share > 0.8])
    if split := [name for name, share in shares.items() if 0.8 < share < 1]:
        draft.propose(participant=[split[0], *draft.mapping.participant])
        draft.leave_blank("participant", f"an ID has two values of '{split[0]}', as if used twice.")


def propose_order(draft: Draft) -> None:
    drop = counter_drop(draft.table, draft.people, draft.spare, [c.name for c in draft.divisions])
    person = codes_of(draft.people)
    if drop and not drop.restarts:
        if n_values(person, draft.column(drop.column).codes) == len(person):
            return draft.propose(order=[drop.column])
        draft.leave_blank("order", f"the rows are not in the order of '{drop.column}'.")
    elif n_runs(person) > len(person) / 2 and not draft.named("counter"):
        draft.leave_blank(
            "order", "people's rows are mixed, so they may not be in the order shown."
        )
