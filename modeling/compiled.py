"""How the per-trial loops are compiled.

A kernel allocates nothing: its caller passes every array, random numbers included. That keeps
kernels pure, and lets numba drop reference counting, which otherwise takes most of their time.

Machine code is kept on disk. numba notices edits only to a kernel's own file, so each kernel is
kept in a folder that is named after all the code that it can reach: see `_ingredients`.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numpy.typing import NDArray

from ..study.files import try_writing

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Indices = NDArray[np.uint32]  # unsigned, so numba need not check for negative ones
Mask = NDArray[np.bool_]

F = TypeVar("F", bound=Callable[..., Any])

# No fastmath: with it, the last digits of a result depend on where its arrays lie in memory.
_OPTIONS: Any = {
    "error_model": "numpy",
    "_nrt": False,
    "nogil": True,  # progress is shown from another thread
}


def kernel(function: F) -> F:
    """Compile a function that Python calls, and keep the machine code on disk."""
    config: Any = numba.config
    users_choice, folder = config.CACHE_DIR, _cache_folder(config.CACHE_DIR)
    code = b"".join([Path(__file__).read_bytes(), *_ingredients(function.__globals__, set())])
    config.CACHE_DIR = str(Path(folder, hashlib.sha256(code).hexdigest()[:12]))
    try:
        return cast(F, numba.njit(cache=bool(folder), **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = users_choice


def _ingredients(module: dict[str, Any], visited: set[str]) -> Iterator[bytes]:
    """What numba can build into a module's kernels: its source, the constants and named tuples
    that it imports, and the same for every module whose compiled functions it imports."""
    if module["__name__"] in visited:
        return
    visited.add(module["__name__"])
    yield Path(module["__file__"]).read_bytes()
    for value in module.values():
        if isinstance(value, ModuleType):
            if value.__name__.split(".")[0] == module["__name__"].split(".")[0]:
                yield from _ingredients(vars(value), visited)
        elif type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
            yield from _ingredients(value.__wrapped__.__globals__, visited)
        elif isinstance(value, type) and issubclass(value, tuple):
            yield repr((value, getattr(value, "_fields", ()))).encode()
        elif np.isscalar(value) or isinstance(value, tuple | np.ndarray):
            yield repr(np.asarray(value, dtype=object).tolist()).encode()


@cache
def _cache_folder(users_choice: str) -> str:
    """The folder for machine code, or "" if it takes no files. On Windows, numba's own check hangs
    in a folder that takes none."""
    folder = Path(users_choice) if users_choice else platformdirs.user_cache_path("sortal", False)
    try:
        try_writing(folder)
    except OSError:
        return ""
    return str(folder)


def step(function: F, **more: Any) -> F:
    """Compile a function that only kernels call."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(**options | more)(function))


def rare_step(function: F) -> F:
    """A long step that is not copied into each of its callers, which would slow compiling."""
    return step(function, forceinline=False)


def any_order(function: F) -> F:
    """A step whose sums may be taken in any order, which lets them be vectorised. It must write to
    no array, or its results would depend on where arrays lie in memory."""
    return step(function, fastmath={"reassoc"})


@any_order
def quick_dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total
