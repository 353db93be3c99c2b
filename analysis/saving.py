"""Saving a command's results: all of its files at once, or none of them."""

from contextlib import AbstractContextManager
from pathlib import Path

import pandas as pd

from ..modeling.parallel.workers import Cache
from ..study.storage.folder import Study
from ..study.storage.locks import LOCKS, holding
from ..study.storage.transaction import Transaction
from ..study.tables.table import escaped, for_spreadsheets, free_names

Files = dict[Path, str | bytes | None]
"""What each file will hold. None deletes it."""

_ASSETS = ("figures/*.svg", "figures/*.pdf", "figures/*.png", "tables/*.csv", "tables/*.tex")


def csv_text(table: pd.DataFrame) -> str:
    """The table as CSV, with any text that a spreadsheet would run as a formula made harmless."""
    safe = table.copy(deep=False)
    for name, kind in table.dtypes.items():
        if not pd.api.types.is_numeric_dtype(kind):
            texts = (cell for cell in table[name].unique() if isinstance(cell, str))
            if formulas := {text: escaped(text) for text in texts if escaped(text) != text}:
                safe[name] = table[name].replace(formulas)
    return safe.to_csv(index=False, header=[*map(escaped, table.columns)], lineterminator="\n")


def table_file(table: pd.DataFrame, *, simulated: bool) -> bytes | None:
    """A table's CSV file. An empty table gives None, which deletes any earlier run's file."""
    if table.empty:
        return None
    if simulated and "source" in table:
        names = free_names(["source"], table.columns, "tables of simulated data")
        table = table.rename(columns=names)
    return for_spreadsheets(csv_text(table.assign(source="simulated") if simulated else table))


def save(transaction: Transaction, files: Files, assets: Path | None = None) -> None:
    """Write the files, and delete any figures and tables that earlier runs left in `assets`."""
    found = [path for kind in _ASSETS for path in assets.glob(kind)] if assets else []
    for path, content in (dict.fromkeys(found) | files).items():
        if content is None:
            transaction.delete(path)
        else:
            transaction.write(path, content)


def save_results(study: Study, files: Files, assets: Path | None = None) -> None:
    with study.changing_results() as transaction:
        save(transaction, files, assets)


def cache_of(study: Study) -> Cache:
    return Cache(study.results_folder / "cache", study.changing_results)


def holding_fit(study: Study) -> AbstractContextManager[bool]:
    """The lock that makes a report wait for a running fit, whose results it will use."""
    return holding(study.root / LOCKS / "fit", f"Another fit or report is running in {study.root}.")
