"""A look whose features show a design's dimensions."""

import re
from pathlib import Path

import numpy as np
from PIL import ImageColor

from ..study.design.mistakes import DesignError, require_known
from ..study.design.presentation import FeatureMap, StimulusSet
from ..study.design.schema import Design, Dimension
from ..study.design.values import Features
from .looks.base import Amount, Choice, Cue, Feature, look_of


class MappedLook:
    """A look, with the levels at which its features show the design's dimensions.

    `place` names the section in `study.toml`. Raises `DesignError` if the mapping is invalid.
    """

    def __init__(self, design: Design, folder: Path, stimulus: StimulusSet, place: str) -> None:
        self._dimensions, self.place = design.dimensions, place
        self.look = look_of(design, folder, stimulus, place)
        self.maps, features = self.look.maps(), self.look.features
        require_known(f"{place}.features", self.maps, features, f"a feature of '{stimulus.kind}'")
        self.levels: dict[str, tuple[float | str, ...]] = {}
        for name, mapping in self.maps.items():
            setting = f"{place}.features.{name}"
            require_known(setting, [mapping.dimension], design.dimensions, "a dimension")
            dimension = design.dimensions[mapping.dimension]
            self.levels[name] = _levels(setting, features[name], mapping, dimension)

    def levels_of(self, features: Features) -> dict[str, float | str]:
        """Each feature's level for an item. A feature that shows no value keeps its default."""
        chosen: dict[str, float | str] = {
            name: feature.default for name, feature in self.look.features.items()
        }
        for name, mapping in self.maps.items():
            dimension = self._dimensions[mapping.dimension]
            value, levels = features[mapping.dimension], self.levels[name]
            if value == "":
                continue
            if dimension.range:
                ends = [float(level) for level in levels]
                is_log = getattr(self.look.features[name], "log", False)
                level = np.interp(float(value), dimension.range, np.log(ends) if is_log else ends)
                chosen[name] = float(np.exp(level) if is_log else level)
            else:
                chosen[name] = levels[dimension.values.index(str(value))]
        return chosen


def _levels(
    setting: str, feature: Feature, mapping: FeatureMap, dimension: Dimension
) -> tuple[float | str, ...]:
    if dimension.kind == "continuous" and not isinstance(feature, Amount):
        raise DesignError(setting, "this feature has named levels. Give it a nominal dimension.")
    if dimension.kind == "continuous" and dimension.range is None:
        raise DesignError(f"dimensions.{mapping.dimension}", "to be drawn it needs a `range`.")
    count = len(dimension.values) or 2
    levels = mapping.levels
    if not levels and not isinstance(feature, Cue):
        levels = _default_levels(feature, dimension, count)
    setting += ".levels"
    if len(levels) != count:
        unit = "value" if dimension.values else "end of the range"
        raise DesignError(setting, f"list {count} levels, one for each {unit} of the dimension.")
    if isinstance(feature, Cue):
        return tuple(level if isinstance(level, str) else f"{level:g}" for level in levels)
    for level in levels:
        if isinstance(feature, Amount):
            low, high = feature.limits
            if isinstance(level, str) or not low <= level <= high:
                raise DesignError(setting, f"{level!r} is out of range. Use {low:g} to {high:g}.")
        elif not feature.any_colour:
            require_known(setting, [str(level)], feature.levels, "a level of this feature")
        elif not re.fullmatch(r"#[0-9a-fA-F]{6}", str(level)):
            raise DesignError(
                setting, f'{level!r} is not a colour. Write six hex digits, such as "#3366cc".'
            )
    return tuple(level.lower() if isinstance(level, str) else level for level in levels)


def _default_levels(
    feature: Amount | Choice, dimension: Dimension, count: int
) -> tuple[float | str, ...]:
    if isinstance(feature, Amount):
        return tuple((np.geomspace if feature.log else np.linspace)(*feature.span, count).tolist())
    # A value named "red" must not come out blue.
    if feature.any_colour and all(
        value.lower() in ImageColor.colormap for value in dimension.values
    ):
        return tuple("#" + bytes(ImageColor.getrgb(v)).hex() for v in dimension.values)
    named = set(dimension.values) <= set(feature.levels)
    return dimension.values if named else feature.levels[:count]
