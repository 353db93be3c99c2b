"""Invented files that an import once got wrong, and their right results."""

import shutil

import pandas as pd
import pytest
from helpers import REFERENCE, log_of, snapshot
from sortal.study import SortalError, import_files, load
from sortal.study.tables.reader import read_table

FILES = REFERENCE / "imports"
ROLES = {"participant": "subject", "label": "category", "response": "response", "nominal": "shape"}
BY_FILE = {"participant": "filename"}


def imported(folder, name, **flags):
    return import_files(folder / "study", [FILES / name], **ROLES | flags)


def counts(account):
    return len(account.added), account.n_trials, round(account.accuracy, 3)


def made_up(n=12):
    labels = (list("ABBAB") * n)[:n]
    return pd.DataFrame({"subject": 1, "shape": labels, "category": labels, "response": "A"})


@pytest.mark.parametrize("name", ["reordered.txt", "reordered_features.txt", "no_break.txt"])
def test_joined_files_are_read_by_each_parts_own_header(tmp_path, name):
    account = imported(tmp_path, f"joined-csv/{name}", nominal="shape,shade")
    assert (counts(account), account.warnings) == ((3, 30, 0.867), [])
    trials = load(tmp_path / "study").trials
    assert trials.groupby("shape")["label"].nunique().max() == 1


def test_each_of_jatos_results_in_csv_can_be_a_person(tmp_path):
    result = made_up().drop(columns="subject").to_csv(index=False, quoting=1).rstrip()
    (tmp_path / "results.txt").write_text(result * 3, encoding="utf-8")
    account = imported(tmp_path, tmp_path / "results.txt", participant="result")
    assert (account.added, account.n_trials) == (["1", "2", "3"], 36)


def test_cues_that_are_their_own_columns_names_make_no_header(tmp_path):
    cues = {"fever": "fever", "rash": "rash", "cough": "cough", "ache": ["ache", ""] * 6}
    pd.DataFrame(cues).join(made_up().assign(subject="p")).to_csv(tmp_path / "in.csv", index=False)
    assert imported(tmp_path, tmp_path / "in.csv", absent="ache").n_trials == 12


def test_an_object_in_a_matlab_workspace_spoils_nothing(tmp_path):
    assert counts(imported(tmp_path, "with-an-object.mat")) == (1, 30, 0.733)


def test_functions_and_models_in_an_r_workspace_spoil_nothing():
    assert read_table(FILES / "workspace.RData").columns == {
        "id": ["a", "a", "b"],
        "size": ["1", "2", "3"],
        "cat": ["A", "B", "A"],
        "z": ["-1", "0", "1"],
        "xy.1": ["1", "2", "3"],
        "xy.2": ["4", "5", "6"],
        "keys": ["['f']", "['f', 'j']", "[]"],
    }


def test_practice_keeps_its_amounts(tmp_path):
    flags = {"nominal": None, "continuous": "length", "practice": "stage=warmup"}
    imported(tmp_path, "practice-amounts.csv", **flags)
    given, study = pd.read_csv(FILES / "practice-amounts.csv"), tmp_path / "study"
    logs = pd.concat(map(pd.read_csv, sorted((study / "data").glob("*.csv"))))
    assert logs["length"].tolist() == given["length"].tolist()

    log = pd.DataFrame(log_of(study, "1"))  # as an earlier release wrote it
    log.loc[log["role"] == "practice", "length"] = ""
    log.to_csv(study / "data" / "subject-1_data.csv", index=False)
    assert imported(tmp_path, "practice-amounts.csv", **flags).added == []


def test_a_day_in_two_files_is_named(tmp_path):
    with pytest.raises(
        SortalError, match=r"'1' has day 2 in two files, at .*f1.csv.*f2.csv"
    ) as said:
        imported(tmp_path, "repeated-day", visit="day")
    assert "--visit" not in str(said.value)


def test_a_choice_that_is_never_right_can_be_kept(tmp_path):
    flags = {"rt": "rt", "rt_unit": "ms"}
    (warning,) = imported(tmp_path, "foil-response.csv", dry_run=True, **flags).warnings
    assert "--labels A,B,C" in warning
    account = imported(tmp_path, "foil-response.csv", labels="A,B,C", **flags)
    assert (counts(account)[1:], account.warnings) == ((60, 0.833), [])
    assert load(tmp_path / "study").trials["response"].notna().all()


