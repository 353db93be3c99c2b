"""The base class of generators, which supply the items of each block."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...study.design.mistakes import DesignError
from ...study.design.phases import Phase
from ...study.design.schema import Design, PhaseVersion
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
    better: str | None = None  # the likelier label, if labels are probabilistic; empty for a tie

    @property
    def answer(self) -> str:
        """The category that scores as right."""
        return self.label if self.better is None else self.better


class ItemGenerator(ABC):
    """The constructor reads the generator's section of the design, and may raise `DesignError`."""

    # Versions of the category structure that are counterbalanced within each condition, and a
    # phrase for the Method that says how they differ.
    variants: Sequence[int | None] = (None,)
    what_varies = ""

    def __init__(self, design: Design) -> None:
        self.design = design

    @abstractmethod
    def blocks(
        self, phase: Phase, condition: Condition, variant: int | None, seed: int, rng: Random
    ) -> Iterator[Sequence[Exemplar]]:
        """An endless series of blocks, each of `phase.block` items in any order.

        `seed` is the participant's. Use it for what must stay the same across their phases.
        """

    def check(self, appearance: Appearance) -> None:
        """Raise `DesignError` if the design asks for items that this generator cannot make."""
        for phase, _, place in self.versions():
            if phase.block is None or phase.max_trials is None:
                raise DesignError(place, "give the phase a block and max_trials.")
            if phase.labels and not self.design.lists_items_of(phase):
                raise DesignError(
                    f"{place}.labels", "items with these labels must be listed. Add [items] for it."
                )
        for phase, conditions, place in self.versions():
            for condition in conditions:
                self.check_block(phase, condition, place)

    def check_block(self, phase: Phase, condition: Condition, place: str) -> None:  # noqa: B027
        """Raise `DesignError` if a block of the phase cannot hold this condition's items."""

    def versions(self) -> Iterator[PhaseVersion]:
        """The versions of the phases for which this generator supplies the items."""
        design = self.design
        return (
            version
            for version in design.versions()
            if _generator_name(design, version.phase) == design.generators[0]
        )

    def method(self) -> str:
        """What the report's Method says of the items."""
        return ""

    def shares(self, phase: Phase, conditions: Sequence[Condition]) -> str:
        """The end of the Method's sentence "Each block showed the items ..."."""
        return "equally often"

    def structure(self, condition: Condition) -> list[dict[str, object]]:
        """The categories as a table, if that says more than a list of one block's items."""
        return []


def _generator_name(design: Design, phase: Phase | None) -> str:
    return "items" if phase and design.lists_items_of(phase) else design.generators[0]


def generator_of(design: Design, phase: Phase | None = None) -> ItemGenerator:
    """The generator for a phase or, without one, the design's main generator."""
    return plugin(__package__, _generator_name(design, phase), ItemGenerator)(design)  # type: ignore[type-abstract]
