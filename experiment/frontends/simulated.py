"""A responder that draws its answers from a model's probabilities."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...study.design.schema import Phase
from ...study.seeds import draw_labels
from ...study.trial import Response, Trial

Learner = Callable[[Sequence[Trial]], NDArray[np.float64]]
"""Trials in the order shown -> response probabilities, shaped (trials, labels)."""


class SimulatedResponder:
    """It has no response times: no model here predicts them, and none are made up."""

    def __init__(self, learner: Learner, labels: Sequence[str], rng: np.random.Generator) -> None:
        self._learner, self._labels, self._rng = learner, labels, rng
        self._shown: list[Trial] = []
        self._answers: list[int] = []

    def welcome(self) -> None:
        pass

    def begin_phase(self, phase: Phase, upcoming: Sequence[Trial]) -> None:
        # Feedback does not depend on the response, so a whole phase can be predicted at once.
        probabilities = self._learner([*self._shown, *upcoming])[len(self._shown) :]
        self._answers[len(self._shown) :] = draw_labels(probabilities, self._rng).tolist()

    def respond(self, trial: Trial) -> Response:
        self._shown.append(trial)
        return Response(self._labels[self._answers[len(self._shown) - 1]])

    def conclude_trial(self, trial: Trial, response: Response) -> None:
        pass

    def rest(self) -> None:
        pass
