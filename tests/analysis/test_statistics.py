"""Against R (afex, emmeans, survival, car) and statsmodels."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import REFERENCE
from scipy import stats
from sortal.analysis import anova
from sortal.analysis.statistics import contrasts, survival
from sortal.analysis.statistics.arranging import arrange
from sortal.analysis.statistics.assumptions import assumption_checks
from sortal.analysis.statistics.factorial import partial_eta2_interval
from statsmodels.formula.api import ols
from statsmodels.stats.multitest import multipletests

BETWEEN = ["--between", "type,structure"]
MIXED = ["--between", "group", "--within", "area,context", "--subject", "subject"]


def r(name):
    return pd.read_csv(REFERENCE / "r" / f"{name}.csv")


def agree(ours, theirs, **columns):
    for our_column, their_column in columns.items():
        assert ours[our_column].to_numpy() == pytest.approx(
            theirs[their_column].to_numpy(), rel=1e-6, abs=1e-12
        ), our_column


@pytest.fixture(scope="module")
def between():
    return arrange(pd.read_csv(REFERENCE / "anova_between.csv"), "y", ["type", "structure"])


@pytest.fixture(scope="module")
def mixed():
    return arrange(
        pd.read_csv(REFERENCE / "anova_mixed.csv"), "y", ["group"], ["area", "context"], "subject"
    )


@pytest.mark.parametrize(("name", "flags"), [("between", BETWEEN), ("mixed", MIXED)])
def test_the_anova_command_matches_afex(sortal, name, flags):
    ours = pd.read_csv(
        io.StringIO(
            sortal("anova", REFERENCE / f"anova_{name}.csv", "--dv", "y", *flags, "--csv").out
        )
    )
    pd.testing.assert_frame_equal(
        ours, pd.read_csv(REFERENCE / f"anova_{name}_expected.csv"), check_dtype=False, rtol=1e-9
    )


def test_two_between_and_two_within_factors():
    ours = anova(r("wide"), "y", between=["a", "b"], within=["u", "v"], subject="id")
    assert ours["effect"].tolist() == r("wide_anova")["effect"].tolist()
    agree(ours, r("wide_anova"), F="F", p_gg="p_gg", generalized_eta2="generalized_eta2")


def test_three_between_factors_match_statsmodels():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers([2, 3, 2], size=(150, 3)), columns=list("abc")).assign(
        y=rng.normal(size=150)
    )
    theirs = sm.stats.anova_lm(ols("y ~ C(a, Sum) * C(b, Sum) * C(c, Sum)", data).fit(), typ=3)
    assert sorted(anova(data, "y", between=list("abc"))["F"]) == pytest.approx(
        sorted(theirs["F"].iloc[1:-1])
    )


def test_cell_means_match_emmeans(between, mixed):
    for cells, name in ((between, "between_means"), (mixed, "mixed_means")):
        theirs = r(name)
        theirs.index = theirs[list(cells.levels)].agg(", ".join, axis=1)
        ours = contrasts.cell_means(cells)
        agree(
            ours, theirs.loc[ours["cell"]], mean="emmean", se="SE", low="lower.CL", high="upper.CL"
        )


def test_contrasts_match_emmeans(between, mixed):
    planned = contrasts.planned(between, [{"type": "relational", "structure": "family"}])
    agree(
        planned,
        r("between_planned"),
        estimate="estimate",
        low="lower.CL",
        high="upper.CL",
        t="t.ratio",
        p="p.value",
    )
    pairs = contrasts.pairwise(mixed).query("factor == 'area'")
    theirs = r("mixed_pairs").set_index("contrast").loc[pairs["contrast"].str.replace("−", "-")]
    assert len(theirs) == 6
    agree(pairs, theirs, estimate="estimate", t="t.ratio", low="lower.CL", p_holm="p.value")


def test_simple_effects_match_emmeans(between, mixed):
    for cells, factor, name in (
        (between, "type", "between_simple"),
        (mixed, "context", "mixed_simple"),
    ):
        ours = contrasts.simple_effects(cells).query(
            "factor == @factor", local_dict={"factor": factor}
        )
        agree(
            ours.sort_values("F"),
            r(name).assign(F=r(name)["t.ratio"] ** 2).sort_values("F"),
            F="F",
            df2="df",
            p_holm="p.value",
        )


def test_assumption_checks_match_r(between, mixed):
    assert assumption_checks(between)["p"].tolist() == pytest.approx(
        r("between_checks").iloc[0].tolist(), rel=1e-5
    )
    ours = assumption_checks(mixed).query("test == 'Mauchly W'")
    theirs = r("mixed_sphericity").iloc[::2]
    agree(ours, theirs, statistic="Test statistic")
    # car's second-order term counts all within cells, where Box's counts the effect's contrasts.
    assert ours["p"].to_numpy() == pytest.approx(theirs["p-value"].to_numpy(), rel=0.01)


def test_holm_matches_statsmodels():
    p = np.random.default_rng(0).random(9) ** 3
    assert contrasts.holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_the_effect_size_interval_inverts_the_noncentral_f():
    limits = np.array(partial_eta2_interval(9.83, 1, 92))
    assert stats.ncf.cdf(9.83, 1, 92, 92 * limits / (1 - limits)) == pytest.approx([0.975, 0.025])
    assert partial_eta2_interval(1.2, 1, 92)[0] == 0


def test_the_censored_analysis_matches_survival():
    times = r("times")
    cells, reached = arrange(times, "time", ["a", "b"]), times["reached"].to_numpy()
    agree(survival.censored_tests(cells, reached), r("times_tests"), df="df", chi2="chi2", p="p")
    medians, scale = survival.censored_cells(cells, reached)
    agree(
        medians.assign(scale=scale),
        r("times_cells"),
        median="median",
        low="low",
        high="high",
        scale="scale",
    )
    assert (
        pytest.approx(r("times_curve").to_numpy())
        == np.array(survival.kaplan_meier(times["time"].to_numpy(), reached)).T
    )


def test_rows_that_may_be_one_persons_are_warned_of(sortal, tmp_path):
    path, flags = tmp_path / "long.csv", ["--dv", "y", "--between", "g"]
    rows = [f"{n // 2},{n // 4},{n * n % 7}" for n in range(8)]
    path.write_text("\n".join(["Subject_ID,g,y", *rows]), encoding="utf-8")
    assert "add --subject Subject_ID" in sortal("anova", path, *flags).err
    assert "repeats" not in sortal("anova", path, *flags, "--subject", "Subject_ID").err
    path.write_text("\n".join(["Subject_ID,g,y", *rows[::2]]), encoding="utf-8")
    assert sortal("anova", path, *flags).err == ""


def test_someone_with_an_empty_within_cell_is_left_out_by_name(sortal, tmp_path):
    data = pd.read_csv(REFERENCE / "anova_mixed.csv")
    data.drop(index=9).to_csv(tmp_path / "gap.csv", index=False)
    data.query("subject != 's01'").to_csv(tmp_path / "without.csv", index=False)
    gap = sortal("anova", tmp_path / "gap.csv", "--dv", "y", *MIXED)
    assert "s01" in gap.err
    assert gap.out == sortal("anova", tmp_path / "without.csv", "--dv", "y", *MIXED).out


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (
            "not (type == 'featural' and structure == 'family')",
            BETWEEN,
            "type = featural, structure = family is empty",
        ),
        ("type == 'featural'", BETWEEN, "one level"),
        ("y < 99", ["--between", "typ"], "Did you mean 'type'"),
        ("y < 99", ["--within", "type"], "--subject"),
        ("y < 99", [], "needs a factor"),
    ],
)
def test_what_cannot_be_tested_is_refused(sortal, tmp_path, rows, flags, message):
    pd.read_csv(REFERENCE / "anova_between.csv").query(rows).to_csv(
        tmp_path / "scores.csv", index=False
    )
    assert message in sortal("anova", tmp_path / "scores.csv", "--dv", "y", *flags, status=2).err


def test_a_slip_in_one_persons_group_is_not_taken_for_a_within_factor(sortal, tmp_path):
    groups = ["control.", *["control"] * 5, *["treated"] * 6]
    table = pd.DataFrame({"id": np.arange(12) // 2, "group": groups, "time": [1, 2] * 6})
    table.assign(y=np.arange(12) % 5).to_csv(tmp_path / "scores.csv", index=False)
    flags = ["--dv", "y", "--subject", "id", "--between"]
    said = sortal("anova", tmp_path / "scores.csv", *flags, "group", "--within", "time", status=2)
    assert "('control.', 'control'). Correct the one" in said.err and "--within" not in said.err
    assert "--within" in sortal("anova", tmp_path / "scores.csv", *flags, "time", status=2).err
