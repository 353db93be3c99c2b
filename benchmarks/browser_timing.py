"""The error of response times in a browser, and a whole session in each browser that is installed.

The browser runs on a virtual screen. A chip's onset is read from the pixels, and a key is pressed
through the X server a known time later.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from measuring import ROOT
from Xlib import XK, X, display
from Xlib.error import BadWindow
from Xlib.ext import xtest

sys.path.insert(0, str(ROOT / "tests"))
from helpers import log_of, study_from, wait_for
from lab import HEIGHT, WIDTH, virtual_screen
from online import serving

N_TRIALS = 48
DESIGN = {"phases.0.max_trials": N_TRIALS, "phases.0.criterion": None, "timing.feedback": 0.2}
BROWSERS = {
    "chromium": "--no-sandbox --no-first-run --disable-background-networking --kiosk "
    f"--window-size={WIDTH},{HEIGHT} --window-position=0,0 --user-data-dir={{}}",
    "firefox-esr": f"--width {WIDTH} --height {HEIGHT} --profile {{}}",
}
FIREFOX_SETTINGS = """
user_pref("browser.preonboarding.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("browser.aboutwelcome.enabled", false);
user_pref("network.dns.disabled", true);
"""


def take_part(name: str) -> list[float]:
    """Gives the true response times."""
    server, rng, times = display.Display(name), np.random.default_rng(0), []
    root = server.screen().root

    def shows_a_chip() -> bool:
        image = root.get_image(WIDTH // 2 - 200, HEIGHT // 2, 400, 1, X.ZPixmap, 0xFFFFFFFF)
        _, green, red, _ = np.frombuffer(image.data, np.uint8).reshape(-1, 4).astype(int).T
        return bool((green > red + 50).sum() > 20)

    def press(key: str) -> None:
        for event in (X.KeyPress, X.KeyRelease):
            xtest.fake_input(server, event, server.keysym_to_keycode(XK.string_to_keysym(key)))
        server.sync()

    def wait_until(is_shown: bool, seconds: float) -> bool:
        end = time.perf_counter() + seconds
        while shows_a_chip() != is_shown and time.perf_counter() < end:
            time.sleep(0.001)
        return time.perf_counter() < end

    for key in ("space", "f", "j") * 15:  # through the opening pages
        for window in root.query_tree().children:  # no window manager gives the focus
            with suppress(BadWindow):
                if window.get_attributes().map_state and window.get_geometry().width > WIDTH / 2:
                    window.set_input_focus(X.RevertToParent, X.CurrentTime)
        press(key)
        if wait_until(True, 1.5):
            break
    while True:
        onset = time.perf_counter()
        time.sleep(rng.uniform(0.3, 0.8))
        times.append(time.perf_counter() - onset)
        press("f")
        assert wait_until(False, 5), "the key was not taken"
        if len(times) == N_TRIALS:
            return times
        assert wait_until(True, 5), "no chip came"


def measure(program: str, work: Path) -> None:
    folder, profile = study_from("chips", work / "study", DESIGN), work / "profile"
    profile.mkdir()
    (profile / "user.js").write_text(FIREFOX_SETTINGS, encoding="utf-8")
    flags = [flag.format(profile) for flag in BROWSERS[program].split()]
    with serving(folder) as server, virtual_screen() as screen:
        command = [program, *flags, f"{server.address}?participant=x"]
        environment = os.environ | {"DISPLAY": screen}
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as browser:
            try:
                truth = take_part(screen)
                wait_for(lambda: "finished" in (folder / "online/recruits.csv").read_text("utf-8"))
            finally:
                browser.terminate()
    errors = 1000 * (np.array([float(row["rt"]) for row in log_of(folder, "web0001")]) - truth)
    print(
        f"{program}: {len(errors)} trials, median error {np.median(errors):+.0f} ms, "
        f"SD {errors.std():.0f}, 95% within {np.percentile(np.abs(errors), 95):.0f}"
    )


if __name__ == "__main__":
    for program in filter(shutil.which, BROWSERS):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            measure(program, Path(temporary))
