"""What the server does for participants, apart from HTTP: enrolment, plans and answers."""

import logging
import os
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from ....stimuli.checks import current_hash
from ....study.design.items import path_in_study
from ....study.design.online import ID_PATTERN, ONLINE_LEVEL, Online, addressed_to
from ....study.design.schema import Design
from ....study.design.values import Condition
from ....study.errors import SortalError
from ....study.storage.description import describe_data
from ....study.storage.exclusions import all_exclusions
from ....study.storage.folder import Study
from ....study.storage.locks import holding_session
from ....study.storage.record import (
    FAILED_QUIZ,
    TESTED_ONLINE,
    SessionRecord,
    Slot,
    Source,
    now,
    read_stored,
)
from ....study.storage.recruits import Recruits
from ....study.storage.transaction import changing, locking
from ...allocation import free_slots
from ...enrolment import allocation_seed, new_record
from ...pages import agreement
from .access import Landing, consent_digest
from .drawings import Json
from .drawings import Source as PictureSource
from .entries import Post, Refusal
from .entry_log import EntryLog, Ticket, as_lines, entries_path, read_ticket, spare_ticket_path
from .plan import plan_of

logger = logging.getLogger("sortal")


class Caller(NamedTuple):
    query: Mapping[str, str]  # of their link
    token: str


def online_record(design: Design, participant: str, source: Source, slot: Slot) -> SessionRecord:
    record = new_record(design, participant, source, slot, design.seed)
    return record.model_copy(update={"origin": TESTED_ONLINE})


def groups_online(design: Design) -> Condition:
    """A given factor with the level `online` says where a person was tested."""
    return {name: ONLINE_LEVEL for name in design.given if ONLINE_LEVEL in design.factors[name]}


class _HeldSlots:
    """Remembers who holds which slot, so that an enrolment need not read every record again.

    Each enrolment still looks for new lab sessions, exclusions and withdrawals.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self._held: dict[str, tuple[str, Slot] | None] = {}  # by the record's file
        self.designs = [study.design]

    def note(self, name: str, record: SessionRecord) -> None:
        self._held[name] = (record.participant, record.slot) if record.holds_its_place else None
        if record.design not in self.designs:
            self.designs.insert(0, record.design)

    def next_slot(self, given: Condition) -> Slot:
        """Call it while holding the study's lock."""
        study, folder = self._study, self._study.data_folder
        names = set(os.listdir(folder)) if folder.exists() else set()  # noqa: PTH208
        for name in names - self._held.keys():
            if name.startswith("subject-") and name.endswith(".json"):
                self.note(name, read_stored(folder / name, SessionRecord))
        exclusions = all_exclusions(study)
        excluded = {exclusion.participant for exclusion in exclusions}
        holders = [holder for name, holder in list(self._held.items()) if holder and name in names]
        held = [slot for participant, slot in holders if participant not in excluded]
        vacated = [exclusion.slot for exclusion in exclusions]
        seed = allocation_seed(study, study.design.seed)
        return next(free_slots(study.design, seed, "", held, vacated, given))


class _ActiveSession:
    """What is remembered of someone who has been heard from lately."""

    def __init__(self) -> None:
        self.lock, self.last_heard = threading.Lock(), time.monotonic()
        self.log: EntryLog | None = None
        self.pictures: list[PictureSource] | None = None


