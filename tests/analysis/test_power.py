import numpy as np
import pandas as pd
import pytest
from helpers import edit, study_from
from scipy import stats
from sortal.analysis import fit, power
from sortal.analysis.planning.power_sheet import power_sections
from sortal.analysis.planning.simulated_power import AssumedCells, SimulatedTest
from sortal.analysis.statistics.contrasts import against, difference
from sortal.study.design.analyses import DeclaredTest
from sortal.study.errors import SortalError

pytestmark = pytest.mark.usefixtures("blank_figures")

CELLS = (
    "relational,family",
    "relational,deterministic",
    "featural,family",
    "featural,deterministic",
)


@pytest.fixture(scope="module")
def chips(tmp_path_factory):
    """The tests share one study, whose cache keeps the observer's 160 sequences."""
    return study_from("chips", tmp_path_factory.mktemp("chips"))


def test_power_matches_the_noncentral_f(chips):
    cells = dict(zip(CELLS, [(1.0, 1), (0, 1), (0.2, 1), (0.2, 1)], strict=True))
    found = power(chips, cells=cells, measure="normal", sizes=[6, 24], simulations=3000)
    halves = {"type": 0.15, "structure": 0.25, "type:structure": 0.25}
    halves["relational, family − the rest"] = (1 - 0.4 / 3) / (4 * (1 + 1 / 3)) ** 0.5
    for row in found.power.itertuples():
        df = row.total - 4
        exact = stats.ncf.sf(stats.f.isf(0.05, 1, df), 1, df, row.total * halves[row.effect] ** 2)
        assert row.power == pytest.approx(exact, abs=0.8 * (row.high - row.low))
    assert len(found.power) == 8
    by_structure = found.difficulty.groupby(found.difficulty["condition"].str.endswith("family"))[
        "mean_ttc"
    ].mean()
    assert 48 <= by_structure[False] < by_structure[True] < 100


@pytest.mark.slow
def test_null_studies_are_rejected_about_one_time_in_twenty(chips):
    found = power(
        chips,
        cells=dict.fromkeys(CELLS, (250, 200)),
        sizes=[24],
        simulations=2000,
    )
    # Efficiency is not null: the observer finds some conditions harder.
    rates = found.power.query("analysis != 'ANOVA of log efficiency'")["power"]
    assert len(rates) == 7
    assert rates.between(0.035, 0.065).all()


def test_the_cap_hides_differences_beyond_it(chips):
    cells = dict(zip(CELLS, [(4000, 100), (2000, 100), (2000, 100), (2000, 100)], strict=True))
    found = power(chips, cells=cells, sizes=[24], simulations=50)
    assert found.power.query("analysis == 'ANOVA of ttc'")["power"].tolist() == [0, 0, 0]
    censored = found.power.query("analysis == 'Censored regression'")
    assert censored[["power", "untestable"]].to_numpy().tolist() == [[0, 1]] * 3
    section, _ = power_sections(found.power, found.assumed, found.difficulty, 50)
    assert "100% of the studies could not be tested" in section.findings[-1].text


def test_a_sliding_criterion_shows_differences_within_a_block(tmp_path):
    cells = dict(zip(CELLS, [(80, 1), (80, 1), (90, 1), (90, 1)], strict=True))
    for ttc, expected in (("blocks", 0), ("sliding", 1)):
        changes = {"analysis.ttc": ttc, "phases.0.max_trials": 96}
        folder = study_from("chips", tmp_path / ttc, changes)
        found = power(folder, cells=cells, sizes=[8], simulations=20, jobs=1).power
        of_type = found.query("analysis == 'ANOVA of ttc' and effect == 'type'")
        assert of_type["power"].item() == expected


def test_a_cell_given_twice_is_refused(chips, sortal):
    twice = ["--cell", f"{CELLS[0]}=100,10", "--cell", f"{CELLS[0]}=200,10"]
    assert "twice" in sortal("power", chips, *twice, status=2).err


