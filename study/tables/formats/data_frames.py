"""The data frames in a file of R or SPSS."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from .rows import (
    MOST_CELLS,
    MOST_LINES,
    MOST_UNPACKED_BYTES,
    Grid,
    Tables,
    require_within_limits,
    texts_of,
    unpacks_too_far,
)

_R_PACKINGS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def _frame_grid(frame: Any, path: Path) -> Grid:
    require_within_limits(len(frame), len(frame.columns), path)
    filled = frame.astype(object).where(frame.notna(), None)
    return Grid(list(map(str, frame.columns)), [texts_of(cells) for _, cells in filled.items()])


def spss_tables(data: bytes, path: Path) -> Tables:
    import pyreadstat

    _, about = pyreadstat.read_sav(io.BytesIO(data), metadataonly=True)
    n_columns = about.number_columns or 1
    require_within_limits(about.number_rows or 0, n_columns, path)
    most_rows = min(MOST_LINES, MOST_CELLS // n_columns) + 1  # a file need not state its length
    frame, _ = pyreadstat.read_sav(io.BytesIO(data), row_limit=most_rows)
    return {path.stem: lambda: _frame_grid(frame, path)}


def r_tables(data: bytes, path: Path) -> Tables:
    import pandas as pd
    import rdata

    for magic, opened in _R_PACKINGS.items():
        if data.startswith(magic):
            data = opened(io.BytesIO(data)).read(MOST_UNPACKED_BYTES + 1)
    if len(data) > MOST_UNPACKED_BYTES or data.startswith(tuple(_R_PACKINGS)):
        raise unpacks_too_far(path)
    n_expanded = 0

    def counting(expand: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """R stores a sequence such as 1:1e9 as three numbers."""

        def expanded(state: Any) -> Any:
            nonlocal n_expanded
            n_expanded += abs(int(state.value[0]))
            if n_expanded > MOST_CELLS:
                raise unpacks_too_far(path)
            return expand(state)

        return expanded

    expanders = {
        name: counting(expand) if name.startswith(b"compact") else expand
        for name, expand in rdata.parser.DEFAULT_ALTREP_MAP.items()
    }
    parsed = rdata.parser.parse_data(data, altrep_constructor_dict=expanders)
    found = rdata.conversion.convert(parsed, default_encoding="utf-8")
    objects = found if isinstance(found, Mapping) else {path.stem: found}
    frames = {
        str(name): value for name, value in objects.items() if isinstance(value, pd.DataFrame)
    }
    return {name: partial(_frame_grid, frame, path) for name, frame in frames.items()}
