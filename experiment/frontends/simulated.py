"""A front end with no screen, at which a model's probabilities give the answers."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...study.design.pages import Question
from ...study.design.values import Condition
from ...study.seeds import draw_labels
from ...study.storage.session import Session
from ...study.trial import CATEGORY, RATING, Trial
from ..rehearsal import SimulatedMind
from ..screen import ENTER_KEY, Input, Page, Screen
from ..second_tasks.base import SECOND_TASK, SecondTask, second_task_of
from ..timeline import MemoryRecorder
from ..trial_kinds.base import TrialKind, in_block, kinds_of

Learner = Callable[[Session, Sequence[Trial]], NDArray[np.float64]]
"""A problem, and its trials in the order shown -> probabilities, shaped (trials, labels)."""


class SimulatedParticipant(MemoryRecorder, SimulatedMind):
    """A front end that also records its answers. No model here predicts response times, so it has
    none. It is right in practice, catch trials and quizzes, and gives ratings and answers to
    questions at random. Each kind of trial says how it answers the rest."""

    def __init__(self, session: Session, learner: Learner, rng: np.random.Generator) -> None:
        MemoryRecorder.__init__(self, session)
        SimulatedMind.__init__(self, session.design, rng)
        self._learner, self._factors = learner, session.design.repeated
        self._tasks: dict[tuple[str, ...], tuple[list[TrialKind], SecondTask | None]] = {}
        self._predicted_phase = tuple[str, ...]()
        self._choices: list[int] = []

    def read(self, page: Page) -> Input:
        if page.question:
            return Input(ENTER_KEY, text=page.expected or self._typed(page.question))
        return Input(page.key)

    def show(self, screen: Screen) -> Input:
        if (trial := screen.trial) is None:
            return Input(next(iter(screen.inputs), ""))
        keys = {value: key for key, value in screen.inputs.items()}
        if trial.role and trial.answer:
            return Input(keys[trial.answer])
        if trial.asked == RATING:
            return Input(str(self.rng.choice(list(screen.inputs))))
        kinds, second_task = self._tasks_of(trial)
        task = second_task if trial.asked == SECOND_TASK else in_block(kinds, trial.block)
        assert task is not None
        return Input(keys[task.simulated_response(trial, list(keys), self)])

    def _tasks_of(self, trial: Trial) -> tuple[list[TrialKind], SecondTask | None]:
        problem = self._problem_of(trial)
        if (key := (trial.phase, *problem.values())) not in self._tasks:
            phase = self.phase_of(trial).in_condition(self.record.slot.condition | problem)
            self._tasks[key] = kinds_of(phase), second_task_of(phase)
        return self._tasks[key]

    def models_choice(self, trial: Trial) -> str:
        # What is taught does not depend on the response, so a whole phase is predicted at once.
        problem = self._problem_of(trial)
        if (phase := (trial.phase, *problem.values())) != self._predicted_phase:
            run, self._predicted_phase = self.session.on(problem), phase
            earlier = [past for past in run.trials if not past.role and past.phase != trial.phase]
            coming = [planned for planned in run.planned(trial.phase) if not planned.role]
            probabilities = self._learner(run, [*earlier, *coming])[len(earlier) :]
            choices = zip(coming, draw_labels(probabilities, self.rng).tolist(), strict=True)
            self._choices = [label for planned, label in choices if planned.asked == CATEGORY][::-1]
        return self.design.labels[self._choices.pop()]

    def earlier(self, trial: Trial) -> list[Trial]:
        problem = self._problem_of(trial)
        return [past for past in self.trials if not past.role and self._problem_of(past) == problem]

    def _problem_of(self, trial: Trial) -> Condition:
        return {name: trial.tags[name] for name in self._factors}

    def _typed(self, question: Question) -> str:
        if question.kind == "text":
            return "simulated"
        low, high = question.limits if math.isfinite(question.limits[0]) else (0, 100)
        if math.ceil(low) > math.floor(high):
            return str(low)
        return str(self.rng.integers(math.ceil(low), math.floor(high), endpoint=True))
