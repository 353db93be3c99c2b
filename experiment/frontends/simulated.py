"""A front end with no screen, at which a model's probabilities give the answers."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...study.seeds import draw_labels
from ...study.storage.session import Session
from ...study.trial import CATEGORY, Response, Trial
from ..screen import Input, Screen

Learner = Callable[[Sequence[Trial]], NDArray[np.float64]]
"""Trials in the order shown -> response probabilities, shaped (trials, labels)."""


class SimulatedParticipant:
    """It has no response times: no model here predicts them, and none are made up. Asked for
    anything but a category, it presses a key at random."""

    def __init__(self, session: Session, learner: Learner, rng: np.random.Generator) -> None:
        self._session, self._learner, self._rng = session, learner, rng
        self._phase, self._choices = "", list[int]()
        self._keys = session.record.assignment.keys
        self.trials: list[Trial] = []
        self.responses: list[Response] = []

    def log(self, trial: Trial, response: Response) -> None:
        self.trials.append(trial)
        self.responses.append(response)

    def show(self, screen: Screen) -> Input:
        if screen.trial is None:
            return Input(next(iter(screen.inputs), ""))
        if screen.trial.asked != CATEGORY:
            return Input(str(self._rng.choice(list(screen.inputs))))
        if screen.trial.phase != self._phase:
            self._choose_for(screen.trial.phase)
        return Input(self._keys[self._session.design.labels[self._choices[len(self.trials)]]])

    def _choose_for(self, phase: str) -> None:
        # What is taught does not depend on the response, so a whole phase is predicted at once.
        earlier = [trial for trial in self.trials if trial.phase != phase]
        probabilities = self._learner([*earlier, *self._session.planned(phase)])[len(earlier) :]
        self._choices = [-1] * len(earlier) + draw_labels(probabilities, self._rng).tolist()
        self._phase = phase
