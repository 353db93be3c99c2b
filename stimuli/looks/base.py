"""What a look is: the features that it has, and how it is drawn from them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ...study.design.mistakes import DesignError, require_known
from ...study.design.presentation import FeatureMap, StimulusSet
from ...study.design.schema import Design
from ...study.plugins import plugin, plugin_names
from ..scene import Scene

FeatureLevels = Mapping[str, Any]
"""A number for each `Amount`, and text for each other feature."""


@dataclass(frozen=True)
class Amount:
    """A numeric feature. `span` is its default range, and `limits` what can be drawn."""

    default: float
    span: tuple[float, float]
    limits: tuple[float, float]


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
    """A feature whose levels are the design's own words or pictures. Empty text is absence."""

    default: str = ""


Feature = Amount | Choice | Cue


class Look(ABC):
    """`place` names its section in a `DesignError`."""

    description: ClassVar[str]  # for the report's Method: "Each was ..."
    has_places: ClassVar[bool] = False  # whether its parts can be shuffled
    features: Mapping[str, Feature] = {}

    def __init__(self, design: Design, folder: Path, stimulus: StimulusSet, place: str) -> None:
        self.design, self.folder, self.stimulus = design, folder, stimulus
        if stimulus.shuffle_places and not self.has_places:
            raise DesignError(
                f"{place}.shuffle_places", 'sortal supports this only for kind = "cues". Remove it.'
            )

    @abstractmethod
    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene: ...

    def maps(self) -> Mapping[str, FeatureMap]:
        """Which dimension each feature shows."""
        return self.stimulus.features

    def arranged(self, levels: FeatureLevels, rng: np.random.Generator) -> dict[str, str]:
        """Tags for whatever it decides anew on each trial, which `draw` then follows."""
        return {}

    def image_files(self) -> list[str]:
        """The files that it shows, as the design names them."""
        return []

    def words(self) -> list[str]:
        """Those that it shows, which the font must have."""
        return []


def look_of(design: Design, folder: Path, stimulus: StimulusSet, place: str = "stimulus") -> Look:
    """Raises `DesignError`."""
    require_known(f"{place}.kind", [stimulus.kind], plugin_names(__package__), "a kind of stimulus")
    return plugin(__package__, stimulus.kind, Look)(design, folder, stimulus, place)  # type: ignore[type-abstract]


def looks_of(design: Design, folder: Path) -> Iterator[Look]:
    """Those of the problems, and then any of practice."""
    assert design.stimulus is not None
    for stimulus in filter(None, [*design.stimulus.sets, *(p.stimulus for p in design.phases)]):
        yield look_of(design, folder, stimulus)
