"""Classing people's strategies by decision bounds, and the table of classic results."""

import itertools
import statistics

import numpy as np
import pandas as pd
import pytest
from helpers import study_from, text_of
from scipy.stats import chi2_contingency, norm
from sortal.analysis import fit, report, report_tables
from sortal.analysis.papers.classics.table import shows_effect
from sortal.analysis.statistics.counts import compare_counts
from sortal.study import from_frame, import_files

BOUNDS = ["unidimensional", "conjunctive", "rule", "guess"]
FLAGS = {"participant": "id", "label": "cat", "response": "resp", "continuous": "x,y"}


def switchers():
    """Everyone guesses, and then one group attends to x while the other weighs both."""
    rng, people = np.random.default_rng(0), []
    for number in range(14):
        x, y = rng.random((2, 200))
        evidence = np.where(np.arange(200) < 100, 0, (x - (y if number % 2 else 0.5)) / 0.08)
        said = np.where(rng.random(200) < norm.cdf(evidence), "B", "A")
        trials = {"x": x, "y": y, "cat": np.where(x > y, "B", "A"), "resp": said}
        about = {"id": number, "group": ["one", "both"][number % 2], "source": "simulated"}
        people.append(pd.DataFrame(about | trials))
    return pd.concat(people)


@pytest.mark.slow
def test_known_strategies_are_found_tested_and_checked_by_simulation(tmp_path, blank_figures):
    switchers().to_csv(tmp_path / "in.csv", index=False)
    import_files(tmp_path / "study", [tmp_path / "in.csv"], between="group", **FLAGS)
    results = fit(tmp_path / "study", BOUNDS, every=100, only_models=True, jobs=1)
    usual = results.strategies.groupby(["stretch", "group"])["strategy"].agg(statistics.mode)
    assert list(usual) == ["guessing", "guessing", "information-integration", "rule-based"]
    tables = report_tables(results)
    tests = tables["strategy_tests"].set_index("place")["p_holm"]
    assert tests["stretch 2"] < 0.01 and tests.get("stretch 1", 1) > 0.05
    recovery = tables["strategy_recovery"].set_index(["condition", "true_model"])
    assert recovery.loc[("both", "rule"), "information-integration"] > 0.9
    assert recovery.loc[("one", "unidimensional"), "rule-based"] > 0.9
    assert "In stretch 2, how many people had each strategy depended on group" in text_of(
        report(tmp_path / "study", jobs=1)
    )
    assert (tmp_path / "study" / "results" / "figures" / "bounds_2.svg").exists()


def test_one_kind_of_bound_classes_nobody():
    people = from_frame(switchers()[:400], **FLAGS)
    assert fit(people, ["rule", "guess"], every=100, only_models=True, jobs=1).strategies.empty


def test_only_the_quadratics_note_calls_its_intervals_unreliable():
    people = from_frame(switchers()[:200], **FLAGS)
    fits = fit(people, ["rule", "quadratic"], only_models=True, jobs=1).fits
    assert list(fits["model"][fits["note"].str.contains("unreliable")]) == ["quadratic"]


def test_the_test_of_counts_against_every_arrangement():
    classes, groups = np.array(list("aaabbcbcca")), np.array(list("xxxxxyyyyy"))
    strata = np.array(list("1122112212"))

    def chi2(labels):
        return chi2_contingency(pd.crosstab(labels, classes), correction=False).statistic

    arrangements = (
        np.where(np.isin(range(10), xs), "x", "y") for xs in itertools.combinations(range(10), 5)
    )
    possible = [chi2(each) for each in arrangements if (each[strata == "1"] == "x").sum() == 3]
    ours = compare_counts(list(classes), list(groups), list(strata))
    assert (ours.chi2, ours.df) == pytest.approx((chi2(groups), 2))
    assert ours.p == pytest.approx(np.mean(np.array(possible) >= ours.chi2 - 1e-9), abs=0.02)


@pytest.mark.parametrize(
    ("effect", "shows", "lacks"),
    [
        ("Six types", "limited-observer", "prototype"),
        ("5-4", "gcm", "prototype"),
        ("Inverse base rate", "exit", "configural"),
        ("Rule plus exception", "atrium", "alcove"),
        ("Filtration", "alcove", "gcm"),
    ],
)
def test_a_result_tells_apart_the_models_that_it_is_known_for(effect, shows, lacks):
    assert shows_effect(shows, effect)[0]
    assert not any(shows_effect(lacks, effect))


def test_the_list_of_models_says_which_suit_a_study(tmp_path, sortal):
    assert "exit (Kruschke, 2001)" in sortal("models").out
    said = sortal("models", study_from("study-order", tmp_path / "study")).out
    assert "covis" not in said.splitlines()[-1] and "gcm" in said.splitlines()[-1]


def test_a_users_model_keeps_a_name_that_a_later_one_has(tmp_path):
    (tmp_path / "prototype.py").write_text(
        "import numpy as np\nfrom sortal.modeling import Model\n"
        "class Mine(Model):\n    name = 'prototype'\n"
        "    def predict(self, trials, values, seed):\n"
        "        return np.full((len(trials), 2), 0.5)\n",
        encoding="utf-8",
    )
    people = from_frame(switchers()[:40], **FLAGS)
    fits = fit(people, [str(tmp_path / "prototype.py")], only_models=True, jobs=1).fits
    assert fits["log_likelihood"].item() == pytest.approx(40 * np.log(0.5))
