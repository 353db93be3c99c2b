"""Excluding people, which deletes nothing, and withdrawing them, which does.

Each is a small file of its own, so that copying a station's folder in again cannot undo it.
"""

import shutil
from pathlib import Path

from ..errors import SortalError
from .folder import Study
from .locks import holding_enrolment, holding_session
from .naming import id_digest
from .record import RECORD_FORMAT, Slot, Stored, now, read_stored, write_stored


class Exclusion(Stored):
    """A withdrawal keeps only the slot, so that a replacement can fill it."""

    format: int = RECORD_FORMAT
    participant: str = ""
    reason: str = ""
    withdrawn: bool = False
    recorded: str
    slot: Slot


def exclusion_path(root: Path, participant: str, *, withdrawn: bool = False) -> Path:
    """A withdrawal has its own name, so that a copy of an older exclusion cannot overwrite it."""
    return root / "exclusions" / f"{id_digest(participant)}{'-withdrawn' * withdrawn}.json"


def all_exclusions(study: Study) -> list[Exclusion]:
    paths = sorted((study.root / "exclusions").glob("[!.]*.json"))
    return [read_stored(path, Exclusion) for path in paths]


def exclusion_of(study: Study, participant: str) -> Exclusion | None:
    paths = (exclusion_path(study.root, participant, withdrawn=each) for each in (True, False))
    return next((read_stored(path, Exclusion) for path in paths if path.exists()), None)


def exclude(study: Study, participant: str, reason: str) -> None:
    _, record = study.require(participant)
    reason = " ".join(reason.split())
    if not reason:
        raise SortalError('An exclusion needs a reason. Add one, such as --reason "fell asleep".')
    if earlier := exclusion_of(study, participant):
        raise SortalError(
            f"Participant '{participant}' is already excluded ({earlier.reason or 'withdrawn'}). "
            "To change the reason, first use --undo."
        )
    exclusion = Exclusion(participant=participant, reason=reason, recorded=now(), slot=record.slot)
    write_stored(exclusion_path(study.root, participant), exclusion)


def undo_exclusion(study: Study, participant: str) -> None:
    exclusion = exclusion_of(study, participant)
    if exclusion is None or exclusion.withdrawn:
        raise SortalError(
            f"Participant '{participant}' has no exclusion to undo. See `sortal status`."
        )
    exclusion_path(study.root, participant).unlink()


def withdraw(study: Study, participant: str) -> None:
    """Delete a person's trials and record, and all results, since any of them may reflect those."""
    log, record = study.require(participant)
    with holding_session(study, participant), holding_enrolment(study):
        # The record goes last, so a withdrawal that is cut short can be run again.
        withdrawal = Exclusion(withdrawn=True, recorded=now(), slot=record.slot)
        write_stored(exclusion_path(study.root, participant, withdrawn=True), withdrawal)
        exclusion_path(study.root, participant).unlink(missing_ok=True)
        if study.results_folder.exists():
            shutil.rmtree(study.results_folder)
        for draft in study.data_folder.glob(".*.tmp"):  # left by a crash
            if f'"participant": "{participant}"'.encode() in draft.read_bytes():
                draft.unlink()
        log.unlink(missing_ok=True)
        log.with_suffix(".json").unlink()
