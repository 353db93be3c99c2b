"""One participant's session, as read from disk."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from ..design.agenda import ScheduledPhase, agenda_of
from ..design.criterion import phase_is_over
from ..design.logged import has_roles
from ..design.phases import Phase
from ..design.schema import Design
from ..design.values import Condition, matches
from ..tables.table import Table
from ..trial import CATCH, CATEGORY, RATING, Response, Trial, is_correct, second_task_of_trial
from .columns import LogValues
from .record import SessionRecord
from .rows import log_cells, read_plan, values_of


@dataclass(frozen=True)
class Session:
    """A participant's record, trials and responses, or the part of them that is one problem's.

    `design` is the one that the session ran with or, for imported data, the study's current one.
    """

    path: Path
    record: SessionRecord
    design: Design
    trials: Sequence[Trial] = ()
    responses: Sequence[Response] = ()
    problem: Condition = field(default_factory=dict)
    kept_numbers: Sequence[int] = ()  # the trials' numbers, if this is only part of the log

    def runs(self) -> list["Session"]:
        """The analysed trials, as a `Session` for each problem. Models start each run afresh."""
        factors = self.design.repeated
        rows: dict[tuple[str, ...], list[int]] = {} if factors else {(): []}
        for row, trial in enumerate(self.trials):
            if not trial.role:
                rows.setdefault(tuple([trial.tags[name] for name in factors]), []).append(row)
        return [
            self._part(dict(zip(factors, levels, strict=True)), indices)
            for levels, indices in rows.items()
        ]

    def on(self, problem: Condition) -> "Session":
        """One problem's trials, with its practice and catch trials."""
        rows = [row for row, trial in enumerate(self.trials) if matches(problem, trial.tags)]
        return self._part(problem, rows)

    def _part(self, problem: Condition, rows: Sequence[int]) -> "Session":
        numbers = self.numbers
        return replace(
            self,
            trials=[self.trials[row] for row in rows],
            responses=[self.responses[row] for row in rows],
            problem=problem,
            kept_numbers=[numbers[row] for row in rows],
        )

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

    @property
    def phases(self) -> list[Phase]:
        """The phases of this run's condition, with that condition's settings."""
        return self.design.phases_in(self.condition)

    def phase(self, name: str) -> Phase:
        return self.design.phase(name).in_condition(self.condition)

    def _plan_has(self, column: str, cell: str) -> list[bool]:
        """For each planned trial, whether it is of this problem and has this in the column."""
        plan = self.record.plan
        found = [value == cell for value in plan.get(column, ())]
        for factor, level in self.problem.items() if plan else ():
            found = [has and value == level for has, value in zip(found, plan[factor], strict=True)]
        return found

    def planned(self, phase: str) -> list[Trial]:
        """A phase's planned trials, with any catch trials. Imported data has no plan."""
        rows = [row for row, has in enumerate(self._plan_has("phase", phase)) if has]
        cells = {name: [column[row] for row in rows] for name, column in self.record.plan.items()}
        table = Table(self.path.with_suffix(".json"), cells, [row + 1 for row in rows])
        return read_plan(table, self.design) if rows else []

    def items_to_be_taught(self, columns: Sequence[str]) -> list[tuple[str, ...]]:
        """These columns of each distinct item that the plan teaches, even if never reached."""
        plan, is_taught = self.record.plan, self._plan_has("feedback", "1")
        if any(phase.has_new_labels for phase in self.design.phases):
            is_taught = [
                told and label in self.design.labels
                for told, label in zip(is_taught, plan["taught"], strict=True)
            ]
        if has_roles(self.design):
            is_taught = [
                told and not role for told, role in zip(is_taught, plan["role"], strict=True)
            ]
        rows = zip(*(plan[name] for name in columns), strict=True)
        return list(dict.fromkeys(itertools.compress(rows, is_taught)))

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
        phases = [phase for phase, _ in itertools.groupby(trial.phase for trial in self.trials)]
        return len(phases) > len(set(phases))

    def values(self) -> LogValues:
        values = values_of(self.record.design, self.trials, self.responses)
        return values | {"trial": [*self.numbers]}

    def cells(self) -> dict[str, list[str]]:
        """The log's columns, as they are written."""
        return log_cells(self.record, self.values())

    def _pairs(self, role: str = "") -> Iterator[tuple[Trial, Response]]:
        """The trials with this role and their responses. By default, those that are analysed."""
        pairs = zip(self.trials, self.responses, strict=True)
        return (pair for pair in pairs if pair[0].role == role)

    def scores(self, phase: str) -> list[float]:
        """1 or 0 for each trial that counts towards the phase's criterion and cap."""
        return [
            float(is_correct(trial, response))
            for trial, response in zip(self.trials, self.responses, strict=True)
            if trial.phase == phase and trial.role != CATCH
        ]

    @property
    def agenda(self) -> list[ScheduledPhase]:
        return agenda_of(self.design, self.record.slot.condition, self.record.assignment.problems)

    def _has_done(self, entry: ScheduledPhase) -> bool:
        run = self.on(entry.problem) if entry.problem else self
        return phase_is_over(run.scores(entry.phase.name), entry.phase)

    @property
    def finished(self) -> bool:
        """Whether no trial is left. For imported data, use `Dataset.finished`.

        It is judged by the log, since a crash can come between the last trial and the record's
        update.
        """
        entries = (entry for entry in self.agenda if matches(self.problem, entry.problem))
        return all(self._has_done(entry) for entry in entries if not entry.phase.practice)

    @property
    def visit(self) -> int:
        """The number of the latest visit that has begun."""
        return 1 + len(self.record.visits)

    @property
    def visit_due(self) -> int | None:
        """The first visit with a trial or a question left. None once the session is over."""
        for entry in self.agenda:
            unanswered = {question.name for question in entry.questions} - set(self.record.answers)
            if unanswered or not self._has_done(entry):
                return entry.visit
        return None

    @property
    def is_between_visits(self) -> bool:
        return (self.visit_due or 0) > self.visit

    def accuracy(self, phase: str | None = None) -> float | None:
        """The share correct of the trials that have a right answer. A miss counts as wrong."""
        return _mean(
            is_correct(trial, response)
            for trial, response in self._pairs()
            if trial.answer and phase in (None, trial.phase)
        )

    @property
    def catch_accuracy(self) -> float | None:
        return _mean(itertools.starmap(is_correct, self._pairs(CATCH)))

    @property
    def second_task_accuracy(self) -> float | None:
        """An interrupted trial is left out, since what was to be remembered is then long gone."""
        asked = (second_task_of_trial(*pair) for pair in self._pairs() if not pair[1].interrupted)
        return _mean(given == answer for _, answer, given in asked if answer)

    @property
    def rewarded(self) -> float | None:
        """The share of choices with feedback that the feedback called right."""
        return _mean(
            r.value == t.taught for t, r in self._pairs() if t.taught and t.asked == CATEGORY
        )

    @property
    def mean_rating(self) -> float | None:
        return _mean(float(response.rating) for _, response in self._pairs() if response.rating)

    @property
    def n_trials(self) -> int:
        return sum(not trial.role for trial in self.trials)

    @property
    def n_asked(self) -> int:
        return sum(bool(trial.asked) for trial, _ in self._pairs())

    @property
    def n_misses(self) -> int:
        return sum(not response.value for trial, response in self._pairs() if trial.asked)

    @property
    def median_rt(self) -> float | None:
        """The median response time of choices. Trials that only ask for a rating are left out."""
        times = [
            r.rt for t, r in self._pairs() if r.value and r.rt is not None and t.asked != RATING
        ]
        return median(times) if times else None


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return sum(listed) / len(listed) if listed else None
