"""How often the test of strategies finds that conditions differ when they do not."""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import ROOT
from sortal.analysis import fit, simulate_dataset
from sortal.analysis.topics import strategies
from sortal.analysis.topics.strategies.tables import count_tests

sys.path.insert(0, str(ROOT / "tests"))
from helpers import study_from

BOUNDS = ["unidimensional", "conjunctive", "rule", "guess"]
N_PEOPLE, N_STUDIES, CELL = 120, 300, 12


def main(folder: Path) -> None:
    """Everyone learns as ALCOVE does, which no delay affects. Studies are drawn from one pool of
    people, who are given a delay at random."""
    study_from("bounds", folder, {"phases.0.max_trials": 160, "phases.1.max_trials": 80})
    values = {"c": 6, "lambda_a": 0.01, "lapse": 0.3}
    people = simulate_dataset(folder, N_PEOPLE, model="alcove", values=values)
    analysis = fit(people, BOUNDS, every=80, only_models=True).analysis
    classes = analysis.measured(strategies.measure).classes
    rng, n_found = np.random.default_rng(0), 0
    structures = np.array([run.condition["structure"] for run in people.runs])
    for _ in range(N_STUDIES):
        chosen = []
        for structure in np.unique(structures):
            pool = rng.choice(np.flatnonzero(structures == structure), 2 * CELL, replace=False)
            for number, delay in zip(pool, ["immediate", "delayed"] * CELL, strict=True):
                people.runs[number].record.slot.condition["delay"] = delay
            chosen += list(pool)
        tests = count_tests(people, classes.loc[chosen])
        n_found += (tests.query("effect == 'delay'")["p_holm"] < 0.05).any()
    print(f"An effect of delay on strategies is found in {n_found} of {N_STUDIES} null studies.")


if __name__ == "__main__":
    logging.getLogger("sortal").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as work:
        main(Path(work) / "study")
