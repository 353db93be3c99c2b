"""How often the default search comes within 0.5 of the best known log likelihood, on Rehder and
Hoffman's people. The best known is the highest from this search and one with many more starts.

Name the models, or leave ATRIUM and EXIT.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import imported_rehder
from sortal.analysis.fitting.runs import answers_in, encoded
from sortal.modeling.estimation.likelihood import Likelihood
from sortal.modeling.setups import set_up
from sortal.study import load

DEFAULT_STARTS, MANY_STARTS = 4, 24


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        if not imported_rehder(study := Path(folder) / "rehder"):
            return
        dataset = load(study)
    people = [answers_in(run, "training") for run in encoded(dataset.design, dataset.runs)]
    for setup in set_up(dataset.design, sys.argv[1:] or ["atrium", "exit"]):
        found = np.array(
            [
                [
                    Likelihood(setup, trials, responses, 0).peaks(rows, starts)[0].log_likelihood
                    for trials, responses, rows in people
                ]
                for starts in (DEFAULT_STARTS, MANY_STARTS)
            ]
        )
        gaps = found.max(axis=0) - found[0]
        print(
            f"{setup.name}: within 0.5 for {(gaps < 0.5).sum()} of {len(gaps)}, and at worst "
            f"{gaps.max():.1f} below; sums of {found[0].sum():,.1f} with {DEFAULT_STARTS} starts "
            f"and {found[1].sum():,.1f} with {MANY_STARTS}",
            flush=True,
        )


if __name__ == "__main__":
    main()
