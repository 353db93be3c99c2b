"""Playing sounds, and telling when each one leaves the sound card."""

import threading
import time
from typing import Any

from ....stimuli.sounds import RATE, Samples
from ....study.errors import SortalError
from ...screen import SessionStopped

_LATENCY, _PATIENCE = 0.04, 5  # seconds; a shorter buffer would run dry while Python is busy


class Speaker:
    """The computer's default device. It stays open, since opening one takes time, and clicks."""

    def __init__(self) -> None:
        self._waiting: Samples | None = None
        self._playing: Samples | None = None
        self._has_begun, self._onset = threading.Event(), 0.0
        try:
            import sounddevice

            # On Windows the default interface is an old one, whose times are far less exact.
            apis = [api for api in sounddevice.query_hostapis() if "WASAPI" in api["name"]]
            self._stream = sounddevice.OutputStream(
                RATE,
                device=apis[0]["default_output_device"] if apis else None,
                channels=2,
                latency=_LATENCY,
                callback=self._fill,
                extra_settings=sounddevice.WasapiSettings(auto_convert=True) if apis else None,
            )
            self._stream.start()
            self.name = str(sounddevice.query_devices(self._stream.device)["name"])
        except Exception as error:  # PortAudio's own, or an OSError where it is not installed
            raise SortalError(
                f"This study has sounds, and no sound device could be opened ({error}). Connect "
                "headphones or speakers, and make them the computer's default. On Debian or "
                "Ubuntu, install libportaudio2."
            ) from None

    def _fill(self, buffer: Samples, n_samples: int, clock: Any, status: object) -> None:
        """The device calls this, on a thread of its own."""
        if (waiting := self._waiting) is not None:
            ahead = clock.outputBufferDacTime - clock.currentTime
            self._onset = time.perf_counter() + (ahead if 0 < ahead < 1 else self._stream.latency)
            self._playing, self._waiting = waiting, None
            self._has_begun.set()
        buffer.fill(0)
        if (playing := self._playing) is not None:
            buffer[: len(playing)] = playing[:n_samples]
            self._playing = playing[n_samples:]

    def play(self, samples: Samples) -> float:
        """It replaces any sound that is playing. Gives the seconds from now to its onset."""
        self._has_begun.clear()
        self._waiting = samples
        if not self._has_begun.wait(_PATIENCE):
            raise SessionStopped("the sound device stopped working")
        return self._onset - time.perf_counter()

    def stop(self) -> None:
        if (playing := self._playing) is not None and len(playing):
            self._waiting = playing[:0]

    def close(self) -> None:
        self._stream.close()
