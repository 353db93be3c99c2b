"""A rectangle with a line inside, as in the knowledge-partitioning task."""

from collections.abc import Mapping

from ..scene import Scene, box
from .base import Amount, FeatureLevels, Look


class Rectangle(Look):
    description = "a rectangle with a line inside"
    features = {
        "height": Amount(0.6, (0.15, 1), (0.1, 1)),
        "width": Amount(0.9, (0.15, 1), (0.1, 1)),
        "line": Amount(0.5, (0.05, 0.95), (0, 1)),
    }

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        width, height, edge = levels["width"], levels["height"], 0.008
        inner_width, inner_height = width - 2 * edge, height - 2 * edge
        line_x, line_y = (levels["line"] - 0.5) * inner_width, (0.08 - inner_height) / 2
        return (
            box(0, 0, width, height, "#000000"),
            box(0, 0, inner_width, inner_height, "#ffffff"),
            box(line_x, line_y, 0.012, 0.08, "#000000"),
        )
