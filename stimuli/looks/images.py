"""The researcher's own pictures, named in the item table."""

from collections.abc import Mapping
from pathlib import Path

from ...study.design.checks import DesignError
from ...study.design.items import path_in_study
from ...study.design.schema import Design
from ..scene import Picture, Scene
from .base import FeatureLevels, Look


class OwnPicture(Look):
    description = "a picture"

    def __init__(self, design: Design, folder: Path) -> None:
        super().__init__(design, folder)
        if design.stimulus and design.stimulus.features:
            raise DesignError("stimulus.features", "images have no features. Remove the section.")
        self._names = (
            [row.tags.get("image", "") for row in design.items.rows] if design.items else []
        )
        if not self._names or not all(self._names):
            raise DesignError(
                "stimulus.kind",
                "'images' needs an `image` column in the item table, with a file in every row.",
            )

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        return (Picture(path_in_study(self.folder, tags["image"])),)

    def image_files(self) -> list[str]:
        return sorted(set(self._names))
