"""A pattern of dots. Each pair of dimensions is one dot's place, across and up."""

from collections.abc import Mapping
from pathlib import Path

from ...study.design.mistakes import DesignError
from ...study.design.presentation import FeatureMap, StimulusSet
from ...study.design.schema import Design
from ..scene import Scene, box, regular
from .base import Amount, FeatureLevels, Look

_DOT = 0.024
_PLACE = Amount(0, (-0.47, 0.47), (-0.48, 0.48))


class Dots(Look):
    description = "a pattern of black dots on a white square"

    def __init__(self, design: Design, folder: Path, stimulus: StimulusSet, place: str) -> None:
        super().__init__(design, folder, stimulus, place)
        if stimulus.features:
            raise DesignError(
                f"{place}.features", "dots follow the dimensions. Remove the section."
            )
        if len(design.dimensions) % 2:
            raise DesignError("dimensions", "each dot takes two, its x and then its y. Add one.")
        self.features = dict.fromkeys(design.dimensions, _PLACE)

    def maps(self) -> Mapping[str, FeatureMap]:
        return {name: FeatureMap(dimension=name) for name in self.features}

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        places = list(levels.values())
        dots = zip(places[::2], places[1::2], strict=True)
        return (box(0, 0, 1, 1, "#ffffff"), *(regular(16, x, y, _DOT, "#000000") for x, y in dots))
