"""Each trial's label and response, spelled alike, and worked out where only one is given."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from ..errors import SortalError, counted, listed
from ..tables.table import MISSING_CODES, natural_order, number_in, one_spelling
from .mapping import ImportMapping

_MOST_LABELS = 100


@dataclass
class Outcomes:
    """The labels and responses of all files. After `settle`, each is a label or is empty."""

    mapping: ImportMapping
    label: list[str]
    response: list[str]
    correct: list[bool | None]
    rt: list[float]
    practice: list[bool]
    stimuli: Callable[[], Iterable[tuple[str, ...]]]  # each trial's participant and item
    place: Callable[[int], str]
    labels: list[str] = field(default_factory=list)
    practice_labels: list[str] = field(default_factory=list)  # if practice had others
    strays: set[int] = field(default_factory=set)  # the rows whose response is no label
    warnings: list[str] = field(default_factory=list)

    def settle(self, known: Sequence[str]) -> None:
        mapping = self.mapping
        self._find_labels(known)
        self._keep_responses_that_are_labels()
        if mapping.label and mapping.response:
            self._check_scoring()
        elif mapping.label:
            self.response = self._inferred(self.label, self._without_time_outs(), "response")
        else:
            self.label = self._inferred(self.response, self.correct, "label")
            self._label_the_misses()

    def _find_labels(self, known: Sequence[str]) -> None:
        given = self.label
        if not self.mapping.label:
            given = list(map(one_spelling(self.response).__getitem__, self.response))
        in_practice = set(itertools.compress(given, self.practice)) - {""}
        pairs = zip(given, self.practice, strict=True)
        found = {cell for cell, is_practice in pairs if cell and not is_practice}
        self.labels = list(known) or sorted(found, key=natural_order)
        if self.mapping.label and (unknown := found - set(self.labels)):
            first = min(unknown, key=given.index)
            raise SortalError(
                f"{self.place(given.index(first))}: '{first}' is not one of the labels "
                f"({listed(self.labels)}). Correct it, or add it to the labels."
            )
        if not 2 <= len(self.labels) <= _MOST_LABELS:
            raise SortalError(
                f"{self.place(0)} and the rest have {counted(len(self.labels), 'label')} "
                f"({listed(self.labels, 5)}), and a study takes 2 to {_MOST_LABELS}. Check "
                "--label, or list the labels with --labels."
            )
        if self.mapping.label and in_practice - set(self.labels):
            self.practice_labels = sorted(in_practice, key=natural_order)
        codes = [label for label in self.labels if number_in(label) in MISSING_CODES]
        if len(self.labels) > 2 and not known:
            self.warnings += [
                f"{code} counts as a category. If it is a code for a missing value, add --missing "
                f"{code}."
                for code in codes
            ]

    def _keep_responses_that_are_labels(self) -> None:
        response, allowed = self.response, [*self.labels, *self.practice_labels]
        spelling = one_spelling(response, allowed)
        stray = Counter(cell for cell in response if cell and spelling[cell] not in allowed)
        if stray:
            first = self.place(min(map(response.index, list(stray)[:20])))
            about = f"{listed(map(repr, stray), 5)}, first at {first}"
            if 2 * stray.total() > sum(map(bool, response)):
                raise SortalError(
                    f"Most responses are not labels: {about}. The labels are "
                    f"{listed(self.labels, 8)}. Map keys to labels with --keys, as in f=A,j=B, or "
                    "check --label and --response."
                )
            self.strays = {row for row, cell in enumerate(response) if cell in stray}
            labels = ",".join([*self.labels, *stray])
            cure = f" If that was a choice that is never right, keep it with --labels {labels}."
            self.warnings.append(
                f"{counted(stray.total(), 'response')} named no label, and became misses: {about}."
                + (cure if len(stray) <= len(self.labels) else "")
            )
        self.response = [spelling[cell] if cell and cell not in stray else "" for cell in response]
        for row, cell in enumerate(self.response if self.practice_labels else ()):
            if cell and cell not in self.labels and not self.practice[row]:
                raise SortalError(
                    f"{self.place(row)}: the response '{cell}' is a label of practice only. "
                    "Check --practice."
                )

    def _inferred(self, given: list[str], correct: list[bool | None], what: str) -> list[str]:
        """Infer the label from the response, or the reverse, given which trials were correct."""
        other = {"": ""}
        for labels in (self.practice_labels, self.labels):
            other |= dict(zip(labels, reversed(labels), strict=True))
        most = max(len(self.labels), len(self.practice_labels))
        if most > 2 and False in correct:
            raise SortalError(
                f"{self.place(correct.index(False))}: with {most} labels, a wrong answer does not "
                f"tell the {what}. Name its column with --{what}."
            )
        if what == "label" and not self.mapping.labels:
            self.warnings.append(
                f"The labels were taken from the responses: {listed(self.labels)}."
            )
        return [
            "" if right is None else cell if right else other[cell]
            for cell, right in zip(given, correct, strict=True)
        ]

    def _without_time_outs(self) -> list[bool | None]:
        """The accuracy column with None for time-outs, which are logged as wrong and untimed."""
        correct = self.correct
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

    def _label_the_misses(self) -> None:
        """Give each miss the label that the same item has on the person's other trials."""
        seen: dict[tuple[str, ...], set[str]] = {}
        for stimulus, label in zip(self.stimuli(), self.label, strict=True):
            seen.setdefault(stimulus, set()).update(filter(None, [label]))
        for row, stimulus in enumerate(self.stimuli()):
            if not self.response[row] and self.correct[row] is not None:
                if len(seen[stimulus]) != 1:
                    raise SortalError(
                        f"{self.place(row)}: there is no response, so the label cannot be worked "
                        "out. Give labels with --label (they can come from --items), or skip "
                        "misses with --keep."
                    )
                (self.label[row],) = seen[stimulus]

    def _check_scoring(self) -> None:
        pairs = enumerate(zip(self.label, self.response, self.correct, strict=True))
        wrong = [
            row for row, (a, b, right) in pairs if a and right is not None and right != (a == b)
        ]
        if wrong:
            self.warnings.append(
                f"The accuracy column disagrees with label and response on "
                f"{counted(len(wrong), 'trial')}, first at {self.place(wrong[0])}. Check --keys."
            )
        sample = list(itertools.islice(self.stimuli(), 50_000))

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
