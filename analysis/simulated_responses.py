"""What a simulated person gives beside choices: times, old/new answers and ratings.

They have a random stream of their own, so that they change no choice.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..experiment.rehearsal import Forecast
from ..modeling.compiled import Floats
from ..modeling.model import Values
from ..modeling.responses.choice import LEAST_PROBABILITY
from ..modeling.responses.judgements import Judgements
from ..modeling.responses.times import times_of
from ..modeling.setups import Setup
from ..modeling.trials import Probes, Space, encode, planned_items
from ..study.design.logged import has_recognition
from ..study.seeds import draw_labels
from ..study.storage.session import Session
from ..study.trial import NEW, OLD, RECOGNITION, SECOND_ANSWER, SECOND_ASKED, Trial
from .fitting.responses import n_untaught, rated_category, rates_typicality, ratings, recognitions


class ModelsForecast(Forecast):
    """`values` are those of the response models."""

    def __init__(
        self,
        setup: Setup,
        values: Values,
        seed: int,
        rng: np.random.Generator,
        problem: Session,
        earlier: Sequence[Trial],
        coming: Sequence[Trial],
    ) -> None:
        # A batch model does not answer training trials, so its particle filter does.
        setup = setup.using("particles") if setup.is_batch and coming[-1].taught else setup
        self._setup, self._values, self._seed, self._rng = setup.as_one_person(), values, seed, rng
        self._problem, self._shown, self._coming = problem, [*earlier, *coming], coming
        self._rows, self._phase = (
            len(earlier) + np.arange(len(coming)),
            problem.phase(coming[0].phase),
        )
        space = Space.of(problem.design)
        self._trials = encode(self._shown, space, planned_items(problem, space))
        self._has_similarity = setup.model.has_similarity(space, setup.values)
        self._deadline = problem.design.timing_of(self._phase).deadline or math.inf

    @cached_property
    def _probabilities(self) -> Floats:
        return self._setup.predict(self._trials, self._seed)[self._rows]

    def probabilities(self) -> Floats:
        return self._probabilities

    def times(self, choices: Sequence[int] | None) -> list[float]:
        if choices is None:
            choices, rates = [0] * len(self._rows), np.full((len(self._rows), 2), 0.5)
        else:
            rates = self._probabilities
        chosen, values = np.array(choices), self._values
        seconds = times_of(chosen, rates, self._rows, self._deadline, values, self._rng)
        return [max(round(time, 4), 0.0001) for time in seconds.tolist()]

    @cached_property
    def _log_similarities(self) -> Floats:
        """A model that has none rates by its beliefs."""
        if not self._has_similarity:
            return _logs(self._probabilities)
        probes, setup = Probes.of(self._trials, self._rows), self._setup
        with setup.blamed_for_failure() as model:
            logs: Floats = model.log_similarities(
                self._trials, probes, setup.values, {}, self._seed
            )
        return np.asarray(logs[0])

    def _options(self, judgements: Judgements, logs: Floats) -> Floats:
        values = {**self._values, "lapse": self._setup.values["lapse"]}
        one_set = {name: np.array([value]) for name, value in values.items()}
        return np.asarray(judgements.probabilities(logs[None], one_set)[0])

    @cached_property
    def _new_or_old(self) -> Floats | None:
        """None unless the model has a familiarity, and has stored every old item."""
        if not (self._has_similarity and has_recognition(self._problem.design)):
            return None
        answers = map(_recognition_answer, self._coming)
        if n_untaught(self._shown, zip(self._rows.tolist(), answers, strict=True)):
            return None
        asked = recognitions(self._trials, self._rows, [""] * len(self._rows))
        return self._options(asked, self._log_similarities)

    def old_or_new(self, place: int) -> str:
        if self._new_or_old is None:
            return ""
        return (NEW, OLD)[draw_labels(self._new_or_old[[place]], self._rng).item()]

    def rating(self, place: int, response: str) -> str:
        """Typicality follows the similarity to the category. Any other rating is taken as
        confidence, and follows the probability of the last answer."""
        trial, options = self._coming[place], self._trials.space.labels
        if response in (NEW, OLD) and _asks_recognition(trial):
            if self._new_or_old is None:
                return ""
            logs, options = _logs(self._new_or_old), (NEW, OLD)
        elif rates_typicality(trial, self._phase):
            logs, response = self._log_similarities, rated_category(trial, response)
        elif response in options:
            logs = _logs(self._probabilities)
        else:
            return ""
        assert self._phase.rating is not None
        named = np.full(len(self._rows), options.index(response) if response in options else -1)
        points = np.arange(1.0, self._phase.rating.points + 1)
        rated = self._options(ratings(self._trials, self._rows, named, named, points), logs)
        return str(1 + draw_labels(rated[[place]], self._rng).item())


def _logs(probabilities: Floats) -> Floats:
    return np.asarray(np.log(probabilities.clip(min=LEAST_PROBABILITY)))


def _asks_recognition(trial: Trial) -> bool:
    return RECOGNITION in (trial.asked, trial.tags.get(SECOND_ASKED))


def _recognition_answer(trial: Trial) -> str:
    if not _asks_recognition(trial):
        return ""
    return trial.answer if trial.asked == RECOGNITION else trial.tags[SECOND_ANSWER]
