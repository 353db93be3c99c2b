"""The trials of all files as one set: spelled alike, scored, and in order for each person."""

import bisect
import itertools
import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from ..design.schema import ABSENT
from ..errors import SortalError, counted, listed
from ..tables.table import natural_order, one_spelling, spelling_key, spelling_notices
from ..trial import CATEGORY, RATING, RECOGNITION
from .file_trials import FileTrials
from .mapping import ImportMapping
from .recognition import Judgement
from .scoring import Outcomes

LABELS, CUES = "", ","  # among the known spellings; no column has these names
_MOST_VALUES, _MOST_CUES = 10_000, 100


class Pool:
    """The trials of all files, as columns.

    `known` holds the spellings that the study already has, of each column's values, the labels and
    the cues.
    """

    def __init__(
        self, files: Sequence[FileTrials], mapping: ImportMapping, known: dict[str, list[str]]
    ) -> None:
        self._files, self.mapping = [file for file in files if len(file.table)], mapping
        self._starts = [0, *itertools.accumulate(len(file.table) for file in self._files)]
        self.warnings: list[str] = []
        self.participant: list[str] = self._joined(lambda file: file.participant, "")
        self.practice: list[bool] = self._joined(lambda file: file.practice, False)
        self.observed: list[bool] = self._joined(lambda file: file.observed, False)
        self.judgements: list[Judgement | None] = self._joined(lambda file: file.judgements, None)
        self.visit: list[int] = self._joined(lambda file: file.visit, 1)
        self.rt: list[float] = self._joined(lambda file: file.rt, math.nan)
        self.rating: list[float] = self._joined(lambda file: file.rating, math.nan)
        self.facts = {name: self._fact(name, known.get(name, [])) for name in self._files[0].facts}
        self.cues = self._add_cues(known.get(CUES, []))
        outcomes = self._outcomes(list(mapping.labels) or known.get(LABELS, []))
        self.labels, self.practice_labels = outcomes.labels, outcomes.practice_labels
        self.label, self.response = outcomes.label, outcomes.response
        self.strays = outcomes.strays
        self.asked = self._what_was_asked()
        withheld = self._joined(lambda file: file.withheld, False)
        self.any_withheld = any(withheld)
        self.feedback = [
            bool(label) and not held for label, held in zip(self.label, withheld, strict=True)
        ]
        self._check_observations()
        self.simulated = "simulated" in self._joined(lambda file: file.source, "")
        self.fingerprints: list[int] = self._joined(lambda file: file.table.fingerprints, 0)
        columns = zip(*(file.order for file in self._files), strict=True)
        self.order = [list(itertools.chain.from_iterable(parts)) for parts in columns]
        self.rows_of = _rows_by_person(self)
        self._blank_practice_values(known)

    def _joined(
        self, column: Callable[[FileTrials], Sequence[Any] | None], absent: object
    ) -> list[Any]:
        parts = (column(file) or [absent] * len(file.table) for file in self._files)
        return list(itertools.chain.from_iterable(parts))

    def _file_number(self, row: int) -> int:
        return bisect.bisect_right(self._starts, row) - 1

    def file_of(self, row: int) -> FileTrials:
        return self._files[self._file_number(row)]

    def place(self, row: int) -> str:
        return self.file_of(row).table.place(row - self._starts[self._file_number(row)])

    def content(self, row: int) -> tuple[str, ...]:
        """A row's facts, label, response and time, by which duplicates are recognised."""
        facts = (cells[row] for cells in self.facts.values())
        return (
            *facts,
            self.label[row],
            self.response[row],
            repr((self.rt[row], self.judgements[row])),
        )

    def _what_was_asked(self) -> list[str]:
        """What each trial asked for. A rating without a response means a rating trial."""
        asked = [CATEGORY] * len(self.label)
        for row, rating in enumerate(self.rating if self.mapping.rating else ()):
            if not (math.isnan(rating) or self.response[row]):
                asked[row] = RATING
        for row in itertools.compress(itertools.count(), self.observed):
            asked[row] = ""
        for row, judgement in enumerate(self.judgements):
            if judgement and judgement.is_whole_trial:
                asked[row] = RECOGNITION
        return asked

    def pretest_rows(self, participant: str, *, certain: bool = False) -> set[int]:
        """The rows before each problem's first feedback.

        In a problem with no feedback at all, they count only if the study is `certain` to have a
        pretest.
        """
        problems = self.facts.get(self.mapping.problem or "")
        early: dict[str, list[int]] = {}
        begun: set[str] = set()
        for row in self.rows_of[participant]:
            problem = problems[row] if problems else ""
            if self.practice[row] or self.asked[row] in (RATING, RECOGNITION):
                continue
            if self.feedback[row]:
                begun.add(problem)
                if not problems:
                    break
            elif problem not in begun:
                early.setdefault(problem, []).append(row)
        return {row for name, rows in early.items() if certain or name in begun for row in rows}

    def _respelled(self, cells: list[str], settled: Sequence[str], what: str) -> list[str]:
        if self.mapping.exact_case:
            return cells
        spelling = one_spelling(cells, settled)
        self.warnings += spelling_notices(spelling, what)
        return list(map(spelling.__getitem__, cells))

    def _fact(self, name: str, settled: Sequence[str]) -> list[str]:
        cells = self._joined(lambda file: file.facts[name], "")
        if name in (*self.mapping.continuous, *self.mapping.carry):
            return cells
        if len(set(cells)) > _MOST_VALUES:
            raise SortalError(f"'{name}' has over {_MOST_VALUES:,} values. Is it --continuous?")
        if name in self.mapping.absent and "0" in {*cells, *settled}:  # a column of 0 and 1
            cells = ["0" if cell == ABSENT else cell for cell in cells]
        return self._respelled(cells, settled, f"'{name}'")

    def _add_cues(self, known: list[str]) -> list[str]:
        """Make a feature of each cue that is ever shown: 1 where it is, and 0 elsewhere."""
        if not self.mapping.cues:
            return []
        shown = self._joined(lambda file: file.cues, frozenset())
        sets = {
            cues for cues, is_practice in zip(shown, self.practice, strict=True) if not is_practice
        }
        typed = sorted(frozenset[str]().union(*sets))
        spelling = dict(zip(typed, self._respelled(typed, known, "the cues"), strict=True))
        found = sorted(set(spelling.values()), key=natural_order)
        if not 0 < len(found) <= _MOST_CUES:
            raise SortalError(
                f"--cues finds {len(found):,} cues ({listed(found, 5)}), and a study takes 1 to "
                f"{_MOST_CUES}. Name the columns that hold the cues' names."
            )
        if known and (new := [cue for cue in found if cue not in known]):
            raise SortalError(
                f"The cue '{new[0]}' is new to this study, whose logs have no column for it. "
                "Correct it, or import all the files into a new folder."
            )
        for cue in known or found:
            if cue in self.facts:
                raise SortalError(f"'{cue}' names both a cue and a column. Rename the column.")
            has = {cues: str(int(cue in map(spelling.get, cues))) for cues in set(shown)}
            self.facts[cue] = list(map(has.__getitem__, shown))
        return known or found

    def _outcomes(self, known: list[str]) -> Outcomes:
        facts = [cells for name, cells in self.facts.items() if name not in self.mapping.carry]
        response = self._joined(lambda file: file.response, "")
        correct = self._joined(lambda file: file.correct, None)
        for row in itertools.compress(itertools.count(), self.observed):
            response[row], correct[row] = "", None  # a key there only moves on
        outcomes = Outcomes(
            self.mapping,
            self._respelled(self._joined(lambda file: file.label, ""), known, "the labels"),
            response,
            correct,
            self.rt,
            self.practice,
            lambda: zip(self.participant, *facts, strict=True),
            self.place,
        )
        outcomes.settle(known)
        self.warnings += outcomes.warnings
        return outcomes

    def _check_observations(self) -> None:
        """Refuse an observation with no label, which a loose `--observed` test can let through."""
        for row in itertools.compress(itertools.count(), self.observed):
            if not self.feedback[row]:
                raise SortalError(
                    f"{self.place(row)}: an observation shows its category, but this row has no "
                    "label or passes --no-feedback. Check --observed and --label."
                )

    def _blank_practice_values(self, known: dict[str, list[str]]) -> None:
        """Blank values that only practice has, since they would change the models' dimensions."""
        if not any(self.practice):
            return
        mapping, is_main = self.mapping, [not is_practice for is_practice in self.practice]
        for name in (*mapping.nominal_columns, *filter(None, [mapping.context, mapping.problem])):
            cells = self.facts[name]
            values = {*itertools.compress(cells, is_main), *known.get(name, ())}
            cells[:] = [cell if cell in values else "" for cell in cells]
        problems = self.facts.get(mapping.problem or "", [])
        for rows in self.rows_of.values() if problems else ():
            following = next(filter(None, (problems[row] for row in reversed(rows))), max(problems))
            for row in reversed(rows):
                following = problems[row] = problems[row] or following


