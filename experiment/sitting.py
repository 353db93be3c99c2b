"""One sitting in the lab: the checks before it, enrolling or resuming, and how it ended."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import JsonValue

from ..stimuli.checks import checked_images
from ..study.design.changes import design_changes
from ..study.design.schema import Design
from ..study.design.values import Condition, matches
from ..study.errors import SortalError, counted, did_you_mean, listed
from ..study.files import try_writing, write_atomically
from ..study.storage.copies import copies_in
from ..study.storage.description import describe_data
from ..study.storage.exclusions import exclusion_of
from ..study.storage.folder import Study
from ..study.storage.loading import change_notices, image_notices
from ..study.storage.locks import holding_session, refuse_if_running
from ..study.storage.log import check_appendable, read_log, split_torn_row
from ..study.storage.log_writer import LogWriter
from ..study.storage.naming import free_log_paths
from ..study.storage.record import Assignment, Interruption, SessionRecord, Source, Visit, now
from ..study.storage.session import Session
from ..study.storage.transaction import changing, locking
from .checks import checked_appearance
from .enrolment import given_levels, new_record, slots_to_fill
from .pages import agreement, consent
from .screen import FrontEnd, SessionStopped, play
from .screen_builder import ScreenBuilder
from .timeline import Timeline

logger = logging.getLogger("sortal")

_LEAST_FREE_BYTES = 5_000_000


@dataclass(frozen=True)
class Sitting:
    """One `sortal run`: a new session, a later visit, or the rest of an interrupted visit."""

    study: Study
    participant: str
    resume: bool = False
    station: str = ""
    groups: tuple[str, ...] = ()  # the levels of the `given` factors, as they were typed
    early: bool = False  # whether a visit may come before it is due

    @property
    def _source(self) -> Source:
        return "pilot" if self.study.pilot else "human"

    def check(self) -> Design:
        """Refuse, writing nothing, if the sitting cannot go ahead. Gives the design to run."""
        study = self.study
        refuse_if_running(study.root, self.participant)
        earlier = self._earlier_session()
        if earlier:
            changes = design_changes(earlier.design, study.design)
            if changes:
                logger.warning(
                    f"The design has changed ({'; '.join(changes)}). This session goes on with "
                    "the one that it began with."
                )
            design, records = earlier.design, [earlier.record]
            self._check_return(earlier)
        else:
            checked_appearance(study.design, study.folder)
            self._given()
            design, records = study.design, list(study.records().values())
            if study.pilot:
                records = []  # pilots are for trying changes out
            study.check_can_hold(records, adding=self._source)
            for notice in change_notices(records, design):
                logger.warning(notice)
        for notice in image_notices(records, checked_images(design, study.folder)):
            logger.warning(notice)
        check_disk(study.data_folder)
        return design

    def _given(self) -> Condition:
        design = self.study.design
        given = given_levels(design, self.groups)
        for factor in design.given:
            if factor not in given:
                raise SortalError(
                    f"The participant's {factor} must be given. Add --group with one of: "
                    f"{listed(design.factors[factor])}."
                )
        return given

    def _check_return(self, session: Session) -> None:
        for factor, level in given_levels(session.design, self.groups).items():
            if level != session.condition[factor]:
                raise SortalError(
                    f"Participant '{self.participant}' began with {factor} = "
                    f"{session.condition[factor]}, not {level}. Check the ID, or leave out --group."
                )
        hours = session.record.hours_since_last_sitting
        least = self.study.design.hours_between_visits
        if session.is_between_visits and hours < least and not (self.early or self.study.pilot):
            raise SortalError(
                f"Participant '{self.participant}' last came {hours:.1f} hours ago, and visit "
                f"{session.visit + 1} is due after {least:g}. Check the ID. To run it now all "
                "the same, add --early."
            )

    def _earlier_session(self) -> Session | None:
        study, participant = self.study, self.participant
        exclusion = exclusion_of(study, participant)
        if exclusion:
            raise SortalError(
                f"Participant '{participant}' "
                f"{'withdrew' if exclusion.withdrawn else 'is excluded'}, so the ID cannot be "
                "used. Give the next person a new ID."
            )
        found = study.find(participant)
        if found is None and self.resume:
            records = study.records().values()
            unfinished = [other.participant for other in records if other.status != "complete"]
            raise SortalError(
                f"Participant '{participant}' has no session to resume. "
                f"{did_you_mean(participant, unfinished)}Unfinished sessions: "
                f"{listed(unfinished) or 'none'}. For a new person, leave out --resume."
            )
        if found is None:
            return None
        path, record = found
        if record.source != self._source or record.status == "complete":
            raise SortalError(
                f"Participant '{participant}' is already complete in {study.root}. "
                "Give the next person a new ID."
            )
        if record.is_online:
            raise SortalError(
                f"Participant '{participant}' began online, and can go on only there. For another "
                "person, use a new ID."
            )
        if not self.resume:
            left = "a visit to come" if record.status == "waiting" else "an unfinished session"
            raise SortalError(
                f"Participant '{participant}' has {left} in {study.root}. To go on with it, add "
                "--resume. For another person, use a new ID."
            )
        for copy in copies_in(study, {path: record}):
            if copy.is_disputed:
                raise SortalError(copy.explanation)
        check_appendable(path, record)
        return study.read_session(path, record)

    @contextmanager
    def begin(self, display: dict[str, JsonValue]) -> Iterator[Session]:
        """Hold the participant's ID, and enrol them or note that they are back."""
        with holding_session(self.study.root, self.participant):
            with locking(self.study.folder):
                session = self._resumed(display) if self.resume else self._enrolled(display)
            yield session

    def _enrolled(self, display: dict[str, JsonValue]) -> Session:
        study, design = self.study, self.study.design
        if study.find(self.participant) or study.has_withdrawn(self.participant):
            raise SortalError(
                f"Another computer has just used the ID '{self.participant}'. Choose another."
            )
        records = study.records().values()
        given, slots = self._given(), slots_to_fill(study, records, design.seed, self.station)
        slot = next(free for free in slots if matches(given, free.condition))
        facts = {"started": now(), "consent": agreement(design, now()), "display": display}
        record = new_record(design, self.participant, self._source, slot, design.seed)
        record = record.model_copy(update=facts | {"images": checked_images(design, study.folder)})
        (path,) = free_log_paths(study.data_folder, [self.participant])
        with changing(study.folder) as transaction:
            describe_data(
                transaction, study.root, [*(other.design for other in records), record.design]
            )
            transaction.write(path.with_suffix(".json"), record.as_json(), sync=True)
        return Session(path, record, record.design)

    def _resumed(self, display: dict[str, JsonValue]) -> Session:
        session = self._earlier_session()  # again, now that nobody else can be writing
        assert session is not None
        record, n_trials = session.record, len(session.trials)
        images = checked_images(session.design, self.study.folder)
        changes: dict[str, object] = {"status": "started", "stop_cause": "", "n_trials": None}
        if session.is_between_visits:
            visit = Visit(after_trial=n_trials, began=now(), display=display, images=images)
            changes["visits"] = (*record.visits, visit)
        else:
            torn = split_torn_row(session.path, record)[1]
            interruption = Interruption(
                after_trial=n_trials,
                cause=record.stop_cause or "the program or the computer stopped",
                resumed=now(),
                display=display,
                torn_row=torn.rstrip(b"\0").decode("utf-8", errors="replace"),
                images=images,
            )
            changes["interruptions"] = (*record.interruptions, interruption)
        record = record.model_copy(update=changes)
        write_atomically(session.path.with_suffix(".json"), record.as_json())
        return replace(session, record=record)


