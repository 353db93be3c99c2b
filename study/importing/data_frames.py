"""Importing a data frame, with no folder."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..dataset import Dataset
from ..errors import SortalError, counted
from ..screening import screened
from ..storage.rows import responses_of, trials_of
from ..storage.session import Session
from ..tables.table import Table, natural_order
from .account import account_of
from .conversion import Conversion, convert
from .file_trials import shape_file
from .inferred_design import Scoring
from .mapping import mapping_from, settings_in

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger("sortal")

_NAME = Path("The data frame")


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
    """A dataset from a row for each trial. The keywords are the flags of `sortal import`."""
    scoring, mapping = (
        Scoring(depends, block, accuracy, streak, cap),
        mapping_from(settings_in(flags)),
    )
    scoring.check()
    mapping.check()
    shaped = [shape_file(_NAME, mapping, None, lambda *_: _as_table(frame))]
    converted = convert(shaped, mapping, scoring, _NAME, None)
    people = sorted(converted.pool.rows_of, key=natural_order)
    account = account_of(shaped, converted.pool, people, Counter(), mapping.context)
    skipped = [f"Skipped {counted(count, 'row')}: {why}." for why, count in account.skipped.items()]
    for notice in (*account.warnings, *skipped):
        logger.warning(notice)
    return screened(Dataset.of(converted.design, [_session(converted, who) for who in people]))


def _session(converted: Conversion, participant: str) -> Session:
    design, values = converted.design, converted.values_of(participant)
    values |= {name: list(map(float, values[name])) for name in design.dimensions_of("continuous")}
    record = converted.record_of(participant)
    return Session(_NAME, record, design, trials_of(design, values), responses_of(values))


def _as_table(frame: "pd.DataFrame") -> Table:
    names = [_as_text(name) for name in frame.columns]
    for name, count in Counter(names).items():
        if count > 1:
            raise SortalError(f"{_NAME} has two columns named '{name}'. Rename one of them.")
    filled = frame.astype(object).where(frame.notna(), "")
    columns = {
        name: list(map(_as_text, cells))
        for name, (_, cells) in zip(names, filled.items(), strict=True)
    }
    prints = list(map(hash, zip(*columns.values(), strict=True)))
    return Table(_NAME, columns, range(len(frame)), fingerprints=prints, unit="row")


def _as_text(cell: object) -> str:
    # One missing value turns a column of whole numbers into floats.
    is_whole = isinstance(cell, float) and cell.is_integer()
    return unicodedata.normalize("NFC", f"{cell:.0f}" if is_whole else str(cell).strip())
