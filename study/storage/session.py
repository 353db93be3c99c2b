"""One participant's session, as read from disk."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from statistics import median

from ..design.criterion import phase_is_over
from ..design.schema import Condition, Design
from ..tables.table import Table
from ..trial import Response, Trial, is_correct
from .columns import parse_trials, session_cells
from .record import SessionRecord


@dataclass(frozen=True)
class Session:
    """`design` is the one that the session ran with; for imported data, the study's current one."""

    path: Path
    record: SessionRecord
    design: Design
    trials: Sequence[Trial] = ()
    responses: Sequence[Response] = ()
    problem: Condition = field(default_factory=dict)
    numbers: Sequence[int] = ()

    def runs(self) -> list["Session"]:
        """The session split by problem, with its trials' numbers. Models start each afresh."""
        factor = self.design.problem
        rows: dict[str, list[int]] = {} if factor else {"": []}
        for row, trial in enumerate(self.trials):
            rows.setdefault(trial.tags[factor] if factor else "", []).append(row)
        return [
            replace(
                self,
                trials=[self.trials[row] for row in own],
                responses=[self.responses[row] for row in own],
                problem={factor: level} if factor else {},
                numbers=[row + 1 for row in own],
            )
            for level, own in rows.items()
        ]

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
        return parse_trials(table, self.design) if rows else []

    @property
    def transfer_rows(self) -> list[int]:
        phases = self.design.transfer
        return [row for row, trial in enumerate(self.trials) if trial.phase in phases]

    @property
    def is_interleaved(self) -> bool:
        """Whether a phase comes back after another, as imported trials without feedback can."""
        stretches = [phase for phase, _ in groupby(trial.phase for trial in self.trials)]
        return len(stretches) > len(set(stretches))

    def cells(self) -> dict[str, list[str]]:
        """The log's columns, as they are written."""
        return session_cells(self.record, self.trials, self.responses)

    def scores(self, phase: str) -> list[float]:
        return [
            float(is_correct(trial, response))
            for trial, response in zip(self.trials, self.responses, strict=True)
            if trial.phase == phase
        ]

    @property
    def finished(self) -> bool:
        """Judged by the log, since a crash can come between the last trial and the record. For
        imported data, ask the roster."""
        return all(phase_is_over(self.scores(phase.name), phase) for phase in self.design.phases)

    def accuracy(self, phase: str | None = None) -> float | None:
        """Over the trials that have a label. A miss is wrong."""
        pairs = zip(self.trials, self.responses, strict=True)
        scores = [
            is_correct(trial, response)
            for trial, response in pairs
            if trial.label and phase in (None, trial.phase)
        ]
        return sum(scores) / len(scores) if scores else None

    @property
    def n_misses(self) -> int:
        return sum(not response.label for response in self.responses)

    @property
    def median_rt(self) -> float | None:
        times = [each.rt for each in self.responses if each.label and each.rt is not None]
        return median(times) if times else None
