"""Cues that are present or absent: words in a column, or pictures in a row."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...study.design.items import path_in_study
from ...study.design.logged import PLACES, SEPARATOR
from ...study.design.mistakes import DesignError
from ...study.design.presentation import StimulusSet
from ...study.design.schema import Design
from ...study.design.texts import is_picture
from ..scene import Picture, Scene, Word
from .base import Cue, FeatureLevels, Look

_WORD_HEIGHT, _LINE_SPACING = 0.085, 1.6  # as a share of the square; in word heights
_LETTER_WIDTH, _MOST_IN_A_ROW = 0.62, 4


class Cues(Look):
    description = "a set of cues, each present or absent"
    has_places = True

    def __init__(self, design: Design, folder: Path, stimulus: StimulusSet, place: str) -> None:
        super().__init__(design, folder, stimulus, place)
        if not stimulus.features:
            raise DesignError(f"{place}.features", "there are no cues. Give each dimension one.")
        self.features = dict.fromkeys(stimulus.features, Cue())
        levels = (level for mapping in stimulus.features.values() for level in mapping.levels)
        self._cues = list(dict.fromkeys(filter(None, map(str, levels))))
        if any(SEPARATOR in cue for cue in self._cues):
            raise DesignError(
                f"{place}.features", f"'{SEPARATOR}' parts cues in the log. Leave it out."
            )

    def arranged(self, levels: FeatureLevels, rng: np.random.Generator) -> dict[str, str]:
        if not self.stimulus.shuffle_places:
            return {}
        present = list(filter(None, levels.values()))
        return {PLACES: SEPARATOR.join(present[index] for index in rng.permutation(len(present)))}

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        """Unshuffled, each cue has its own place, which stays empty when it is absent."""
        cues = list(levels.values())
        if self.stimulus.shuffle_places:
            order = tags.get(PLACES, "").split(SEPARATOR)
            cues = sorted(
                filter(None, cues), key=lambda cue: order.index(cue) if cue in order else len(order)
            )
        return self._in_rows(cues) if self.image_files() else self._in_a_column(cues)

    def _in_a_column(self, cues: list[str]) -> Scene:
        height = self._word_height(1, room=1 / (_LINE_SPACING * len(self.features)))
        top = (len(cues) - 1) / 2
        return tuple(
            Word(cue, 0, (top - place) * _LINE_SPACING * height, height)
            for place, cue in enumerate(cues)
            if cue
        )

    def _in_rows(self, cues: list[str]) -> Scene:
        n_columns = len(self.features)
        if n_columns > _MOST_IN_A_ROW:
            n_columns = math.ceil(math.sqrt(n_columns))
        side, shapes = 1 / n_columns, list[Picture | Word]()
        rows = [cues[first : first + n_columns] for first in range(0, len(cues), n_columns)]
        height = 0.94 * (side if len(self.features) > n_columns else 1)  # one row may be tall
        for down, row in enumerate(rows):
            for along, cue in enumerate(row):
                x, y = (along - (len(row) - 1) / 2) * side, ((len(rows) - 1) / 2 - down) * side
                if is_picture(cue):
                    shapes.append(
                        Picture(path_in_study(self.folder, cue), x, y, height, 0.94 * side / height)
                    )
                elif cue:
                    shapes.append(Word(cue, x, y, self._word_height(side, room=side)))
        return tuple(shapes)

    def _word_height(self, width: float, room: float) -> float:
        """One height for all the words, small enough for the longest to fit."""
        longest = max(map(len, self.words()), default=1)
        return min(_WORD_HEIGHT, room, width / (_LETTER_WIDTH * longest))

    def image_files(self) -> list[str]:
        return list(filter(is_picture, self._cues))

    def words(self) -> list[str]:
        return [cue for cue in self._cues if not is_picture(cue)]
