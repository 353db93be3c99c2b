"""Drawing an item for one person, as `[stimulus]` and their counterbalancing say."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from ..study.design.items import path_in_study
from ..study.design.logged import POSITION, SEPARATOR, shown_column
from ..study.design.mistakes import DesignError
from ..study.design.schema import Design, Dimension
from ..study.design.values import Features
from ..study.storage.record import Assignment
from .features import MappedLook
from .raster import render
from .scene import Scene, Word
from .sounds import Sound, SoundFile, Tone, level_of

_BEEP_HZ = 600


class Appearance:
    """Draws a design's items. Making one checks the mappings, and raises `DesignError`."""

    def __init__(self, design: Design, folder: Path, assignment: Assignment | None = None) -> None:
        assert design.stimulus is not None
        self._design, self.folder, self._assignment = design, folder, assignment or Assignment()
        places = ["stimulus", *(f"stimulus.then[{n}]" for n in range(1, len(design.stimulus.sets)))]
        self.sets = [
            MappedLook(design, folder, stimulus, place)
            for stimulus, place in zip(design.stimulus.sets, places, strict=True)
        ]
        self._practice_looks = {
            phase.name: MappedLook(design, folder, phase.stimulus, f"phases[{number}].stimulus")
            for number, phase in enumerate(design.phases, 1)
            if phase.stimulus
        }
        self._check_counterbalancing()

    def _check_counterbalancing(self) -> None:
        design = self._design
        for mapped in self.sets if design.rearranges_features else ():
            if unshown := set(design.dimensions) - {
                mapping.dimension for mapping in mapped.maps.values()
            }:
                raise DesignError(
                    "counterbalance",
                    f"no feature of [{mapped.place}] shows '{min(unshown)}', so its dimensions and "
                    "values cannot be exchanged. Give every dimension a feature.",
                )
        if "dimensions" in design.counterbalance and all(len(g) == 1 for g in exchangeable(design)):
            raise DesignError(
                "counterbalance",
                "no two dimensions have the same kind and number of values, so none can take "
                'another\'s feature. Leave out "dimensions".',
            )

    def mapped(self, phase: str, tags: Mapping[str, str]) -> MappedLook:
        """A trial's look: that of its practice phase, if it has one, or else of its problem."""
        position = int(tags.get(POSITION, 1)) if len(self.sets) > 1 else 1
        return self._practice_looks.get(phase) or self.sets[position - 1]

    def scene(self, features: Features, tags: Mapping[str, str], phase: str = "") -> Scene:
        mapped = self.mapped(phase, tags)
        return mapped.look.draw(self.levels(features, tags, phase), tags)

    def sound(self, features: Features, tags: Mapping[str, str], phase: str = "") -> Sound | None:
        look = self.mapped(phase, tags).look
        return look.sound(self.levels(features, tags, phase), tags) if look.is_heard else None

    @cached_property
    def beep(self) -> Tone | None:
        """For setting the volume: as loud as the loudest item, if items are heard at all."""
        levels = list[float]()
        for mapped in (*self.sets, *self._practice_looks.values()):
            files = (path_in_study(self.folder, name) for name in mapped.look.sound_files())
            levels += [level_of(SoundFile(path)) for path in files]
            if mapped.look.is_heard and (level := mapped.look.features.get("level")):
                levels += map(float, mapped.levels.get("level", [level.default]))
        return Tone(_BEEP_HZ, min(0, round(max(levels))), 0.4) if levels else None

    def levels(
        self, features: Features, tags: Mapping[str, str], phase: str
    ) -> dict[str, float | str]:
        """The level of each visual feature. A practice phase's own look is not counterbalanced."""
        shown = features if phase in self._practice_looks else self._as_shown(features)
        return self.mapped(phase, tags).levels_of(shown)

    def _as_shown(self, features: Features) -> Features:
        """The item's values after this person's dimensions and values have been exchanged."""
        dimensions, assignment = self._design.dimensions, self._assignment
        shown = dict(features)
        for name in dimensions if assignment.drawn_as or assignment.turns else ():
            other = assignment.drawn_as.get(name, name)
            shown[other] = _counterpart(
                features[name], dimensions[name], dimensions[other], assignment.turns.get(name, 0)
            )
        return shown

    def decided(
        self, features: Features, tags: Mapping[str, str], phase: str, rng: np.random.Generator
    ) -> dict[str, str]:
        """How an item looked, for the log: where its cues were, and what showed each dimension."""
        levels, mapped = self.levels(features, tags, phase), self.mapped(phase, tags)
        drawn_as = {} if phase in self._practice_looks else self._assignment.drawn_as
        return mapped.look.arranged(levels, rng) | {
            shown_column(name): SEPARATOR.join(
                f"{feature}: {_level_text(levels[feature])}"
                for feature, mapping in mapped.maps.items()
                if mapping.dimension == drawn_as.get(name, name)
            )
            for name in self._design.dimensions
        }

    def picture(self, scene: Scene, background: str, size: int) -> Image.Image:
        has_words = any(isinstance(shape, Word) for shape in scene)
        return render(scene, background, size, self._font_file if has_words else None)

    @cached_property
    def _font_file(self) -> Path:
        from .fonts import font_of  # it loads Matplotlib, which planning trials does not need

        return font_of(self._design, self.folder).path


def exchangeable(design: Design) -> list[list[str]]:
    """Groups of dimensions with equally many values, which can swap visual features."""
    groups: dict[int, list[str]] = {}
    for name, dimension in design.dimensions.items():
        groups.setdefault(len(dimension.values), []).append(name)
    return list(groups.values())


def _counterpart(
    value: str | float, source: Dimension, target: Dimension, turn: int
) -> str | float:
    """The value of `target` that corresponds to this value of `source`.

    Nominal values are rotated by `turn` places. A continuous range is reversed if `turn` is not 0.
    """
    if value == "":
        return value
    if source.values:
        return target.values[(source.values.index(str(value)) + turn) % len(source.values)]
    assert source.range is not None and target.range is not None
    share = (float(value) - source.range[0]) / (source.range[1] - source.range[0])
    return target.range[0] + (1 - share if turn else share) * (target.range[1] - target.range[0])


def _level_text(level: float | str) -> str:
    return (level or "absent") if isinstance(level, str) else f"{level:g}"
