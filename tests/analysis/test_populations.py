"""Fits to more or less than one person's session, and what may be concluded from them."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import edit, report_text, snapshot, study_from, text_of
from sortal.analysis import fit, recover, report, report_figures, report_tables, simulate
from sortal.analysis.commands.recover import saved_recovery
from sortal.analysis.planning.recovery_section import recovery_section
from sortal.modeling.setups import Setup
from sortal.study import SortalError, from_frame, import_files
from sortal.study.storage.folder import Study

pytestmark = pytest.mark.usefixtures("blank_figures")

ROLES = {"participant": "id", "label": "label", "response": "answer", "nominal": "a,b"}
AGES = {f"{number:02}": 20 + 7 * number % 50 for number in range(16)}


def biased_trials():
    """The chance of answering B is higher in one group, and rises with age."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"id": who, "group": "xy"[int(who) % 2], "a": trial % 2, "b": trial // 2 % 2}
        | {"label": "AB"[trial % 2], "source": "simulated"}
        | {"answer": "AB"[int(rng.random() < 0.1 + 0.3 * (int(who) % 2) + (age - 20) / 120)]}
        for who, age in AGES.items()
        for trial in range(100)
    )


@pytest.fixture(scope="module")
def biased():
    facts = pd.DataFrame({"participant": list(AGES), "age": list(AGES.values())})
    facts = facts.assign(hand=["left", "left", "right", "right"] * 4, twice=2 * facts["age"])
    return from_frame(biased_trials(), between="group", **ROLES).with_covariates(facts)


def quick_fit(dataset, models=("guess",), **options):
    return fit(dataset, models, only_models=True, jobs=1, **options)


