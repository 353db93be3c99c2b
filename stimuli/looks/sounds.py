"""The researcher's own sounds, named in the item table. A row may name a picture too."""

from collections.abc import Mapping
from pathlib import Path

from ...study.design.items import path_in_study
from ...study.design.presentation import StimulusSet
from ...study.design.schema import Design
from ..scene import LOUDSPEAKER, Picture, Scene
from ..sounds import SoundFile
from .base import FeatureLevels, Look


class OwnSound(Look):
    description = "a recorded sound"
    is_heard = True

    def __init__(self, design: Design, folder: Path, stimulus: StimulusSet, place: str) -> None:
        super().__init__(design, folder, stimulus, place)
        self._rows = self.rows_with_files("sound", place)

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        image = tags.get("image")
        return (Picture(path_in_study(self.folder, image)),) if image else LOUDSPEAKER

    def sound(self, levels: FeatureLevels, tags: Mapping[str, str]) -> SoundFile:
        return SoundFile(path_in_study(self.folder, tags["sound"]))

    def image_files(self) -> list[str]:
        return sorted({row.tags.get("image", "") for row in self._rows} - {""})

    def sound_files(self) -> list[str]:
        return sorted({row.tags["sound"] for row in self._rows})
