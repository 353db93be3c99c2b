"""The researcher's own pictures, named in the item table."""

from collections.abc import Mapping
from pathlib import Path

from ...study.design.items import path_in_study
from ...study.design.mistakes import DesignError
from ...study.design.presentation import StimulusSet
from ...study.design.schema import Design
from ..scene import Picture, Scene
from .base import FeatureLevels, Look


class OwnPicture(Look):
    description = "a picture"

    def __init__(self, design: Design, folder: Path, stimulus: StimulusSet, place: str) -> None:
        super().__init__(design, folder, stimulus, place)
        if stimulus.features:
            raise DesignError(f"{place}.features", "images have no features. Remove the section.")
        is_practice = any(phase.stimulus is stimulus for phase in design.phases)
        phases = [p for p in design.phases if p.stimulus is (stimulus if is_practice else None)]
        self._names = [
            row.tags.get("image", "")
            for row in design.item_rows
            if any(map(row.appears_in, phases))
        ]
        if not (self._names and all(self._names) and all(map(design.lists_items_of, phases))):
            raise DesignError(
                f"{place}.kind",
                "'images' needs an `image` column in the item table, with a file in every row.",
            )

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        return (Picture(path_in_study(self.folder, tags["image"])),)

    def image_files(self) -> list[str]:
        return sorted(set(self._names))
