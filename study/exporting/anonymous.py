"""A copy of a study with its IDs replaced, and its dates, stations, notes and free text dropped."""

import hashlib
import tomllib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import tomlkit

from ..dataset import Dataset
from ..design.items import path_in_study
from ..design.texts import materials_of
from ..files import read_bytes, read_text, write_atomically, write_new
from ..storage.description import DESCRIPTION_FILE, description_of
from ..storage.exclusions import Exclusion, exclusion_of
from ..storage.folder import Study
from ..storage.log import files_of_session
from ..storage.naming import exclusion_path
from ..storage.record import SessionRecord, Slot
from ..storage.session import Session


def anonymised(dataset: Dataset, private: Collection[str]) -> dict[str, Session]:
    """Everyone's session under a new ID, keyed by their old ID.

    The `private` questions and item columns are left empty. The new IDs are in the order of a hash
    of the trials, so they reveal neither the old IDs nor who came first.
    """

    def content(session: Session) -> str:
        text = repr((session.condition, session.trials, session.responses))
        return hashlib.sha256(text.encode()).hexdigest()

    everyone = [*dataset.sessions, *(session for session, _ in dataset.excluded)]
    sessions = sorted((_without_tags(session, private) for session in everyone), key=content)
    width = max(3, len(str(len(sessions))))
    prefix = "p"
    while any(session.participant.casefold().startswith(prefix) for session in sessions):
        prefix += "x"  # a new ID must not be mistaken for an old one
    return {
        session.participant: replace(
            session, record=_scrubbed(session, f"{prefix}{number:0{width}}", private)
        )
        for number, session in enumerate(sessions, 1)
    }


def _without_tags(session: Session, private: Collection[str]) -> Session:
    if not (blank := {name: "" for name in session.design.tags if name in private}):
        return session
    return replace(session, trials=[t._replace(tags=t.tags | blank) for t in session.trials])


def _scrubbed(session: Session, participant: str, private: Collection[str]) -> SessionRecord:
    record, blank = session.record, {"cause": "", "resumed": "", "torn_row": ""}
    return record.model_copy(
        update={
            "participant": participant,
            "design": session.design,
            "n_trials": len(session.trials),
            "started": None,
            "consent": record.consent and record.consent.model_copy(update={"time": ""}),
            "stop_cause": "",
            "slot": Slot(condition=record.slot.condition),
            "seed": 0,  # it is a hash of the station and the place
            "interruptions": tuple(
                pause.model_copy(update=blank) for pause in record.interruptions
            ),
            "visits": tuple(visit.model_copy(update={"began": ""}) for visit in record.visits),
            "answers": {
                name: "" if name in private else answer for name, answer in record.answers.items()
            },
            "origin": {name: value for name, value in record.origin.items() if name != "files"},
        }
    )


def copy_study(study: Study, dataset: Dataset, sessions: dict[str, Session], target: Path) -> None:
    # Comments are notes, and may name people.
    settings = tomllib.loads(read_text(study.design_path))
    settings.pop("online", None)  # its links would let anyone claim payment
    write_new(target / "study.toml", tomlkit.dumps(settings))
    designs = [*(session.design for session in sessions.values()), study.design]
    for name in {name for design in designs for name in materials_of(design)}:
        source = path_in_study(study.folder, name)
        if source.is_file() and source.resolve().is_relative_to(study.folder.resolve()):
            write_atomically(path_in_study(target, name), read_bytes(source), sync=False)
    for old_id, session in sessions.items():
        path = target / "data" / f"subject-{session.participant}_data.csv"
        for file, content in files_of_session(session.record, session.values(), path).items():
            write_new(file, content)
        if exclusion_of(study, old_id):
            exclusion = Exclusion(
                participant=session.participant,
                reason="By the experimenter",
                recorded="",
                slot=session.record.slot,
            )
            write_new(exclusion_path(target, session.participant), exclusion.as_json())
    for number, slot in enumerate(dataset.withdrawn):
        withdrawal = Exclusion(withdrawn=True, recorded="", slot=Slot(condition=slot.condition))
        write_new(exclusion_path(target, str(number), withdrawn=True), withdrawal.as_json())
    path = target / DESCRIPTION_FILE
    write_new(path, description_of(path, designs, simulated=dataset.simulated))