@dataclass(frozen=True)
class Outcome:
    n_trials: int | None  # None if the log cannot be read
    stop_cause: str  # empty if the sitting ran to its end
    next_visit: int | None = None


def run_sitting(
    sitting: Sitting, design: Design, front_end: FrontEnd, display: dict[str, JsonValue]
) -> Outcome | None:
    """Ask for consent, enrol, and run the visit. Without consent, store nothing and give None."""
    folder = sitting.study.folder
    try:
        if not (
            sitting.resume
            or play(consent(ScreenBuilder.for_person(design, Assignment(), folder)), front_end)
        ):
            return None
    except SessionStopped:
        return None
    with sitting.begin(display) as session:
        builder = ScreenBuilder.for_person(design, session.record.assignment, folder)
        return _run_visit(session, builder, front_end)


def _run_visit(session: Session, builder: ScreenBuilder, front_end: FrontEnd) -> Outcome:
    """Run what is left of the session's visit."""
    log, cause = None, ""
    try:
        with closing(log := LogWriter(session.path, session.record, len(session.trials))):
            timeline = Timeline(session, builder, log)
            play(timeline.screens(session.visit), front_end)
            outcome = _record_outcome(session, log.record, "")
            with suppress(KeyboardInterrupt, SessionStopped):
                play(timeline.closing(is_last=outcome.next_visit is None), front_end)
    except (SessionStopped, SortalError) as stop:
        cause = str(stop)
    except KeyboardInterrupt:
        cause = "Ctrl-C was pressed"
    except OSError as error:
        cause = f"the log could not be written ({error.strerror}): free some space or reconnect"
    return _record_outcome(session, log.record if log else session.record, cause)


def _record_outcome(session: Session, record: SessionRecord, cause: str) -> Outcome:
    """The trials are counted in the file, so that none is called saved which is not there."""
    n_trials = None
    with suppress(OSError, SortalError):
        n_trials = len(read_log(session.path, record, session.design)[0])
    has_more = session.visit < session.agenda[-1].visit and not cause
    next_visit = session.visit + 1 if has_more else None
    changes: dict[str, object] = {
        "status": "interrupted" if cause else "waiting" if next_visit else "complete",
        "stop_cause": cause,
        "n_trials": n_trials,
    }
    if record.unrated and record.unrated.trial <= (n_trials or 0):
        changes["unrated"] = None
    # The log and the record already say how far the session got, so a full disk loses nothing here.
    with suppress(OSError):
        ended = record.model_copy(update=changes)
        write_atomically(session.path.with_suffix(".json"), ended.as_json())
    return Outcome(n_trials, cause, next_visit)


def check_disk(folder: Path) -> int:
    """Refuse a folder that cannot take a session's files. Gives its free bytes."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        try_writing(existing)
    except OSError as error:
        raise SortalError(
            f"Trials cannot be saved in {existing} ({error.strerror}). Check its permissions and "
            "free space, or move the study to a folder of your own."
        ) from None
    free = shutil.disk_usage(existing).free
    if free < _LEAST_FREE_BYTES:
        raise SortalError(
            f"The disk of {existing} has only {counted(free, 'byte')} free. Free at least 5 MB."
        )
    return free
