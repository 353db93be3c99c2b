"""`sortal import`: other programs' files become trial logs, or nothing changes."""

import gc
import glob
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..design.reading import parse_design
from ..design.schema import Design
from ..errors import SortalError, counted, listed
from ..files import read_text
from ..progress import progress
from ..storage.columns import log_columns
from ..storage.description import DESCRIPTION_FILE, description_of
from ..storage.exclusions import exclusion_of
from ..storage.folder import Folder, Study, has_study
from ..storage.naming import free_log_paths
from ..storage.record import SessionRecord, Slot, Source
from ..storage.transaction import changing, reading
from ..tables.reader import Reading, read_table
from ..tables.table import Table, format_columns, natural_order, spelling_key
from ..versions import software_versions
from .file_trials import Shaped, shape_file
from .inferred_design import Scoring, design_text, known_spellings, name_in_design
from .mapping import ITEMS_FILE, MAPPING_FILE, ImportMapping, mapping_from, names_in, saved_settings
from .merged_trials import Pool
from .proposal import propose
from .warning_signs import suspicions

COMMA_LISTS = (
    "participant",
    "nominal",
    "continuous",
    "between",
    "transfer_by",
    "order",
    "labels",
    "columns",
)
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".json")


@dataclass(frozen=True)
class Account:
    """What became of every row. `skipped` counts rows by the reason."""

    files: list[str]
    added: list[str]
    n_trials: int
    n_without_feedback: int
    accuracy: float | None
    skipped: dict[str, int]
    warnings: list[str]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """It would walk every row again and again, for a third of the time, and find nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def import_files(
    folder: Folder,
    files: Iterable[Folder],
    *,
    items: Folder | None = None,
    depends: Sequence[str] = (),
    block: int | None = None,
    accuracy: float | None = None,
    streak: int | None = None,
    cap: int | None = None,
    dry_run: bool = False,
    **flags: Any,
) -> Account:
    """Import trials into a study, made if need be. `flags` are those of `sortal import`."""
    folder, paths = Path(folder), _expanded([files] if isinstance(files, str | Path) else files)
    scoring = Scoring(depends, block, accuracy, streak, cap)
    scoring.check()
    if folder.is_file():
        raise SortalError(f"{folder} is a file. Name the study's folder first, then the files.")
    given = {
        name: (names_in(value) if name in COMMA_LISTS else (value,))
        if _is_list(name, value)
        else value
        for name, value in flags.items()
        if value
    }
    prepare = partial(_prepared, folder, paths, items, scoring, given)
    # A refusal or a dry run must not leave even a folder behind.
    with reading(folder):
        prepared = prepare() if dry_run or not has_study(folder) else None
    if prepared and dry_run:
        return prepared.account
    with changing(folder) as transaction:
        if prepared is None or has_study(folder):  # another import may have made it meanwhile
            prepared = prepare()
        for path, content in prepared.files:
            transaction.write(path, content)
    return prepared.account


class _Prepared(NamedTuple):
    account: Account
    files: Iterator[tuple[Path, str | bytes]]


def _prepared(
    folder: Path, paths: list[Path], items: Folder | None, scoring: Scoring, given: dict[str, Any]
) -> _Prepared:
    study = Study(folder) if has_study(folder) else None
    if study and study.design.runnable:
        raise SortalError(f"{folder} is a study that sortal runs itself. Import into a new folder.")
    mapping = mapping_from(saved_settings(folder) | given)
    if not any(mapping.roles.values()):
        raise SortalError(propose(folder, paths, mapping))
    mapping.check()
    item_table = _item_table(folder, items, mapping)
    known = known_spellings(study.design, mapping) if study else {}
    with progress("Reading files", len(paths)) as advance:
        shaped = []
        for path in paths:
            shaped.append(shape_file(path, mapping, item_table))
            advance()
        _refuse_if_empty(shaped, paths)
        pool = Pool(shaped, mapping, known)
    pool.warnings += suspicions(pool, shaped, mapping)
    old_text = read_text(study.design_path) if study else None
    text = design_text(old_text, folder.resolve().name.strip() or "Study", pool, mapping, scoring)
    design = parse_design(text, folder / "study.toml")
    source: Source = "simulated" if pool.simulated else "imported"
    new, earlier = _newcomers(study, pool, mapping, design, source)

    def files() -> Iterator[tuple[Path, str | bytes]]:
        yield folder / "study.toml", text
        yield folder / MAPPING_FILE, mapping.as_toml()
        if item_table and items:
            yield folder / ITEMS_FILE, format_columns(item_table.columns)
        description = folder / DESCRIPTION_FILE
        yield description, description_of(description, [design], simulated=pool.simulated)
        yield from _session_files(folder, new, pool, mapping, design, source)

    return _Prepared(_account(shaped, pool, new, earlier, mapping.context), files())


def _refuse_if_empty(shaped: list[Shaped], paths: list[Path]) -> None:
    if not any(len(file.table) for file in shaped):
        why = listed(sum((file.skipped for file in shaped), Counter[str]()))
        raise SortalError(
            f"No row of {listed(paths, 3)} is a trial ({why or 'it has only a header'}). Check the "
            "files and --keep."
        )


def _is_list(name: str, value: object) -> bool:
    field = ImportMapping.model_fields.get(name)
    return isinstance(value, str) and field is not None and field.default == ()


def _expanded(files: Iterable[Folder]) -> list[Path]:
    """Windows' shells pass wildcards on as they are, so they are expanded here."""
    paths = []
    for path in map(Path, files):
        if path.is_dir():
            found = [each for each in path.iterdir() if each.suffix.lower() in _TABLE_SUFFIXES]
        else:
            found = [] if path.exists() else list(map(Path, glob.glob(str(path))))  # noqa: PTH207
        found = [each for each in found if not each.name.startswith((".", "~$"))]
        paths += sorted(found, key=lambda each: natural_order(str(each))) or [path]
    if not paths:
        raise SortalError("There is nothing to import. Name at least one file.")
    return list(dict.fromkeys(paths))


