"""Telling new participants from those whom the study has already."""

from collections import Counter
from pathlib import Path

from ..errors import SortalError
from ..storage.exclusions import exclusion_of
from ..storage.folder import Study
from ..tables.reader import Reading, read_table
from ..tables.table import escaped, spelling_key
from .conversion import Conversion


def newcomers(study: Study | None, converted: Conversion) -> tuple[list[str], Counter[str]]:
    """The participants to add, and a count of the other participants' rows by reason."""
    pool = converted.pool
    records = study.records() if study else {}
    if study:
        study.check_can_hold(list(records.values()), adding=converted.source)
    logs = {record.participant: path for path, record in records.items()}
    new, earlier = [], Counter[str]()
    for participant, rows in pool.rows_of.items():
        exclusion = exclusion_of(study, participant) if study else None
        if exclusion and exclusion.withdrawn:
            earlier["the participant withdrew"] += len(rows)
        elif participant not in logs:
            new.append(participant)
        elif difference := _difference(logs[participant], converted.cells_of(participant)):
            raise SortalError(
                f"{pool.place(rows[0])}: participant '{participant}' is already in the study, with "
                f"other trials ({difference}). Recorded trials are never replaced. To correct an "
                "import, do it again into a new folder; another person needs another ID."
            )
        else:
            earlier["already in the study"] += len(rows)
    if study:
        for participant in new:
            _check_leading_zeros(participant, study, converted, logs)
    return new, earlier


def _check_leading_zeros(
    participant: str, study: Study, converted: Conversion, logs: dict[str, Path]
) -> None:
    """Refuse a new ID that is a known participant's with more or fewer leading zeros."""
    pool = converted.pool
    for alias in (other for other in _same_number(participant) if other not in pool.rows_of):
        exclusion = exclusion_of(study, alias)
        if (exclusion and exclusion.withdrawn) or (
            alias in logs and not _difference(logs[alias], converted.cells_of(participant))
        ):
            raise SortalError(
                f"{pool.place(pool.rows_of[participant][0])}: participant '{participant}' seems to "
                f"be '{alias}', who is in the study or withdrew. Spreadsheets drop leading zeros: "
                "restore the IDs, and format the column as text."
            )
        if alias in logs:
            pool.warnings.append(
                f"'{participant}' and the study's '{alias}' look alike, and count as different "
                "people."
            )


def _same_number(participant: str) -> list[str]:
    """The other ways to write an ID that is a number."""
    bare = participant.lstrip("0") or "0"
    padded = (bare.zfill(width) for width in range(len(bare), len(bare) + 5))
    return [spelling for spelling in padded if spelling != participant] if bare.isdigit() else []


def _difference(log: Path, columns: dict[str, list[str]]) -> str:
    """How a stored log's trials differ from these, or "" if they are the same."""
    stored = read_table(log, Reading(wanted=("participant", "trial")))
    for name, cells in columns.items():
        old = list(map(escaped, stored.optional_text(name)))
        if len(old) != len(cells):
            return f"{len(old)} there, {len(cells)} here"
        if "" in old and "role" in columns:  # earlier releases left practice's amounts empty
            rows = zip(old, cells, columns["role"], strict=True)
            cells = ["" if role and not was else now for was, now, role in rows]
        if (
            name not in ("participant", "phase", "block")
            and old != cells
            and [*map(spelling_key, old)] != [*map(spelling_key, cells)]
        ):
            return f"'{name}' differs"
    return ""
