"""What a look is: the features that it has, and how it is drawn from them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from ...study.design.checks import require_known
from ...study.design.schema import Design
from ...study.plugins import plugin, plugin_names
from ..scene import Scene

FeatureLevels = Mapping[str, Any]
"""A number for each `Amount`, and a name for each `Choice`."""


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


class Look(ABC):
    description: ClassVar[str]  # for the report's Method: "Each was ..."
    features: ClassVar[Mapping[str, Amount | Choice]] = {}

    def __init__(self, design: Design, folder: Path) -> None:
        self.design, self.folder = design, folder

    @abstractmethod
    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene: ...

    def image_files(self) -> list[str]:
        """The files that it shows, as the design names them."""
        return []


def look_of(design: Design, folder: Path) -> Look:
    """Raises `DesignError`."""
    assert design.stimulus is not None
    kind = design.stimulus.kind
    require_known("stimulus.kind", [kind], plugin_names(__package__), "a kind of stimulus")
    return plugin(__package__, kind, Look)(design, folder)  # type: ignore[type-abstract]
