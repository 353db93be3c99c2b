"""A front end with no screen, at which a model's probabilities give the answers."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...study.design.pages import Question
from ...study.design.values import Condition
from ...study.seeds import draw_labels
from ...study.storage.session import Session
from ...study.trial import CATEGORY, FEATURE, Trial
from ..screen import ENTER_KEY, Input, Page, Screen
from ..timeline import MemoryRecorder

_DECISIVENESS = 3

Learner = Callable[[Session, Sequence[Trial]], NDArray[np.float64]]
"""A problem, and its trials in the order shown -> probabilities, shaped (trials, labels)."""


class SimulatedParticipant(MemoryRecorder):
    """A front end that also records its answers. No model here predicts response times, so it has
    none. It is right in practice, catch trials and quizzes. It infers a feature from how often
    each value has gone with the category, and gives ratings and other answers at random."""

    def __init__(self, session: Session, learner: Learner, rng: np.random.Generator) -> None:
        super().__init__(session)
        self._design, self._learner, self._rng = session.design, learner, rng
        self._factors, self._predicted_phase = session.design.repeated, tuple[str, ...]()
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
        if trial.asked.startswith(FEATURE):
            return Input(keys[self._inferred(trial, list(keys))])
        if trial.role or trial.asked != CATEGORY:
            return Input(str(self._rng.choice(list(screen.inputs))))
        return Input(keys[self._design.labels[self._choice_for(trial)]])

    def _choice_for(self, trial: Trial) -> int:
        # What is taught does not depend on the response, so a whole phase is predicted at once.
        problem = self._problem_of(trial)
        if (phase := (trial.phase, *problem.values())) != self._predicted_phase:
            run, self._predicted_phase = self.session.on(problem), phase
            earlier = [past for past in run.trials if not past.role and past.phase != trial.phase]
            coming = [planned for planned in run.planned(trial.phase) if not planned.role]
            probabilities = self._learner(run, [*earlier, *coming])[len(earlier) :]
            choices = zip(coming, draw_labels(probabilities, self._rng).tolist(), strict=True)
            self._choices = [label for planned, label in choices if planned.asked == CATEGORY][::-1]
        return self._choices.pop()

    def _inferred(self, trial: Trial, values: list[str]) -> str:
        name, problem = trial.asked.removeprefix(FEATURE), self._problem_of(trial)
        seen = Counter(
            past.features[name]
            for past in self.trials
            if past.taught == trial.label and not past.role and self._problem_of(past) == problem
        )
        weights = np.array([1 + seen[value] for value in values], dtype=float) ** _DECISIVENESS
        return values[self._rng.choice(len(values), p=weights / weights.sum())]

    def _problem_of(self, trial: Trial) -> Condition:
        return {name: trial.tags[name] for name in self._factors}

    def _typed(self, question: Question) -> str:
        if question.kind == "text":
            return "simulated"
        low, high = question.limits if math.isfinite(question.limits[0]) else (0, 100)
        if math.ceil(low) > math.floor(high):
            return str(low)
        return str(self._rng.integers(math.ceil(low), math.floor(high), endpoint=True))
