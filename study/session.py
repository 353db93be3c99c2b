"""One participant's session, as read from disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .columns import parse_trials
from .criterion import phase_is_over
from .design import Condition, Design
from .record import SessionRecord
from .tables import Table
from .trials import Response, Trial, is_correct


@dataclass(frozen=True)
class Session:
    """`design` is the one that the session ran with; for imported data, the study's current one."""

    path: Path
    record: SessionRecord
    design: Design
    trials: Sequence[Trial] = ()
    responses: Sequence[Response] = ()

    @property
    def participant(self) -> str:
        return self.record.participant

    @property
    def condition(self) -> Condition:
        return self.record.slot.condition

    @cached_property
    def plan(self) -> list[Trial]:
        """Every trial that could have been shown. Imported data has no plan."""
        cells = self.record.plan
        if not cells:
            return []
        lines = list(range(1, len(cells["phase"]) + 1))
        return parse_trials(Table(self.path.with_suffix(".json"), cells, lines), self.design)

    def scores(self, phase: str) -> list[float]:
        return [
            float(is_correct(trial, response))
            for trial, response in zip(self.trials, self.responses, strict=True)
            if trial.phase == phase
        ]

    @property
    def finished(self) -> bool:
        """Judged by the log, since a crash can come between the last trial and the record."""
        return self.record.source == "imported" or all(
            phase_is_over(self.scores(phase.name), phase) for phase in self.design.phases
        )
