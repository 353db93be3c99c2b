"""How often a search comes within 0.5 of the best known log likelihood, on Rehder and Hoffman's
people, and at what cost. The best known is the highest that any of these searches finds.

Name the models, or leave ATRIUM and EXIT.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import imported_rehder
from sortal.analysis.fitting.runs import answers_in, encoded
from sortal.modeling.estimation.likelihood import Likelihood
from sortal.modeling.estimation.search import Peak
from sortal.modeling.setups import set_up
from sortal.study import load

STARTS = (4, 12, 36, 108)  # the first is the default
NUDGE = 0.01  # of a parameter's search range


def narrowness(likelihood: Likelihood, rows: np.ndarray, peak: Peak) -> float:
    """The most log likelihood that is lost by nudging one parameter."""
    nudges = NUDGE * np.eye(len(peak.point))
    nearby = (peak.point + np.vstack([nudges, -nudges])).clip(0, 1)
    return peak.log_likelihood - likelihood.at_points(nearby, rows).min()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        if not imported_rehder(study := Path(folder) / "rehder"):
            return
        dataset = load(study)
    people = [answers_in(run, "training") for run in encoded(dataset.design, dataset.runs)]
    for setup in set_up(dataset.design, sys.argv[1:] or ["atrium", "exit"]):
        cases = [(Likelihood(setup, trials, given, 0), rows) for trials, given, rows in people]
        peaks, seconds = [], []
        for starts in STARTS:
            begun = time.process_time()
            peaks.append([likelihood.peaks(rows, starts)[0] for likelihood, rows in cases])
            seconds.append(time.process_time() - begun)
        found = np.array([[peak.log_likelihood for peak in row] for row in peaks])
        gaps = found.max(axis=0) - found
        for starts, cpu, heights, below in zip(STARTS, seconds, found, gaps, strict=True):
            print(
                f"{setup.name}, {starts} starts, {cpu:.0f} s of CPU: within 0.5 for "
                f"{(below < 0.5).sum()} of {len(below)}, at worst {below.max():.1f} below; the sum "
                f"is {heights.sum():,.1f}"
            )
        best = (peaks[search][person] for person, search in enumerate(found.argmax(axis=0)))
        falls = np.array([narrowness(*case, peak) for case, peak in zip(cases, best, strict=True)])
        for name, whose in (("finds", gaps[0] < 0.5), ("misses", gaps[0] >= 0.5)):
            if whose.any():
                fall = np.median(falls[whose])
                print(f"  A nudge loses a median of {fall:.2f} at peaks that the default {name}")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
