"""A pure tone."""

from collections.abc import Mapping

from ..scene import LOUDSPEAKER, Scene
from ..sounds import Tone
from .base import Amount, FeatureLevels, Look


class PureTone(Look):
    description = "a pure tone, with ramps of 10 ms"
    is_heard = True
    features = {
        "frequency": Amount(700, (400, 1200), (20, 20_000), log=True),
        "level": Amount(-20, (-35, -10), (-80, 0)),
        "duration": Amount(0.5, (0.2, 0.8), (0.02, 10)),
    }

    def draw(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Scene:
        return LOUDSPEAKER

    def sound(self, levels: FeatureLevels, tags: Mapping[str, str]) -> Tone:
        return Tone(levels["frequency"], levels["level"], levels["duration"])
