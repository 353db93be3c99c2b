"""What a simulated person goes by: a model of learning, and simple rules where that is silent."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..study.design.phases import Phase
from ..study.design.schema import Design
from ..study.trial import Trial

_PERCEPTUAL_NOISE, _SENSITIVITY, _DECISIVENESS = 0.12, 6, 3


class Forecast(ABC):
    """What a model expects of one phase. A trial is given by its place there."""

    @abstractmethod
    def probabilities(self) -> NDArray[np.float64]:
        """Of each label, shaped (trials, labels)."""

    @abstractmethod
    def times(self, choices: Sequence[int] | None) -> list[float]:
        """For each trial, the seconds that its choice takes; or with None, any other answer."""

    @abstractmethod
    def old_or_new(self, place: int) -> str:
        """Empty if the model cannot say."""

    @abstractmethod
    def rating(self, place: int, response: str) -> str:
        """The rating that follows this response. Empty if the model cannot say."""


class SimulatedMind(ABC):
    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        self.design, self.rng = design, rng
        self._spans = {name: self._span(name) for name in design.dimensions_of("continuous")}

    @abstractmethod
    def models_choice(self, trial: Trial) -> str:
        """For the trial that is being answered."""

    @abstractmethod
    def models_recognition(self, trial: Trial) -> str:
        """Empty if the model cannot say."""

    @abstractmethod
    def earlier(self, trial: Trial) -> list[Trial]:
        """The trials so far on this trial's problem, without practice and catch trials."""

    def phase_of(self, trial: Trial) -> Phase:
        return self.design.phase(trial.phase)

    def _span(self, name: str) -> float:
        listed = [float(row.features[name] or 0) for row in self.design.item_rows]
        return float(np.ptp(self.design.dimensions[name].range or listed or [0])) or 1

    def distance(self, first: Trial, second: Trial) -> float:
        """Euclidean, from 0 for the same item to 1 for opposite corners."""
        gaps = [
            (float(value or 0) - float(second.features[name] or 0)) / self._spans[name]
            if name in self._spans
            else value != second.features[name]
            for name, value in first.features.items()
        ]
        return math.hypot(*gaps) / math.sqrt(len(gaps))

    def perceived_distance(self, first: Trial, second: Trial) -> float:
        return self.distance(first, second) + self.rng.normal(0, _PERCEPTUAL_NOISE)

    def chosen_by_weight(self, options: Sequence[str], weights: Sequence[float]) -> str:
        sharpened = np.array(weights, dtype=float) ** _DECISIVENESS
        return options[self.rng.choice(len(options), p=sharpened / sharpened.sum())]

    def label_of_similar_items(self, trial: Trial, labels: Sequence[str]) -> str:
        support = dict.fromkeys(labels, 1.0)
        for past in self.earlier(trial):
            if past.taught in support:
                support[past.taught] += math.exp(-_SENSITIVITY * self.distance(trial, past))
        return self.chosen_by_weight(labels, list(support.values()))