def test_cells_from_pilot_data(chips, simulated, tmp_path, sortal):
    pilot = simulated("chips", tmp_path / "pilot")
    edit(pilot, {"factors.type": ["featural", "relational"]})
    sortal("power", chips, "--from", pilot, "--n", "8", "--simulations", 20)
    assumed = pd.read_csv(chips / "results" / "power" / "tables" / "assumed.csv")
    lengths = (
        pd.concat(map(pd.read_csv, (pilot / "data").glob("*.csv")))
        .groupby(["type", "structure", "participant"])
        .size()
    )
    typical = lengths.groupby(["type", "structure"]).agg(stats.gmean)[::-1]
    medians = assumed["mean"] ** 2 / (assumed["mean"] ** 2 + assumed["sd"] ** 2) ** 0.5
    assert medians.to_numpy() + 12 == pytest.approx(typical.to_numpy(), rel=0.12)


AGEING = [f"{age},{kind}" for age in ("younger", "older") for kind in ("I", "II", "IV")]


def test_power_within_subjects_matches_the_noncentral_f(tmp_path):
    means = np.array([[0.5, 0.2, 0], [0, 0, -0.1]])
    cells = {name: (mean, 1) for name, mean in zip(AGEING, means.ravel(), strict=True)}
    found = power(
        study_from("ageing", tmp_path),
        cells=cells,
        measure="normal",
        sizes=[20],
        simulations=2000,
        correlation=0.7,
        jobs=1,
    )
    age, kind = means.mean(axis=1) - means.mean(), means.mean(axis=0) - means.mean()
    both = means - means.mean() - age[:, None] - kind
    exact = {
        "age": (1, 38, 60 * (age**2).sum() / (1 + 2 * 0.7)),
        "type": (2, 76, 40 * (kind**2).sum() / 0.3),
        "age:type": (2, 76, 20 * (both**2).sum() / 0.3),
    }
    assert found.power["total"].tolist() == [40] * 5
    assert found.power["power"][3:].tolist() == found.power["power"][[2, 0]].tolist()  # declared
    for row in found.power.itertuples():
        *df, size = exact[row.effect]
        assert row.power == pytest.approx(
            stats.ncf.sf(stats.f.isf(0.05, *df), *df, size), abs=0.035
        )


def test_accuracy_is_drawn_with_its_moments_and_within_bounds():
    assumed = AssumedCells(
        {"a": ["1", "2"]}, [0.9, 0.6], [0.1, 0.2], None, [], False, ["a"], 0.5, True
    )
    drawn = assumed.sample(20_000, np.random.default_rng(0))
    assert drawn.mean(axis=1) == pytest.approx([0.9, 0.6], abs=0.005)
    assert drawn.std(axis=1) == pytest.approx([0.1, 0.2], abs=0.005)
    assert 0 <= drawn.min() < drawn.max() <= 1


@pytest.mark.slow
def test_a_pilot_gives_accuracy_and_its_correlation_within_people(simulated, tmp_path, sortal):
    folder = simulated("ageing", tmp_path / "study")
    found = power(folder, pilot=folder, measure="accuracy", sizes=[8], simulations=20, jobs=1)
    scores = fit(folder, ["guess"], jobs=1, only_models=True).participants
    means = scores.groupby(["age", "type"])["accuracy"].mean()
    assert found.assumed["mean"].tolist() == pytest.approx(
        [means[tuple(cell.split(","))] for cell in AGEING]
    )
    residuals = scores["accuracy"] - scores.groupby(["age", "type"])["accuracy"].transform("mean")
    covariance = (
        scores.assign(r=residuals)
        .pivot(index="participant", columns="type", values="r")
        .cov()
        .to_numpy()
    )
    shared = (covariance.sum() - covariance.trace()) / 2 / covariance.trace()
    assert found.assumed["correlation_within_a_person"][0] == pytest.approx(max(shared, 0))
    ran = sortal("power", folder, "--from", folder, "--n", 8, "--simulations", 20)
    assert "ANOVA of ttc" in ran.out


def power_of_t(df, noncentrality):
    critical = stats.t.isf(0.025, df)
    return stats.nct.sf(critical, df, noncentrality) + stats.nct.sf(critical, df, -noncentrality)


def declared_power(folder, cells, **options):
    options = {"sizes": [12], "simulations": 1000, "jobs": 1} | options
    table = power(folder, cells=cells, **options).power
    return table[table["analysis"].str.startswith("Declared")].set_index("analysis")


