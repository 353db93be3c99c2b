"""A coloured shape."""

import math
from collections.abc import Mapping

from ..scene import Polygon, Scene, regular
from .base import Amount, Choice, FeatureLevels, Look

_SIDES = {"circle": 96, "triangle": 3, "square": 4, "pentagon": 5, "hexagon": 6, "octagon": 8}


class Shape(Look):
    description = "a coloured shape"
    features = {
        "shape": Choice(("circle", "triangle", "square", "star", *list(_SIDES)[3:])),
        "colour": Choice(
            ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#d55e00"), any_colour=True
        ),
        "size": Amount(0.6, (0.3, 0.9), (0.02, 1)),
    }

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        size, colour = levels["size"], levels["colour"]
        if levels["shape"] == "star":
            radii = [size / 2, size / 5] * 5
            turn = math.pi / 5
            points = [(r * math.sin(k * turn), r * math.cos(k * turn)) for k, r in enumerate(radii)]
            return (Polygon(tuple(points), colour),)
        xs, ys = zip(*regular(_SIDES[levels["shape"]], 0, 0, 1, colour).points, strict=True)
        scale, middle = size / (max(xs) - min(xs)), (max(ys) + min(ys)) / 2
        points = [(x * scale, (y - middle) * scale) for x, y in zip(xs, ys, strict=True)]
        return (Polygon(tuple(points), colour),)