def test_each_file_takes_its_own_table_of_items(tmp_path):
    folder = shutil.copytree(FILES / "items-per-person", tmp_path / "1")
    flags = {"nominal": None, "continuous": "neck", "item": "item"} | BY_FILE
    imported(tmp_path, folder, items=folder / "*items.csv", **flags)
    trials = load(tmp_path / "study").trials
    for who in ("p1", "p2"):
        tables = (pd.read_csv(folder / f"{who}_{part}.csv") for part in ("trials", "items"))
        expected = pd.merge(*tables, how="left")["neck"].tolist()
        assert trials["neck"][trials["participant"] == f"{who}_trials"].tolist() == expected
    shutil.copy(folder / "p1_trials.csv", folder / "p10_trials.csv")
    with pytest.raises(SortalError, match=r"p10_trials.csv needs one table of items"):
        imported(tmp_path, folder, items=folder / "*items.csv", **flags)


@pytest.mark.parametrize("late_key", ["", "A"])
def test_codes_say_right_wrong_and_too_late(tmp_path, late_key):
    table = pd.read_csv(FILES / "status-codes.csv").fillna(late_key)
    table.to_csv(tmp_path / "in.csv", index=False)
    flags = {"participant": "p", "response": "key", "correct": "status", "nominal": "size"}
    with pytest.raises(SortalError, match="--correct-codes 1,2,3"):
        import_files(tmp_path / "study", [tmp_path / "in.csv"], **flags)
    import_files(tmp_path / "study", [tmp_path / "in.csv"], correct_codes="1,2,3", **flags)
    log = log_of(tmp_path / "study", "1")
    assert [row["response"] for row in log] == ["A", "A", "B", "", "A", "B"]
    assert sum(row["correct"] == "1" for row in log) == 4


def test_long_file_names_give_ids_that_stay_apart(tmp_path):
    (tmp_path / "data").mkdir()
    for day in "12":
        made_up().to_csv(tmp_path / "data" / f"day{day}.{'x' * 70}.code.txt", index=False)
    account = imported(tmp_path, tmp_path / "data", **BY_FILE)
    assert len(account.added) == 2 and all(who.endswith("x.code") for who in account.added)
    assert imported(tmp_path, tmp_path / "data", **BY_FILE).added == []


@pytest.mark.parametrize("order", ["by column", "by trial"])
def test_a_wide_file_without_a_header_is_named_by_ranges(tmp_path, order):
    table = made_up(40)
    cells = table[["shape", "category", "response"]].to_numpy()
    row = ",".join((cells.T if order == "by column" else cells).flat)
    (tmp_path / "in.csv").write_text(f"7,{row}\n8,{row}\n", encoding="utf-8")
    names = "shape1..40,category1..40,response1..40"
    names = names if order == "by column" else "shape/category/response1..40"
    imported(tmp_path, tmp_path / "in.csv", columns=f"subject,{names}")
    assert [row["label"] for row in log_of(tmp_path / "study", "8")] == table["category"].tolist()


def test_e_dataaids_name_for_a_trials_procedure(tmp_path):
    levels = {"Procedure[Block]": "BlockProc", "Procedure[Trial]": ["TrialProc", "Rest"] * 6}
    made_up().assign(**levels).to_csv(tmp_path / "in.txt", index=False, sep="\t")
    assert imported(tmp_path, tmp_path / "in.txt", keep="Procedure=TrialProc").n_trials == 6


def test_a_phase_past_the_limit_is_refused(tmp_path):
    made_up(100_001).to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(SortalError, match="100,001 trials of training"):
        imported(tmp_path, tmp_path / "in.csv")
    assert list(snapshot(tmp_path)) == [(tmp_path / "in.csv").relative_to(tmp_path)]


def test_a_studys_own_file_in_another_encoding_gets_the_notice(tmp_path, sortal):
    sortal("new", "custom", tmp_path)
    items = pd.read_csv(tmp_path / "items.csv")
    items["item"] = [f"синий квадрат {number}" for number in items.index]
    items.to_csv(tmp_path / "items.csv", index=False, sep=";", encoding="cp1251")
    design = (tmp_path / "study.toml").read_text(encoding="utf-8")
    (tmp_path / "study.toml").write_text(f"# Żółte koło\n{design}", encoding="cp1250")
    said = sortal("simulate", tmp_path, "--n", 1, "--jobs", 1).err
    assert "study.toml was read as" in said and "items.csv was read as" in said
    assert log_of(tmp_path, "sim001")[0]["item"].startswith("синий квадрат")
