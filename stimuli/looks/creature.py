"""An insect with six parts, each of two forms."""

from collections.abc import Mapping

from ..scene import Polygon, Scene, box, ellipse, mirrored, regular, stroke
from .base import Choice, FeatureLevels, Look

_DARK, _SHELL, _MARK, _WING = "#1c1c1c", "#e9b949", "#5b2a12", "#cfe6f5"


def _legs(count: int) -> Scene:
    heights = (0.06, -0.06, -0.18) if count == 6 else (0.03, -0.15)
    return mirrored(
        part
        for y in heights
        for part in (
            stroke((0.1, y), (0.3, y), 0.025, _DARK),
            stroke((0.3, y + 0.01), (0.37, y - 0.08), 0.025, _DARK),
        )
    )


_SPOTS = ((0, 0.08), (-0.08, -0.02), (0.08, -0.02), (-0.07, -0.14), (0.07, -0.14), (0, -0.22))
_FEELER = stroke((0.04, 0.3), (0.14, 0.42), 0.016, _DARK)
# From the back to the front.
_PARTS: dict[str, dict[str, Scene]] = {
    "legs": {"four": _legs(4), "six": _legs(6)},
    "wings": {
        "round": mirrored([ellipse(0.27, 0.19, 0.3, 0.14, _WING)]),
        "pointed": mirrored([Polygon(((0.06, 0.1), (0.47, 0.33), (0.3, 0.11)), _WING)]),
    },
    "tail": {
        "sting": (Polygon(((-0.06, -0.26), (0.06, -0.26), (0, -0.49)), _DARK),),
        "fork": mirrored([stroke((0.01, -0.26), (0.13, -0.47), 0.035, _DARK)]),
    },
    "feelers": {
        "knobbed": mirrored([_FEELER, regular(16, 0.15, 0.44, 0.08, _DARK)]),
        "bent": mirrored([_FEELER, stroke((0.135, 0.42), (0.3, 0.44), 0.016, _DARK)]),
    },
    "head": {
        "round": (regular(32, 0, 0.25, 0.2, _DARK),),
        "triangular": (Polygon(((-0.17, 0.33), (0.17, 0.33), (0, 0.1)), _DARK),),
    },
    "body": {
        "spotted": tuple(regular(16, x, y, 0.07, _MARK) for x, y in _SPOTS),
        "striped": tuple(
            box(0, y, width, 0.04, _MARK)
            for y, width in ((0.07, 0.22), (-0.02, 0.3), (-0.11, 0.3), (-0.2, 0.22))
        ),
    },
}
_EYES = mirrored([regular(12, 0.04, 0.28, 0.035, "#ffffff")])
_BODY = (ellipse(0, -0.065, 0.36, 0.5, _DARK), ellipse(0, -0.065, 0.34, 0.48, _SHELL))


class Creature(Look):
    description = "a drawing of an insect"
    features = {part: Choice(tuple(forms)) for part, forms in _PARTS.items()}

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        *behind, markings = (forms[levels[part]] for part, forms in _PARTS.items())
        return (*(shape for part in behind for shape in part), *_EYES, *_BODY, *markings)
