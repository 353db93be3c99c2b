"""The data frames in a file of R or SPSS."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable
from contextlib import suppress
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

_RAW, _BASE_NAMESPACE, _UNBOUND, _NULL, _HAS_ATTRIBUTES = 24, 247, 252, 254, 1 << 9  # in R's format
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
    if re.match(rb"RDX.\nX\n", data):
        top = _parsed_workspace(data[7:], expanders)
    else:
        top = rdata.parser.parse_data(data, altrep_constructor_dict=expanders).object
    objects = {path.stem: top} if _is_frame(top) else _members(top)
    return {name: partial(_r_grid, part, path) for name, part in objects.items() if _is_frame(part)}


def _parsed_workspace(data: bytes, expanders: Any) -> Any:
    """rdata cannot pass over raw bytes, nor two markers that a glm or a function may hold."""
    from rdata.parser import RObject
    from rdata.parser._parser import parse_r_object_info
    from rdata.parser._xdr import ParserXDR

    class Parser(ParserXDR):
        def parse_R_object(self, *lists: Any, info_int: int | None = None) -> Any:
            if info_int is None:
                flags = self.parse_int()
                if flags & 0xFF == _RAW:
                    self.parse_string(self.parse_int())
                    if flags & _HAS_ATTRIBUTES:
                        self.parse_R_object(*lists)
                if flags & 0xFF in (_RAW, _BASE_NAMESPACE, _UNBOUND):
                    return RObject(parse_r_object_info(_NULL), None, None)
                self.file.seek(-4, io.SEEK_CUR)
            return super().parse_R_object(*lists, info_int=info_int)  # type: ignore[misc]

    parser = Parser(memoryview(data), expand_altrep=True, altrep_constructor_dict=expanders)
    return parser.parse_all().object


def _converted(r_object: Any) -> Any:
    import rdata

    return rdata.conversion.convert(r_object, default_encoding="utf-8")


def _members(r_object: Any) -> dict[str, Any]:
    """What a workspace, a named list or a set of attributes holds, still unconverted."""
    if r_object and r_object.info.type.name == "VEC":
        names = _members(r_object.attributes).get("names")
        return dict(zip(map(str, _converted(names) if names else ()), r_object.value, strict=False))
    members = {}
    while r_object and r_object.info.type.name == "LIST":
        members[str(_converted(r_object.tag))], r_object = r_object.value
    return members


def _is_frame(r_object: Any) -> bool:
    classes = _members(r_object.attributes).get("class")
    return classes is not None and "data.frame" in _converted(classes)


def _r_grid(frame: Any, path: Path) -> Grid:
    """A matrix column, as scale() makes, gives `name` or `name.1`, `name.2` and so on."""
    import pandas as pd

    parts = []
    for name, column in _members(frame).items():
        with suppress(Exception):  # a column of objects spoils no other
            values = _converted(column)
            if isinstance(values, list):
                values = {name: [cell.tolist() for cell in values]}
            part = pd.DataFrame(values).reset_index(drop=True)
            numbered = [f"{name}.{number + 1}" for number in range(part.shape[1])]
            parts.append(part.set_axis(numbered if len(numbered) > 1 else [name], axis=1))
    return _frame_grid(pd.concat(parts, axis=1), path)