class SessionService:
    """Its methods may be called from several threads at once."""

    def __init__(self, study: Study, landing: Landing) -> None:
        self._study, self.landing, self._online = study, landing, study.design.online or Online()
        self._source: Source = "pilot" if study.pilot else "human"
        self._recruits, self._slots = Recruits(study), _HeldSlots(study)
        self._active: dict[str, _ActiveSession] = {}
        self._images = {name: path_in_study(study.folder, name) for name in landing.images}
        records = study.records()
        study.check_can_hold([] if study.pilot else list(records.values()), adding=self._source)
        for path, record in records.items():
            self._slots.note(path.with_suffix(".json").name, record)
            is_under_way = record.is_online and record.status != "complete"
            if is_under_way and not study.has_withdrawn(record.participant):
                with self._entry_log(record.participant) as log:  # a crash may have left it behind
                    record = log.replay.record
            self._recruits.note_endings(record)

    def progress(self, caller: Caller, cookie: str = "") -> Json:
        """How far the caller has got. It changes nothing, so opening a link uses up no place.

        `cookie` is a token too, for a browser that has lost its storage.
        """
        try:
            participant = self._known(caller)
        except Refusal as refusal:
            if not (cookie and refusal.text == "in_use"):
                raise
            return self.progress(caller._replace(token=cookie))
        if participant is None:
            self._check_newcomer(caller)
            return {"is_new": True, "entries": []}
        with self._entry_log(participant) as log:
            entries = [entry.model_dump(mode="json") for entry in log.entries]
        return {"is_new": False, "entries": entries, "token": caller.token}

    def enrol(self, caller: Caller, consent: str | None = None) -> None:
        """Asking twice is harmless, since the reply to the first request may have been lost."""
        study, recruit = self._study, self._recruit(caller)
        with locking(study.folder):
            if self._known(caller):
                return
            if consent not in (None, consent_digest(study.design)):
                raise Refusal(409, "changed", "the consent form is not the one that was shown")
            slot = self._slots.next_slot(self._check_newcomer(caller))
            participant = self._recruits.admit(recruit)
            record = online_record(study.design, participant, self._source, slot)
            facts = {"started": now(), "consent": agreement(study.design, now())}
            record = record.model_copy(update=facts | {"images": self._images_now()})
            path = study.data_folder / f"subject-{participant}_data.json"
            with changing(study.folder) as transaction:
                describe_data(transaction, study.root, [*self._slots.designs, record.design])
                transaction.write(path, record.as_json(), sync=True)
                ticket = as_lines([Ticket.of(participant, caller.token)])
                transaction.write(entries_path(study, participant), ticket, sync=True)
            self._slots.note(path.name, record)
            self._active[participant] = _ActiveSession()

    def plan(self, caller: Caller) -> Json:
        with self._entry_log(participant := self._admitted(caller)) as log:
            record = log.replay.record
        plan = plan_of(record, self._study.folder, "api/pictures/")
        self._activate(participant).pictures = plan.pictures
        return plan.content

    def pictures(self, caller: Caller) -> list[PictureSource]:
        active = self._activate(self._admitted(caller))
        if active.pictures is None:
            self.plan(caller)
        return active.pictures or []

    def receive(self, caller: Caller, post: Post) -> Json:
        """Store the entries. A visit's link is given only once its last answer is stored."""
        participant, recruit = self._admitted(caller), self._recruit(caller)
        with self._entry_log(participant) as log:
            count = log.add(post, self._images_now, self._seconds_to_wait)
            record, is_over = log.replay.record, log.replay.is_visit_over
            self._recruits.note_endings(record)
        n_finished, online = record.n_visits_finished, self._online
        links = [
            online.link(visit, is_last=record.status == "complete" and visit == n_finished)
            for visit in range(1, n_finished + 1)
        ]
        links = [addressed_to(recruit, link) for link in links]
        quiz_link = online.ending_links()["failed_quiz"] if record.stop_cause == FAILED_QUIZ else ""
        receipt = {
            "count": count,
            "links": links,
            "link": links[-1] if is_over else "",  # for a page that was opened before an upgrade
            "quiz_link": addressed_to(recruit, quiz_link),
            "seconds_to_wait": self._seconds_to_wait(record),
        }
        if count < post.first + len(post.entries):
            raise Refusal(425, "early", "the next visit is not due", receipt)
        return receipt

    def set_aside(self, caller: Caller, post: Post) -> None:
        with self._entry_log(self._admitted(caller)) as log:
            log.set_aside(post)

    def _seconds_to_wait(self, record: SessionRecord) -> float:
        if record.status != "waiting" or self._study.pilot:
            return 0
        hours = self._study.design.hours_between_visits - record.hours_since_last_sitting
        return max(0, 3600 * hours)

    def sweep(self) -> None:
        """Free the places of those who have gone silent, and look after recruits.csv."""
        try:
            self._recruits.restore_if_missing()
        except (SortalError, OSError) as error:
            logger.warning(f"{self._recruits.path} could not be written again: {error}")
        silent_since = time.monotonic() - 60 * self._online.abandon_after_minutes
        for participant, active in list(self._active.items()):
            if active.last_heard < silent_since:
                try:
                    self._abandon(participant, active, silent_since)
                except (Refusal, SortalError, OSError) as error:
                    logger.warning(f"The place of {participant} could not be freed: {error}")

    def _abandon(self, participant: str, active: _ActiveSession, silent_since: float) -> None:
        if self._study.has_withdrawn(participant):
            del self._active[participant]
            return
        with self._entry_log(participant, is_heard=False) as log:
            if active.last_heard < silent_since:
                if log.replay.record.status == "started":
                    log.abandon()
                del self._active[participant]

    def _images_now(self) -> dict[str, str]:
        """A picture is served as it is on the disk, where it may be replaced at any time."""
        return {name: current_hash(path) for name, path in self._images.items()}

    def _recruit(self, caller: Caller) -> str:
        recruit = caller.query.get(self._online.parameter, "")
        if not re.fullmatch(ID_PATTERN, recruit):
            raise Refusal(400, "bad_link", f"the link's '{self._online.parameter}' is not an ID")
        if not re.fullmatch("[0-9a-f]{64}", caller.token):
            raise Refusal(403, "in_use", "a token is needed")
        return recruit

    def _check_newcomer(self, caller: Caller) -> Condition:
        """Refuse someone who cannot enrol. Gives their levels of the `given` factors."""
        design = self._study.design
        given = {name: caller.query.get(name, "") for name in design.given} | groups_online(design)
        for name, level in given.items():
            if level not in design.factors[name]:
                raise Refusal(400, "bad_link", f"the link's '{name}' is not one of the groups")
        if len(self._recruits) >= self._online.max_participants:
            raise Refusal(403, "full", "online.max_participants is reached")
        return given

    def _known(self, caller: Caller) -> str | None:
        """Their ID in the study, or None if they have no session. Refuses a wrong token."""
        participant, study = self._recruits.participant_of(self._recruit(caller)), self._study
        if participant is None:
            return None
        if not participant or study.has_withdrawn(participant):
            raise Refusal(410, "withdrawn", "the participant has withdrawn")
        # They are read each time, since `serve --link` replaces the spare one.
        paths = entries_path(study, participant), spare_ticket_path(study, participant)
        if not (tickets := list(filter(None, map(read_ticket, paths)))):
            return None  # their enrolment was cut short
        if not any(ticket.admits(caller.token) for ticket in tickets):
            raise Refusal(403, "in_use", "the token is not this session's")
        return participant

    def _admitted(self, caller: Caller) -> str:
        if participant := self._known(caller):
            return participant
        raise Refusal(403, "in_use", "there is no such session")

    def _activate(self, participant: str) -> _ActiveSession:
        return self._active.setdefault(participant, _ActiveSession())

    @contextmanager
    def _entry_log(self, participant: str, *, is_heard: bool = True) -> Iterator[EntryLog]:
        study, active = self._study, self._activate(participant)
        with active.lock, holding_session(study.root, participant):
            if study.has_withdrawn(participant):
                raise Refusal(410, "withdrawn", "the participant has withdrawn")
            log, active.log = active.log or EntryLog(study, participant), None
            active.last_heard = time.monotonic() if is_heard else active.last_heard
            yield log
            active.log = log  # only if nothing went wrong
            self._slots.note(f"subject-{participant}_data.json", log.replay.record)
