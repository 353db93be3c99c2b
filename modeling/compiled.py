"""How the per-trial loops are compiled.

A kernel allocates nothing: its caller passes every array, random numbers included. That keeps
kernels pure, and lets numba drop reference counting, which otherwise takes most of their time.
numba's disk cache does not notice edits to another file, so kernels that call each other stay
together.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Places = NDArray[np.uint32]  # unsigned indices spare the check for counting from the end
Mask = NDArray[np.bool_]

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: Any = {
    "error_model": "numpy",
    "_nrt": False,
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
}


def kernel(function: F) -> F:
    """Compile a function that Python calls, and keep the machine code on disk."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return cast(F, numba.njit(**_OPTIONS)(function))


def step(function: F) -> F:
    """Compile a function that only kernels call."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(**options)(function))
