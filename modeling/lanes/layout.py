"""The arrays that a kernel across sets is given. Their last axis is the lanes, and a block is the
sets that share a vector."""

import itertools
import math

import numpy as np

from ..compiled import Floats
from .vectors import WIDTH


def in_blocks(by_set: Floats) -> Floats:
    """From (sets, ...) to (blocks, ..., lanes). Copies of the last set fill the last block."""
    blocks = _padded(by_set).reshape(-1, WIDTH, *by_set.shape[1:])
    return np.ascontiguousarray(blocks.transpose(0, *range(2, blocks.ndim), 1), dtype=float)


def beliefs_in_blocks(beliefs: Floats) -> Floats:
    """From (sets, trials, labels) to (trials, labels, blocks, lanes), as kernels write them."""
    by_trial = np.ascontiguousarray(_padded(beliefs).transpose(1, 2, 0), dtype=float)
    return by_trial.reshape(*beliefs.shape[1:], -1, WIDTH)


def beliefs_by_set(beliefs: Floats, n_sets: int) -> Floats:
    """The reverse of `beliefs_in_blocks`. It copies nothing."""
    n_trials, n_labels, n_blocks, _ = beliefs.shape
    return beliefs.reshape(n_trials, n_labels, n_blocks * WIDTH).transpose(2, 0, 1)[:n_sets]


def _padded(by_set: Floats) -> Floats:
    spare = -len(by_set) % WIDTH
    return np.concatenate([by_set, by_set[-1:].repeat(spare, axis=0)]) if spare else by_set


def lane_arrays(*shapes: tuple[int, ...]) -> list[Floats]:
    """Empty arrays with these shapes and an axis of lanes. No vector straddles two cache lines."""
    sizes = [WIDTH * math.prod(shape) for shape in shapes]
    room = np.empty(sum(sizes) + WIDTH)
    starts = itertools.accumulate(sizes, initial=-room.ctypes.data // room.itemsize % WIDTH)
    return [
        room[start : start + size].reshape(*shape, WIDTH)
        for start, size, shape in zip(starts, sizes, shapes, strict=False)
    ]
