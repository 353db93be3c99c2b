"""`sortal export`: a study to deposit, as a Psych-DS bundle, in BIDS, or as one long table."""

import logging
import shutil
from collections.abc import Sequence
from html import escape
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from ...study.errors import SortalError, choose_from, listed
from ...study.exporting.anonymous import copy_study, renamed
from ...study.exporting.bids import write_bids
from ...study.files import staged, write_atomically
from ...study.storage.columns import log_columns
from ...study.storage.folder import Folder, Study
from ...study.storage.roster import Roster, roster_to_analyse
from ...study.storage.session import Session
from ...study.tables.table import format_columns, format_rows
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
    for path in map(Path, filter(None, [target, key])):
        if path.is_file() or (path.is_dir() and (any(path.iterdir()) or format == "long")):
            raise SortalError(
                f"{path} exists already, and an export replaces nothing. Name a new one."
            )
    if key and Path(key).resolve().is_relative_to(target.resolve()):
        raise SortalError(
            "The key undoes the replacement of IDs, so it must lie outside the export."
        )
    roster = roster_to_analyse(study)
    by_old_id = renamed(roster)
    sessions = list(by_old_id.values())
    for session, _ in roster.excluded:
        if session.record.n_trials and not session.trials:
            logger.warning(f"{session.path} cannot be read, so the export lacks its trials.")
    excluded = {by_old_id[session.participant].participant for session, _ in roster.excluded}
    if format == "long":
        write_atomically(target, _long_table(sessions, excluded))
    else:
        with staged(target) as draft:
            if format == "bids":
                write_bids(study.design, sessions, excluded, roster.simulated, draft)
            else:
                _write_bundle(study, roster, by_old_id, draft, jobs)
    if key:
        links = {
            "participant": list(by_old_id),
            "exported_as": [each.participant for each in sessions],
        }
        write_atomically(Path(key), format_columns(links))
    return target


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
    options.save(target / "results" / OPTIONS_FILE)
    if (study.results_folder / "cache").is_dir():  # results are keyed by trials, not by IDs
        shutil.copytree(study.results_folder / "cache", target / "results" / "cache")
    report(target, jobs=jobs)
    shutil.rmtree(target / "results" / "cache")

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
    write_atomically(target / "codebook.csv", csv_text(codebook))
    pins = "".join(f"{name}=={version(name)}\n" for name in ("numpy", *ANALYSIS_PACKAGES))
    write_atomically(target / "requirements.txt", pins)
    write_atomically(target / "README.md", _readme(study, roster, options))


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
