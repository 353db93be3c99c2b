"""A rocket with four parts, each of two forms."""

from collections.abc import Mapping

from ..scene import Polygon, Scene, box, ellipse, mirrored, regular
from .base import Choice, FeatureLevels, Look

_HULL, _TRIM, _GLASS, _FLAME = "#f2f2f2", "#5b3a9b", "#12355b", "#f5b731"

_PARTS: dict[str, dict[str, Scene]] = {
    "nose": {
        "pointed": (Polygon(((-0.13, 0.25), (0.13, 0.25), (0, 0.49)), _TRIM),),
        "round": (ellipse(0, 0.25, 0.26, 0.3, _TRIM),),
    },
    "wings": {
        "swept": mirrored([Polygon(((0.13, 0.05), (0.4, -0.3), (0.13, -0.18)), _TRIM)]),
        "straight": mirrored([box(0.26, -0.08, 0.28, 0.12, _TRIM)]),
    },
    "tail": {
        "single": (Polygon(((-0.09, -0.27), (0.09, -0.27), (0, -0.49)), _FLAME),),
        "triple": tuple(
            Polygon(((x - 0.04, -0.27), (x + 0.04, -0.27), (2 * x, -0.45)), _FLAME)
            for x in (-0.088, 0, 0.088)
        ),
    },
    "porthole": {
        "round": (regular(32, 0, 0.08, 0.16, _GLASS),),
        "cross": (box(0, 0.08, 0.19, 0.055, _GLASS), box(0, 0.08, 0.055, 0.19, _GLASS)),
    },
}


class Rocket(Look):
    description = "a drawing of a rocket"
    features = {part: Choice(tuple(forms)) for part, forms in _PARTS.items()}

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        *behind, porthole = (forms[levels[part]] for part, forms in _PARTS.items())
        hull = box(0, -0.01, 0.26, 0.52, _HULL)
        return (*(shape for part in behind for shape in part), hull, *porthole)
