"""A sound device that nobody hears, and whose output can be recorded."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from helpers import wait_for

RATE = 48_000


class SoundCard:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            **dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(folder)),
            "PULSE_SERVER": f"unix:{folder / 'socket'}",
            "PATH": "/usr/bin:/bin",
        }

    @property
    def setup(self):
        """Code that makes it a program's default device."""
        return f"import os; os.environ.update({self.environment!r})"

    @contextmanager
    def recording(self):
        """Gives a function that returns each sound so far."""
        path = self.folder / "recording"
        command = f"parec -d card.monitor --format=float32le --channels=1 --rate={RATE}"
        with path.open("wb") as file:
            words = [*command.split(), "--latency-msec=50"]
            recorder = subprocess.Popen(words, stdout=file, env=self.environment)
        try:
            wait_for(lambda: path.stat().st_size)
            yield lambda: _sounds_in(np.fromfile(path, "<f4"))
        finally:
            recorder.terminate()
            recorder.wait()


def _sounds_in(samples):
    """The stretches between silences, without one that is still going on."""
    loud = np.flatnonzero(np.abs(samples) > 1e-3)
    ends = np.flatnonzero(np.diff([*loud, len(samples)]) > RATE // 5)
    return [samples[part[0] : part[-1]] for part in np.split(loud, ends + 1)[:-1]]


def pitch_of(samples):
    return np.abs(np.fft.rfft(samples, 4 * RATE)).argmax() / 4


@contextmanager
def virtual_sound_card():
    with tempfile.TemporaryDirectory() as name:  # a socket's path must be short
        card = SoundCard(folder := Path(name))
        (folder / ".asoundrc").write_text("pcm.!default { type pulse }\n")
        command = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1"]
        command += ["-L", f"module-null-sink sink_name=card rate={RATE} norewinds=1"]
        command += ["-L", f"module-native-protocol-unix socket={folder / 'socket'}"]
        with subprocess.Popen(command, env=card.environment, stderr=subprocess.DEVNULL) as server:
            try:
                wait_for((folder / "socket").exists)
                yield card
            finally:
                server.terminate()
