"""`sortal import`: other programs' files become trial logs, or nothing changes."""

import gc
import glob
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import SortalError
from ..progress import progress
from ..storage.description import DESCRIPTION_FILE, description_of
from ..storage.folder import Folder, Study, has_study
from ..storage.log import files_of_session
from ..storage.naming import free_log_paths
from ..storage.transaction import changing, reading
from ..tables.reader import Reading, read_table
from ..tables.table import Table, format_columns, natural_order
from .account import Account, account_of
from .conversion import convert
from .file_trials import shape_file
from .inferred_design import (
    Scoring,
    require_same_roles,
)
from .mapping import (
    ITEMS_FILE,
    MAPPING_FILE,
    ImportMapping,
    mapping_from,
    saved_settings,
    settings_in,
)
from .newcomers import newcomers
from .proposal import propose

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".json")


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
    prepare = partial(_prepared, folder, paths, items, scoring, settings_in(flags))
    # A refusal or a dry run must not leave even a folder behind.
    with reading(folder):
        prepared = prepare() if dry_run or not has_study(folder) else None
    if prepared and dry_run:
        return prepared.account
    with changing(folder) as transaction:
        if prepared is None or has_study(folder):  # another import may have made it meanwhile
            prepared = prepare()
        with closing(prepared.files) as contents:
            for path, content in contents:
                transaction.write(path, content)
    return prepared.account


class _Prepared(NamedTuple):
    account: Account
    files: Generator[tuple[Path, str | bytes], None, None]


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
    if study:
        require_same_roles(study.design, mapping)
    with progress("Reading files", len(paths)) as advance:
        shaped = []
        for path in paths:
            shaped.append(shape_file(path, mapping, item_table))
            advance()
        converted = convert(shaped, mapping, scoring, folder, study)
        new, earlier = newcomers(study, converted)

    def files() -> Generator[tuple[Path, str | bytes], None, None]:
        yield folder / "study.toml", converted.design_text
        yield folder / MAPPING_FILE, mapping.as_toml()
        if item_table and items:
            yield folder / ITEMS_FILE, format_columns(item_table.columns)
        path, simulated = folder / DESCRIPTION_FILE, converted.pool.simulated
        yield path, description_of(path, [converted.design], simulated=simulated)
        with progress("Writing logs", len(new)) as advance:
            for who, log in zip(new, free_log_paths(folder / "data", new), strict=True):
                yield from files_of_session(
                    converted.record_of(who), converted.values_of(who), log
                ).items()
                advance()

    return _Prepared(account_of(shaped, converted.pool, new, earlier, mapping.context), files())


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
