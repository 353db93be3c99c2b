"""The built-in stimuli: the features that each has, and how it is drawn from them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .scene import Gabor, Polygon, Scene, box, regular

Look = Mapping[str, Any]


@dataclass(frozen=True)
class Amount:
    """A numeric feature. `span` is its default range, and `limits` what can be drawn."""

    default: float
    span: tuple[float, float]
    limits: tuple[float, float]


@dataclass(frozen=True)
class Choice:
    """A feature with named levels. The first is the default."""

    levels: tuple[str, ...]
    any_colour: bool = False


@dataclass(frozen=True)
class Drawing:
    features: Mapping[str, Amount | Choice]
    draw: Callable[[Look], Scene]


_PIN, _PACKAGE, _GOLD, _DIE, _TRACE = "#d4d7dc", "#1b1d22", "#d9a521", "#1f7a5a", "#2f9670"
_OUTLINE = 0.006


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


def _draw_chip(look: Look) -> Scene:
    sizes = {name: look[f"{name}_size"] for name in ("square", "octagon")}
    upper = look["above"]
    (lower,) = set(sizes) - {upper}
    # The smaller shape is centred on the larger one's edge: they overlap, and both show.
    distance = max(sizes.values()) / 2
    top = (distance + sum(sizes.values()) / 2) / 2
    heights = {upper: top - sizes[upper] / 2, lower: top - sizes[upper] / 2 - distance}
    shapes = []
    for name in sorted(sizes, key=lambda name: name == look["front"]):
        sides, y = (8 if name == "octagon" else 4), heights[name]
        shapes += [
            regular(sides, 0, y, sizes[name] + 2 * _OUTLINE, _GOLD),
            regular(sides, 0, y, sizes[name], _grey(look[f"{name}_shade"])),
        ]
    return (*_CHIP_BODY, *shapes)


def _draw_rectangle(look: Look) -> Scene:
    width, height, edge = look["width"], look["height"], 0.008
    inner_width, inner_height = width - 2 * edge, height - 2 * edge
    return (
        box(0, 0, width, height, "#000000"),
        box(0, 0, inner_width, inner_height, "#ffffff"),
        box((look["line"] - 0.5) * inner_width, (0.08 - inner_height) / 2, 0.012, 0.08, "#000000"),
    )


_SIDES = {"circle": 96, "triangle": 3, "square": 4, "pentagon": 5, "hexagon": 6, "octagon": 8}


def _draw_shape(look: Look) -> Scene:
    size, colour = look["size"], look["colour"]
    if look["shape"] == "star":
        radii = [size / 2, size / 5] * 5
        turn = math.pi / 5
        points = [(r * math.sin(k * turn), r * math.cos(k * turn)) for k, r in enumerate(radii)]
        return (Polygon(tuple(points), colour),)
    xs, ys = zip(*regular(_SIDES[look["shape"]], 0, 0, 1, colour).points, strict=True)
    scale, middle = size / (max(xs) - min(xs)), (max(ys) + min(ys)) / 2
    points = [(x * scale, (y - middle) * scale) for x, y in zip(xs, ys, strict=True)]
    return (Polygon(tuple(points), colour),)


_CHIP_SIZE = Amount(0.25, (0.12, 0.4), (0.04, 0.5))

DRAWINGS = {
    "chips": Drawing(
        {
            "octagon_size": _CHIP_SIZE,
            "square_size": _CHIP_SIZE,
            "octagon_shade": Amount(0.75, (0, 0.96), (0, 1)),
            "square_shade": Amount(0.25, (0, 0.96), (0, 1)),
            "above": Choice(("square", "octagon")),
            "front": Choice(("square", "octagon")),
        },
        _draw_chip,
    ),
    "rectangle": Drawing(
        {
            "height": Amount(0.6, (0.15, 1), (0.1, 1)),
            "width": Amount(0.9, (0.15, 1), (0.1, 1)),
            "line": Amount(0.5, (0.05, 0.95), (0, 1)),
        },
        _draw_rectangle,
    ),
    "shapes": Drawing(
        {
            "shape": Choice(("circle", "triangle", "square", "star", *list(_SIDES)[3:])),
            "colour": Choice(
                ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#d55e00"), any_colour=True
            ),
            "size": Amount(0.6, (0.3, 0.9), (0.02, 1)),
        },
        _draw_shape,
    ),
    "gabor": Drawing(
        {
            "frequency": Amount(8, (4, 16), (0.5, 64)),
            "orientation": Amount(0, (0, 90), (-360, 360)),
            "contrast": Amount(1, (0.2, 1), (0, 1)),
        },
        lambda look: (Gabor(look["frequency"], look["orientation"], look["contrast"]),),
    ),
}
