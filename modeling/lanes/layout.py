"""The arrays that a kernel across sets is given. Their last axis is the lanes, and a block is the
sets that share a vector."""

import itertools
import math

import numpy as np

from ..compiled import Floats
from .vectors import WIDTH


def in_blocks(by_set: Floats) -> Floats:
    """From (sets, ...) to (blocks, ..., lanes). Copies of the last set fill the last block."""
    if spare := -len(by_set) % WIDTH:
        by_set = by_set.take(np.arange(len(by_set) + spare), axis=0, mode="clip")
    blocks = by_set.reshape(-1, WIDTH, *by_set.shape[1:])
    return np.ascontiguousarray(blocks.transpose(0, *range(2, blocks.ndim), 1), dtype=float)


def beliefs_by_set(beliefs: Floats, n_sets: int) -> Floats:
    """From a kernel's (trials, labels, blocks, lanes) to (sets, trials, labels), with no copy."""
    n_trials, n_labels, n_blocks, _ = beliefs.shape
    return beliefs.reshape(n_trials, n_labels, n_blocks * WIDTH).transpose(2, 0, 1)[:n_sets]


def lane_arrays(*shapes: tuple[int, ...]) -> list[Floats]:
    """Empty arrays with these shapes and an axis of lanes. No vector straddles two cache lines."""
    sizes = [WIDTH * math.prod(shape) for shape in shapes]
    room = np.empty(sum(sizes) + WIDTH)
    starts = itertools.accumulate(sizes, initial=-room.ctypes.data // room.itemsize % WIDTH)
    return [
        room[start : start + size].reshape(*shape, WIDTH)
        for start, size, shape in zip(starts, sizes, shapes, strict=False)
    ]
