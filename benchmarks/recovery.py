"""Recovery of every model on the built-in designs, and how well two values of γ are told apart."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import ROOT
from sortal.analysis import fit, recover, simulate
from sortal.analysis.reporting.formats import plain_table

sys.path.insert(0, str(ROOT / "tests"))
from helpers import study_from

NOMINAL_RIVALS = ["observer", "limited-observer", "rmc", "alcove", "atrium", "gcm", "sustain"]
RUNS = [
    ("shj", [*NOMINAL_RIVALS, "rule", "guess"], 30, True),
    ("shj", ["atrium", "prototype", "delta", "configural", "exit", "diva", "covis"], 30, False),
    ("five-four", ["prototype", "gcm:recency=yes"], 30, False),
    ("base-rate", ["delta", "exit"], 30, False),
    ("bounds", ["unidimensional", "conjunctive", "quadratic", "striatal", "rule"], 20, True),
    ("partitioning", ["context-rmc", "hierarchical-rmc", "atrium:rules=gated"], 40, False),
    ("partitioning", ["context-rmc:inference=gibbs"], 40, False),
]


def told_apart(folder: Path, n: int = 50) -> float:
    """The share of people whose fitted γ is nearer, on a log scale, to their true one than to the
    other, after four blocks of systematic training."""
    changes = {"factors.condition": ["systematic"], "items.shuffle_contexts": None}
    study_from(
        "partitioning", folder, changes | {"phases.0.criterion": None, "phases.0.max_trials": 160}
    )
    for gamma in (0.01, 10):
        simulate(folder, n, model="context-rmc", values={"gamma": gamma})
    fitted = fit(folder, ["context-rmc"]).participants["person_gamma"]
    return float(((fitted > np.sqrt(0.01 * 10)) == (np.arange(2 * n) >= n)).mean())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        print(f"γ = 0.01 and γ = 10 are told apart in {told_apart(Path(work) / 'gamma'):.0%}")
        for number, (template, models, n, confusion) in enumerate(RUNS):
            study = study_from(template, Path(work) / str(number))
            recovery = recover(study, models, n=n, confusion=confusion)
            tables = [table for table in (recovery.parameters, recovery.confusion) if len(table)]
            print(template, *map(plain_table, tables), sep="\n\n", flush=True)
