"""A proposal while it is worked out. Where the evidence is thin, a flag is left blank."""

import math
from collections.abc import Sequence
from functools import partial

from ...tables.table import Table, number_in, spelling_key
from ..cells import single_value
from ..column_names import Kind, is_named_as

BLANK = "COLUMN"  # in a proposed command, for the user to replace


class Draft:
    """The flags proposed so far, and the evidence for the rest.

    `table` has the rows of a few files, and `files` says which file each row is from. Each step of
    the proposal adds flags, and adds the columns that it has explained to `taken`.
    """

    def __init__(self, table: Table, files: Sequence[int]) -> None:
        self.table, self.files = table, files
        self.names = [name for name in table.names if name in table.columns]
        self.flags: dict[str, str] = {}
        self.doubts: list[str] = []
        self.taken: set[str] = set()
        self.rows: Sequence[int] = range(len(table))  # those that are trials
        # For each of those rows. Labels and responses stay empty if their columns are not found.
        self.people: list[str] = []
        self.labels: list[str] = []
        self.responses: list[str] = []

    def leave_blank(self, flag: str, why: str) -> None:
        self.flags[flag] = BLANK
        self.doubts.append(f"--{flag}: {why}")

    def propose(self, flag: str, columns: Sequence[str]) -> None:
        self.taken.update(columns)
        if unnameable := [name for name in columns if "," in name]:
            self.leave_blank(flag, f"'{unnameable[0]}' has a comma in its name. Rename it.")
        elif columns:
            self.flags[flag] = ",".join(columns)

    @property
    def spare(self) -> list[str]:
        """The columns that no flag has taken yet."""
        return [name for name in self.names if name not in self.taken]

    def named(self, *kinds: Kind) -> list[str]:
        return [name for name in self.spare if any(is_named_as(kind, name) for kind in kinds)]

    def of_trials(self, cells: Sequence[str]) -> list[str]:
        return [cells[row] for row in self.rows]

    def cells(self, name: str) -> list[str]:
        return self.of_trials(self.table.columns[name])

    def as_answers(self, name: str) -> list[str]:
        """A column's cells on every row, normalised as labels and responses are."""
        answer = partial(single_value, "first", ())
        return self.table.converted(name, lambda cell: spelling_key(answer(cell)))

    def numbers(self, name: str) -> list[float]:
        """A column's number on each trial, or 0 where it has none."""
        numbers = map(number_in, self.of_trials(self.as_answers(name)))
        return [0 if math.isnan(number) else number for number in numbers]

    def n_values_a_person(self, cells: Sequence[object]) -> float:
        return len(set(zip(self.people, cells, strict=True))) / len(set(self.people))
