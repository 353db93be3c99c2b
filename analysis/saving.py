"""Tables as CSV that is safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from ..study.files import write_atomically
from ..study.tables.table import disarmed


def csv_text(table: pd.DataFrame) -> str:
    safe = table.rename(columns=disarmed)
    for name in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[name]):
            cells = {cell: disarmed(cell) for cell in safe[name].unique() if isinstance(cell, str)}
            safe[name] = safe[name].replace({k: v for k, v in cells.items() if k != v})
    return safe.to_csv(index=False, lineterminator="\n")


def save_table(table: pd.DataFrame, path: Path, *, simulated: bool) -> None:
    """An empty table removes the file, so that an earlier one cannot pass for it."""
    if table.empty:
        path.unlink(missing_ok=True)
        return
    marked = table.assign(source="simulated") if simulated else table
    write_atomically(path, csv_text(marked), sync=False)