def _rows_by_person(pool: Pool) -> dict[str, list[int]]:
    """Each person's rows in the order shown, without those that two files both have."""
    rows_of: dict[str, list[int]] = {}
    for row, participant in enumerate(pool.participant):
        rows_of.setdefault(participant, []).append(row)
    plain = {who: spelling_key(unicodedata.normalize("NFKC", who)).lstrip("0") for who in rows_of}
    alike = Counter(plain.values())
    if similar := [who for who in rows_of if alike[plain[who]] > 1]:
        pool.warnings.append(
            f"These IDs look alike, and count as different people: {listed(similar, 8)}."
        )
    repeats, in_order = [], _sorted if pool.order else _from_one_file
    for rows in rows_of.values():
        _require_one_condition(pool, rows)
        visits = itertools.groupby(sorted(rows, key=pool.visit.__getitem__), pool.visit.__getitem__)
        rows[:] = [row for _, visit in visits for row in in_order(pool, list(visit))]
        repeats += _repeats(pool.fingerprints, rows)
    if repeats:
        pool.warnings.append(
            f"Found {counted(len(repeats), 'exact repeat')} of an earlier trial, first at "
            f"{pool.place(repeats[0])}. All are kept; if they are duplicates, --order would "
            "skip them."
        )
    return rows_of


