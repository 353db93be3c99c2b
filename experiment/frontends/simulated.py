"""A front end with no screen, at which a model's probabilities give the answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...study.design.pages import Question
from ...study.seeds import draw_labels
from ...study.storage.session import Session
from ...study.trial import CATEGORY, Response, Trial
from ..screen import ENTER_KEY, Input, Screen

Learner = Callable[[Session, Sequence[Trial]], NDArray[np.float64]]
"""A problem, and its trials in the order shown -> probabilities, shaped (trials, labels)."""


class SimulatedParticipant:
    """It is its own journal. It has no response times: no model here predicts them, and none are
    made up. It is right in practice, catch trials and quizzes. Asked for anything else but a
    category, it answers at random."""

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
        if trial.role or trial.asked != CATEGORY:
            return Input(str(self._rng.choice(list(screen.inputs))))
        return Input(keys[self._session.design.labels[self._choice_for(trial)]])

    def _choice_for(self, trial: Trial) -> int:
        # What is taught does not depend on the response, so a whole phase is predicted at once.
        levels = [trial.tags[name] for name in self._factors]
        if (stretch := (trial.phase, *levels)) != self._stretch:
            own = self.session.on(dict(zip(self._factors, levels, strict=True)))
            earlier = [each for each in own.trials if not each.role]
            coming = [each for each in own.planned(trial.phase) if not each.role]
            probabilities = self._learner(own, [*earlier, *coming])[len(earlier) :]
            self._stretch, self._choices = (
                stretch,
                draw_labels(probabilities, self._rng).tolist()[::-1],
            )
        return self._choices.pop()

    def _typed(self, question: Question) -> str:
        if question.kind == "text":
            return "simulated"
        low, high = question.limits if math.isfinite(question.limits[0]) else (0, 100)
        if math.ceil(low) > math.floor(high):
            return str(low)
        return str(self._rng.integers(math.ceil(low), math.floor(high), endpoint=True))
