"""Random streams that depend on what they are for, never on the order of the work."""

import hashlib
import json

import numpy as np
from numpy.typing import NDArray


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A seed for one purpose, such as (study seed, participant, "sequence")."""
    digest = hashlib.sha256(json.dumps([seed, *purpose]).encode("ascii")).digest()
    # Six bytes survive a spreadsheet, which keeps 15 digits.
    return int.from_bytes(digest[:6], "big")


def model_seed(study_seed: int) -> int:
    """The seed of every sampler in an analysis.

    It leaves out the participant, so that people who saw the same items can share chains, and so
    that results survive the replacement of IDs in an export.
    """
    return derive_seed(study_seed, "model")


def random_stream(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *purpose))


def draw_labels(probabilities: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.int64]:
    """Sample a label's index from each row of probabilities."""
    thresholds = probabilities.cumsum(axis=1)[:, :-1]
    chosen: NDArray[np.int64] = (rng.random((len(probabilities), 1)) >= thresholds).sum(axis=1)
    return chosen
