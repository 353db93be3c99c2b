"""A browser's entries, played through the timeline to give the usual log and record."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import JsonValue

from ....study.storage.record import ABANDONED, FAILED_QUIZ, Interruption, SessionRecord, Visit
from ....study.storage.session import Session
from ...screen import BACK_KEY, ENTER_KEY, Input, Page, Screen, Screens
from ...screen_builder import ScreenBuilder
from ...timeline import MemoryRecorder, Timeline
from ...wording import Wording
from .entries import Back, Entry, Key, Note, Post, Refusal, Sitting, Stop, Text

MOST_SITTINGS, _MOST_NOTES = 200, 500
_TIME_TO_LOAD = timedelta(seconds=30)
_AS_AT_ENROLMENT = (
    *("status", "stop_cause", "n_trials", "display", "interruptions", "visits", "answers"),
    *("quiz_failures", "quizzes_passed", "unrated", "set_aside"),
)


def _impossible(cause: str) -> Refusal:
    return Refusal(409, "conflict", cause)


def as_enrolled(path: Path, record: SessionRecord) -> Session:
    """The session as it stood before its first entry."""
    defaults = {name: SessionRecord.model_fields[name].default for name in _AS_AT_ENROLMENT}
    return Session(path, record.model_copy(update=defaults), record.design)


class Replay(MemoryRecorder):
    """Feeds entries to the timeline, and records the result. Discard it after a `Refusal`."""

    def __init__(self, path: Path, record: SessionRecord) -> None:
        super().__init__(as_enrolled(path, record))
        self._screens: Screens[None] | None = None
        self._waiting: Screen | Page | None = None
        self._n_sittings = 0

    @property
    def is_visit_over(self) -> bool:
        return self.record.status in ("waiting", "complete")

    def abandon(self) -> None:
        self.amend(status="interrupted", stop_cause=ABANDONED, n_trials=len(self.trials))

    def set_aside(self, post: Post) -> None:
        n_answers = sum(isinstance(entry, Key | Text) for entry in post.entries)
        self.amend(set_aside=self.record.set_aside + n_answers)

    def take(self, entry: Entry, time: str, new_images: Mapping[str, str] = {}) -> None:
        if isinstance(entry, Note):
            return self._note(entry)
        if self.record.stop_cause == FAILED_QUIZ:
            raise _impossible("the session has ended")
        if self.record.status == "interrupted":
            self.amend(status="started", stop_cause="", n_trials=None)
        if isinstance(entry, Sitting):
            self._begin_sitting(entry, time, dict(new_images))
        elif isinstance(entry, Stop):
            self._stop()
        else:
            self._advance(self._as_input(entry))

    def _begin_sitting(self, entry: Sitting, time: str, images: dict[str, str]) -> None:
        record, n_trials = self.record, len(self.trials)
        display: dict[str, JsonValue] = entry.display.model_dump(mode="json")
        visit = self.session.visit + (record.status == "waiting")
        if record.status == "complete" or entry.visit != visit or self._n_sittings >= MOST_SITTINGS:
            raise _impossible(f"visit {entry.visit} cannot begin now")
        if record.status == "waiting":
            began = Visit(after_trial=n_trials, began=time, display=display, images=images)
            self.amend(status="started", n_trials=None, visits=(*record.visits, began))
        elif self._n_sittings:
            cause = "the page was closed or reloaded"
            resumed = Interruption(
                after_trial=n_trials, cause=cause, resumed=time, display=display, images=images
            )
            self.amend(interruptions=(*record.interruptions, resumed))
        else:
            self.amend(display=record.display | display, images=record.images | images)
            enrolled, arrived = map(datetime.fromisoformat, (record.started or time, time))
            if arrived - enrolled > _TIME_TO_LOAD:  # the wait for the next visit starts only now
                self.amend(started=time)
        self._n_sittings += 1
        builder = ScreenBuilder(Wording(record.design, record.assignment))
        self._screens = Timeline(self.session, builder, self).screens(visit)
        self._advance(None)

    def _stop(self) -> None:
        page = self._waiting
        if not (isinstance(page, Page) and page.expected and self.record.quiz_failures):
            raise _impossible("no quiz has just been failed")
        self.amend(status="interrupted", stop_cause=FAILED_QUIZ, n_trials=len(self.trials))

    def _note(self, entry: Note) -> None:
        earlier = self.record.display.get("events")
        events = earlier if isinstance(earlier, list) else []
        event = {"after_trial": len(self.trials)} | entry.model_dump(mode="json", exclude={"kind"})
        self.amend(display=self.record.display | {"events": [*events, event][:_MOST_NOTES]})

    def _as_input(self, entry: Key | Text | Back) -> Input:
        screen = self._waiting
        if isinstance(screen, Page):
            if isinstance(entry, Text):
                return Input(ENTER_KEY, text=entry.text)
            if isinstance(entry, Back) and screen.can_go_back:
                return Input(BACK_KEY)
        if not (isinstance(screen, Screen) and isinstance(entry, Key)):
            raise _impossible(f"no screen awaits an answer of the kind '{entry.kind}'")
        if entry.key:
            is_in_time = entry.rt is not None and entry.rt <= (screen.seconds or entry.rt) + 1e-3
            is_possible = entry.key in screen.inputs and is_in_time
        else:
            is_possible = screen.seconds is not None and entry.rt is None
        if not is_possible:
            raise _impossible(f"trial {len(self.trials) + 1} cannot have had that key at that time")
        return Input(entry.key, entry.rt, entry.onset, entry.late_frames)

    def _advance(self, given: Input | None) -> None:
        """Pass the pages and pauses, and stop at the next screen whose answer is logged."""
        assert self._screens is not None
        try:
            screen = self._screens.send(given) if given else next(self._screens)
            while not screen.is_logged:
                key = screen.key if isinstance(screen, Page) else next(iter(screen.inputs), "")
                screen = self._screens.send(Input(key))
            self._waiting = screen
        except StopIteration:
            session, self._waiting = self.session, None
            status = "waiting" if session.visit < session.agenda[-1].visit else "complete"
            self.amend(status=status, n_trials=len(self.trials), unrated=None)