def _item_table(folder: Path, items: Folder | None, mapping: ImportMapping) -> Table | None:
    path = Path(items) if items else folder / ITEMS_FILE
    if mapping.item and path.exists():
        table = read_table(path, Reading(wanted=[mapping.item]))
        if not len(table):
            raise SortalError(f"{path} lists no items. Give it a row for each.")
        return table
    if items or mapping.item:
        raise SortalError("--items needs a file that exists, and --item the column that it shares.")
    return None


def _log_cells(
    participant: str, pool: Pool, mapping: ImportMapping, design: Design, source: Source
) -> dict[str, list[str]]:
    rows = pool.rows_of[participant]
    cells = {
        "context" if column == mapping.context else name_in_design(column): [
            values[row] for row in rows
        ]
        for column, values in pool.facts.items()
    }
    label, response = [pool.label[row] for row in rows], [pool.response[row] for row in rows]
    pretest = pool.pretest_rows(participant, certain=len(design.tests) > 1)
    phases = [
        "training" if pool.feedback[row] else "pretest" if row in pretest else "transfer"
        for row in rows
    ]
    size, seen, blocks = design.phase("training").block, Counter[tuple[str, str]](), []
    for run in zip(
        cells[design.problem] if design.problem else [""] * len(rows), phases, strict=True
    ):
        blocks.append(str(1 + (seen[run] // size if size and run[1] == "training" else 0)))
        seen[run] += 1
    cells |= {
        "participant": [participant] * len(rows),
        "trial": list(map(str, range(1, len(rows) + 1))),
        "phase": phases,
        "block": blocks,
        "label": label,
        "feedback": ["1" if phase == "training" else "0" for phase in phases],
        "response": response,
        "correct": [
            ("1" if a == b else "0") if a else "" for a, b in zip(label, response, strict=True)
        ],
        "rt": ["" if math.isnan(pool.rt[row]) else repr(pool.rt[row]) for row in rows],
        "source": [source] * len(rows),
    }
    return {column.name: cells.get(column.name, [""] * len(rows)) for column in log_columns(design)}


def _newcomers(
    study: Study | None, pool: Pool, mapping: ImportMapping, design: Design, source: Source
) -> tuple[list[str], Counter[str]]:
    """The participants to add, and the rows of the others by why they are not added."""
    records = study.records() if study else {}
    if study:
        study.check_can_hold(list(records.values()), adding=source)
    logs = {record.participant: path for path, record in records.items()}
    cells_of = partial(_log_cells, pool=pool, mapping=mapping, design=design, source=source)
    new, earlier = [], Counter[str]()
    for participant, rows in pool.rows_of.items():
        exclusion = exclusion_of(study, participant) if study else None
        if exclusion and exclusion.withdrawn:
            earlier["the participant withdrew"] += len(rows)
        elif participant not in logs:
            new.append(participant)
        elif difference := _difference(logs[participant], cells_of(participant)):
            raise SortalError(
                f"{pool.place(rows[0])}: participant '{participant}' is already in the study, with "
                f"other trials ({difference}). Recorded trials are never replaced. To correct an "
                "import, do it again into a new folder; another person needs another ID."
            )
        else:
            earlier["already in the study"] += len(rows)
    if study:
        for participant in new:
            _check_twins(participant, study, pool, logs, cells_of)
    return new, earlier


def _check_twins(
    participant: str,
    study: Study,
    pool: Pool,
    logs: dict[str, Path],
    cells_of: Callable[[str], dict[str, list[str]]],
) -> None:
    """Refuse a newcomer who is someone known under more or fewer leading zeros."""
    for twin in (each for each in _same_number(participant) if each not in pool.rows_of):
        exclusion = exclusion_of(study, twin)
        if (exclusion and exclusion.withdrawn) or (
            twin in logs and not _difference(logs[twin], cells_of(participant))
        ):
            raise SortalError(
                f"{pool.place(pool.rows_of[participant][0])}: participant '{participant}' seems to "
                f"be '{twin}', who is in the study or withdrew. Spreadsheets drop leading zeros: "
                "restore the IDs, and format the column as text."
            )
        if twin in logs:
            pool.warnings.append(
                f"'{participant}' and the study's '{twin}' look alike, and count as different "
                "people."
            )


def _same_number(participant: str) -> list[str]:
    """The other ways to write an ID that is a number."""
    bare = participant.lstrip("0") or "0"
    padded = (bare.zfill(width) for width in range(len(bare), len(bare) + 5))
    return [each for each in padded if each != participant] if bare.isdigit() else []


def _difference(log: Path, columns: dict[str, list[str]]) -> str:
    """How a stored log's trials differ from these, if they do."""
    stored = read_table(log, Reading(wanted=("participant", "trial")))
    for name, cells in columns.items():
        old = stored.optional_text(name)
        if len(old) != len(cells):
            return f"{len(old)} there, {len(cells)} here"
        if (
            name not in ("participant", "phase", "block")
            and old != cells
            and [*map(spelling_key, old)] != [*map(spelling_key, cells)]
        ):
            return f"'{name}' differs"
    return ""


def _session_files(
    folder: Path,
    people: list[str],
    pool: Pool,
    mapping: ImportMapping,
    design: Design,
    source: Source,
) -> Iterator[tuple[Path, str]]:
    for participant, log in zip(people, free_log_paths(folder / "data", people), strict=True):
        cells = _log_cells(participant, pool, mapping, design, source)
        rows = pool.rows_of[participant]
        record = SessionRecord(
            participant=participant,
            source=source,
            status="complete",
            n_trials=len(rows),
            slot=Slot(condition={factor: cells[factor][0] for factor in design.between}),
            seed=0,
            versions=software_versions(),
            origin={
                "files": list(dict.fromkeys([pool.file_name(rows[0]), pool.file_name(rows[-1])]))
            },
            design=design,
        )
        yield log.with_suffix(".json"), record.as_json()
        yield log, format_columns(cells)


def _account(
    shaped: list[Shaped], pool: Pool, new: list[str], earlier: Counter[str], context: str | None
) -> Account:
    lines = []
    for file in shaped:
        kept = len(file.table) - sum(
            n for why, n in file.skipped.items() if why.startswith("duplicate")
        )
        skipped = "".join(f", {count:,} skipped ({why})" for why, count in file.skipped.items())
        lines.append(f"{file.table.path}: {counted(kept, 'row')} kept{skipped}")
    rows = [row for participant in new for row in pool.rows_of[participant]]
    scores = [pool.label[row] == pool.response[row] for row in rows if pool.label[row]]
    changed = [name for name in pool.facts if name_in_design(name) != name != context]
    renamed = [f"'{name}' is called '{name_in_design(name)}' in the study." for name in changed]
    empty = [f"{file.table.path} gave no trials." for file in shaped if not len(file.table)]
    absent = [notice for file in shaped for notice in file.notices]
    notes = [
        f"{file.table.path}: skipped a {why}."
        for file in shaped
        for why in file.skipped
        if "footer" in why
    ]
    return Account(
        files=lines,
        added=new,
        n_trials=len(rows),
        n_without_feedback=sum(not pool.feedback[row] for row in rows),
        accuracy=sum(scores) / len(scores) if scores else None,
        skipped=dict(sum((file.skipped for file in shaped), earlier)),
        warnings=[*pool.warnings, *absent, *empty, *notes, *renamed],
    )
