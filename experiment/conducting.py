"""Taking a participant through a sitting, and recording how it ended."""

from contextlib import closing, suppress
from dataclasses import dataclass

from pydantic import JsonValue

from ..stimuli.appearance import Appearance
from ..study.design.schema import Design
from ..study.errors import SortalError
from ..study.files import write_atomically
from ..study.storage.log import read_log
from ..study.storage.log_writer import LogWriter
from ..study.storage.record import Assignment, SessionRecord
from ..study.storage.session import Session
from .launch import Sitting
from .reading import consent
from .screen import FrontEnd, SessionStopped, play
from .stage import Stage
from .timeline import Timeline
from .wording import Wording


@dataclass(frozen=True)
class Ending:
    n_trials: int | None  # None if the log cannot be read
    stop_cause: str  # empty if the sitting ran to its end
    next_visit: int | None = None


def attend(
    sitting: Sitting, design: Design, front_end: FrontEnd, display: dict[str, JsonValue]
) -> Ending | None:
    """None if consent is not given. It comes before enrolment, so then nothing is stored."""

    def stage_for(assignment: Assignment) -> Stage:
        return Stage(
            Wording(design, assignment), Appearance(design, sitting.study.folder, assignment)
        )

    try:
        if not (sitting.resume or play(consent(stage_for(Assignment())), front_end)):
            return None
    except SessionStopped:
        return None
    with sitting.begin(display) as session:
        return conduct(session, stage_for(session.record.assignment), front_end)


def conduct(session: Session, stage: Stage, front_end: FrontEnd) -> Ending:
    """Run what is left of the session's visit."""
    log, cause = None, ""
    try:
        with closing(log := LogWriter(session.path, session.record, len(session.trials))):
            timeline = Timeline(session, stage, log)
            play(timeline.screens(session.visit), front_end)
            ending = _record_ending(session, log.record, "")
            with suppress(KeyboardInterrupt, SessionStopped):
                play(timeline.closing(is_last=ending.next_visit is None), front_end)
    except (SessionStopped, SortalError) as stop:
        cause = str(stop)
    except KeyboardInterrupt:
        cause = "Ctrl-C was pressed"
    except OSError as error:
        cause = f"the log could not be written ({error.strerror}): free some space or reconnect"
    return _record_ending(session, log.record if log else session.record, cause)


def _record_ending(session: Session, record: SessionRecord, cause: str) -> Ending:
    """The trials are counted in the file, so that none is called saved which is not there."""
    n_trials = None
    with suppress(OSError, SortalError):
        n_trials = len(read_log(session.path, record, session.design)[0])
    next_visit = (
        session.visit + 1 if session.visit < session.agenda[-1].visit and not cause else None
    )
    changes: dict[str, object] = {
        "status": "interrupted" if cause else "waiting" if next_visit else "complete",
        "stop_cause": cause,
        "n_trials": n_trials,
    }
    if record.unrated and record.unrated.trial <= (n_trials or 0):
        changes["unrated"] = None
    # The log and the record already say how far the session got, so a full disk loses nothing here.
    with suppress(OSError):
        write_atomically(
            session.path.with_suffix(".json"), record.model_copy(update=changes).as_json()
        )
    return Ending(n_trials, cause, next_visit)
