"""Covariates, wide tables, mixed models and Bayes factors, against R."""

import io

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE
from sortal.analysis import anova
from sortal.analysis.statistics import contrasts, survival
from sortal.analysis.statistics.arranging import arrange
from sortal.analysis.statistics.bayes import bayes_factor
from sortal.analysis.statistics.factorial import effects_table
from sortal.analysis.statistics.growth import fit_growth
from sortal.study import SortalError

DESIGN = {"between": ["a", "b"], "within": ["u", "v"], "subject": "id"}


def r(name):
    return pd.read_csv(REFERENCE / "r" / f"{name}.csv")


def close(values, rel=1e-6):
    return pytest.approx(np.asarray(values), rel=rel, abs=1e-12)


@pytest.fixture(scope="module")
def scores():
    return r("wide").merge(r("covariates"))


@pytest.fixture(scope="module")
def adjusted(scores):
    return arrange(scores, "y", **DESIGN, covariates=["age", "span"])


def test_an_ancova_matches_afex(adjusted):
    theirs = r("ancova").set_index("effect")
    ours = effects_table(adjusted).set_index("effect")
    assert set(ours.index) == set(theirs.index)
    assert ours.loc[theirs.index, theirs.columns].to_numpy() == close(theirs)


def test_adjusted_means_and_contrasts_match_emmeans(adjusted):
    means = contrasts.cell_means(adjusted)[["mean", "se", "low"]]
    assert means.to_numpy() == close(r("ancova_means")[["emmean", "SE", "lower.CL"]])
    pairs = contrasts.pairwise(adjusted).query("factor in ('b', 'u')")[["estimate", "t", "p"]]
    assert pairs.to_numpy() == close(r("ancova_pairs")[["estimate", "t.ratio", "p.value"]])
    row = contrasts.against(adjusted, 0.25)
    assert np.array([row["t"], row["p"]]) == close(
        r("ancova_against").loc[0, ["t.ratio", "p.value"]].astype(float)
    )


def test_a_censored_regression_with_a_covariate_matches_survreg():
    times = r("times").join(r("times_age"))
    cells = arrange(times, "time", ["a", "b"], covariates=["age"])
    ours = survival.censored_tests(cells, times["reached"].to_numpy()).set_index("effect")
    theirs = r("times_age_tests")
    assert ours.loc[theirs["effect"], "chi2"].to_numpy() == close(theirs["chi2"])


def test_bayes_factors_match_the_bayesfactor_package(scores):
    ours = [
        contrasts.against(arrange(scores, "y", subject="id"), 0.1),
        contrasts.difference(arrange(scores, "y", ["a"], subject="id"), {"a": "a1"}, {"a": "a2"}),
        contrasts.difference(arrange(scores, "y", [], ["v"], "id"), {"v": "v1"}, {"v": "v2"}),
    ]
    assert np.array([test["bf10"] for test in ours]) == close(r("bayes")["bf10"], 1e-3)
    grid = r("bayes_grid")
    found = [bayes_factor(t, n - 1, n) for t, n in zip(grid["t"], grid["n"], strict=True)]
    assert np.array(found) == close(grid["bf10"], 1e-3)


def test_a_contrast_of_different_scores_in_different_groups_has_no_bayes_factor(adjusted):
    row = contrasts.difference(adjusted, {"a": "a1", "v": "v1"}, {"a": "a2", "v": "v2"})
    assert np.isnan(row["bf10"])
    assert 0 < row["p"] < 1


def growth_of(scores, trials, column, is_binary):
    cells = arrange(scores.sort_values("id"), "y", ["a", "b"], subject="id", covariates=["age"])
    rows = trials.assign(person=trials["id"] - 1, value=trials[column])
    return fit_growth(cells, rows, is_binary=is_binary)


@pytest.mark.parametrize(("kind", "column"), [("logistic", "correct"), ("linear", "log_rt")])
def test_mixed_models_match_lme4(scores, kind, column):
    growth = growth_of(scores, r("trials"), column, kind == "logistic")
    ours, theirs = (
        growth.estimates.sort_values("term", ascending=False, kind="stable"),
        r(f"{kind}_estimates"),
    )
    assert ours["estimate"].to_numpy() == pytest.approx(theirs["estimate"].to_numpy(), abs=1e-3)
    assert ours["se"].to_numpy() == close(theirs["se"], 0.02)
    assert growth.sds == pytest.approx(r(f"{kind}_spread")["sd"].to_numpy(), abs=1e-3)
    tests = r(f"{kind}_tests")
    assert growth.tests.set_index("effect").loc[tests["effect"], "F"].to_numpy() == close(
        tests["F"], 0.04
    )


def test_a_group_that_never_errs_gives_a_word_and_no_estimates(scores):
    trials = r("trials")
    trials.loc[trials["id"] <= 20, "correct"] = 1
    growth = growth_of(scores, trials, "correct", True)
    assert "nearly every trial" in growth.failure
    assert growth.tests.empty


def test_a_wide_file_with_covariates_gives_the_long_one_s_table(scores, sortal, tmp_path):
    wide = scores.pivot(index=["id", "a", "b", "age", "span"], columns=["u", "v"], values="y")
    wide.columns = [f"score_{u}_{v}" for u, v in wide.columns]
    wide.reset_index().drop(columns="id").to_csv(tmp_path / "wide.csv", index=False)
    flags = ["--wide", ",".join(wide.columns), "--within", "u,v", "--between", "a,b"]
    ran = sortal("anova", tmp_path / "wide.csv", *flags, "--covariates", "age,span", "--csv")
    ours, theirs = pd.read_csv(io.StringIO(ran.out)).set_index("effect"), r("ancova")
    assert ours.loc[theirs["effect"], "F"].to_numpy() == close(theirs["F"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data["y"], "two values of the covariate"),
        (lambda data: (data["a"] == "a1") * 0.1, "same within each cell"),
        (lambda data: 0.1, "same within each cell"),
        (lambda data: 2 * data["span"] + 1, "follows from the others"),
        (lambda data: data["age"].where(data["id"] > 1), "missing values"),
        (lambda data: "old", "not finite numbers"),
    ],
)
def test_a_covariate_that_cannot_be_used_is_refused(scores, change, message):
    with pytest.raises(SortalError, match=message):
        anova(scores.assign(age=change), "y", **DESIGN, covariates=["age", "span"])


def test_a_quantity_given_as_a_factor_is_pointed_out(scores, caplog):
    anova(scores, "y", between=["age"], subject="id")
    assert "give it to --covariates" in caplog.text


def test_several_columns_under_dv_are_pointed_to_wide(sortal, tmp_path):
    (path := tmp_path / "w.csv").write_text("pre,post\n1,2\n2,5\n3,3\n", encoding="utf-8")
    assert "give --wide pre,post" in sortal("anova", path, "--dv", "pre,post", status=2).err
    ran = sortal("anova", path, "--wide", "pre,post", "--within", "time", "--csv")
    assert pd.read_csv(io.StringIO(ran.out))["F"].item() == pytest.approx(16 / 7)


def test_a_table_without_rows_is_refused():
    with pytest.raises(SortalError, match="no rows"):
        anova(pd.DataFrame(columns=["pre", "post"]), ["pre", "post"], within="time")
