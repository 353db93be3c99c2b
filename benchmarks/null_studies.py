"""How often the tests made from trials reject a true null, and how often a report then states it.

All participants are simulated. Parts can be named: tests reports.
"""

import logging
import sys
from collections import Counter, defaultdict

import joblib
import numpy as np
import pandas as pd
from measuring import ROOT
from scipy.special import expit
from sortal.analysis import fit
from sortal.analysis.pipeline import result_sections
from sortal.analysis.reporting.short_report import passes
from sortal.analysis.statistics import ALPHA
from sortal.analysis.statistics.cells import Cells
from sortal.analysis.statistics.contrasts import against, difference
from sortal.analysis.statistics.factorial import all_effects
from sortal.analysis.statistics.growth import fit_growth
from sortal.study import from_frame

sys.path.insert(0, str(ROOT / "tests"))
from reports import varied_trials

N_REPORTS, N_BLOCKS, BLOCK_SIZE = 300, 6, 12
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
    """The exploratory findings that a report states of groups who do not differ, and only guess.

    The studies vary in their factors, their cells' sizes, dropouts, a criterion and a test phase.
    """
    logging.disable(logging.WARNING)
    trials, flags, _ = varied_trials(seed, is_null=True)
    results = fit(from_frame(trials, **flags), ["guess"], starts=1, jobs=1)
    findings = (
        finding for section in result_sections(results.analysis) for finding in section.findings
    )
    tests = [finding for finding in findings if finding.test]
    return [finding.name for finding in tests if passes(finding)], any(
        finding.test["p"] < ALPHA for finding in tests
    )


def reports() -> None:
    found = joblib.Parallel(-1)(map(joblib.delayed(stated), range(N_REPORTS)))
    print(f"Of {N_REPORTS} null studies, {sum(bool(names) for names, _ in found)} state a finding.")
    print(f"Without the correction, {sum(is_any for _, is_any in found)} would.")
    print(Counter(name for names, _ in found for name in names).most_common())


if __name__ == "__main__":
    for part in sys.argv[1:] or ("tests", "reports"):
        {"tests": tests, "reports": reports}[part]()
