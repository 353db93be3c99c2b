"""Scenes as pixels."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ..study.errors import SortalError
from .scene import Gabor, Picture, Polygon, Scene

_GABOR_PIXELS = 512
_LARGEST_PICTURE = 2048


def pixels_of(shape: Gabor | Picture) -> Image.Image:
    """An RGBA image, top row first."""
    if isinstance(shape, Gabor):
        return _gabor(shape)
    if not shape.path.is_file():
        raise SortalError(f"The image {shape.path} is missing. Add it, or correct the item table.")
    try:
        with Image.open(shape.path, formats=["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP"]) as file:
            upright = ImageOps.exif_transpose(file)
            if upright.mode.startswith("I"):  # converting 16-bit grey directly clips it to white
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            image = upright.convert("RGBA")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise SortalError(
            f"The image {shape.path} cannot be read ({error}). Save it again as PNG or JPEG."
        ) from None
    image.thumbnail((_LARGEST_PICTURE, _LARGEST_PICTURE))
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


def render(scene: Scene, background: str, size: int) -> Image.Image:
    """A square RGB picture of a scene, `size` pixels wide."""
    full = 3 * size  # drawn large and shrunk, for smooth edges
    canvas = Image.new("RGB", (full, full), background)
    pen = ImageDraw.Draw(canvas)
    for shape in scene:
        if isinstance(shape, Polygon):
            corners = [((0.5 + x) * full, (0.5 - y) * full) for x, y in shape.points]
            pen.polygon(corners, fill=shape.fill)
        else:
            image = ImageOps.contain(pixels_of(shape), (full, full))
            canvas.paste(image, ((full - image.width) // 2, (full - image.height) // 2), image)
    return canvas.resize((size, size), Image.Resampling.LANCZOS)
