"""A ten-minute run in the real window: how far each item comes from its scheduled time.

The times are those at which its event code arrives at a pseudo-terminal, counted from the press of
the trigger key, and so do not rest on the log. Give a folder to keep the BIDS export there.
"""

import os
import subprocess
import sys
import tempfile
import time
import tty
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ROOT
from sortal.analysis import export

sys.path.insert(0, str(ROOT / "tests"))
from helpers import SORTAL, study_from
from lab import virtual_screen, xdotool

N_TRIALS = 84  # of a little over seven seconds
TRIGGER, ITEMS = 1, (11, 12)


def item_times(display: str, folder: Path, amplifier: int) -> list[float]:
    command = [SORTAL, "run", str(folder), "--participant", "1"]
    times, rng = list[float](), np.random.default_rng(0)
    with subprocess.Popen(command, env=os.environ | {"DISPLAY": display}) as session:
        os.set_blocking(amplifier, False)
        while not _has(amplifier, TRIGGER):
            for key in ("space", "f", "j"):
                xdotool(display, "key", key)
                time.sleep(0.5)
            xdotool(display, "key", "5")
            triggered = time.perf_counter()
            time.sleep(0.5)
        os.set_blocking(amplifier, True)
        while len(times) < N_TRIALS:
            if set(os.read(amplifier, 100)) & set(ITEMS):
                times.append(time.perf_counter() - triggered)
                time.sleep(rng.uniform(0.3, 2.3))  # so that some are missed
                xdotool(display, "key", rng.choice(["f", "j"]), "5")
        session.wait()
    return times


def _has(port: int, code: int) -> bool:
    try:
        return code in os.read(port, 100)
    except BlockingIOError:
        return False


def main() -> None:
    amplifier, port = os.openpty()
    tty.setraw(port)
    changes = {"phases.0.max_trials": N_TRIALS, "phases.0.break_every": None, "timing.thanks": 0.1}
    with tempfile.TemporaryDirectory() as work, virtual_screen() as display:
        changes["event_codes.port"] = os.ttyname(port)
        folder = study_from("scanner", Path(work) / "study", changes)
        arrived = item_times(display, folder, amplifier)
        log = pd.read_csv(folder / "data" / "subject-1_data.csv")
        for target in sys.argv[1:]:
            export(folder, target, format="bids")
    due = log["scheduled_onset"]
    for name, onsets in (("logged", log["item_onset"]), ("codes", pd.Series(arrived))):
        errors = 1000 * (onsets - due)
        print(
            f"{name}: over {due.max():.0f} s, a drift of "
            f"{np.polyfit(due, errors, 1)[0] * due.max():+.1f} ms; errors of median "
            f"{errors.median():+.1f} ms, from {errors.min():+.1f} to {errors.max():+.1f} ms"
        )


if __name__ == "__main__":
    main()
