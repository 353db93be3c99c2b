"""Scenes as pixels."""

import warnings
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from ..study.errors import SortalError
from .scene import Bitmap, Gabor, Noise, Picture, Polygon, Scene, Word, ink_for

_GABOR_PIXELS, _NOISE_SQUARES = 512, 64
_THUMBNAIL_PIXELS, _LARGEST_PICTURE, _LONGEST_SIDE = 256, 2048, 8192


def pixels_of(shape: Bitmap) -> Image.Image:
    """An RGBA image, top row first."""
    if isinstance(shape, Noise):
        return _noise()
    return _gabor(shape) if isinstance(shape, Gabor) else _read(shape.path)


def fitted(shape: Bitmap, pixels: tuple[int, int]) -> tuple[float, float]:
    """The width and height at which an image of so many pixels is drawn."""
    aspect = shape.aspect if isinstance(shape, Picture) else 1
    scale = shape.size / max(pixels[0] / aspect, pixels[1])
    return scale * pixels[0], scale * pixels[1]


def _read(path: Path) -> Image.Image:
    if not path.is_file():
        raise SortalError(
            f"The image {path} is missing. Add it, or correct its name in the design."
        )
    too_large = SortalError(
        f"The image {path} is over {_LONGEST_SIDE:,} pixels wide or high. Shrink it: no more than "
        f"{_LARGEST_PICTURE:,} are shown."
    )
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP"]) as file,
        ):
            if max(file.size) > _LONGEST_SIDE:
                raise too_large
            upright = ImageOps.exif_transpose(file)
            if upright.mode.startswith("I"):  # converting 16-bit grey directly clips it to white
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            image = upright.convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError) as error:
        raise SortalError(
            f"The image {path} cannot be read ({error}). Save it again as PNG or JPEG."
        ) from None
    image.thumbnail((_LARGEST_PICTURE, _LARGEST_PICTURE))
    return image


def thumbnail_of(path: Path) -> Image.Image:
    """A small copy. The file is read once, however many items show it, until it changes."""
    stat = path.stat() if path.exists() else None
    return _thumbnail(path, stat and (stat.st_mtime_ns, stat.st_size))


@lru_cache(maxsize=1000)
def _thumbnail(path: Path, version: object) -> Image.Image:
    image = _read(path)
    image.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
    return image


def _gabor(gabor: Gabor) -> Image.Image:
    axis = np.linspace(-0.5, 0.5, _GABOR_PIXELS)
    x, y = axis[None, :], -axis[:, None]
    angle = np.radians(gabor.orientation)
    wave = np.cos(2 * np.pi * gabor.frequency * (x * np.cos(angle) - y * np.sin(angle)))
    grey = 0.5 + 0.5 * gabor.contrast * wave
    envelope = np.exp(-(x**2 + y**2) / (2 * 0.14**2))
    channels = np.stack([grey, grey, grey, envelope], axis=-1)
    return Image.fromarray(np.round(255 * channels).astype(np.uint8))


@cache
def _noise() -> Image.Image:
    squares = np.random.default_rng(0).integers(2, size=(_NOISE_SQUARES,) * 2, dtype=np.uint8)
    side = (_GABOR_PIXELS,) * 2
    return Image.fromarray(255 * squares).resize(side, Image.Resampling.NEAREST).convert("RGBA")


def render(scene: Scene, background: str, size: int, font: Path | None = None) -> Image.Image:
    """A square RGB picture of a scene, `size` pixels wide. Words need the font."""
    reads_a_file = any(isinstance(shape, Picture | Word) for shape in scene)
    if reads_a_file or size > _THUMBNAIL_PIXELS:
        return _render(scene, background, size, font)
    return _render_once(scene, background, size).copy()


@lru_cache(maxsize=256)
def _render_once(scene: Scene, background: str, size: int) -> Image.Image:
    """Previews and reports show the same items many times."""
    return _render(scene, background, size, None)


def _render(scene: Scene, background: str, size: int, font: Path | None) -> Image.Image:
    full = 3 * size  # drawn large and shrunk, for smooth edges
    canvas = Image.new("RGB", (full, full), background)
    pen = ImageDraw.Draw(canvas)
    for shape in scene:
        if isinstance(shape, Polygon):
            corners = [((0.5 + x) * full, (0.5 - y) * full) for x, y in shape.points]
            pen.polygon(corners, fill=shape.fill)
            continue
        x, y, side = (0.5 + shape.x) * full, (0.5 - shape.y) * full, round(shape.size * full)
        if isinstance(shape, Word):
            face = ImageFont.truetype(str(font), max(side, 1))
            pen.text((x, y), shape.text, ink_for(background), face, anchor="mm")
        else:
            if isinstance(shape, Picture) and size <= _THUMBNAIL_PIXELS:
                source = thumbnail_of(shape.path)
            else:
                source = pixels_of(shape)
            width, height = (max(1, round(length * full)) for length in fitted(shape, source.size))
            image = source.resize((width, height))
            canvas.paste(image, (int(x - image.width / 2), int(y - image.height / 2)), image)
    return canvas.resize((size, size), Image.Resampling.LANCZOS)
