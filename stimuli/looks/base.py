"""The base class of looks. A look has visual features, and draws a scene from their levels."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ...study.design.mistakes import DesignError, require_known
from ...study.design.presentation import FeatureMap, StimulusSet
from ...study.design.schema import Design, Item
from ...study.plugins import plugin, plugin_names
from ..scene import Scene
from ..sounds import Sound

FeatureLevels = Mapping[str, Any]
"""A number for each `Amount`, and text for each other feature."""


@dataclass(frozen=True)
class Amount:
    """A numeric feature. `span` is its default range, and `limits` what can be drawn."""

    default: float
    span: tuple[float, float]
    limits: tuple[float, float]
    log: bool = False  # whether equal steps of a dimension are equal ratios of it


@dataclass(frozen=True)
class Choice:
    """A feature with named levels. The first is the default."""

    levels: tuple[str, ...]
    any_colour: bool = False

    @property
    def default(self) -> str:
        return self.levels[0]


@dataclass(frozen=True)
class Cue:
    """A feature whose levels are words or pictures. An empty level means that it is absent."""

    default: str = ""


Feature = Amount | Choice | Cue


class Look(ABC):
    """A way of drawing items. `place` names its section of `study.toml`, for error messages."""

    description: ClassVar[str]  # for the report's Method: "Each was ..."
    has_places: ClassVar[bool] = False  # whether its parts can be shuffled
    is_heard: ClassVar[bool] = False  # whether its items have a sound
    features: Mapping[str, Feature] = {}

    def __init__(self, design: Design, folder: Path, stimulus: StimulusSet, place: str) -> None:
        self.design, self.folder, self.stimulus = design, folder, stimulus
        if stimulus.shuffle_places and not self.has_places:
            raise DesignError(
                f"{place}.shuffle_places", 'sortal supports this only for kind = "cues". Remove it.'
            )

    @abstractmethod
    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene: ...

    def sound(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Sound | None:
        return None

    def rows_with_files(self, column: str, place: str) -> list[Item]:
        """The rows of the item table that it shows, each of which must name a file."""
        design, stimulus = self.design, self.stimulus
        if stimulus.features:
            raise DesignError(
                f"{place}.features", f"{stimulus.kind} have no features. Remove the section."
            )
        is_practice = any(phase.stimulus is stimulus for phase in design.phases)
        phases = [p for p in design.phases if p.stimulus is (stimulus if is_practice else None)]
        rows = [row for row in design.item_rows if any(map(row.appears_in, phases))]
        has_files = rows and all(row.tags.get(column) for row in rows)
        if not (has_files and all(map(design.lists_items_of, phases))):
            raise DesignError(
                f"{place}.kind",
                f"'{stimulus.kind}' needs the column `{column}` in the item table, with a file in "
                "every row.",
            )
        return rows

    def maps(self) -> Mapping[str, FeatureMap]:
        """Which dimension each feature shows."""
        return self.stimulus.features

    def arranged(self, levels: FeatureLevels, rng: np.random.Generator) -> dict[str, str]:
        """Make any random choices of one trial's layout. They are logged, and given to `draw`."""
        return {}

    def image_files(self) -> list[str]:
        """The files that it shows, as the design names them."""
        return []

    def sound_files(self) -> list[str]:
        return []

    def words(self) -> list[str]:
        """The words that it shows, so that the font can be checked for their letters."""
        return []


def look_of(design: Design, folder: Path, stimulus: StimulusSet, place: str = "stimulus") -> Look:
    """The look that a section's `kind` names. Raises `DesignError`."""
    require_known(f"{place}.kind", [stimulus.kind], plugin_names(__package__), "a kind of stimulus")
    return plugin(__package__, stimulus.kind, Look)(design, folder, stimulus, place)  # type: ignore[type-abstract]


def looks_of(design: Design, folder: Path) -> Iterator[Look]:
    """The look of each problem, and then of each practice phase that has one."""
    return (look_of(design, folder, stimulus) for stimulus in design.stimulus_sets)


def has_sounds(design: Design) -> bool:
    return any(look.is_heard for look in looks_of(design, Path()))
