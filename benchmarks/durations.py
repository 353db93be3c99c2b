"""How far a stimulus's duration, a mask's and a delay of feedback are from what was asked.

The real window runs the `bounds` task on a virtual screen. After each flip, pixels are read back to
tell what is showing, and keys are pressed through the X server at known times.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from measuring import ROOT

sys.path.insert(0, str(ROOT / "tests"))
from helpers import study_from
from lab import HEIGHT, WIDTH, virtual_screen
from sortal.experiment.screen import Input

TIMING = {
    "stimulus": 0.15,
    "mask": 0.1,
    "feedback_delay": 0.5,
    "fixation": 0.1,
    "feedback": 0.1,
    "blank": 0,
}
N_TRIALS = 100


def measure(folder: Path) -> None:
    from sortal.experiment.frontends.psychopy.front_end import WindowFrontEnd
    from sortal.experiment.frontends.psychopy.run import window_for
    from sortal.experiment.sitting import Sitting, run_sitting
    from sortal.study.storage.folder import Study
    from Xlib import X, display
    from Xlib.ext import xtest

    sitting, server, rng = Sitting(Study(folder), "1"), display.Display(), np.random.default_rng(0)
    design, frames, presses = sitting.check(), [], []

    def drawn_in(row: int):
        image = server.screen().root.get_image(0, row, WIDTH, 1, X.ZPixmap, 0xFFFFFFFF)
        return np.frombuffer(image.data, np.uint8)[1::4] != 128

    def showing() -> str:
        x, y = WIDTH // 2, HEIGHT // 2
        middle = drawn_in(y + 3)
        if middle[5]:
            return "feedback"
        if drawn_in(y - 225)[x - 235 : x - 215].mean() > 0.8:  # a corner, which no patch reaches
            return "mask"
        return "stimulus" if middle.sum() > 60 else ""

    def press(key: str, is_response: bool) -> None:
        code = keyboard.keysym_to_keycode(ord(" " if key == "space" else key))
        xtest.fake_input(keyboard, X.KeyPress, code)
        if is_response:
            presses.append(window.now())
        xtest.fake_input(keyboard, X.KeyRelease, code)
        keyboard.sync()

    class Watched(WindowFrontEnd):
        def show(self, screen):
            if screen.inputs:
                key = next(iter(screen.inputs))
                threading.Timer(rng.uniform(0.35, 0.45), press, (key, bool(screen.trial))).start()
            return super().show(screen)

        def read(self, page):
            return Input(page.key)

    keyboard = display.Display()
    with window_for(design, folder, windowed=False, screen=None) as window:
        flip = window.flip

        def watched_flip() -> float:
            frames.append((flipped := flip(), showing()))
            return flipped

        window.flip = watched_flip
        run_sitting(sitting, design, Watched(window, design, folder), {})
        time.sleep(0.5)
    changes = [next(run) for _, run in itertools.groupby(frames, lambda frame: frame[1])]
    spans = [(what, start, end) for (start, what), (end, _) in itertools.pairwise(changes)]
    masks = [place for place, span in enumerate(spans) if span[0] == "mask"]
    lengths = {
        "stimulus": [spans[place - 1][2] - spans[place - 1][1] for place in masks],
        "mask": [spans[place][2] - spans[place][1] for place in masks],
        "feedback_delay": np.subtract(
            [span[1] for span in spans if span[0] == "feedback"], presses
        ),
    }
    print(f"a frame takes {1000 * np.median(np.diff([at for at, _ in frames])):.1f} ms")
    for name, measured in lengths.items():
        errors = 1000 * (np.array(measured) - TIMING[name])
        print(
            f"{name} of {TIMING[name]:g} s, {len(errors)} trials: mean error "
            f"{errors.mean():+.1f} ms, 95% within {np.quantile(np.abs(errors), 0.95):.1f} ms, "
            f"at most {np.abs(errors).max():.1f}"
        )


def main() -> None:
    changes = {"phases.0.timing": TIMING, "phases.0.by_condition": None, "timing.thanks": 0.1}
    changes |= {"phases.0.block": N_TRIALS, "phases.0.max_trials": N_TRIALS}
    with virtual_screen() as screen, tempfile.TemporaryDirectory() as folder:
        # In a process of its own, which must end before its X server does.
        command = [sys.executable, __file__, study_from("bounds", Path(folder), changes)]
        subprocess.run(command, env=os.environ | {"DISPLAY": screen}, check=True)


if __name__ == "__main__":
    measure(Path(sys.argv[1])) if sys.argv[1:] else main()
