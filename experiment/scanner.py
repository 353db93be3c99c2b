"""Runs in a scanner: each waits for a trigger, and then keeps to a schedule that cannot drift.

Every screen is due at a time that is counted from the trigger, and not from the screen before it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from ..study.design.phases import Phase
from ..study.design.presentation import Timing
from ..study.design.schema import AddedColumn, Design
from ..study.storage.session import Session
from ..study.trial import RUN, TIMED_EVENTS, Response, Trial
from .screen import FIXATION, TRIGGER, Caption, Input, Screen, Screens
from .screen_builder import ScreenBuilder
from .trial_kinds.base import TrialKind, kinds_of

T = TypeVar("T")

COLUMNS = {
    name: AddedColumn(description=description, is_measured=True, is_number=True)
    for name, description in {
        RUN: "The number of the scanner's run",
        "scheduled_onset": "Seconds from the run's trigger to when the item was due",
        **{
            f"{event}_{time}": text.format(event)
            for event in TIMED_EVENTS
            for time, text in (
                ("onset", "Seconds from the run's trigger to the {}"),
                ("duration", "Seconds for which the {} was shown"),
            )
        },
    }.items()
}


def time_allowed(kind: TrialKind, phase: Phase, timing: Timing) -> float:
    """From the item to the blank, in seconds. Any trial that asks may need words after a miss."""
    has_feedback = phase.feedback and kind.gives_feedback
    spare = timing.feedback if kind.asks and not has_feedback else 0
    return kind.seconds(phase, timing, timing.deadline or 0) + spare


def objections_to_scanning(design: Design, phase: Phase) -> Iterator[str]:
    """Each is something whose length could not be known beforehand."""
    assert design.scanner is not None
    timing, kinds = design.timing_of(phase), kinds_of(phase)
    if any(kind.asks for kind in kinds) and timing.deadline is None:
        yield "a fixed schedule needs a limit on the time to respond. Set timing.deadline."
    if not (timing.fixation and timing.blank) or any(
        low == 0 for low, _ in timing.jitters.values()
    ):
        yield "a fixed schedule needs a fixation and a blank. Give both more than 0 seconds."
    has = {
        "a mask": timing.mask,
        "catch trials": phase.catch,
        "a second task": phase.second_task,
        "a rating after the response": phase.rating and "rating" not in phase.kinds,
        "items in turn": not all(kind.has_one_stimulus_screen() for kind in kinds),
    }
    for what in filter(has.get, has):
        yield f"sortal does not support {what} on a fixed schedule. Remove it from this phase."
    rates = phase.rating or "similarity" in phase.kinds
    trigger = design.scanner.trigger
    if trigger in (phase.keys or design.keys) or (rates and trigger.isdigit()):
        yield f"each pulse of the trigger, '{trigger}', would count as a response. Change one key."


class Schedule:
    """One sitting's runs. Times are in seconds since the window opened."""

    def __init__(self, session: Session) -> None:
        unlogged = [session.record.unrated.response] if session.record.unrated else []
        runs = (int(response.cells.get(RUN) or 0) for response in (*session.responses, *unlogged))
        self._run = max(runs, default=0)
        self._trigger: float | None = None  # None between runs
        self._due = self._next_trial = 0.0  # of the next screen, and of the next trial
        self._rest_of_screen: Screen | None = None
        self._open_event, self._times = "", dict[str, float]()

    def abandon_run(self) -> None:
        """After a pause the schedule is lost, so the next trial waits for a new trigger."""
        self._trigger = self._rest_of_screen = None

    def start_trial(self, trial: Trial, kind: TrialKind, builder: ScreenBuilder) -> Screens[None]:
        scanner, phase, timing = builder.design.scanner, builder.phase, builder.timing
        assert scanner is not None and phase is not None
        if self._trigger is None:
            caption, keys = Caption(scanner.text), {scanner.trigger: ""}
            given = yield Screen(builder.neutral, (), (caption,), keys, event=TRIGGER)
            self._trigger, self._run = (given.onset or 0) + (given.rt or 0), self._run + 1
            self._next_trial = self._trigger + scanner.lead_in
        fixation, length = builder.gap("fixation", trial), time_allowed(kind, phase, timing)
        self._due = self._next_trial
        self._next_trial += fixation + length + builder.gap("blank", trial)
        self._open_event, self._times = (
            "",
            {"scheduled_onset": self._due + fixation - self._trigger},
        )

    def end_run(self, builder: ScreenBuilder) -> Screens[None]:
        if self._trigger is not None and builder.design.scanner:
            self._trigger, seconds = None, builder.design.scanner.lead_out
            cross = Screen(builder.neutral, (), (Caption("+"),), seconds=seconds, event=FIXATION)
            yield cross._replace(scheduled_at=self._next_trial)

    def kept_to(self, screens: Screens[T]) -> Screens[T]:
        """The same screens, each for its full time however soon a key is pressed."""
        try:
            screen = next(screens)
            while True:
                assert isinstance(screen, Screen)
                screen = screens.send((yield from self._show(screen)))
        except StopIteration as end:
            result: T = end.value
            return result

    def _show(self, screen: Screen) -> Screens[Input]:
        # The rest of an answered screen comes only now, so that the answer is stored during it.
        if rest := self._rest_of_screen:
            self._rest_of_screen = None
            self._close_event((yield rest).changed)
        screen = screen._replace(scheduled_at=self._due)
        given = yield screen
        onset = self._due if given.onset is None else given.onset  # a simulated person has no clock
        self._close_event(onset)
        if screen.event and screen.event.name in TIMED_EVENTS:
            self._open_event = screen.event.name
            self._times[f"{self._open_event}_onset"] = onset - (self._trigger or 0)
            if given.onset is None and screen.changes:
                given = given._replace(changed=onset + screen.changes[0].after)
            self._close_event(given.changed)
        self._due += screen.seconds or 0
        if given.key:
            self._rest_of_screen = screen._replace(inputs={}, trial=None, sound=None, event=None)
        return given

    def _close_event(self, time: float | None) -> None:
        if self._open_event and time is not None:
            onset = (self._trigger or 0) + self._times[f"{self._open_event}_onset"]
            self._times[f"{self._open_event}_duration"], self._open_event = time - onset, ""

    def with_times(self, response: Response) -> Response:
        """The response with the times of this trial's events so far."""
        cells = {name: f"{seconds:.4f}" for name, seconds in self._times.items()}
        return replace(response, cells=response.cells | cells | {RUN: str(self._run)})