def test_each_declared_test_has_the_power_of_the_noncentral_t(tmp_path):
    tests = [
        {"measure": "rt", "contrast": {"pattern": "prototype"}, "versus": {"pattern": "new high"}},
        {"measure": "rt", "where": {"variability": "low"}, "against": 1},
        {"measure": "rt", "where": {"pattern": "new high"}, "effect": "variability"},
    ]
    cells = {
        **{f"test1:{group},prototype": (1.0, 0.4) for group in ("low", "high")},
        **{f"test1:{group},new high": (1.15, 0.4) for group in ("low", "high")},
        "test2": (1.2, 0.3),
        "test3:low": (1.0, 0.3),
        "test3:high": (1.3, 0.3),
    }
    folder = study_from("dots", tmp_path, {"analysis.tests": tests, "phases.0.criterion": None})
    found = declared_power(folder, cells, correlation=0.6)
    exact = [
        power_of_t(22, 0.15 / (0.4 * (2 * (1 - 0.6) / 24) ** 0.5)),
        power_of_t(11, 0.2 / (0.3 / 12**0.5)),
        power_of_t(22, 0.3 / (0.3 * (2 / 12) ** 0.5)),
    ]
    assert found["power"].tolist() == pytest.approx(exact, abs=0.045)  # three standard errors
    assert found["total"].tolist() == [24, 12, 24]


def test_a_simulated_test_is_the_report_s():
    factors = {"a": ["1", "2"], "b": ["x", "y", "z"]}
    assumed = AssumedCells(factors, [*range(6)], [3] * 6, None, [], False, ["b"], 0.5, False)
    cells = assumed.cells_of(assumed.sample(5, np.random.default_rng(0)))
    one = {"a": "1", "b": "y"}
    for settings, row in (
        ({"contrast": one}, difference(cells, one, None)),
        ({"contrast": {"b": "x"}, "versus": {"b": "z"}}, difference(cells, {"b": "x"}, {"b": "z"})),
        ({"against": 2}, against(cells, 2)),
    ):
        found = SimulatedTest("", DeclaredTest(measure="rt", **settings), 2).p_value(cells)
        assert [*found.values()] == pytest.approx([row["p"]])


def test_a_test_of_some_conditions_takes_their_cells(tmp_path):
    test = {"measure": "accuracy", "where": {"delay": "delayed"}, "effect": "structure"}
    folder = study_from("bounds", tmp_path, {"analysis.tests": [test]})
    cells = {
        "rule-based,immediate": (0.9, 0.02),
        "rule-based,delayed": (0.55, 0.05),
        "information-integration,immediate": (0.6, 0.02),
        "information-integration,delayed": (0.5, 0.05),
    }
    found = declared_power(folder, cells, measure="accuracy", simulations=500)
    assert found["power"].item() == pytest.approx(power_of_t(22, 6**0.5), abs=0.065)


@pytest.mark.parametrize("changes", [{}, {"analysis.tests": []}])
def test_one_condition_is_tested_against_chance(tmp_path, changes):
    folder, cells = study_from("weather", tmp_path, changes), {"everyone": (0.53, 0.05)}
    found = power(folder, cells=cells, measure="accuracy", sizes=[12], jobs=1).power
    assert found["effect"].item() == "against 0.5"
    assert found["power"].item() == pytest.approx(power_of_t(11, 0.6 * 12**0.5), abs=0.048)


def test_the_sheet_says_what_an_uncovered_test_needs(tmp_path):
    folder = study_from("base-rate", tmp_path)
    found = power(folder, cells={"test1": (0.65, 0.2)}, sizes=[8], simulations=20, jobs=1)
    assert found.power[["analysis", "effect"]].to_numpy().tolist() == [
        ["Declared test 1 (response)", "against 0.5"]
    ]
    sheet = found.report.read_text(encoding="utf-8")
    assert "Declared test 2 has no power estimate" in sheet
    assert "test2=MEAN,SD" in sheet
    of_both = power(
        folder,
        cells={"everyone": (0.6, 0.2)},
        measure="accuracy",
        sizes=[8],
        simulations=20,
        jobs=1,
    )
    assert of_both.power["analysis"].tolist() == [
        "t test of accuracy"
    ]  # one cell is not two scores
    for cells, message in (
        ({"test3": (0.6, 0.2)}, "not declared"),
        ({"test1:a": (0.6, 0.2), "test1:b": (0.6, 0.2)}, "not the ones that it needs"),
    ):
        with pytest.raises(SortalError, match=message):
            power(folder, cells=cells, measure="accuracy", jobs=1)
