"""A proposal while it is worked out. Where the evidence is thin, a flag is left blank."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ...tables.table import spelling_key
from ..cells import IS_CORRECT, single_value
from ..column_names import Kind, is_named_as
from ..keys import as_labels
from ..mapping import ImportMapping, mapping_from, names_in, parse_test, settings_in
from ..patterns import Column
from .sample import Sample


class Draft:
    """The flags proposed so far, and the evidence for the rest.

    `settled` has what the user has said, which no guess replaces. An empty value there means none.
    """

    def __init__(self, sample: Sample, settled: Mapping[str, Any]) -> None:
        self.sample, self.settled = sample, settled
        self.flags: dict[str, Any] = {"columns": sample.columns} | dict(settled)
        self.blanks: dict[str, str] = {}  # why, by flag
        self.divisions: list[Column] = []  # the columns that divide a session into parts
        self.table, self.files = sample.table, sample.files  # of the trials, once they are known
        self.people: list[str] = []
        self.features: list[str] = []  # the likeliest, even if too unsure to propose
        self.times: list[str] = []  # the columns that behave as response times do
        self._columns = sample.coded

    def propose(self, **flags: Any) -> None:
        self.flags |= {name: value for name, value in flags.items() if name not in self.settled}

    def leave_blank(self, flag: str, why: str) -> None:
        if flag not in self.settled:
            self.blanks.setdefault(flag, why)

    def keep_rows(self, tests: Sequence[str]) -> None:
        """Narrow the evidence to the rows that pass, unless none does."""
        for column, test in map(parse_test, tests):
            passes = self.table.converted(column, test) if self.table.find(column) else []
            if any(passes) and not all(passes):
                rows = [row for row, is_kept in enumerate(passes) if is_kept]
                self.table, self.files = self.table.subset(rows), [self.files[r] for r in rows]
                self.people, self._columns = self.people and [self.people[r] for r in rows], {}

    @property
    def mapping(self) -> ImportMapping:
        return mapping_from(settings_in(self.flags))

    @property
    def spare(self) -> list[str]:
        """The columns that have no meaning yet."""
        used = {
            self.table.find(part) for name in self.mapping.needed_columns for part in names_in(name)
        }
        return [name for name in self.table.names if name not in used]

    def named(self, *kinds: Kind) -> list[str]:
        return [name for name in self.spare if any(is_named_as(kind, name) for kind in kinds)]

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = Column.of(name, self.table.optional_text(name))
        return self._columns[name]

    def answers(self, names: str | None) -> list[str]:
        """One column or several joined, spelled as labels and responses are."""
        answer = partial(single_value, "first", self.mapping.labels)
        columns = [
            self.table.converted(name, lambda cell: spelling_key(answer(cell)))
            for name in names_in(names or "")
            if self.table.find(name)
        ]
        if len(columns) == 1:
            return columns[0]
        return [max(cells) for cells in zip(*columns, strict=True)] or [""] * len(self.table)

    @property
    def labels(self) -> list[str]:
        """With no column of its own, the label follows from the response and its accuracy."""
        mapping = self.mapping
        if mapping.label or not (column := mapping.correct or mapping.error):
            return self._with_keys(mapping.label, is_label=True)
        right = mapping.correct_codes[:1] or [
            k for k in IS_CORRECT if IS_CORRECT[k] != bool(mapping.error)
        ]
        responses = self.responses
        two = [said for said, _ in Counter(filter(None, responses)).most_common(2)]
        other = dict(zip(two, reversed(two), strict=True))
        verdicts = zip(responses, self.answers(column), strict=True)
        return [
            verdict and (said if verdict in right else other.get(said, ""))
            for said, verdict in verdicts
        ]

    @property
    def responses(self) -> list[str]:
        return self._with_keys(self.mapping.response, is_label=False)

    def _with_keys(self, names: str | None, *, is_label: bool) -> list[str]:
        cells, maps = self.answers(names), self.mapping.key_maps
        if not maps:
            return cells
        table = replace(self.table, columns=self.table.columns | {"": cells})
        return list(map(spelling_key, as_labels(table, "", maps, is_label=is_label)))
