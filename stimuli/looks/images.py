"""The researcher's own pictures, named in the item table."""

from collections.abc import Mapping
from pathlib import Path

from ...study.design.items import path_in_study
from ...study.design.presentation import StimulusSet
from ...study.design.schema import Design
from ..scene import Picture, Scene
from .base import FeatureLevels, Look


class OwnPicture(Look):
    description = "a picture"

    def __init__(self, design: Design, folder: Path, stimulus: StimulusSet, place: str) -> None:
        super().__init__(design, folder, stimulus, place)
        self._names = [row.tags["image"] for row in self.rows_with_files("image", place)]

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        return (Picture(path_in_study(self.folder, tags["image"])),)

    def image_files(self) -> list[str]:
        return sorted(set(self._names))
