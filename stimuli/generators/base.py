"""What a generator is: it deals the items of each block."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...study.design.mistakes import DesignError
from ...study.design.phases import Phase
from ...study.design.schema import Design, Version
from ...study.design.values import Condition, Features
from ...study.plugins import plugin
from ..appearance import Appearance

Random = np.random.Generator


class Exemplar(NamedTuple):
    """An item as it comes up on one trial."""

    features: Features
    context: str
    label: str
    tags: dict[str, str]
    better: str | None = None  # where labels are probabilistic; empty if two are as good

    @property
    def answer(self) -> str:
        """The category that scores as right."""
        return self.label if self.better is None else self.better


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
        for phase, _, place in self.versions():
            if phase.block is None or phase.max_trials is None:
                raise DesignError(place, "give the phase a block and max_trials.")
            if phase.labels and not self.design.lists_items_of(phase):
                raise DesignError(
                    f"{place}.labels", "items with these labels must be listed. Add [items] for it."
                )

    def versions(self) -> Iterator[Version]:
        """Of the phases whose items it makes."""
        design = self.design
        return (
            each
            for each in design.versions()
            if _source(design, each.phase) == design.generators[0]
        )

    def method(self) -> str:
        """What the report's Method says of the items."""
        return ""

    def shares(self, phase: Phase, conditions: Sequence[Condition]) -> str:
        """For the Method: "Each block showed the items ..."."""
        return "equally often"

    def structure(self, condition: Condition) -> list[dict[str, object]]:
        """The categories as a table, if that says more than a list of one block's items."""
        return []


def _source(design: Design, phase: Phase | None) -> str:
    return "items" if phase and design.lists_items_of(phase) else design.generators[0]


def generator_of(design: Design, phase: Phase | None = None) -> ItemGenerator:
    """The design's main one, or the one for a phase."""
    return plugin(__package__, _source(design, phase), ItemGenerator)(design)  # type: ignore[type-abstract]
