"""The shapes of one stimulus. The window, the preview and the report all draw these.

A scene lies in a square from -0.5 to 0.5, with y upwards. Later shapes cover earlier ones.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

Point = tuple[float, float]
Points = tuple[Point, ...]


@dataclass(frozen=True)
class Polygon:
    points: Points
    fill: str


@dataclass(frozen=True)
class Gabor:
    frequency: float  # cycles across the patch
    orientation: float  # degrees clockwise from vertical bars
    contrast: float
    x: float = 0
    y: float = 0
    size: float = 1


@dataclass(frozen=True)
class Picture:
    path: Path
    x: float = 0
    y: float = 0
    size: float = 1  # the height of the box that it is fitted into
    aspect: float = 1  # the box's width over its height


@dataclass(frozen=True)
class Noise:
    """Black and white squares that fill the scene, as a mask."""

    x: float = 0
    y: float = 0
    size: float = 1


@dataclass(frozen=True)
class Word:
    """Text in the design's font, black or white to suit the background."""

    text: str
    x: float
    y: float
    size: float  # its height


Bitmap = Gabor | Picture | Noise
Shape = Polygon | Bitmap | Word
Scene = tuple[Shape, ...]


def moved(scene: Scene, x: float, y: float, scale: float) -> Scene:
    """The scene scaled, and then centred on (x, y)."""
    return tuple(
        Polygon(tuple((x + scale * a, y + scale * b) for a, b in shape.points), shape.fill)
        if isinstance(shape, Polygon)
        else replace(shape, x=x + scale * shape.x, y=y + scale * shape.y, size=scale * shape.size)
        for shape in scene
    )


def mirrored(polygons: Iterable[Polygon]) -> Scene:
    """Each polygon together with its left-right reflection."""
    return tuple(
        Polygon(tuple((side * x, y) for x, y in polygon.points), polygon.fill)
        for polygon in polygons
        for side in (1, -1)
    )


def box(x: float, y: float, width: float, height: float, fill: str) -> Polygon:
    """A rectangle centred on (x, y)."""
    corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    return Polygon(tuple((x + dx * width / 2, y + dy * height / 2) for dx, dy in corners), fill)


def regular(sides: int, x: float, y: float, width: float, fill: str) -> Polygon:
    """A regular polygon standing on a side, drawn around a circle of the given width."""
    radius = width / 2 / math.cos(math.pi / sides)
    angles = (math.pi * ((2 * corner + 1) / sides - 0.5) for corner in range(sides))
    return Polygon(
        tuple((x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles), fill
    )


def ellipse(x: float, y: float, width: float, height: float, fill: str) -> Polygon:
    circle = regular(48, 0, 0, 1, fill).points
    return Polygon(tuple((x + a * width, y + b * height) for a, b in circle), fill)


def stroke(start: Point, end: Point, width: float, fill: str) -> Polygon:
    """A straight line."""
    scale = width / 2 / math.dist(start, end)
    dx, dy = (start[1] - end[1]) * scale, (end[0] - start[0]) * scale
    corners = ((start, 1), (end, 1), (end, -1), (start, -1))
    return Polygon(tuple((x + side * dx, y + side * dy) for (x, y), side in corners), fill)


LOUDSPEAKER: Scene = (
    box(-0.1, 0, 0.1, 0.12, "#303030"),
    Polygon(((-0.05, 0.06), (0.09, 0.17), (0.09, -0.17), (-0.05, -0.06)), "#303030"),
)
"""What is shown while a sound plays."""


def ink_for(background: str) -> str:
    """Black or white, whichever is easier to read on the background."""
    red, green, blue = bytes.fromhex(background[1:])
    return "#000000" if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else "#ffffff"
