"""Fits to times and to recognition: what they recover, and how often they mislead.

Name any of the parts to run only those: responses.py recovery blind recognition garner
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import DATA
from sortal.analysis import fit, recover, report_tables, simulate_dataset
from sortal.analysis.topics.fitted_responses.beliefs import correlation_beyond_practice, tests_of
from sortal.modeling.responses.times import TIME_PARAMETERS, times_of
from sortal.study import from_frame, new_study

N_NULL_STUDIES, N_PEOPLE = 400, 24
USUAL = {parameter.name: parameter.default for parameter in TIME_PARAMETERS}


def recovery(folder: Path) -> None:
    """On the six types, with exactly 300 trials."""
    study = new_study("shj", folder / "times")
    text = (study / "study.toml").read_text(encoding="utf-8")
    text = text.replace("max_trials = 400", "max_trials = 300").replace("criterion = {", "# {")
    (study / "study.toml").write_text(text, encoding="utf-8")
    print(recover(study, ["alcove"], n=60, rt=True).parameters.round(2).to_string())


def blind_times(rows: np.ndarray, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Times that owe nothing to beliefs."""
    values = USUAL | {"rt_practice": rng.uniform(0, 0.4) * (kind == "power law")}
    even = np.full((len(rows), 2), 0.5)
    seconds = times_of(np.zeros(len(rows), dtype=int), even, rows, np.inf, values, rng)
    if kind == "exponential":
        seconds *= 1 + 2 * np.exp(-rows / rng.uniform(5, 40))
    if kind == "drifting":
        seconds *= np.exp(rng.normal(0, 0.08, len(rows)).cumsum())
    return seconds


def blind(folder: Path) -> None:
    """Beliefs come from choices alone, so one pool of fitted people serves every study. A test that
    rejects must still pass the correction over the report's findings, so these are upper limits."""
    data, rng = simulate_dataset("five-four", 200, model="alcove"), np.random.default_rng(0)
    trials = fit(data, ["alcove"], only_models=True).predictions
    chosen = trials["p_A"].where(trials["response"] == "A", trials["p_B"])
    pool = [beliefs.to_numpy() for _, beliefs in chosen.groupby(trials["participant"])]
    for kind in ("power law", "exponential", "drifting"):
        n_credited = 0
        for _ in range(N_NULL_STUDIES):
            found = []
            for person in rng.choice(len(pool), N_PEOPLE, replace=False):
                rows = np.arange(len(pool[person]))
                r = correlation_beyond_practice(rows, pool[person], blind_times(rows, kind, rng))
                found.append({"model": "alcove", "participant": person, "bic": 0, "r": r})
            test = tests_of(pd.DataFrame(found)).iloc[0]
            n_credited += test["p"] < 0.05 and test["estimate"] < 0
        print(f"Practice {kind}: beliefs are credited in {n_credited} of {N_NULL_STUDIES} studies.")


def recognition(folder: Path) -> None:
    study = new_study("recognition", folder / "recognition")
    for also in ([], ["recognition"]):
        found = recover(study, ["gcm", "prototype"], n=100, also=also)
        print(f"Also fitted: {also}", found.confusion, sep="\n")


def garner(folder: Path) -> None:
    if not (DATA / "garner.csv").exists():
        print("garner.csv is not part of the project, and was not found.")
        return
    flags = {"participant": "participant", "label": "category", "response": "response"}
    flags |= {"continuous": "saturation,brightness", "between": "condition", "transfer_by": "item"}
    data = from_frame(pd.read_csv(DATA / "garner.csv"), rt="rt_ms", rt_unit="ms", **flags)
    tables = report_tables(fit(data, ["gcm"], rt=True, only_models=True))
    print(tables["fitted_rt_items"].round(3), tables["belief_times"].round(3), sep="\n")


if __name__ == "__main__":
    logging.getLogger("sortal").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        for part in (recovery, blind, recognition, garner):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part(Path(scratch))
