"""A front end with no screen, at which a model's probabilities give the answers."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...study.design.pages import Question
from ...study.design.values import Condition
from ...study.seeds import draw_labels
from ...study.storage.session import Session
from ...study.trial import CATEGORY, FEATURE, Response, Trial
from ..screen import ENTER_KEY, Input, Screen

_DECISIVENESS = 3

Learner = Callable[[Session, Sequence[Trial]], NDArray[np.float64]]
"""A problem, and its trials in the order shown -> probabilities, shaped (trials, labels)."""


class SimulatedParticipant:
    """It is its own journal. It has no response times: no model here predicts them, and none are
    made up. It is right in practice, catch trials and quizzes. It infers a feature from how often
    each value has gone with the category, and gives ratings and other answers at random."""

    def __init__(self, session: Session, learner: Learner, rng: np.random.Generator) -> None:
        self._session, self._learner, self._rng = session, learner, rng
        self._stretch: tuple[str, ...] = ()
        self._choices: list[int] = []
        self._trials: list[Trial] = []
        self._responses: list[Response] = []
        self._factors = session.design.repeated
        self.record = session.record

    def append(self, trial: Trial, response: Response) -> None:
        self._trials.append(trial)
        self._responses.append(response)

    def amend(self, **changes: object) -> None:
        self.record = self.record.model_copy(update=changes)

    @property
    def session(self) -> Session:
        return replace(
            self._session, record=self.record, trials=self._trials, responses=self._responses
        )

    def show(self, screen: Screen) -> Input:
        if screen.question:
            return Input(ENTER_KEY, text=screen.expected or self._typed(screen.question))
        if (trial := screen.trial) is None:
            return Input(next(iter(screen.inputs), ""))
        keys = {value: key for key, value in screen.inputs.items()}
        if trial.role and trial.answer:
            return Input(keys[trial.answer])
        if trial.asked.startswith(FEATURE):
            return Input(keys[self._inferred(trial, list(keys))])
        if trial.role or trial.asked != CATEGORY:
            return Input(str(self._rng.choice(list(screen.inputs))))
        return Input(keys[self._session.design.labels[self._choice_for(trial)]])

    def _choice_for(self, trial: Trial) -> int:
        # What is taught does not depend on the response, so a whole phase is predicted at once.
        if (stretch := (trial.phase, *self._problem_of(trial).values())) != self._stretch:
            own = self.session.on(self._problem_of(trial))
            earlier = [each for each in own.trials if not each.role and each.phase != trial.phase]
            coming = [each for each in own.planned(trial.phase) if not each.role]
            probabilities = self._learner(own, [*earlier, *coming])[len(earlier) :]
            choices = zip(coming, draw_labels(probabilities, self._rng).tolist(), strict=True)
            self._stretch, self._choices = (
                stretch,
                [c for t, c in choices if t.asked == CATEGORY][::-1],
            )
        return self._choices.pop()

    def _inferred(self, trial: Trial, values: list[str]) -> str:
        name, problem = trial.asked.removeprefix(FEATURE), self._problem_of(trial)
        seen = Counter(
            each.features[name]
            for each in self._trials
            if each.taught == trial.label and not each.role and self._problem_of(each) == problem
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
