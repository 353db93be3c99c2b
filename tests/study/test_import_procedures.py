"""Keys, verdicts and codes as labs write them, and all else that a session can hold."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, text_of
from sortal.analysis import export, fit, predict, report
from sortal.study import SortalError, from_frame, import_files, load

FILES = REFERENCE / "imports"
BASIC = {"participant": "id", "label": "category", "response": "response"}
SIZE = BASIC | {"nominal": "size"}


def imported(folder, table, **flags):
    if isinstance(table, pd.DataFrame):
        table.to_csv(folder / "in.csv", index=False)
    path = FILES / table if isinstance(table, str) else folder / "in.csv"
    return import_files(folder / "study", [path], **flags), load(folder / "study")


def person(who=1, **columns):
    table = {"id": who, "size": ["small", "large"] * 6, "category": list("AB") * 6}
    return pd.DataFrame(table | {"response": list("ABBB") * 3} | columns)


@pytest.mark.parametrize("keys", ["space=A,j=B", " =A,j=B"])
def test_the_space_bar_is_a_key(tmp_path, keys):
    flags = SIZE | {"participant": "subject", "keys": keys}
    account, dataset = imported(tmp_path, "space-key-becomes-miss.csv", **flags)
    assert dataset.trials["response"].value_counts().to_dict() == {"A": 13, "B": 7}
    assert account.warnings == []


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("space", [" ", "space", "{SPACE}", "[' ']", "Spacebar"]),
        ("comma", [",", "comma", "{,}", "[',']"]),
        ("period", [".", "period"]),
        ("equals", ["=", "equal"]),
        (";", [";", "semicolon"]),
    ],
)
def test_a_key_is_known_by_its_character_or_its_name(tmp_path, name, spellings):
    pressed = np.where(person()["response"] == "B", np.resize(spellings, 12), "f")
    _, dataset = imported(tmp_path, person(response=pressed), keys=f"f=A,{name}=B", **SIZE)
    assert list(dataset.trials["response"]) == list("ABBB") * 3


@pytest.mark.parametrize("words", [("1.0", "-1.0"), ("Correct", "Incorrect"), ("+1", "−1")])
def test_verdicts(tmp_path, words):
    table = person(fb=[words[n % 4 == 2] for n in range(12)]).drop(columns="response")
    _, dataset = imported(tmp_path, table, **SIZE | {"response": None, "correct": "fb"})
    assert list(dataset.trials["response"]) == list("ABBB") * 3


def test_minus_one_beside_zero_is_unclear_until_it_is_declared(tmp_path):
    table, flags = person(ok=[1, 0, -1] * 4), SIZE | {"response": None, "correct": "ok"}
    with pytest.raises(SortalError, match="--missing -1"):
        imported(tmp_path, table, **flags)
    assert imported(tmp_path, table, missing="-1", **flags)[1].people["n_misses"].item() == 4


@pytest.mark.parametrize(
    "form", ["[{}, {}]", "[{} {}]", "({}, {})", "c({}, {})", "['{}', '{}']", "{};{}"]
)
def test_a_list_is_a_code(tmp_path, form):
    table = person(code=[form.format(n % 2, -(n % 3)) for n in range(12)])
    flags = BASIC | {"split": "code=a,b", "nominal": "a", "continuous": "b"}
    trials = imported(tmp_path, table, **flags)[1].trials
    assert (list(trials["a"]), list(trials["b"])) == (list("01") * 6, [0, -1, -2] * 4)


def test_a_likely_code_for_a_missing_value_is_warned_of(tmp_path, sortal):
    table = person(rt=[-999, *np.linspace(400, 1400, 10), 999])
    flags = SIZE | {"rt": "rt", "rt_unit": "ms"}
    said = imported(tmp_path, table, **flags)[0].warnings[0]
    assert "1 value of -999" in said and "--missing -999" in said
    times = from_frame(table, missing="-999", **flags).trials["rt"]
    assert (times.isna().sum(), times.iloc[-1]) == (1, 0.999)
    assert "-999" in sortal("anova", FILES / "999.csv", "--dv", "y", "--between", "g").err


def test_a_category_can_be_called_none(tmp_path):
    flags = {"participant": "id", "label": "cat", "response": "resp", "nominal": "pat"}
    account, dataset = imported(tmp_path, "labelNone.csv", labels="Alpha,Beta,None", **flags)
    assert (account.accuracy, account.n_without_feedback) == (1, 0)
    assert fit(dataset, ["guess"]).fits["n_trials"].item() == 24


def test_observations_teach_and_are_no_errors(tmp_path, blank_figures):
    flags = SIZE | {"rt": "rt", "rt_unit": "ms", "observed": "response=none"}
    account, dataset = imported(tmp_path, "observational-training.csv", **flags)
    assert (account.accuracy, account.warnings) == (None, [])
    assert list(dataset.people["n_misses"]) == [0, 0]
    tested = predict(dataset, "gcm").query("phase == 'transfer'")
    assert len(tested) == 32
    assert ((tested["p_A"] > 0.5) == (tested["size"] == "small")).all()
    assert "observation phase had" in text_of(report(tmp_path / "study", jobs=1))


def test_an_empty_cue_can_be_absent(tmp_path):
    flags = BASIC | {"nominal": "cue1,cue2"}
    with pytest.raises(SortalError, match="--absent cue2"):
        imported(tmp_path, "absent-cue.csv", **flags)
    account, dataset = imported(tmp_path, "absent-cue.csv", absent="cue2", **flags)
    assert dataset.design.dimensions["cue2"].values == ("absent", "B", "C")
    assert list(dataset.trials["cue2"][-3:]) == ["C", "absent", "absent"]
    assert "--cues cue1,cue2" in account.warnings[0]


def test_lists_of_cues_become_features(tmp_path):
    _, dataset = imported(tmp_path, "absent-cue.csv", cues="cue1,cue2", **BASIC)
    codes = dataset.trials[["A", "B", "C"]].sum(axis=1)
    assert list(codes) == ["110", "110", "110", "101"] * 2 + ["011", "100", "001"]
    later = pd.DataFrame(
        {"id": 2, "cue1": ["c+a", "D"], "cue2": "", "category": "rare", "response": "rare"}
    )
    with pytest.raises(SortalError, match="'D' is new"):
        imported(tmp_path, later)
    assert "".join(imported(tmp_path, later[:1])[1].trials.iloc[-1][["A", "B", "C"]]) == "101"


def whole_person(number):
    rng = np.random.default_rng(number)
    practice = {"stage": "warm-up", "size": "huge", "category": ["cat", "dog"], "response": "cat"}
    parts = [
        pd.DataFrame(practice).assign(day=1),
        person(stage="study", response="space", day=1, set="old"),
        person(stage="learn", response=rng.choice(list("AB"), 12), day=1, set="old", sure=3),
        person(
            stage="test", response=rng.choice(list("AB"), 12), day=2, set=["old", "new", "new"] * 4
        ),
        person(stage="rate", response="", day=2, sure=rng.integers(0, 100, 12), set="new"),
    ]
    facts = {"id": f"p{number}", "age": 20 + number**2, "site": "north", "source": "simulated"}
    return pd.concat(parts).assign(**facts, group=["young", "old"][number % 2])


WHOLE = SIZE | {
    "practice": "stage=warm-up",
    "observed": "stage=study",
    "no_feedback": "stage=test,rate",
    "rating": "sure",
    "visit": "day",
    "given": "group",
    "carry": "age,set",
}


def test_all_that_a_session_can_hold(tmp_path, sortal):
    table = pd.concat(map(whole_person, range(6)))
    account, dataset = imported(tmp_path, table, **WHOLE)
    assert (account.columns_left_out, account.warnings) == (["site"], [])
    trials, design = dataset.trials, dataset.design
    phases = {
        "warm-up": "practice",
        "study": "observation",
        "learn": "training",
        "test": "transfer",
    }
    assert list(trials["phase"]) == list(table["stage"].map(phases).fillna("rating"))
    assert list(trials["rating"].fillna(-1)) == list(table["sure"].fillna(-1))
    assert list(trials["set"].fillna("")) == list(table["set"].fillna(""))
    assert list(trials["visit"].astype(int)) == list(table["day"])
    assert (design.labels, design.dimensions["size"].values) == (("A", "B"), ("large", "small"))
    scored = table[table["stage"].isin(["learn", "test"])]
    accuracy = (scored["category"] == scored["response"]).groupby(scored["id"]).mean()
    assert list(dataset.people["accuracy"]) == pytest.approx(list(accuracy))
    assert list(dataset.people["age"]) == [20, 21, 24, 29, 36, 45]
    pd.testing.assert_frame_equal(from_frame(table, **WHOLE).trials, trials)

    assert imported(tmp_path, whole_person(6))[0].added == ["p6"]
    assert imported(tmp_path, table)[0].added == []
    with pytest.raises(SortalError, match="imported with --carry"):
        imported(tmp_path, whole_person(7), carry="age")
    record = next((tmp_path / "study" / "data").glob("*.json"))
    assert json.loads(record.read_bytes())["format"] == 2


@pytest.mark.slow
def test_such_a_study_reaches_a_report_and_an_export(tmp_path, blank_figures):
    imported(tmp_path, pd.concat(map(whole_person, range(6))), **WHOLE)
    fit(tmp_path / "study", ["gcm"], jobs=1)
    text = text_of(report(tmp_path / "study", jobs=1))
    assert "was not assigned" in text and "each item in rating are given in" in text
    shared = load(export(tmp_path / "study", tmp_path / "shared", keep="age", jobs=1))
    assert sorted(shared.people["age"]) == [20, 21, 24, 29, 36, 45]


def test_visits_in_files_of_their_own_are_put_in_order(tmp_path):
    for day, response in ((10, "B"), (2, "A")):
        person(response=response).to_csv(tmp_path / f"day{day}.csv", index=False)
    paths = [tmp_path / "day10.csv", tmp_path / "day2.csv"]
    import_files(tmp_path / "study", paths, visit="filename", **SIZE)
    assert list(load(tmp_path / "study").trials["response"]) == ["A"] * 12 + ["B"] * 12


def test_a_new_level_is_announced_and_goes_with_the_last_who_had_it(tmp_path, sortal):
    def predictions():
        return predict(load(study), "observer").query("participant == '1'")["p_A"].tolist()

    study, sizes = tmp_path / "study", ["small", "large", "vast"] * 4
    imported(tmp_path, person(), **SIZE)
    before, design = predictions(), (study / "study.toml").read_bytes()
    account, _ = imported(tmp_path, person(2, size=sizes))
    assert "adds 'vast' to 'size'. That changes everyone's fits" in " ".join(account.warnings)
    assert "adds" not in " ".join(imported(tmp_path, person(3, size=sizes))[0].warnings)
    assert predictions() != before
    sortal("withdraw", study, "2", "--yes")
    assert predictions() != before
    assert "size = vast" in sortal("withdraw", study, "3", "--yes").err
    assert predictions() == before
    assert (study / "study.toml").read_bytes() == design
