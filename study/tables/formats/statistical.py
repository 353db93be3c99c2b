"""MATLAB, R and SPSS files. Each library is loaded only when its kind of file is met."""

import faulthandler
import warnings
from concurrent.futures import BrokenExecutor, Executor
from functools import cache
from pathlib import Path

from ...errors import SortalError
from .data_frames import r_tables, spss_tables
from .matlab import matlab_tables
from .rows import Grid, chosen_name

_IDLE_SECONDS = 5


def program_of(data: bytes, path: Path) -> str | None:
    if data.startswith(b"MATLAB") and b"MAT-file" in data[:30]:
        return "MATLAB"
    if data.startswith((b"$FL2", b"$FL3")):
        return "SPSS"
    is_r = path.suffix.lower() in (".rds", ".rda", ".rdata") or data.startswith(b"RDX")
    return "R" if is_r else None


def read_grid(data: bytes, path: Path, wanted: str | None) -> Grid:
    """The one table in the file, or the one that is `wanted`."""
    if program_of(data, path) != "MATLAB":
        return _chosen_grid(data, path, wanted)
    try:
        return _other_process().submit(_quietly, data, path, wanted).result()
    except BrokenExecutor:
        _other_process.cache_clear()
        raise _unreadable("MATLAB", path, "it is damaged") from None


@cache
def _other_process() -> Executor:
    """SciPy can crash on a damaged MATLAB file, and would take the user's notebook with it."""
    from joblib.externals.loky import ProcessPoolExecutor

    executor: Executor = ProcessPoolExecutor(max_workers=1, timeout=_IDLE_SECONDS)
    return executor


def _quietly(data: bytes, path: Path, wanted: str | None) -> Grid:
    faulthandler.disable()
    return _chosen_grid(data, path, wanted)


def _chosen_grid(data: bytes, path: Path, wanted: str | None) -> Grid:
    program = program_of(data, path)
    tables_in = {"MATLAB": matlab_tables, "R": r_tables, "SPSS": spss_tables}[str(program)]
    try:
        with warnings.catch_warnings(action="ignore"):  # about objects that are no tables
            tables = tables_in(data, path)
            if not tables:
                raise ValueError("it holds no table that can be read")
            return tables[chosen_name(tables, wanted, "table", path)]()
    except SortalError:
        raise
    except Exception as error:  # each library and decompressor raises its own
        raise _unreadable(str(program), path, str(error) or type(error).__name__) from None


def _unreadable(program: str, path: Path, cause: str) -> SortalError:
    cure = {
        "MATLAB": "In MATLAB, use writetable, or save a matrix or a struct with the option '-v7'",
        "R": "In R, save the data frame with write.csv",
        "SPSS": "In SPSS, export it as CSV",
    }[program]
    return SortalError(f"{path} cannot be read as a file of {program} ({cause[:200]}). {cure}.")
