"""PsychoPy's stimuli for a scene's shapes. They are reused, or memory would grow."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ....stimuli.raster import fitted, pixels_of
from ....stimuli.scene import Bitmap, Polygon


class ShapePool:
    """`visual` is PsychoPy's module, and `window` its window. Lengths are in window heights."""

    def __init__(self, visual: Any, window: Any) -> None:
        self._visual, self._window = visual, window
        self._held: dict[Polygon | Bitmap, Any] = {}

    def __getitem__(self, shape: Polygon | Bitmap) -> Any:
        return self._held[shape]

    def hold(self, shapes: Iterable[Polygon | Bitmap]) -> None:
        """Prepare these shapes. A new one reuses the stimulus of one that is not among them."""
        wanted = dict.fromkeys(shapes)
        spare = [shape for shape in self._held if shape not in wanted]
        polygons = [shape for shape in spare if isinstance(shape, Polygon)]
        bitmaps = [shape for shape in spare if not isinstance(shape, Polygon)]
        for shape in wanted:
            if shape in self._held:
                continue
            reusable = polygons if isinstance(shape, Polygon) else bitmaps
            old = self._held.pop(reusable.pop()) if reusable else None
            if isinstance(shape, Polygon):
                self._held[shape] = self._polygon(shape, old)
            else:
                self._held[shape] = self._bitmap(shape, old)

    def _polygon(self, shape: Polygon, stimulus: Any) -> Any:
        if stimulus is None:
            stimulus = self._visual.ShapeStim(
                self._window,
                fillColor=shape.fill,
                lineColor=None,
                lineWidth=0,
                colorSpace="hex",
                autoLog=False,
            )
        stimulus.vertices, stimulus.fillColor = np.array(shape.points), shape.fill
        return stimulus

    def _bitmap(self, shape: Bitmap, stimulus: Any) -> Any:
        if stimulus is None:
            stimulus = self._visual.ImageStim(self._window, interpolate=True, autoLog=False)
        pixels = pixels_of(shape)
        stimulus.image = pixels
        stimulus.size, stimulus.pos = fitted(shape, pixels.size), (shape.x, shape.y)
        return stimulus
