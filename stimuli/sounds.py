"""Sounds as samples. The window, the browser and the preview all play these."""

import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..study.errors import SortalError

RATE = 48_000  # samples a second
SOUND_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff")
_LONGEST, _RAMP = 60, 0.01  # seconds


@dataclass(frozen=True)
class Tone:
    frequency: float  # Hz
    level: float  # dB below the loudest that can be played
    seconds: float


@dataclass(frozen=True)
class SoundFile:
    path: Path


Sound = Tone | SoundFile
Samples = NDArray[np.float32]


def samples_of(sound: Sound) -> Samples:
    """Shaped (samples, channels), at `RATE`."""
    if isinstance(sound, SoundFile):
        if not sound.path.is_file():
            raise SortalError(
                f"The sound {sound.path} is missing. Add it, or correct its name in the item table."
            )
        return _read(sound.path, sound.path.stat().st_mtime_ns)
    times = np.arange(round(sound.seconds * RATE)) / RATE
    # Without a ramp at each end, a tone begins and ends with a click.
    ramp = np.sin(np.pi / 2 * np.minimum(1, np.minimum(times, sound.seconds - times) / _RAMP)) ** 2
    wave = 10 ** (sound.level / 20) * ramp * np.sin(2 * np.pi * sound.frequency * times)
    return np.asarray(wave, np.float32).reshape(-1, 1)


@lru_cache(maxsize=2000)
def _read(path: Path, version: int) -> Samples:
    import soundfile
    from scipy.signal import resample_poly

    try:
        with soundfile.SoundFile(path) as file:
            rate = file.samplerate
            samples = file.read(_LONGEST * rate + 1, dtype="float32", always_2d=True)
    except (RuntimeError, TypeError) as error:
        raise SortalError(
            f"The sound {path} cannot be read ({error}). Save it again as WAV or FLAC."
        ) from None
    if len(samples) > _LONGEST * rate or samples.shape[1] > 2:
        raise SortalError(
            f"The sound {path} is over {_LONGEST} seconds long, or has over two channels. Shorten "
            "it, and save it as mono or stereo."
        )
    if not samples.any():
        raise SortalError(f"The sound {path} is empty or silent. Save it again.")
    resampled = samples if rate == RATE else resample_poly(samples, RATE, rate)
    return np.asarray(resampled, dtype=np.float32).clip(-1, 1)


def level_of(sound: Sound) -> float:
    """That of a tone with the same power, in dB."""
    return float(10 * np.log10(2 * np.mean(samples_of(sound).astype(float) ** 2)))


def wav_of(sound: Sound) -> bytes:
    """Its samples alone, without the file's name or any notes inside it."""
    import soundfile

    soundfile.write(buffer := io.BytesIO(), samples_of(sound), RATE, "PCM_16", format="WAV")
    return buffer.getvalue()
