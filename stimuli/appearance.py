"""From an item's dimensions to its scene, as `[stimulus]` maps them."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import ImageColor

from ..study.design.checks import DesignError, require_known
from ..study.design.schema import Design, Dimension, FeatureMap, Features
from .looks.base import Amount, Choice, look_of
from .scene import Scene


class Appearance:
    """Draws a design's items. Making one checks the mapping, and raises `DesignError`."""

    def __init__(self, design: Design, folder: Path) -> None:
        assert design.stimulus is not None
        self._design, self._maps = design, design.stimulus.features
        self.look = look_of(design, folder)
        features, what = self.look.features, f"a feature of '{design.stimulus.kind}'"
        require_known("stimulus.features", self._maps, features, what)
        self.levels: dict[str, tuple[float | str, ...]] = {}
        for name, mapping in self._maps.items():
            setting = f"stimulus.features.{name}"
            require_known(setting, [mapping.dimension], design.dimensions, "a dimension")
            dimension = design.dimensions[mapping.dimension]
            self.levels[name] = _levels(setting, features[name], mapping, dimension)

    def scene(self, features: Features, tags: Mapping[str, str]) -> Scene:
        chosen: dict[str, float | str] = {
            name: feature.default if isinstance(feature, Amount) else feature.levels[0]
            for name, feature in self.look.features.items()
        }
        for name, mapping in self._maps.items():
            dimension = self._design.dimensions[mapping.dimension]
            value, levels = features[mapping.dimension], self.levels[name]
            if dimension.range:
                ends = [float(level) for level in levels]
                chosen[name] = float(np.interp(float(value), dimension.range, ends))
            else:
                chosen[name] = levels[dimension.values.index(str(value))]
        return self.look.draw(chosen, tags)


def _levels(
    setting: str, feature: Amount | Choice, mapping: FeatureMap, dimension: Dimension
) -> tuple[float | str, ...]:
    if dimension.kind == "continuous" and isinstance(feature, Choice):
        raise DesignError(setting, "this feature has named levels. Give it a nominal dimension.")
    if dimension.kind == "continuous" and dimension.range is None:
        raise DesignError(f"dimensions.{mapping.dimension}", "to be drawn it needs a `range`.")
    count = len(dimension.values) or 2
    levels = mapping.levels or _default_levels(feature, dimension, count)
    setting += ".levels"
    if len(levels) != count:
        each = "value" if dimension.values else "end of the range"
        raise DesignError(setting, f"list {count} levels, one for each {each} of the dimension.")
    for level in levels:
        if isinstance(feature, Amount):
            low, high = feature.limits
            if isinstance(level, str) or not low <= level <= high:
                raise DesignError(setting, f"{level!r} cannot be drawn. Use {low:g} to {high:g}.")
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
        return tuple(np.linspace(*feature.span, count).tolist())
    # A value named "red" must not come out blue.
    if feature.any_colour and all(
        value.lower() in ImageColor.colormap for value in dimension.values
    ):
        return tuple("#" + bytes(ImageColor.getrgb(v)).hex() for v in dimension.values)
    named = set(dimension.values) <= set(feature.levels)
    return dimension.values if named else feature.levels[:count]
