"""How often the tests made from trials reject a true null, and how often a report then states it.

All participants are simulated. Parts can be named: tests reports.
"""

import logging
import sys
from collections import defaultdict

import joblib
import numpy as np
import pandas as pd
from scipy.special import expit
from sortal.analysis import fit
from sortal.analysis.pipeline import result_sections
from sortal.analysis.statistics import ALPHA
from sortal.analysis.statistics.cells import Cells
from sortal.analysis.statistics.contrasts import against, difference
from sortal.analysis.statistics.factorial import all_effects
from sortal.analysis.statistics.growth import fit_growth
from sortal.study import from_frame

N_REPORTS, N_BLOCKS, BLOCK_SIZE = 150, 6, 12
TWO_BY_TWO = {"a": ["1", "2"], "b": ["1", "2"]}


def trials_of(n_people, rng, learning):
    """People differ in level and in speed of learning, and their curves bend."""
    person, block, _ = np.indices((n_people, N_BLOCKS, BLOCK_SIZE)).reshape(3, -1)
    traits = rng.normal(size=(4, n_people))[:, person]
    progress = learning * np.sqrt(block) * (0.7 + 0.3 * traits[1])
    correct = rng.random(len(person)) < expit(0.4 * traits[0] + progress)
    log_rt = 0.3 * traits[2] + np.sqrt(block) * (0.08 * traits[3] - 0.1 * learning)
    rt = 0.2 + np.exp(log_rt + rng.normal(0, 0.5, len(person)))
    return pd.DataFrame({"person": person, "block": block + 1, "correct": correct * 1.0, "rt": rt})


def p_values(sizes, seed):
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(4), sizes)
    trials, age = trials_of(len(group), rng, learning=1), rng.normal(size=len(group))
    covariates, blocks = {"age": age - age.mean()}, {"block": [*map(str, range(N_BLOCKS))]}
    timed = trials[trials["correct"] == 1]
    by_block = trials.groupby(["person", "block"])["correct"].mean().unstack().to_numpy()
    medians = timed.groupby("person")["rt"].median().to_numpy()[:, None]
    accuracy = Cells(TWO_BY_TWO, blocks, by_block, group, covariates=covariates)
    times = Cells(TWO_BY_TWO, {}, medians, group, covariates=covariates)
    found = {}
    for kind, cells in (("ANCOVA of accuracy by block", accuracy), ("ANCOVA of median RT", times)):
        found |= {
            (kind, name): effect.p(corrected=True) for name, effect in all_effects(cells).items()
        }
    for kind, rows in (
        ("logistic mixed model", trials.assign(value=trials["correct"])),
        ("linear mixed model", timed.assign(value=np.log(timed["rt"]))),
    ):
        growth = fit_growth(times, rows, is_binary="logistic" in kind)
        found |= {(kind, row.effect): row.p for row in growth.tests.itertuples()}
        found[f"{kind}, share not converged", ""] = 0 if growth.failure else 1
    contrast = difference(accuracy, {"a": "1", "b": "1"}, {"a": "1", "b": "2"})
    found["declared contrast", ""] = contrast["p"]
    found["the same, share with BF10 over 3", ""] = contrast["bf10"] <= 3
    guesses = trials_of(sizes[0], rng, learning=0).groupby("person")[["correct"]].mean().to_numpy()
    found["against chance", ""] = against(Cells({}, {}, guesses, group[: sizes[0]]), 0.5)["p"]
    return {key: p for key, p in found.items() if key[1] != "block"}  # people do learn


def tests() -> None:
    for sizes, count in (([20, 22, 25, 29], 2000), ([6, 7, 8, 9], 500)):
        studies = joblib.Parallel(-1)(joblib.delayed(p_values)(sizes, n) for n in range(count))
        rates = pd.DataFrame(studies).apply(lambda p: 100 * (p.dropna() < ALPHA).mean())
        by_kind = defaultdict(list)
        for (kind, _), rate in rates.items():
            by_kind[kind].append(rate)
        for kind, shares in by_kind.items():
            print(f"cells of {sizes}; {kind}: {min(shares):.1f} to {max(shares):.1f}%", flush=True)


def stated(seed):
    """Which findings a report states of two groups who do not differ, and do not learn."""
    logging.disable(logging.WARNING)
    rng = np.random.default_rng(seed)
    trials = trials_of(48, rng, learning=0)
    label = rng.integers(2, size=len(trials))
    trials = trials.assign(group=trials["person"] % 2, shape=label, label=label, source="simulated")
    trials["response"] = np.where(trials.pop("correct"), label, 1 - label)
    roles = {"participant": "person", "label": "label", "response": "response", "rt": "rt"}
    dataset = from_frame(
        trials.drop(columns="block"), **roles, nominal=["shape"], between="group", block=BLOCK_SIZE
    )
    sections = result_sections(fit(dataset, ["guess"], only_models=True, jobs=1).analysis)
    text = " ".join(finding for section in sections for finding in section.findings)
    return {
        "a difference in accuracy": "Overall accuracy was higher" in text,
        "change over blocks": "in the first block" in text,
        "an interaction with block": "interaction" in text,
        "a difference in response time": "(s) was higher" in text,
        "a group above chance": "for any condition" not in text,
    }


def reports() -> None:
    found = pd.DataFrame(joblib.Parallel(-1)(map(joblib.delayed(stated), range(N_REPORTS))))
    for name, share in found.assign(any=found.any(axis=1)).mean().items():
        print(f"{name}: stated in {share:.1%} of {N_REPORTS} null studies")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("tests", "reports"):
        {"tests": tests, "reports": reports}[part]()
