"""What a generator is: it deals the items of each block."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...study.design.checks import DesignError
from ...study.design.schema import Condition, Design, Features, Phase
from ...study.plugins import plugin
from ..appearance import Appearance

Random = np.random.Generator


class Exemplar(NamedTuple):
    """An item as it comes up on one trial."""

    features: Features
    context: str
    label: str
    tags: dict[str, str]


class ItemGenerator(ABC):
    """Making one checks its section of the design, and raises `DesignError`."""

    # Versions of the structure, which are counterbalanced within each condition, and their name.
    variants: Sequence[int | None] = (None,)
    what_varies = ""

    def __init__(self, design: Design) -> None:
        self.design = design

    @abstractmethod
    def blocks(
        self, phase: Phase, condition: Condition, variant: int | None, seed: int, rng: Random
    ) -> Iterator[Sequence[Exemplar]]:
        """Block after block without end, each of `phase.block` items in any order. `seed` is the
        person's, for what must stay the same across phases."""

    def check(self, appearance: Appearance) -> None:
        """Refuse a design whose items it cannot make."""
        for number, phase in enumerate(self.design.phases, 1):
            if phase.block is None or phase.max_trials is None:
                raise DesignError(f"phases[{number}]", "give the phase a block and max_trials.")

    def method(self) -> str:
        """What the report's Method says of the items."""
        return ""

    def structure(self, condition: Condition) -> list[dict[str, object]]:
        """The categories as a table, if that says more than a list of one block's items."""
        return []


def generator_of(design: Design) -> ItemGenerator:
    return plugin(__package__, design.generators[0], ItemGenerator)(design)  # type: ignore[type-abstract]
