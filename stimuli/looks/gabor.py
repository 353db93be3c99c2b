"""A Gabor patch."""

from collections.abc import Mapping

from ..scene import Gabor, Scene
from .base import Amount, FeatureLevels, Look


class GaborPatch(Look):
    description = "a Gabor patch"
    features = {
        "frequency": Amount(8, (4, 16), (0.5, 64)),
        "orientation": Amount(0, (0, 90), (-360, 360)),
        "contrast": Amount(1, (0.2, 1), (0, 1)),
    }

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        return (Gabor(levels["frequency"], levels["orientation"], levels["contrast"]),)
