"""Fits to times, recognition, ratings and inferences; simulated ones; and a model's states."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, ROOT, edit, real_data, report_text, rows_of, study_from
from scipy.stats import entropy
from sections import charts_of, findings_of, words_of
from sortal.analysis import fit, predict, recover, report_tables, simulate, simulate_dataset
from sortal.analysis.topics.fitted_responses.beliefs import correlation_beyond_practice
from sortal.study import SortalError, from_frame, load
from sortal.study.dataset import Dataset

QUICK = {"only_models": True, "jobs": 1, "starts": 1}
FIXED_GCM = "gcm:attention_weights=fixed"
CREDIT = "explained times beyond practice: surer answers were faster"


def estimates(results, parameter):
    return results.parameters.query("parameter == @parameter")["estimate"]


@pytest.fixture(scope="module")
def timed():
    return simulate_dataset("five-four", 8, model="gcm", values={"t0": 0.5, "c": 4}, jobs=1)


@pytest.mark.slow
def test_a_fit_to_times_finds_t0_and_credits_the_beliefs(timed):
    results = fit(timed, [FIXED_GCM], rt=True, **QUICK)
    assert estimates(results, "t0").median() == pytest.approx(0.5, abs=0.15)
    assert any(CREDIT in finding for finding in findings_of(results))
    quantiles = report_tables(results)["fitted_times"].query("answer == 'right'")
    assert list(quantiles["fitted"]) == pytest.approx(list(quantiles["observed"]), rel=0.12)
    right = timed.trials.query("correct == 1")
    assert quantiles["observed"].iloc[2] == pytest.approx(
        right.groupby("participant")["rt"].median().mean()
    )
    assert results.predictions[["p_A", "predicted_rt"]].notna().all(axis=None)


def test_practice_of_another_shape_is_not_taken_for_beliefs():
    rng, rows = np.random.default_rng(0), np.arange(160)
    found = [
        correlation_beyond_practice(
            rows,
            1 - 0.5 * np.exp(-rows / 15) * rng.uniform(0.7, 1, 160),
            0.4 + 2 * np.exp(-rows / 20) + rng.lognormal(-1, 0.4, 160),
        )
        for _ in range(200)
    ]
    assert abs(np.mean(found)) < 0.02


@pytest.mark.slow
def test_real_times_are_fitted_as_slower_beside_the_boundary():
    trials = pd.read_csv(real_data("garner.csv")).query("participant == 101 and trial <= 120")
    flags = {"participant": "participant", "label": "category", "response": "response"}
    flags |= {"continuous": "saturation,brightness", "rt": "rt_ms", "rt_unit": "ms"}
    results = fit(from_frame(trials, transfer_by="item", **flags), ["gcm"], rt=True, **QUICK)
    items = report_tables(results)["fitted_rt_items"].set_index("item")
    beside, further = items.loc[["6", "7"]], items.drop(["6", "7"])
    for column in ("observed", "fitted"):
        assert beside[column].min() > further[column].max() + 0.03


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
def test_a_released_model_file_is_fitted_with_times_and_reported_unrun(tmp_path, sortal):
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    code = re.search(r"```python prototype.py\n(.*?)```", page, re.DOTALL)[1]
    # Names that an older file was free to use.
    code += "\n    def similarity(self, a, b): ...\n    def states(self): ...\n"
    (file := tmp_path / "mine.py").write_text(code, encoding="utf-8")
    simulate(study := study_from("custom", tmp_path / "study"), 2, model=str(file), jobs=1)
    sortal("fit", study, "--model", file, "--observer", file, "--rt", "--set", "rt_noise=0.3")
    assert "t0" in {row["parameter"] for row in rows_of(study / "results" / "parameters.csv")}
    printed = sortal("predict", study, "--model", file, "--fitted").out
    saved = pd.read_csv(study / "results" / "predictions.csv")
    assert pd.read_csv(io.StringIO(printed)).iloc[:, 2].tolist() == saved.iloc[:, 3].tolist()
    assert (
        "no similarity"
        in sortal("fit", study, "--model", file, "--also", "typicality", status=2).err
    )
    file.unlink()
    assert "failed" not in sortal("report", study).err
    assert "linear ballistic accumulators" in report_text(study / "results" / "report.html")


def test_one_set_of_parameters_serves_choices_and_recognition():
    data = simulate_dataset("recognition", 6, model="gcm", values={"c": 12}, jobs=1)
    results = fit(data, [FIXED_GCM, "guess"], also="recognition", **QUICK)
    assert set(results.fits["n_trials"]) == {96 + 2 * 24}
    # Recognition comes last, and only its own last quarter is held out.
    assert set(results.fits["n_held_out"]) == {(96 + 24) // 4 + 24 // 4}
    assert results.fits.groupby("model")["n_free"].first().to_dict() == {FIXED_GCM: 5, "guess": 2}
    rows = results.predictions.query("model == @FIXED_GCM and participant == 'sim001'")
    tested = rows[rows["phase"] == "test"]
    p_old = tested["predicted_recognition"]
    of_choices = np.log(rows["p_A"].where(rows["response"] == "A", rows["p_B"])).sum()
    of_judgements = np.log(p_old.where(tested["second_response"] == "old", 1 - p_old)).sum()
    assert results.fits["log_likelihood"][0] == pytest.approx(of_choices + of_judgements)
    items = report_tables(results)["fitted_recognition_items"].set_index("item")
    assert items["observed"]["old"] > items["observed"]["new"] + 0.4
    assert list(items["fitted"]) == pytest.approx(list(items["observed"]), abs=0.25)


def test_simulated_ratings_follow_similarity_and_are_fitted(timed):
    rated = timed.trials.query("phase == 'transfer' and response == 'A'")
    means = rated["rating"].astype(float).groupby(rated["item"]).mean()
    assert means["T3"] > means["T2"] + 0.5  # A's prototype, and an item that is far from it
    results = fit(timed, [FIXED_GCM], also=["typicality"], **QUICK)
    assert estimates(results, "rating_slope").median() == pytest.approx(0.3, abs=0.15)
    assert "fitted_typicality_items" in charts_of(results)


@pytest.mark.parametrize("is_taught", [True, False])
def test_a_model_answers_a_second_task_of_recognition_only_if_it_stored_the_old_items(
    tmp_path, is_taught
):
    """This model calls everything old. Items that were met without a label go to a simple rule."""
    training = {"kind": "classification", "feedback_share": 1 if is_taught else 0.5}
    changes = {"phases.0.max_trials": 12, "phases.0.trial": training}
    study = study_from("recognition", tmp_path / "study", changes)
    values = {"old_bias": 30, "lapse": 0}
    answers = simulate_dataset(study, 2, model="gcm", values=values, jobs=1).trials
    assert ("new" not in set(answers["second_response"])) == is_taught


def test_a_study_of_inference_alone_can_be_fitted(tmp_path):
    changes = {"phases.0.trial": "inference", "phases.0.criterion": None, "phases.0.max_trials": 45}
    changes |= {"phases.0.instructions": "Choose.", "timing.item_with_feedback": True}
    data = simulate_dataset(study_from("five-four", tmp_path / "study", changes), 3, jobs=1)
    data = data.filter(trials="phase == 'training'")
    results = fit(data, ["observer", "guess"], also=["inference"], **QUICK)
    assert results.fits.query("model == 'guess'")["log_likelihood"].tolist() == pytest.approx(
        [45 * np.log(0.5)] * 3
    )
    assert results.comparison["log_likelihood"].max() > 3 * 45 * np.log(0.5) + 5
    assert "inferred in proportion" in words_of(results)


def test_recovery_draws_the_other_responses_too(tmp_path):
    found = recover(study_from("custom", tmp_path / "study"), ["guess"], n=8, rt=True, jobs=1)
    correlations = found.parameters.set_index("parameter")["rank_correlation"]
    assert correlations["rt_threshold"] > 0.5 and "--rt" in found.notes[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"also": ["recognition"]}, "no old/new judgements to fit"),
        ({"also": ["typicallity"]}, "Did you mean 'typicality'"),
        ({"also": ["typicality"], "on": "training"}, "no typicality ratings to fit in training"),
        ({"also": ["typicality"], "models": ["alcove"]}, "These do: observer"),
        ({"values": {"t0": 0.2}}, "It comes with --rt"),
        ({"rt": True, "every": 20}, "choices alone"),
    ],
)
def test_what_cannot_be_fitted_is_refused(timed, options, cause):
    with pytest.raises(SortalError, match=cause):
        fit(timed, **{"models": ["gcm"]} | options)


def test_choices_without_a_time_are_counted_and_all_without_is_refused(timed):
    def untimed(count):
        session = timed.sessions[0]
        blank = [replace(response, rt=None) for response in session.responses[:count]]
        responses = [*blank, *session.responses[count:]]
        return Dataset.of(timed.design, [replace(session, responses=responses)])

    assert "leave out 3 choices without a time" in words_of(
        fit(untimed(3), ["guess"], rt=True, **QUICK)
    )
    with pytest.raises(SortalError, match="no times to fit"):
        fit(untimed(1000), ["guess"], rt=True)


def test_simulated_choices_are_those_of_the_release_and_come_in_time(tmp_path):
    """Times and ratings are drawn apart from choices. fe74c00 gave these choices."""
    study = study_from("five-four", tmp_path / "study")
    recorded = (REFERENCE / "choices-fe74c00.txt").read_text(encoding="utf-8").split()
    later = {"name": "again", "feedback": True, "block": 9, "max_trials": 18}
    with (study / "study.toml").open("a", encoding="utf-8") as file:
        file.write("\n[[phases]]\n" + "\n".join(f"{k} = {v!r}".lower() for k, v in later.items()))
    items = (
        (study / "items.csv").read_text(encoding="utf-8").replace("training|", "training|again|")
    )
    (study / "items.csv").write_text(items, encoding="utf-8")
    trials = simulate_dataset(edit(study, {"timing.deadline": 1.2}), 4, seed=5, jobs=1).trials
    assert trials.groupby("participant")["response"].sum().tolist() == recorded
    assert trials["rt"].between(0, 1.2).all()


def test_states_are_the_errors_entropy_and_attention_behind_the_predictions():
    data = simulate_dataset("shj", 6, model="alcove", jobs=1).filter(people="type == 'I'")
    table = predict(data, "alcove", values={"lambda_a": 0.05}, states=True, jobs=1)
    right = table["p_A"].where(table["label"] == "A", table["p_B"])
    assert list(table["prediction_error"]) == pytest.approx(list(1 - right))
    assert table["entropy"].to_numpy() == pytest.approx(entropy(table[["p_A", "p_B"]].T, base=2))
    attention = table.filter(like="attention_")
    assert list(attention.iloc[0]) == pytest.approx([1 / 3] * 3)
    assert attention.iloc[-1].idxmax() == "attention_d1"
    clusters = predict(data, "sustain", states=True, jobs=1)["n_clusters"]
    assert list(clusters[:2]) == [0, 1] and set(clusters.diff().dropna()) == {0, 1}
    for model in ("exit", "atrium", "gcm"):
        assert "attention_d3" in predict(data, model, states=True, jobs=1)

    results = fit(data, ["alcove", "guess"], **QUICK)
    fitted = predict(data, "alcove", states=True, fitted=True, jobs=1).filter(like="attention_")
    (panel,) = charts_of(fit(data, ["alcove"], only_models=True, jobs=1))["attention_1"]["panels"]
    size = len(fitted) // len(panel["series"][0]["y"])
    shares = (fitted["attention_d1"] / fitted.sum(axis=1)).groupby(fitted.index // size).mean()
    assert panel["series"][0]["y"] == pytest.approx(list(shares))
    assert "attention_1" in report_tables(results)


def test_a_design_with_no_participants_has_predictions(tmp_path, sortal):
    study = study_from("shj", tmp_path / "study")
    table = pd.read_csv(io.StringIO(sortal("predict", study, "--model", "observer").out))
    assert list(table.columns[:4]) == ["participant", "trial", "p_A", "p_B"]
    right = table["p_A"].where(table["label"] == "A", table["p_B"]).groupby(table["type"]).mean()
    assert right["I"] > right["II"] > right["VI"] > 0.8
    assert "response" not in table and not list((study / "data").glob("*.csv"))
    with pytest.raises(SortalError):
        load(study)
