"""Importing other programs' trials: from files into a study's folder, or from a data frame."""

import gc
import logging
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..dataset import Dataset
from ..errors import SortalError, counted
from ..frames import FRAME, frame_as_table
from ..progress import progress
from ..screening import screened
from ..storage.description import DESCRIPTION_FILE, description_of
from ..storage.folder import Folder, Study, has_study
from ..storage.log import files_of_session
from ..storage.naming import free_log_paths
from ..storage.rows import responses_of, trials_of
from ..storage.session import Session
from ..storage.transaction import changing, reading
from ..tables.reader import EmptyFile
from ..tables.table import format_columns, natural_order
from .account import Account, account_of
from .conversion import Conversion, convert
from .file_trials import file_trials
from .inferred_design import Scoring, require_same_roles
from .item_tables import ItemTables
from .mapping import (
    ITEMS_FILE,
    MAPPING_FILE,
    ImportMapping,
    mapping_from,
    saved_settings,
    settings_in,
)
from .newcomers import newcomers
from .proposing.proposal import proposal
from .sources import find_sources

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger("sortal")

Flags = dict[str, Any]

SCORING_FLAGS = tuple(asdict(Scoring()))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause garbage collection, which would take a third of the time and free nothing."""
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
    """Import trials that other software saved into a study's folder, which is made if need be.

    `files` are paths, folders or wildcards. The keywords are the flags of `sortal import` (see
    docs/importing.md), with `_` for `-`. The study remembers them, so a later import needs none.
    Either every file is imported or nothing changes, and with `dry_run` nothing is written.

    Returns an account with these attributes:

    - `added`: the IDs of the new participants;
    - `n_trials`, `n_without_feedback` and `accuracy`: of their trials;
    - `files`: a line about each file, and `skipped`: the rows left out, counted by reason;
    - `warnings`, `notes` and `columns_left_out`.

    Raises `SortalError` for a file that cannot be read with certainty. If no column is named, the
    error's message proposes a command. The tests import published data, such as the trials of
    Nosofsky et al. (1994), and recover the published means.

    >>> from pathlib import Path
    >>> from sortal.study import import_files
    >>> rows = ["id,size,cat,key", "p1,big,A,B", "p1,small,B,B"]
    >>> _ = Path("week1.csv").write_text("\\n".join(rows), encoding="utf-8")
    >>> columns = {"participant": "id", "label": "cat", "response": "key", "nominal": "size"}
    >>> account = import_files("imported", ["week1.csv"], **columns)
    >>> account.added, account.n_trials, account.accuracy
    (['p1'], 2, 0.5)
    """
    folder, scoring = Path(folder), Scoring(depends, block, accuracy, streak, cap)
    if folder.is_file():
        raise SortalError(f"{folder} is a file. Name the study's folder first, then the files.")
    paths = [files] if isinstance(files, str | Path) else list(files)
    prepare = partial(_prepared, folder, paths, items, scoring, flags)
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


class Prepared(NamedTuple):
    account: Account
    files: Generator[tuple[Path, str | bytes], None, None]
    converted: Conversion


@_collector_paused()
def rehearse(folder: Path, files: Sequence[Folder], flags: Flags) -> Prepared:
    """A dry run that also gives the trials."""
    scoring = Scoring(**{name: value for name, value in flags.items() if name in SCORING_FLAGS})
    with reading(folder):
        return _prepared(folder, files, flags.get("items"), scoring, mapping_flags(flags))


def mapping_flags(flags: Flags) -> Flags:
    return {name: value for name, value in flags.items() if name in ImportMapping.model_fields}


def _prepared(
    folder: Path, paths: Sequence[Folder], items: Folder | None, scoring: Scoring, flags: Flags
) -> Prepared:
    sources = find_sources(paths, folder)
    study = Study(folder) if has_study(folder) else None
    if study and study.design.runnable:
        raise SortalError(f"{folder} is a study that sortal runs itself. Import into a new folder.")
    settings = saved_settings(folder) | settings_in(flags)
    mapping = mapping_from(settings)
    item_tables = ItemTables(folder, items, mapping)
    sources = item_tables.apart_from(sources)
    if not any(mapping.roles.values()):
        others = {"items": items, **asdict(scoring)}
        raise SortalError(proposal(folder, sources, settings, item_tables, others))
    mapping.check()
    if study:
        require_same_roles(study.design, mapping)
    with progress("Reading files", len(sources.paths)) as advance:
        trials = []
        for path in sources.paths:
            try:
                trials.append(file_trials(path, mapping, item_tables.of(path)))
            except EmptyFile:  # as an aborted session leaves
                sources.pass_over(path, "empty")
            advance()
        if not trials:
            raise EmptyFile(sources.paths[0])
        converted = convert(trials, mapping, scoring, folder, study)
        new, earlier = newcomers(study, converted)
    account = account_of(trials, converted, new, earlier)
    account.warnings.extend([*item_tables.notices, *sources.notices])

    def files() -> Generator[tuple[Path, str | bytes], None, None]:
        yield folder / "study.toml", converted.design_text
        yield folder / MAPPING_FILE, mapping.as_toml()
        if items and item_tables.shared:
            yield folder / ITEMS_FILE, format_columns(item_tables.shared.columns)
        path, simulated = folder / DESCRIPTION_FILE, converted.pool.simulated
        yield path, description_of(path, [converted.design], simulated=simulated)
        with progress("Writing logs", len(new)) as advance:
            for who, log in zip(new, free_log_paths(folder / "data", new), strict=True):
                yield from files_of_session(
                    converted.record_of(who), converted.values_of(who), log
                ).items()
                advance()

    return Prepared(account, files(), converted)


def from_frame(
    frame: "pd.DataFrame",
    *,
    depends: Sequence[str] = (),
    block: int | None = None,
    accuracy: float | None = None,
    streak: int | None = None,
    cap: int | None = None,
    **flags: Any,
) -> Dataset:
    """Make a dataset from a data frame with a row for each trial. No file is written.

    The keywords are the flags of `sortal import` (see docs/importing.md), with `_` for `-`. Name
    the columns of the `participant`, the `label` and the `response`, and the item's `nominal` or
    `continuous` features. `block`, `accuracy`, `streak` and `cap` give the learning criterion.

    Returns a `Dataset` with the same trials that importing the frame as a CSV file would give.
    Warnings go to the logger `sortal`. Raises `SortalError` for a missing column or a bad value.

    >>> import pandas as pd
    >>> from sortal.study import from_frame
    >>> frame = pd.DataFrame(
    ...     {"id": "p1", "size": ["big", "small"] * 2, "cat": list("ABAB"), "key": list("BBAB")}
    ... )
    >>> dataset = from_frame(frame, participant="id", label="cat", response="key", nominal="size")
    >>> dataset.people[["participant", "n_trials", "accuracy"]]
      participant  n_trials  accuracy
    0          p1         4      0.75
    """
    scoring = Scoring(depends, block, accuracy, streak, cap)
    mapping = mapping_from(settings_in(flags))
    mapping.check()
    files = [file_trials(FRAME, mapping, None, lambda *_: frame_as_table(frame))]
    converted = convert(files, mapping, scoring, FRAME, None)
    people = sorted(converted.pool.rows_of, key=natural_order)
    account = account_of(files, converted, people, Counter())
    skipped = [f"Skipped {counted(count, 'row')}: {why}." for why, count in account.skipped.items()]
    for notice in (*account.warnings, *skipped):
        logger.warning(notice)
    return screened(Dataset.of(converted.design, [_session(converted, who) for who in people]))


def _session(converted: Conversion, participant: str) -> Session:
    design, values = converted.design, converted.values_of(participant)
    values |= {
        name: [cell and float(cell) for cell in values[name]]
        for name in design.dimensions_of("continuous")
    }
    record = converted.record_of(participant)
    return Session(FRAME, record, design, trials_of(design, values), responses_of(design, values))
