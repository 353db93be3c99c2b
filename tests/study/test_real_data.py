"""Other people's data, with the counts and figures that are known for it."""

import pandas as pd
import pytest
from helpers import documented_command, real_data
from sortal.analysis import fit, predict, report, report_tables
from sortal.study import SortalError, import_files, load


@pytest.fixture
def documented(tmp_path, sortal, monkeypatch):
    """Imports a data set by the command in the docs."""

    def run(name):
        monkeypatch.chdir(real_data("."))
        said = sortal(
            "import",
            tmp_path / name,
            *documented_command("importing.md", f"sortal import {name} ")[3:],
        )
        return tmp_path / name, said.out

    return run


def logs(folder):
    return pd.concat(
        pd.read_csv(path, dtype={"participant": str}) for path in (folder / "data").glob("*.csv")
    )


@pytest.mark.slow
def test_rehder_and_hoffman(documented, blank_figures):
    folder, _ = documented("rehder")
    results = fit(folder, ["guess"])
    people = results.participants.set_index("participant")
    learners = people.query("status == 'learner'").groupby("type")["ttc"]
    assert learners.size().tolist() == [18, 17, 14, 10]
    assert learners.mean().tolist() == pytest.approx([56.89, 113.88, 125.14, 144.80], abs=0.005)
    assert people.query("status == 'non-learner'")["ttc"].tolist() == [225] * 11
    stopped = people.query("status == 'stopped'")
    assert len(stopped) == 2
    assert stopped[["ttc", "efficiency"]].isna().all(axis=None)
    assert set(people.drop("24")["model_ttc"]) == {40}
    assert people.loc["24", "model_censored"]
    assert pd.isna(people.loc["24", "efficiency"])
    assert people.loc["24", "efficiency_lower_bound"] > 1
    assert results.fits["n_trials"].sum() == 8880 - 5
    assert "59 of 72 participants reached the criterion" in report(folder).read_text(
        encoding="utf-8"
    )


def test_conaway_and_kurtz(documented):
    folder, said = documented("conaway")
    assert "4,140 trials of 30 participants (accuracy 0.944)" in said
    predicted = predict(folder, "rmc", values={"inference": "gibbs"}, jobs=1)
    assert (predicted["p_0"].notna() == (predicted["trial"] > 96)).all()
    results = fit(folder, ["rmc"], values={"inference": "gibbs", "alpha": 0.72}, jobs=1)
    trials = logs(folder).merge(predicted, on=["participant", "trial"]).dropna(subset="p_1")
    by_hand = (
        trials.groupby("participant")[["p_1", "response"]].corr().iloc[::2, 1].droplevel(1) ** 2
    )
    ours = results.participants.set_index("participant")["transfer_r2"].astype(float)
    assert ours.notna().sum() > 25
    assert ours[by_hand.index].to_numpy() == pytest.approx(by_hand.to_numpy(), nan_ok=True)


@pytest.mark.slow
def test_lewandowskys_six_problems_reach_a_repeated_measures_anova(documented):
    folder, said = documented("lewandowsky")
    assert "28,496 trials of 40 participants" in said
    dataset = load(folder)
    fresh = predict(dataset, "alcove", jobs=1).groupby(["participant", "type"]).head(1)
    assert fresh["p_0"].tolist() == [0.5] * 240
    (effect,) = report_tables(fit(dataset, ["guess"], jobs=1))["accuracy_anova"].itertuples()
    assert (effect.df1, effect.df2, round(effect.F, 3)) == (5, 195, 16.432)


def test_crossley_and_colleagues(tmp_path, sortal, monkeypatch):
    monkeypatch.chdir(real_data("."))
    command = documented_command("importing.md", "sortal import crossley ")
    assert (
        "35,840 trials of 64 participants" in sortal("import", tmp_path / "study", *command[3:]).out
    )
    accuracy = logs(tmp_path / "study").groupby("condition")["correct"].mean()
    assert accuracy.to_dict() == pytest.approx(
        {"cj2cr": 0.569, "ii2cr": 0.558, "cj4cr": 0.736, "ii4cr": 0.657}, abs=0.0005
    )


def test_nosofsky_and_colleagues_trials_give_their_published_means(tmp_path):
    flags = {
        "participant": "subj",
        "label": "cat",
        "response": "resp",
        "error": "error",
        "nominal": "logstim",
        "between": "type",
    }
    account = import_files(tmp_path, [real_data("nosofsky1994.csv")], keep="cat", block=16, **flags)
    assert (account.n_trials, len(account.added), account.warnings) == (28_040, 240, [])
    errors = logs(tmp_path).query("correct == 0").groupby(["type", "block"]).size() / (40 * 16)
    published = pd.read_csv(real_data("nosofsky1994_means.csv")).set_index(["type", "block"])[
        "error"
    ]
    assert errors.reindex(published.index, fill_value=0).to_numpy() == pytest.approx(
        published.to_numpy(), abs=0.00051
    )


def psychopy(label, routine, stimulus):
    columns = {
        "response": f"{routine}.keys",
        "rt": f"{routine}.rt",
        "correct": f"{routine}.corr",
        "keep": f"{routine}.corr",
    }
    return {"participant": "participant", "label": label, "nominal": stimulus, **columns}


JSPSYCH = {
    "participant": "subject_id",
    "label": "target_location",
    "response": "response",
    "keys": "0=left,1=right",
    "correct": "correct",
}
JSPSYCH |= {"nominal": "target,foil", "rt": "rt", "rt_unit": "ms", "keep": "trial_kind=response"}


@pytest.mark.parametrize(("pattern", "count"), [("builder*", 6), ("04*", 192), ("800*", 63)])
def test_the_proposed_command_keeps_every_trial(tmp_path, sortal, pattern, count):
    (path,) = real_data("lab_files").glob(pattern)
    command = sortal("import", tmp_path / "study", path, status=2).err.splitlines()[-1]
    command = command.replace("--nominal COLUMN", "--nominal cuedCharacter")
    command = command.replace("--no-feedback COLUMN", "")
    assert f"add {count} trials" in sortal(*command.split()[1:], "--dry-run").out


@pytest.mark.parametrize(
    ("pattern", "flags", "counts", "accuracies"),
    [
        ("80*", psychopy("correct_ans", "key_resp_8", "item"), {"800": 63, "801": 63}, {}),
        (
            "*premce*",
            psychopy("corr_ans", "task_resp", "cuedCharacter"),
            {"1": 14, "4": 192, "5": 192},
            {"4": 0.562, "5": 0.604},
        ),
        ("color*", JSPSYCH, {"CAN_101": 64, "CAN_102": 64}, {}),
        ("builder*", psychopy("corrAns", "key_resp", "stim"), {"007": 6}, {"007": 0}),
    ],
)
def test_files_as_lab_programs_save_them(tmp_path, pattern, flags, counts, accuracies):
    account = import_files(tmp_path, [real_data("lab_files") / pattern], **flags)
    people = logs(tmp_path).groupby("participant")["correct"]
    assert people.size().to_dict() == counts
    assert people.mean()[list(accuracies)].to_dict() == pytest.approx(accuracies, abs=0.00051)
    assert "disagrees" not in " ".join(account.warnings)


def test_psychopys_unescaped_quote_is_refused_by_its_line(tmp_path):
    flags = {
        "participant": "participant",
        "label": "corrAns",
        "response": "resp.keys",
        "nominal": "stim",
    }
    with pytest.raises(SortalError, match="line 7: a quote"):
        import_files(tmp_path, [real_data("lab_files/coder_experimenthandler.csv")], **flags)
