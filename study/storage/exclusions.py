"""Who is left out: by an exclusion, which deletes nothing, or by a withdrawal.

Each is a small file of its own, so that copying a station's folder in again cannot undo it.
"""

import re

from ..errors import SortalError
from .folder import Study
from .naming import exclusion_path
from .record import Slot, Stored, now, read_stored
from .transaction import changing


class Exclusion(Stored):
    """A stored exclusion. That of a withdrawal keeps only the slot, for a replacement to fill."""

    format: int = 1
    participant: str = ""
    reason: str = ""
    withdrawn: bool = False
    recorded: str
    slot: Slot


def all_exclusions(study: Study) -> list[Exclusion]:
    """Every exclusion, without a sync client's copies, which would count a person twice."""
    paths = sorted((study.root / "exclusions").glob("*.json"))
    originals = (path for path in paths if re.fullmatch(r"[0-9a-f]{12}(-withdrawn)?", path.stem))
    return [read_stored(path, Exclusion) for path in originals]


def exclusion_of(study: Study, participant: str) -> Exclusion | None:
    paths = (
        exclusion_path(study.root, participant, withdrawn=withdrawn) for withdrawn in (True, False)
    )
    return next((read_stored(path, Exclusion) for path in paths if path.exists()), None)


def exclude(study: Study, participant: str, reason: str) -> None:
    reason = " ".join(reason.split())
    with changing(study.folder) as transaction:
        _, record = study.require(participant)
        if not reason:
            raise SortalError(
                'An exclusion needs a reason. Add one, such as --reason "fell asleep".'
            )
        if earlier := exclusion_of(study, participant):
            raise SortalError(
                f"Participant '{participant}' is already excluded "
                f"({earlier.reason or 'withdrawn'}). To change the reason, first use --undo."
            )
        exclusion = Exclusion(
            participant=participant, reason=reason, recorded=now(), slot=record.slot
        )
        transaction.write(exclusion_path(study.root, participant), exclusion.as_json(), sync=True)


def undo_exclusion(study: Study, participant: str) -> None:
    with changing(study.folder) as transaction:
        exclusion = exclusion_of(study, participant)
        if exclusion is None or exclusion.withdrawn:
            raise SortalError(
                f"Participant '{participant}' has no exclusion to undo. See `sortal status`."
            )
        transaction.delete(exclusion_path(study.root, participant))
