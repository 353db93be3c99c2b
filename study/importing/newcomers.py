"""Telling new participants from those whom the study has already."""

from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from chardet.registry import REGISTRY as ENCODINGS

from ..errors import SortalError
from ..storage.exclusions import all_exclusions, exclusion_of
from ..storage.folder import Study
from ..storage.record import SessionRecord
from ..tables.reader import Reading, read_table
from ..tables.table import escaped, spelling_key
from .conversion import Conversion
from .patterns import codes_of

_OUTCOMES = ("label", "response", "rt")
_LOST_ZEROS = "Spreadsheets drop leading zeros: restore the IDs, and format the column as text."
_MISREAD = (
    "One of the two was read in the wrong encoding. Give --encoding, or write the ID as the study "
    "has it. Another person needs another ID."
)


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
    if study and new:
        _check_for_other_ids(new, study, converted, records)
    return new, earlier


def _check_for_other_ids(
    new: list[str], study: Study, converted: Conversion, records: dict[Path, SessionRecord]
) -> None:
    """Refuse a known person whose ID was garbled, and warn of anyone else who may be known."""
    pool, known = converted.pool, {record.participant for record in records.values()}
    lengths = {len(pool.rows_of[participant]) for participant in new}
    owners = defaultdict(list)
    for log, record in records.items():
        if record.n_trials in lengths:
            with suppress(SortalError):  # one person's damaged log need not keep others out
                stored = read_table(log, Reading(wanted=_OUTCOMES, also=()))
                owners[_signature(*map(stored.text, _OUTCOMES))].append(record.participant)
    any_withdrew = any(exclusion.withdrawn for exclusion in all_exclusions(study))
    for participant in new:
        cells = converted.cells_of(participant)
        twins = owners[_signature(*(cells[name] for name in _OUTCOMES))]
        aliases = sorted(_other_spellings(participant).difference(pool.rows_of))
        for alias in aliases:
            exclusion = exclusion_of(study, alias) if any_withdrew else None
            if alias in twins or (exclusion and exclusion.withdrawn):
                cure = _LOST_ZEROS if participant.isascii() else _MISREAD
                raise SortalError(
                    f"{pool.place(pool.rows_of[participant][0])}: participant '{participant}' "
                    f"seems to be '{alias}', who is in the study or withdrew. {cure}"
                )
        if alike := twins or [alias for alias in aliases if alias in known]:
            likeness = "have the same responses" if twins else "look alike"
            pool.warnings.append(
                f"'{participant}' and the study's '{alike[0]}' {likeness}, and count as different "
                "people. If they are one person, exclude one of the two."
            )


def _signature(labels: list[str], responses: list[str], times: list[str]) -> tuple[object, ...]:
    """A person's labels, responses and times, whichever way the labels were decoded."""
    return codes_of([*labels, *responses]).tobytes(), *map(spelling_key, times)


def _other_spellings(participant: str) -> set[str]:
    """An ID with more or fewer leading zeros, or its bytes as another encoding would read them."""
    if participant.isascii():
        bare = participant.lstrip("0") or "0"
        return {bare.zfill(len(bare) + zeros) for zeros in range(5) if bare.isdigit()}
    saved = {participant.encode(name, "replace") for name in ENCODINGS}
    read = {data.decode(name, "replace") for data in saved for name in ENCODINGS}
    return set(filter(str.isprintable, read))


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
