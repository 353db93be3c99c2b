"""The shapes of one stimulus. The window, the preview and the report all draw these.

A scene lies in a square from -0.5 to 0.5, with y upwards. Later shapes cover earlier ones.
"""

import math
from dataclasses import dataclass
from pathlib import Path

Points = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Polygon:
    points: Points
    fill: str


@dataclass(frozen=True)
class Gabor:
    frequency: float  # cycles across the patch
    orientation: float  # degrees clockwise from vertical bars
    contrast: float


@dataclass(frozen=True)
class Picture:
    path: Path


Scene = tuple[Polygon | Gabor | Picture, ...]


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


def rgb(colour: str) -> tuple[int, int, int]:
    return int(colour[1:3], 16), int(colour[3:5], 16), int(colour[5:7], 16)


def ink_for(background: str) -> str:
    """Black or white, whichever is easier to read on the background."""
    red, green, blue = rgb(background)
    return "#000000" if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else "#ffffff"
