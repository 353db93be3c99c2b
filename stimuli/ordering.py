"""The order of a phase's items: every block that a person could need, each one shuffled."""

import itertools
from collections.abc import Iterator

from ..study.design.schema import Condition, Phase
from ..study.seeds import random_stream
from .generators.base import Exemplar, ItemGenerator


def in_order(
    generator: ItemGenerator, phase: Phase, condition: Condition, variant: int | None, seed: int
) -> Iterator[tuple[int, Exemplar]]:
    """Each trial's block number and item."""
    rng = random_stream(seed, "sequence", phase.name)
    blocks = enumerate(generator.blocks(phase, condition, variant, seed, rng), 1)
    shuffled = (
        (number, block[index]) for number, block in blocks for index in rng.permutation(len(block))
    )
    return itertools.islice(shuffled, phase.max_trials)
