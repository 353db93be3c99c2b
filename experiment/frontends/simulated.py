"""A front end with no screen, at which a model's probabilities give the answers."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...study.design.pages import Question
from ...study.design.values import Condition
from ...study.seeds import draw_labels
from ...study.storage.session import Session
from ...study.trial import CATEGORY, RATING, Response, Trial
from ..rehearsal import Forecast, SimulatedMind
from ..screen import ENTER_KEY, Input, Page, Screen
from ..second_tasks.base import SECOND_TASK, SecondTask, second_task_of
from ..timeline import MemoryRecorder
from ..trial_kinds.base import TrialKind, in_block, kinds_of

Learner = Callable[[Session, Sequence[Trial], Sequence[Trial]], Forecast]
"""A problem, its trials so far, and those planned for the coming phase -> what a model expects."""

_UNMODELLED_SECONDS = 1.0  # in practice and catch trials, which no analysis uses


class _PhaseUnderWay:
    """What is taught does not depend on the response, so a whole phase is answered at once."""

    def __init__(self, forecast: Forecast, rng: np.random.Generator) -> None:
        self.forecast, self._rng = forecast, rng
        self.place = 0  # of the trial that is being answered
        self._choices: list[int] = []
        self._times: dict[str, list[float]] = {}  # by what is asked

    def choice(self) -> int:
        if not self._choices:
            self._choices = draw_labels(self.forecast.probabilities(), self._rng).tolist()
        return self._choices[self.place]

    def seconds(self, asked: str) -> float:
        if asked not in self._times:
            self._times[asked] = self.forecast.times(self._choices if asked == CATEGORY else None)
        return self._times[asked][self.place]


class SimulatedParticipant(MemoryRecorder, SimulatedMind):
    """A front end that also records its answers. It is right in practice, catch trials and quizzes,
    and answers questions at random. Each kind of trial says how it answers the rest."""

    def __init__(self, session: Session, learner: Learner, rng: np.random.Generator) -> None:
        MemoryRecorder.__init__(self, session)
        SimulatedMind.__init__(self, session.design, rng)
        self._learner, self._factors = learner, session.design.repeated
        self._tasks: dict[tuple[str, ...], tuple[list[TrialKind], SecondTask | None]] = {}
        self._phases: dict[tuple[str, ...], _PhaseUnderWay] = {}
        self._last_response = ""  # on this trial

    def read(self, page: Page) -> Input:
        if page.question:
            return Input(ENTER_KEY, text=page.expected or self._typed(page.question))
        return Input(page.key)

    def show(self, screen: Screen) -> Input:
        if (trial := screen.trial) is None:
            return Input(next(iter(screen.inputs), ""))
        keys = {value: key for key, value in screen.inputs.items()}
        self._last_response = response = self._response(trial, list(keys))
        if trial.role:
            return Input(keys[response], min(_UNMODELLED_SECONDS, screen.seconds or math.inf))
        return Input(keys[response], self._under_way(trial).seconds(trial.asked))

    def _response(self, trial: Trial, options: list[str]) -> str:
        if trial.role and trial.answer:
            return trial.answer
        if trial.asked == RATING:
            # It is always drawn, so that no later choice depends on whether it is used.
            at_random = str(self.rng.choice(options))
            if trial.role:
                return at_random
            phase = self._under_way(trial)
            return phase.forecast.rating(phase.place, self._last_response) or at_random
        kinds, second_task = self._tasks_of(trial)
        task = second_task if trial.asked == SECOND_TASK else in_block(kinds, trial.block)
        assert task is not None
        return task.simulated_response(trial, options, self)

    def append(self, trial: Trial, response: Response) -> None:
        if not trial.role:
            self._under_way(trial).place += 1
        self._last_response = ""
        super().append(trial, response)

    def _tasks_of(self, trial: Trial) -> tuple[list[TrialKind], SecondTask | None]:
        problem = self._problem_of(trial)
        if (key := (trial.phase, *problem.values())) not in self._tasks:
            phase = self.phase_of(trial).in_condition(self.record.slot.condition | problem)
            self._tasks[key] = kinds_of(phase), second_task_of(phase)
        return self._tasks[key]

    def _under_way(self, trial: Trial) -> _PhaseUnderWay:
        problem = self._problem_of(trial)
        if (key := (trial.phase, *problem.values())) not in self._phases:
            run = self.session.on(problem)
            earlier = [past for past in run.trials if not past.role]
            coming = [planned for planned in run.planned(trial.phase) if not planned.role]
            self._phases[key] = _PhaseUnderWay(self._learner(run, earlier, coming), self.rng)
        return self._phases[key]

    def models_choice(self, trial: Trial) -> str:
        return self.design.labels[self._under_way(trial).choice()]

    def models_recognition(self, trial: Trial) -> str:
        phase = None if trial.role else self._under_way(trial)
        return phase.forecast.old_or_new(phase.place) if phase else ""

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
