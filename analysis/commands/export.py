"""`sortal export`: a study to deposit, as a Psych-DS bundle, in BIDS, or as one long table."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from html import escape
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from ...study.errors import SortalError, choose_from, listed
from ...study.exporting.anonymous import copy_study, renamed
from ...study.exporting.bids import write_bids
from ...study.files import write_new
from ...study.storage.columns import log_columns
from ...study.storage.folder import Folder, Study
from ...study.storage.locks import LOCKS
from ...study.storage.roster import Roster, roster_to_analyse
from ...study.storage.session import Session
from ...study.storage.transaction import already_there, creating
from ...study.tables.table import for_spreadsheets, format_columns, format_rows
from ...study.versions import ANALYSIS_PACKAGES, software_versions
from ..plan import OPTIONS_FILE, FitOptions
from ..saving import csv_text
from .report import report

logger = logging.getLogger("sortal")

FORMATS = ("psych-ds", "bids", "long")


def export(
    folder: Folder,
    target: Folder,
    *,
    format: str = "psych-ds",
    key: Folder | None = None,
    jobs: int | None = None,
) -> Path:
    """Write an anonymous copy to `target`: a new folder or, for `long`, a new file. `key` names a
    file, outside it, that links the old IDs to the new."""
    if format not in FORMATS:
        raise SortalError(f"There is no format '{format}'. {choose_from(format, FORMATS)}")
    study, target = Study(folder), Path(target)
    if key and Path(key).resolve().is_relative_to(target.resolve()):
        raise SortalError(
            "The key undoes the replacement of IDs, so it must lie outside the export."
        )
    if format == "long" and target.is_dir():
        raise already_there(target)
    roster = roster_to_analyse(study)
    by_old_id = renamed(roster)
    sessions = list(by_old_id.values())
    for session, _ in roster.excluded:
        if session.record.n_trials and not session.trials:
            logger.warning(f"{session.path} cannot be read, so the export lacks its trials.")
    excluded = {by_old_id[session.participant].participant for session, _ in roster.excluded}
    with ExitStack() as until_in_place:
        if key:
            until_in_place.enter_context(_key_file(Path(key), by_old_id))
        with creating(target) as draft:
            if format == "long":
                write_new(draft, for_spreadsheets(_long_table(sessions, excluded)))
            elif format == "bids":
                write_bids(study.design, sessions, excluded, roster.simulated, draft)
            else:
                _write_bundle(study, roster, by_old_id, draft, jobs)
            until_in_place.enter_context(study.unless_someone_withdrew())
    return target


@contextmanager
def _key_file(path: Path, by_old_id: dict[str, Session]) -> Iterator[None]:
    """The key comes first, so that no export lacks its own. One that a killed run left is kept."""
    new_ids = [each.participant for each in by_old_id.values()]
    links = for_spreadsheets(format_columns({"participant": [*by_old_id], "exported_as": new_ids}))
    if path.is_file() and path.read_bytes() == links:
        yield
        return
    if path.exists():
        raise already_there(path)
    with creating(path) as draft:
        write_new(draft, links, sync=True)
    try:
        yield
    except BaseException:
        path.unlink()
        raise


def _long_table(sessions: Sequence[Session], excluded: set[str]) -> str:
    tables = [
        session.cells()
        | {"excluded": [str(int(session.participant in excluded))] * len(session.trials)}
        for session in sessions
    ]
    names = list(dict.fromkeys(name for table in tables for name in table))
    rows = (
        zip(*(table.get(name) or [""] * len(table["trial"]) for name in names), strict=True)
        for table in tables
    )
    return format_rows([names]) + "".join(map(format_rows, rows))


def _write_bundle(
    study: Study, roster: Roster, sessions: dict[str, Session], target: Path, jobs: int | None
) -> None:
    copy_study(study, roster, sessions, target)
    options = FitOptions.load(study.results_folder / OPTIONS_FILE)
    if own := options.own_models:
        logger.warning(
            "The export leaves out your own models "
            f"({listed(each.name for each in own.values())}). Share their files beside it."
        )
        options = options.without_own_models(study.design)
    write_new(target / "results" / OPTIONS_FILE, options.as_json())
    if (study.results_folder / "cache").is_dir():  # results are keyed by trials, not by IDs
        shutil.copytree(study.results_folder / "cache", target / "results" / "cache")
    report(target, jobs=jobs)
    shutil.rmtree(target / "results" / "cache")
    shutil.rmtree(target / LOCKS)

    columns = {
        column.name: column.description
        for session in sessions.values()
        for column in log_columns(session.design)
    }
    design = study.design
    values = {
        "label": design.labels,
        "response": design.labels,
        "context": design.contexts,
        **design.factors,
    }
    values |= {name: dimension.values for name, dimension in design.dimensions.items()}
    codebook = pd.DataFrame(
        {"column": name, "description": text, "values": "; ".join(values.get(name, ()))}
        for name, text in columns.items()
    )
    write_new(target / "codebook.csv", for_spreadsheets(csv_text(codebook)))
    pins = "".join(f"{name}=={version(name)}\n" for name in ("numpy", *ANALYSIS_PACKAGES))
    write_new(target / "requirements.txt", pins)
    write_new(target / "README.md", _readme(study, roster, options))


def _readme(study: Study, roster: Roster, options: FitOptions) -> str:
    versions = software_versions()
    warning = "**SIMULATED DATA: no person gave these responses.**\n\n" * roster.simulated
    return f"""# {escape(study.design.name)}

{warning}A category-learning study in the Psych-DS layout. Participant IDs were replaced, and dates,
station names and notes were dropped.

| Path | Content |
|---|---|
| `data/` | For each participant, a CSV of trials and a JSON record of the session |
| `codebook.csv` | What each column means |
| `study.toml` | The design and the analysis settings |
| `results/` | `report.html`, and its tables and figures |
| `requirements.txt` | The versions of the numerical libraries |

## Rebuilding the results

Install sortal {versions["sortal"]} on Python {versions["python"]}, with the libraries in
`requirements.txt`. Then, in this folder:

```
{options.command()}
sortal report .
```
"""
