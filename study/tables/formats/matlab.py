"""The tables among the variables of a MATLAB file."""

import io
import math
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import SortalError
from .rows import (
    MOST_CELLS,
    MOST_UNPACKED_BYTES,
    Grid,
    Tables,
    require_within_limits,
    texts_of,
    unpacks_too_far,
)

_PIECE = 1 << 24
_COMPRESSED_ELEMENT = 15


def matlab_tables(data: bytes, path: Path) -> Tables:
    import scipy.io

    if data.startswith(b"MATLAB 7.3"):
        raise ValueError("it has version 7.3")
    found: dict[str, Any] = {}
    for variable in _variables_in(data, path):
        file: Any = io.BytesIO(variable)
        try:
            if math.prod(scipy.io.whosmat(file)[0][1]) > MOST_CELLS:
                raise unpacks_too_far(path)
            found |= scipy.io.loadmat(file, simplify_cells=True)
        except SortalError:
            raise
        except Exception:  # an object, such as a RandStream or a table, spoils no other variable
            continue
    return _tables_among({k: v for k, v in found.items() if not k.startswith("__")}, "", {}, path)


def _variables_in(data: bytes, path: Path) -> Iterator[bytes]:
    """Each variable as a file of its own. SciPy unpacks without a limit, so each is measured."""
    order, place, size = "<" if data[126:128] == b"IM" else ">", 128, 0
    while place + 8 <= len(data):
        kind, length = struct.unpack_from(f"{order}II", data, place)
        element = data[place : place + 8 + length]
        packed = element[8:] if kind == _COMPRESSED_ELEMENT else b""
        unpacker = zlib.decompressobj()
        while packed and not unpacker.eof:
            size += len(unpacker.decompress(packed, _PIECE))
            packed = unpacker.unconsumed_tail
            if size > MOST_UNPACKED_BYTES:
                raise unpacks_too_far(path)
        if len(element) < 8 + length:
            raise ValueError("it is cut short")
        yield data[:128] + element
        place += len(element)


def _tables_among(
    variables: dict[str, Any], prefix: str, outer: dict[str, Any], path: Path
) -> Tables:
    """Find the tables: matrices, struct arrays, and the longest vectors side by side.

    A single value, such as a subject's number, goes on every row of a table with named columns.
    """
    import numpy as np

    singles = outer | {
        name: value for name, value in variables.items() if isinstance(value, str | int | float)
    }
    tables: Tables = {}
    vectors = {}
    for name, value in variables.items():
        if isinstance(value, dict):
            tables |= _tables_among(value, f"{prefix}{name}.", singles, path)
        elif isinstance(value, list) and all(isinstance(row, dict) for row in value):
            fields = {field: [row[field] for row in value] for field in value[0]} if value else {}
            tables[prefix + name] = partial(_named_grid, fields, singles, path)
        elif isinstance(value, np.ndarray) and not value.dtype.names and value.size > 1:
            if value.ndim == 1:
                vectors[name] = value
            elif value.ndim == 2:
                tables[prefix + name] = partial(_matrix_grid, value, path)
    longest = max(map(len, vectors.values()), default=0)
    columns = {name: vector for name, vector in vectors.items() if len(vector) == longest}
    if len(columns) > 1:
        tables[prefix.rstrip(".") or "vectors"] = partial(_named_grid, columns, singles, path)
    return tables


def _cells(values: Iterable[Any]) -> list[str]:
    plain = (value.tolist() if hasattr(value, "tolist") else value for value in values)
    return texts_of(None if value == [] else value for value in plain)


def _named_grid(columns: Mapping[str, Any], singles: dict[str, Any], path: Path) -> Grid:
    length = max(map(len, columns.values()), default=0)
    every = {name: [value] * length for name, value in singles.items()} | dict(columns)
    require_within_limits(length, len(every), path)
    return Grid(list(every), list(map(_cells, every.values())))


def _matrix_grid(matrix: Any, path: Path) -> Grid:
    require_within_limits(len(matrix), matrix.shape[1], path)
    return Grid([], list(map(_cells, matrix.T)))
