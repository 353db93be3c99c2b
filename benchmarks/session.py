"""A 2,000-trial chip session in the real window: the error of response times, and memory.

Keys are pressed through the X server at known times, on the clock that the keyboard uses. The error
is how far each logged onset + rt lies from its press, once the window's opening time is added.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from measuring import ROOT
from sortal.experiment.frontends.psychopy.front_end import WindowFrontEnd

sys.path.insert(0, str(ROOT / "tests"))
from helpers import log_of, study_from
from lab import virtual_screen

N_TRIALS = 2000


def press_keys(
    done: threading.Event, log: Path, presses: list[float], memory: dict[int, int]
) -> None:
    from psychopy import logging
    from Xlib import X, display
    from Xlib.ext import xtest

    server, rng, process = display.Display(), np.random.default_rng(0), psutil.Process()
    while not done.is_set():
        for key in " fj":
            time.sleep(rng.uniform(0.02, 0.04))
            code = server.keysym_to_keycode(ord(key))
            xtest.fake_input(server, X.KeyPress, code)
            presses.append(logging.defaultClock.getTime())
            server.flush()
            xtest.fake_input(server, X.KeyRelease, code)
            server.sync()
        if log.exists():
            memory[log.read_bytes().count(b"\n") - 1] = process.memory_info().rss


def measure(folder: Path) -> None:
    from sortal.experiment.frontends.psychopy.run import window_for
    from sortal.experiment.sitting import Sitting, run_sitting
    from sortal.study.storage.folder import Study

    sitting, done, presses, memory = Sitting(Study(folder), "1"), threading.Event(), [], {}
    design = sitting.check()
    log = folder / "data" / "subject-1_data.csv"
    with window_for(design, folder, windowed=True, screen=None) as window:
        presser = threading.Thread(target=press_keys, args=(done, log, presses, memory))
        presser.start()
        try:
            run_sitting(sitting, design, WindowFrontEnd(window, design, sitting.study.folder), {})
        finally:
            done.set()
            presser.join()
    logged = window.opened + np.array(
        [float(row["onset"]) + float(row["rt"]) for row in log_of(folder, "1")]
    )
    errors = 1000 * np.abs(logged[:, None] - np.array(presses)).min(axis=1)
    print(
        f"response time error over {len(errors):,} trials: median {np.median(errors):.2f} ms, 95% "
        f"under {np.quantile(errors, 0.95):.2f} ms"
    )
    first, last = min(trial for trial in memory if trial > 0), max(memory)
    print(
        f"memory from trial {first} to {last:,}: {memory[first] / 1e6:.0f} MB, growing by "
        f"{(memory[last] - memory[first]) / 1e6:.1f} MB"
    )


def main() -> None:
    changes = {"timing.fixation": 0.01, "timing.feedback": 0.01, "timing.blank": 0}
    changes |= {"phases.0.max_trials": N_TRIALS, "phases.0.criterion": None}
    with virtual_screen() as screen, tempfile.TemporaryDirectory() as folder:
        # In a process of its own, which must end before its X server does.
        command = [sys.executable, __file__, study_from("chips", Path(folder), changes)]
        subprocess.run(command, env=os.environ | {"DISPLAY": screen}, check=True)


if __name__ == "__main__":
    measure(Path(sys.argv[1])) if sys.argv[1:] else main()
