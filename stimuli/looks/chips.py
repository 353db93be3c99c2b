"""An octagon and a square on a computer chip (Kittur, Holyoak & Hummel, 2006)."""

from collections.abc import Mapping

from ..scene import Scene, box, regular
from .base import Amount, Choice, FeatureLevels, Look

_PIN, _PACKAGE, _GOLD, _DIE, _TRACE = "#d4d7dc", "#1b1d22", "#d9a521", "#1f7a5a", "#2f9670"
_OUTLINE = 0.006
_CHIP_SIZE = Amount(0.25, (0.12, 0.4), (0.04, 0.5))


def _chip_body() -> Scene:
    places = [-0.36 + 0.09 * step for step in range(9)]
    # A bar under the package shows at both ends, as two pins.
    pins = [box(place, 0, 0.04, 1.0, _PIN) for place in places]
    pins += [box(0, place, 1.0, 0.04, _PIN) for place in places]
    traces = [
        box(side * 0.33, place, 0.12, 0.012, _TRACE) for side in (-1, 1) for place in places[1:-1]
    ]
    return (
        *pins,
        box(0, 0, 0.9, 0.9, _PACKAGE),
        box(0, 0, 0.8, 0.8, _GOLD),
        box(0, 0, 0.78, 0.78, _DIE),
        *traces,
        regular(16, -0.424, 0.424, 0.026, _PIN),
    )


_CHIP_BODY = _chip_body()


def _grey(darkness: float) -> str:
    return "#" + f"{round(255 * (1 - darkness)):02x}" * 3


class Chip(Look):
    description = "an octagon and a square on a computer chip"
    features = {
        "octagon_size": _CHIP_SIZE,
        "square_size": _CHIP_SIZE,
        "octagon_shade": Amount(0.75, (0, 0.96), (0, 1)),
        "square_shade": Amount(0.25, (0, 0.96), (0, 1)),
        "above": Choice(("square", "octagon")),
        "front": Choice(("square", "octagon")),
    }

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        sizes = {name: levels[f"{name}_size"] for name in ("square", "octagon")}
        upper = levels["above"]
        (lower,) = set(sizes) - {upper}
        # The smaller shape is centred on the larger one's edge: they overlap, and both show.
        distance = max(sizes.values()) / 2
        top = (distance + sum(sizes.values()) / 2) / 2
        heights = {upper: top - sizes[upper] / 2, lower: top - sizes[upper] / 2 - distance}
        shapes = []
        for name in sorted(sizes, key=lambda name: name == levels["front"]):
            sides, y = (8 if name == "octagon" else 4), heights[name]
            shapes += [
                regular(sides, 0, y, sizes[name] + 2 * _OUTLINE, _GOLD),
                regular(sides, 0, y, sizes[name], _grey(levels[f"{name}_shade"])),
            ]
        return (*_CHIP_BODY, *shapes)
