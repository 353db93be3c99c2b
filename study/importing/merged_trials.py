"""The trials of all files as one set: spelled alike, scored, and in order for each person."""

import bisect
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..errors import SortalError, counted, listed
from ..tables.table import natural_order, one_spelling, spelling_key, spelling_notices
from .file_trials import Shaped
from .mapping import ImportMapping

_MOST_LABELS, _MOST_VALUES = 100, 10_000


class Pool:
    """`known` holds the spellings that the study already has: of each column, and of the labels."""

    def __init__(
        self, files: Sequence[Shaped], mapping: ImportMapping, known: dict[str, list[str]]
    ) -> None:
        self._files, self._mapping = [file for file in files if len(file.table)], mapping
        self._starts = [0, *itertools.accumulate(len(file.table) for file in self._files)]
        self.warnings: list[str] = []
        self.participant: list[str] = self._joined(lambda file: file.participant, "")
        self.facts = {name: self._fact(name, known.get(name, [])) for name in self._files[0].facts}
        self.rt: list[float] = self._joined(lambda file: file.rt, math.nan)
        self._settle_outcomes(known.get(""))
        withheld = self._joined(lambda file: file.withheld, False)
        self.feedback = [
            bool(label) and not held for label, held in zip(self.label, withheld, strict=True)
        ]
        self.simulated = "simulated" in self._joined(lambda file: file.source, "")
        self._fingerprints = self._joined(lambda file: file.table.fingerprints, 0)
        self.rows_of = self._rows_by_person()
        self.any_withheld = any(withheld)

    def _joined(
        self, column: Callable[[Shaped], Sequence[Any] | None], absent: object
    ) -> list[Any]:
        parts = (column(file) or [absent] * len(file.table) for file in self._files)
        return list(itertools.chain.from_iterable(parts))

    def _file_of(self, row: int) -> tuple[Shaped, int]:
        number = bisect.bisect_right(self._starts, row) - 1
        return self._files[number], row - self._starts[number]

    def place(self, row: int) -> str:
        file, own_row = self._file_of(row)
        return file.table.place(own_row)

    def file_name(self, row: int) -> str:
        return self._file_of(row)[0].table.path.name

    def pretest_rows(self, participant: str, *, certain: bool = False) -> set[int]:
        """The rows before a problem's first feedback. If none follows, they count only where the
        study is `certain` to begin with a pretest."""
        problems = self.facts[self._mapping.problem] if self._mapping.problem else None
        early: dict[str, list[int]] = {}
        begun: set[str] = set()
        for row in self.rows_of[participant]:
            problem = problems[row] if problems else ""
            if self.feedback[row]:
                begun.add(problem)
                if not problems:
                    break
            elif problem not in begun:
                early.setdefault(problem, []).append(row)
        return {row for name, rows in early.items() if certain or name in begun for row in rows}

    def _respelled(self, cells: list[str], settled: Sequence[str], what: str) -> list[str]:
        if self._mapping.exact_case:
            return cells
        spelling = one_spelling(cells, settled)
        self.warnings += spelling_notices(spelling, what)
        return list(map(spelling.__getitem__, cells))

    def _fact(self, name: str, settled: Sequence[str]) -> list[str]:
        cells = self._joined(lambda file: file.facts[name], "")
        if name in self._mapping.continuous:
            return cells
        if len(set(cells)) > _MOST_VALUES:
            raise SortalError(f"'{name}' has over {_MOST_VALUES:,} values. Is it --continuous?")
        return self._respelled(cells, settled, f"'{name}'")

    def _settle_outcomes(self, known_labels: list[str] | None) -> None:
        mapping = self._mapping
        settled = list(mapping.labels) or known_labels or []
        label = self._respelled(self._joined(lambda file: file.label, ""), settled, "the labels")
        response = self._joined(lambda file: file.response, "")
        found = set(label if mapping.label else one_spelling(response).values()) - {""}
        self.labels: list[str] = settled or sorted(found, key=natural_order)
        if mapping.label and (strangers := found - set(self.labels)):
            stranger = min(strangers, key=label.index)
            raise SortalError(
                f"{self.place(label.index(stranger))}: '{stranger}' is not one of the labels "
                f"({listed(self.labels)}). Correct it, or add it to the labels."
            )
        if not 2 <= len(self.labels) <= _MOST_LABELS:
            raise SortalError(
                f"{self._files[0].table.path} has {counted(len(self.labels), 'label')} "
                f"({listed(self.labels, 5)}), and a study takes 2 to {_MOST_LABELS}. Check "
                "--label, or list the labels with --labels."
            )
        self.label, self.response = label, self._responses_among_labels(response)
        correct = self._joined(lambda file: file.correct, None)
        if mapping.label and mapping.response:
            self._check_scoring(correct)
        elif mapping.label:
            self.response = self._worked_out(self.label, self._but_time_outs(correct), "response")
        else:
            self.label = self._worked_out(self.response, correct, "label")
            self._label_the_misses(correct)

    def _responses_among_labels(self, response: list[str]) -> list[str]:
        spelling = one_spelling(response, self.labels)
        stray = Counter(cell for cell in response if cell and spelling[cell] not in self.labels)
        if stray:
            first = self.place(min(map(response.index, list(stray)[:20])))
            about = f"{listed(map(repr, stray), 5)}, first at {first}"
            if 2 * stray.total() > sum(map(bool, response)):
                raise SortalError(
                    f"Most responses are not labels: {about}. The labels are "
                    f"{listed(self.labels, 8)}. Map keys to labels with --keys, as in f=A,j=B, or "
                    "check --label and --response."
                )
            self.warnings.append(
                f"{counted(stray.total(), 'response')} named no label, and became misses: {about}."
            )
        return [spelling[cell] if cell and cell not in stray else "" for cell in response]

    def _worked_out(self, given: list[str], correct: list[bool | None], what: str) -> list[str]:
        other = dict(zip(self.labels, reversed(self.labels), strict=True)) | {"": ""}
        if len(self.labels) > 2 and False in correct:
            raise SortalError(
                f"{self.place(correct.index(False))}: with {len(self.labels)} labels, a wrong "
                f"answer does not tell the {what}. Name its column with --{what}."
            )
        if what == "label" and not self._mapping.labels:
            self.warnings.append(
                f"The labels were taken from the responses: {listed(self.labels)}."
            )
        return [
            "" if right is None else cell if right else other[cell]
            for cell, right in zip(given, correct, strict=True)
        ]

    def _but_time_outs(self, correct: list[bool | None]) -> list[bool | None]:
        """Programs score a time-out as wrong, and give it no response time, or 0."""
        untimed = {
            row for row, right in enumerate(correct) if right is False and not self.rt[row] > 0
        }
        if not untimed or not any(rt > 0 for rt in self.rt):
            return correct
        self.warnings.append(
            f"{counted(len(untimed), 'wrong trial')} had no response time, and became misses, "
            f"first at {self.place(min(untimed))}."
        )
        return [None if row in untimed else right for row, right in enumerate(correct)]

    def _stimuli(self) -> Iterable[tuple[str, ...]]:
        return zip(self.participant, *self.facts.values(), strict=True)

    def _label_the_misses(self, correct: list[bool | None]) -> None:
        """A miss says nothing of the label, but the same item's other trials may."""
        seen: dict[tuple[str, ...], set[str]] = {}
        for stimulus, label in zip(self._stimuli(), self.label, strict=True):
            seen.setdefault(stimulus, set()).update(filter(None, [label]))
        for row, stimulus in enumerate(self._stimuli()):
            if not self.response[row] and (correct[row] is not None):
                if len(seen[stimulus]) != 1:
                    raise SortalError(
                        f"{self.place(row)}: there is no response, so the label cannot be worked "
                        "out. Give labels with --label (they can come from --items), or skip "
                        "misses with --keep."
                    )
                (self.label[row],) = seen[stimulus]

    def _check_scoring(self, correct: list[bool | None]) -> None:
        pairs = enumerate(zip(self.label, self.response, correct, strict=True))
        wrong = [
            row for row, (a, b, right) in pairs if a and right is not None and right != (a == b)
        ]
        if wrong:
            self.warnings.append(
                f"The accuracy column disagrees with label and response on "
                f"{counted(len(wrong), 'trial')}, first at {self.place(wrong[0])}. Check --keys."
            )
        sample = list(itertools.islice(self._stimuli(), 50_000))

        def exceptions(cells: list[str]) -> int:
            usual: dict[tuple[str, ...], str] = {}
            return sum(
                usual.setdefault(s, c) != c for s, c in zip(sample, cells, strict=False) if c
            )

        if exceptions(self.label) > 3 * exceptions(self.response) + 1:
            self.warnings.append(
                "An item's label varies more than the response to it does. Are --label and "
                "--response swapped?"
            )

    def _rows_by_person(self) -> dict[str, list[int]]:
        rows_of: dict[str, list[int]] = {}
        for row, participant in enumerate(self.participant):
            rows_of.setdefault(participant, []).append(row)
        alike = Counter(spelling_key(participant).lstrip("0") for participant in rows_of)
        if twins := [who for who in rows_of if alike[spelling_key(who).lstrip("0")] > 1]:
            self.warnings.append(
                f"These IDs look alike, and count as different people: {listed(twins, 8)}."
            )
        columns = zip(*(file.order for file in self._files), strict=True)
        order = [list(itertools.chain.from_iterable(parts)) for parts in columns]
        repeats = []
        for participant, rows in rows_of.items():
            self._check_one_condition(participant, rows)
            rows[:] = self._sorted(rows, order) if order else self._from_one_file(participant, rows)
            repeats += self._repeats(rows)
        if repeats:
            self.warnings.append(
                f"Found {counted(len(repeats), 'exact repeat')} of an earlier trial, first at "
                f"{self.place(repeats[0])}. All are kept; if they are duplicates, --order would "
                "skip them."
            )
        return rows_of

    def _content(self, row: int) -> tuple[str, ...]:
        facts = (cells[row] for cells in self.facts.values())
        return (*facts, self.label[row], self.response[row], repr(self.rt[row]))

    def _check_one_condition(self, participant: str, rows: list[int]) -> None:
        for factor in self._mapping.between:
            cells = self.facts[factor]
            other = next((row for row in rows if cells[row] != cells[rows[0]]), None)
            if other is not None:
                raise SortalError(
                    f"{self.place(other)}: participant '{participant}' has two values of "
                    f"'{factor}' ({cells[rows[0]]}, {cells[other]}). If one person did both, use "
                    f"--problem {factor}. If IDs restart in each condition, add {factor} to "
                    "--participant."
                )

    def _from_one_file(self, participant: str, rows: list[int]) -> list[int]:
        if self._file_of(rows[0])[0] is self._file_of(rows[-1])[0]:
            return rows
        first, *others = (
            list(own) for _, own in itertools.groupby(rows, lambda row: id(self._file_of(row)[0]))
        )
        for other in others:
            if list(map(self._content, other)) != list(map(self._content, first)):
                raise SortalError(
                    f"Participant '{participant}' is in two files, at {self.place(first[0])} and "
                    f"{self.place(other[0])}. For one person's sessions, add --order; for two "
                    "people, add a column (or filename) to --participant."
                )
            self._file_of(other[0])[0].skipped["duplicate of another file's"] += len(other)
        return first

    def _sorted(self, rows: list[int], order: list[list[float]]) -> list[int]:
        problem = self.facts[self._mapping.problem] if self._mapping.problem else None
        ranks: dict[str, int] = {}
        if problem:
            for row in sorted(rows, key=lambda row: [column[row] for column in order]):
                ranks.setdefault(problem[row], len(ranks))
        by_position: dict[tuple[float, ...], int] = {}
        for row in rows:
            rank = ranks[problem[row]] if problem else 0
            first = by_position.setdefault((rank, *(column[row] for column in order)), row)
            if first != row and self._content(first) != self._content(row):
                raise SortalError(
                    f"{self.place(row)} and {self.place(first)} are different trials with the "
                    f"same {listed(self._mapping.order)}. If the count restarts, put the block, "
                    "phase or session before it in --order."
                )
            if first != row:
                self._file_of(row)[0].skipped["duplicate trial"] += 1
        return [by_position[position] for position in sorted(by_position)]

    def _repeats(self, rows: list[int]) -> list[int]:
        """Rows that look pasted twice. Without trial numbers or times, repeats are the rule."""
        prints, half = [self._fingerprints[row] for row in rows], len(rows) // 2
        if half > 8 and prints[:half] == prints[half:]:
            return rows[half:]
        if not 0.75 * len(rows) < len(set(prints)) < len(rows):
            return []
        first: dict[int, int] = {}
        return [
            row
            for row, each in zip(rows, prints, strict=True)
            if first.setdefault(each, row) != row
        ]