def _require_one_condition(pool: Pool, rows: list[int]) -> None:
    for factor in pool.mapping.groups:
        cells = pool.facts[factor]
        other = next((row for row in rows if cells[row] != cells[rows[0]]), None)
        if other is not None:
            raise SortalError(
                f"{pool.place(other)}: participant '{pool.participant[other]}' has two values of "
                f"'{factor}' ({cells[rows[0]]}, {cells[other]}). If one person did both, use "
                f"--problem {factor}. If IDs restart in each condition, add {factor} to "
                "--participant."
            )


def _from_one_file(pool: Pool, rows: list[int]) -> list[int]:
    if pool.file_of(rows[0]) is pool.file_of(rows[-1]):
        return rows
    first, *others = (
        list(group) for _, group in itertools.groupby(rows, lambda r: id(pool.file_of(r)))
    )
    for other in others:
        if list(map(pool.content, other)) != list(map(pool.content, first)):
            what, cure = "is", "For one person's sessions, add --visit or --order"
            if visit := pool.mapping.visit:
                what, cure = f"has {visit} {pool.visit[rows[0]]}", "Correct one, or leave it out"
            raise SortalError(
                f"Participant '{pool.participant[rows[0]]}' {what} in two files, at "
                f"{pool.place(first[0])} and {pool.place(other[0])}. {cure}; for two people, add "
                "a column (or filename, or folder) to --participant."
            )
        pool.file_of(other[0]).skipped["duplicate of another file's"] += len(other)
    return first


def _sorted(pool: Pool, rows: list[int]) -> list[int]:
    order, problem = pool.order, pool.facts.get(pool.mapping.problem or "")
    ranks: dict[str, int] = {}
    if problem:
        for row in sorted(rows, key=lambda row: [column[row] for column in order]):
            ranks.setdefault(problem[row], len(ranks))
    by_position: dict[tuple[float, ...], int] = {}
    for row in rows:
        rank = ranks[problem[row]] if problem else 0
        first = by_position.setdefault((rank, *(column[row] for column in order)), row)
        if first != row and pool.content(first) != pool.content(row):
            raise SortalError(
                f"{pool.place(row)} and {pool.place(first)} are different trials with the "
                f"same {listed(pool.mapping.order)}. If the count restarts, put the block, "
                "phase or session before it in --order; if these are two people, check "
                "--participant."
            )
        if first != row:
            pool.file_of(row).skipped["duplicate trial"] += 1
    return [by_position[position] for position in sorted(by_position)]


def _repeats(fingerprints: Sequence[int], rows: list[int]) -> list[int]:
    """Rows that look pasted twice. A file without trial numbers or times repeats rows anyway."""
    prints, half = [fingerprints[row] for row in rows], len(rows) // 2
    if half > 8 and prints[:half] == prints[half:]:
        return rows[half:]
    if not 0.75 * len(rows) < len(set(prints)) < len(rows):
        return []
    first: dict[int, int] = {}
    pairs = zip(rows, prints, strict=True)
    return [row for row, fingerprint in pairs if first.setdefault(fingerprint, row) != row]
