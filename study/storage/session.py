"""One participant's session, as read from disk."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from ..design.criterion import phase_is_over
from ..design.schema import Condition, Design
from ..tables.table import Table
from ..trial import CATEGORY, Response, Trial, is_correct
from .columns import LogValues
from .record import SessionRecord
from .rows import log_cells, read_plan, values_of


@dataclass(frozen=True)
class Session:
    """`design` is the one that the session ran with; for imported data, the study's current one."""

    path: Path
    record: SessionRecord
    design: Design
    trials: Sequence[Trial] = ()
    responses: Sequence[Response] = ()
    problem: Condition = field(default_factory=dict)
    kept_numbers: Sequence[int] = ()  # of a part of the log

    def runs(self) -> list["Session"]:
        """The session split by problem, with its trials' numbers. Models start each afresh."""
        factor, numbers = self.design.problem, self.numbers
        rows: dict[str, list[int]] = {} if factor else {"": []}
        for row, trial in enumerate(self.trials):
            rows.setdefault(trial.tags[factor] if factor else "", []).append(row)
        return [
            replace(
                self,
                trials=[self.trials[row] for row in own],
                responses=[self.responses[row] for row in own],
                problem={factor: level} if factor else {},
                kept_numbers=[numbers[row] for row in own],
            )
            for level, own in rows.items()
        ]

    @property
    def numbers(self) -> Sequence[int]:
        """Each trial's number in the log."""
        return self.kept_numbers or range(1, len(self.trials) + 1)

    @property
    def identity(self) -> dict[str, str]:
        """The columns that tell this run's row of a table from the others."""
        return {"participant": self.participant, **self.problem}

    @property
    def name(self) -> str:
        return ", ".join(self.identity.values())

    @property
    def participant(self) -> str:
        return self.record.participant

    @property
    def condition(self) -> Condition:
        return self.record.slot.condition | self.problem

    def planned(self, phase: str, first: int = 0) -> list[Trial]:
        """A phase's planned trials, from an index on. Imported data has no plan."""
        plan = self.record.plan
        rows = [row for row, name in enumerate(plan.get("phase", ())) if name == phase][first:]
        cells = {name: [column[row] for row in rows] for name, column in plan.items()}
        table = Table(self.path.with_suffix(".json"), cells, [row + 1 for row in rows])
        return read_plan(table, self.design) if rows else []

    def items_to_be_taught(self, columns: Sequence[str]) -> list[tuple[str, ...]]:
        """These columns of each distinct item that the plan teaches, reached or not."""
        plan = self.record.plan
        rows = zip(*(plan[name] for name in columns), strict=True)
        return list(dict.fromkeys(itertools.compress(rows, map(int, plan["feedback"]))))

    @property
    def choices(self) -> list[str]:
        """The category chosen on each trial, if any was."""
        pairs = zip(self.trials, self.responses, strict=True)
        return [response.value if trial.asked == CATEGORY else "" for trial, response in pairs]

    @property
    def transfer_rows(self) -> list[int]:
        phases = self.design.transfer
        return [
            row
            for row, trial in enumerate(self.trials)
            if trial.phase in phases and trial.asked == CATEGORY
        ]

    @property
    def is_interleaved(self) -> bool:
        """Whether a phase comes back after another, as imported trials without feedback can."""
        stretches = [phase for phase, _ in itertools.groupby(trial.phase for trial in self.trials)]
        return len(stretches) > len(set(stretches))

    def values(self) -> LogValues:
        return values_of(self.record.design, self.trials, self.responses) | {
            "trial": [*self.numbers]
        }

    def cells(self) -> dict[str, list[str]]:
        """The log's columns, as they are written."""
        return log_cells(self.record, self.values())

    def scores(self, phase: str) -> list[float]:
        return [
            float(is_correct(trial, response))
            for trial, response in zip(self.trials, self.responses, strict=True)
            if trial.phase == phase
        ]

    @property
    def finished(self) -> bool:
        """Judged by the log, since a crash can come between the last trial and the record. For
        imported data, ask the dataset."""
        return all(phase_is_over(self.scores(phase.name), phase) for phase in self.design.phases)

    def accuracy(self, phase: str | None = None) -> float | None:
        """Over the trials that have a right answer. A miss is wrong."""
        pairs = zip(self.trials, self.responses, strict=True)
        scores = [
            is_correct(trial, response)
            for trial, response in pairs
            if trial.answer and phase in (None, trial.phase)
        ]
        return sum(scores) / len(scores) if scores else None

    @property
    def n_misses(self) -> int:
        pairs = zip(self.trials, self.responses, strict=True)
        return sum(not response.value for trial, response in pairs if trial.asked)

    @property
    def median_rt(self) -> float | None:
        times = [each.rt for each in self.responses if each.value and each.rt is not None]
        return median(times) if times else None
