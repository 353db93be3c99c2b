"""What a second task is. Its fields are its settings, given in a phase's `second_task`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from ...study.design.mistakes import read_settings, require_known
from ...study.design.phases import Phase
from ...study.design.presentation import Timing
from ...study.design.schema import AddedColumn, Design
from ...study.design.values import Settings
from ...study.plugins import plugin, plugin_names
from ...study.trial import SECOND_ANSWER, SECOND_ASKED, SECOND_RESPONSE, Response, Trial
from ..rehearsal import SimulatedMind
from ..screen import Screen, Screens
from ..screen_builder import ScreenBuilder
from ..trial_kinds.base import Block

SECOND_TASK = "second task"  # what its screen's trial asks
COLUMNS = {
    SECOND_ASKED: AddedColumn(description="What the second task asked"),
    SECOND_ANSWER: AddedColumn(description="The second task's right response"),
    SECOND_RESPONSE: AddedColumn(description="The response to the second task", is_measured=True),
    "second_correct": AddedColumn(
        description="1 if that response is right, else 0", is_measured=True, is_number=True
    ),
    "second_rt": AddedColumn(
        description="Seconds from the second task's question to its key",
        is_measured=True,
        is_number=True,
    ),
}


class SecondTask(Settings, ABC):
    """Its question has two responses, on the first and the last of the phase's keys."""

    waits_for_feedback: ClassVar[bool] = False  # whether it asks only after the trial's feedback
    columns: ClassVar[Mapping[str, AddedColumn]] = {}  # beyond those that every second task has

    @abstractmethod
    def planned_cells(self, block: Block) -> Iterable[Mapping[str, str]]:
        """For each trial: `second_asked`, `second_answer`, and any planned columns of its own."""

    def before(self, trial: Trial, builder: ScreenBuilder) -> Iterable[Screen]:
        return ()

    @abstractmethod
    def responses(self) -> Mapping[str, str]:
        """The left response and then the right one, with the name that people read for each."""

    @abstractmethod
    def question(self, trial: Trial, builder: ScreenBuilder) -> Screen:
        """The reminder of the keys is added to it."""

    def after(self, trial: Trial, response: Response, builder: ScreenBuilder) -> Iterable[Screen]:
        """The screens once the trial is logged, if it `waits_for_feedback`."""
        return ()

    def is_due(self, trial: Trial, response: Response) -> bool:
        """A question that directly follows the response is not asked after a miss."""
        is_missed = bool(trial.asked) and not response.value
        return SECOND_RESPONSE not in response.cells and (self.waits_for_feedback or not is_missed)

    def ask(self, trial: Trial, response: Response, builder: ScreenBuilder) -> Screens[Response]:
        keys, answer = builder.wording.keys, trial.tags[SECOND_ANSWER]
        wording = builder.wording.with_responses(self.responses(), (keys[0], keys[-1]))
        screen = self.question(trial, builder)
        given = yield screen._replace(
            captions=(*screen.captions, wording.reminder_row),
            inputs=wording.labels_by_key,
            trial=trial._replace(asked=SECOND_TASK, answer=answer),
        )
        value = wording.labels_by_key[given.key]
        cells = {
            SECOND_RESPONSE: value,
            "second_correct": str(int(value == answer)) if answer else "",
            "second_rt": "" if given.rt is None else str(given.rt),
        }
        return replace(response, cells=response.cells | cells)

    @abstractmethod
    def simulated_response(
        self, trial: Trial, options: Sequence[str], mind: SimulatedMind
    ) -> str: ...

    def width(self) -> float:
        """Of its widest screen, in multiples of the stimulus size."""
        return 1

    def seconds(self, timing: Timing, response: float) -> float:
        """What it adds to a trial."""
        return response

    @abstractmethod
    def method(self) -> tuple[str, str]:
        """What the report's Method lists before the trial's stimulus, and where it asks."""

    @abstractmethod
    def texts(self) -> list[str]: ...

    def objection(self, design: Design, phase: Phase) -> str:
        return ""


def second_task_of(phase: Phase, place: str = "second_task") -> SecondTask | None:
    """Raises `DesignError`."""
    if not phase.second_task:
        return None
    settings = dict(phase.second_task)
    name = str(settings.pop("kind", ""))
    require_known(place, [name], plugin_names(__package__), "a second task that sortal supports")
    return read_settings(plugin(__package__, name, SecondTask), settings, place)  # type: ignore[type-abstract]