def test_factors_and_covariates_go_on_the_populations_means(biased):
    results = quick_fit(biased, hierarchical=True, by="group,age,hand")
    terms = results.population.set_index("term")
    group, age, hand = (
        terms.filter(like=name, axis=0).iloc[0]
        for name in ("group: y - x", "age", "hand: right - left")
    )
    shares = biased.trials.assign(b=lambda t: t["response"] == "B").groupby("group")["b"].mean()
    assert (
        0 < group["low"] < np.diff(np.log10(shares / (1 - shares)))[0] + 0.1 < group["high"] + 0.2
    )
    assert age["low"] > 0
    assert hand["low"] < 0 < hand["high"]
    people = results.parameters
    assert people["posterior"].between(people["posterior_low"], people["posterior_high"]).all()
    assert np.log(people["posterior"]).corr(np.log(people["estimate"])) > 0.9
    assert report_tables(results)["population_1_tests"].query("p_holm < 0.05")[
        "effect"
    ].tolist() == ["group", "age"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "group"}, "Add --hierarchical or --pooled"),
        ({"hierarchical": True, "by": "gruop"}, "Did you mean 'group'"),
        ({"hierarchical": True, "by": "age,twice"}, "cannot be told apart"),
        ({"pooled": True, "by": "age"}, "which is a number"),
        ({"every": 0}, "--every 4 or more"),
        ({"on": "practice"}, "Choose from: training, transfer, both"),
        ({"on": "phase:transfer"}, "Nobody has a transfer response"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(biased, options, message):
    with pytest.raises(SortalError, match=message):
        quick_fit(biased, **options)


def test_a_person_with_no_covariate_is_named(biased):
    facts = pd.DataFrame({"participant": [int(who) for who in AGES], "age": list(AGES.values())})
    with pytest.raises(SortalError, match=r"no row for 00, 01.*leading zeros"):
        quick_fit(biased.with_covariates(facts), hierarchical=True, by="age")


def test_a_pooled_bias_is_the_groups_odds(biased):
    pooled = quick_fit(biased, pooled=True, by="group").pooled.set_index("group")
    for group, trials in biased.trials.groupby("group"):
        counts = trials["response"].value_counts()
        assert json.loads(pooled["parameters"][group])["bias_B"] == pytest.approx(
            counts["B"] / counts["A"], rel=1e-3
        )
        assert pooled["log_likelihood"][group] == pytest.approx(counts @ np.log(counts / 800))
    assert pooled["n_people"].tolist() == [8, 8]


def test_each_stretch_is_fitted_alone_and_a_dimension_is_counted():
    rng = np.random.default_rng(1)
    cues = rng.integers(2, size=(6, 90, 2))
    trials = pd.DataFrame(
        {
            "id": who,
            "a": a,
            "b": b,
            "label": a,
            "answer": None if trial == 5 else a if trial < 40 else b,
        }
        for who, items in enumerate(cues)
        for trial, (a, b) in enumerate(items)
    )
    dataset = from_frame(trials, **ROLES)
    results = quick_fit(dataset, ["rule", "guess"], every=40)
    rule = results.stretches.query("model == 'rule'")
    assert rule[["first_trial", "last_trial", "n_trials"]][:3].to_numpy().tolist() == [
        [1, 40, 39],
        [41, 80, 40],
        [81, 90, 10],
    ]
    assert [json.loads(values)["dimension"] for values in rule["parameters"]] == [1, 2, 2] * 6
    assert rule["note"].str.contains("Few responses").tolist() == [False, False, True] * 6
    assert "stretches" in report_figures(results)

    early = quick_fit(dataset.filter(trials="trial <= 40"), ["rule"], hierarchical=True)
    tables = report_tables(early)
    assert tables["parameters_1_counts"][["value", "people"]].to_numpy().tolist() == [["a", 6]]
    assert "dimension" not in set(tables["parameters_1"]["parameter"])
    assert early.population.query("parameter == 'dimension'")[
        ["term", "estimate"]
    ].to_numpy().tolist() == [["people with a", 6]]


def test_any_phase_can_be_fitted(tmp_path):
    phase = {"feedback": True, "max_trials": 16}
    phases = [{"name": "training", **phase}, {"name": "again", **phase, "max_trials": 24}]
    folder = study_from("shj", tmp_path, {"phases": phases})
    simulate(folder, 1, jobs=1)
    counts = {
        on: quick_fit(folder, on=on).fits["n_trials"][0]
        for on in ("training", "again", "phase:training")
    }
    assert counts == {"training": 40, "again": 24, "phase:training": 16}


@pytest.mark.slow
def test_only_the_named_models_run_in_the_fit_and_in_the_report(simulated, tmp_path, monkeypatch):
    folder, ran = simulated("partitioning", tmp_path / "study"), set()
    beliefs = Setup.beliefs
    monkeypatch.setattr(
        Setup, "beliefs", lambda self, *rest: ran.add(self.name) or beliefs(self, *rest)
    )
    people = quick_fit(folder).participants
    page = report_text(report(folder, jobs=1))
    assert ran == {"guess"}
    assert people["ttc"].notna().all() and people["model_ttc"].isna().all()
    assert "Use of the context" in page and "responses to the transfer items. " in page


OWN_MODEL = """
import numpy as np
from sortal.modeling import Model, Parameter

class Coin(Model):
    name = "coin"
    parameters = [Parameter("odds", 1, (0.02, 50), log=True)]

    def predict(self, trials, values, seed):
        return np.tile([1, values["odds"]], (len(trials), 1)) / (1 + values["odds"])
"""


@pytest.mark.slow
def test_own_and_sampled_models_on_any_number_of_jobs_and_through_an_export(
    tmp_path, sortal, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    people = list(AGES)[:6]
    biased_trials().query("id in @people").to_csv("trials.csv", index=False)
    (tmp_path / "coin.py").write_text(OWN_MODEL, encoding="utf-8")
    flags = (
        "--model coin.py:lapse=0 --model guess --model rmc:particles=4:chains=2 --only-models "
        "--hierarchical --by age"
    )
    for jobs in ("1", "2"):
        import_files(jobs, ["trials.csv"], between="group", **ROLES)
        rows = "".join(f"{who};{AGES[who]}\n" for who in people)
        (tmp_path / jobs / "covariates.csv").write_text(
            f"participant;age\n{rows}", encoding="utf-8"
        )
        sortal("fit", jobs, *flags.split(), "--jobs", jobs)
    assert snapshot(tmp_path / "1" / "results") == snapshot(tmp_path / "2" / "results")
    evidence = pd.read_csv("1/results/comparison.csv").set_index("model")["log_evidence"]
    assert evidence["coin:lapse=0"] == pytest.approx(evidence["guess"], abs=1e-6)
    assert evidence["rmc:particles=4:chains=2"] < evidence["guess"] - 20
    assert "does not tell" in text_of(report("1", jobs=1))
    sortal("export", "1", "out", "--jobs", 1)
    ours, theirs = (
        pd.read_csv(f"{study}/results/population.csv").query("model == 'guess'")
        for study in ("1", "out")
    )
    assert theirs["estimate"].tolist() == ours["estimate"].tolist()


@pytest.mark.slow
def test_recovery_covers_the_population_fit(tmp_path):
    folder = edit(
        study_from("shj", tmp_path), {"phases.0.criterion": None, "phases.0.max_trials": 96}
    )
    found = recover(folder, ["guess", "observer"], n=12, hierarchical=True, jobs=1)
    best = found.evidence.query("behind_the_best == 0")
    assert best["model"].tolist() == best["true_model"].tolist() == ["guess", "observer"]
    assert found.parameters["posterior_rank_correlation"][0] > 0.8
    shown = recovery_section(saved_recovery(Study(folder))).blocks[-1]
    assert shown.name == "recovery_evidence"
    pd.testing.assert_frame_equal(shown.frame, found.evidence)
