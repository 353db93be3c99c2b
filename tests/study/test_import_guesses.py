"""What a column means is guessed from its data, and a mapping that makes no sense is doubted."""

import shlex

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE
from sortal.study import SortalError, import_files

FILES = REFERENCE / "imports"
ROLES = {"participant": "subject", "label": "category", "response": "response"}


def simulated(seed=0, n_people=4, n=48):
    """People who learn that d1 decides the label, and what else their program logged."""
    rng, size = np.random.default_rng(seed), n_people * n
    item = np.concatenate([rng.permutation(8) for _ in range(size // 8)])
    label = np.where(item & 1, "A", "B")
    is_right = rng.random(size) < 0.8
    response = np.where(is_right == (label == "A"), "A", "B")
    return pd.DataFrame(
        {"subject": np.repeat(np.arange(n_people), n), "trial": np.tile(np.arange(n), n_people)}
        | {"stimulus": item, "d1": item & 1, "d2": item >> 1 & 1, "d3": item >> 2}
        | {"category": label, "response": response, "correct": is_right.astype(int)}
        | {
            "wait": rng.lognormal(6.5, 0.6, size).round(1),
            "side": rng.choice(["left", "right"], size),
            "points": np.where(is_right, 10, -5),
            "finger": np.where(response == "A", "index", "thumb"),
            "clock": rng.uniform(1, 3, size).cumsum().round(2),
        }
    )


def saved(folder, table):
    table.to_csv(folder / "in.csv", index=False)
    return folder / "in.csv"


def proposal(folder, path):
    with pytest.raises(SortalError) as refusal:
        import_files(folder / "study", [path])
    return str(refusal.value)


def proposed(folder, path):
    words = shlex.split(proposal(folder, path).splitlines()[-1])
    return dict(zip(words[4::2], words[5::2], strict=True))


def test_a_proposal_has_the_right_columns_or_a_blank(tmp_path):
    """Columns are dropped, shuffled and given meaningless names, at random."""
    n_complete = 0
    for seed in range(40):
        rng, table = np.random.default_rng(seed), simulated(seed)
        extras = ["trial", "stimulus", "correct", "wait", "side", "points", "finger", "clock"]
        table = table.drop(columns=[name for name in extras if rng.random() < 0.4])
        names = {name: name for name in table} | {
            name: "".join(rng.choice(list("bfgjkmquvw"), 5))
            for name in ("category", "response", "correct", "d1", "d2", "d3")
            if rng.random() < 0.25
        }
        table = table[rng.permutation(table.columns)].rename(columns=names)
        flags = proposed(tmp_path, saved(tmp_path, table))
        n_complete += "COLUMN" not in flags.values()
        assert flags["--participant"] in ("subject", "COLUMN"), seed
        assert flags["--label"] in (names["category"], "COLUMN"), seed
        assert flags["--response"] in (names["response"], "COLUMN"), seed
        assert flags.get("--rt", "wait") == "wait" and "--continuous" not in flags, seed
        features = {names[name] for name in ("d1", "d2", "d3")}
        assert set(flags["--nominal"].split(",")) in (features, {"COLUMN"}), seed
    assert n_complete >= 10  # a proposal that was always blank would pass the rest


def test_the_data_tell_the_label_from_the_response_whatever_their_names(tmp_path):
    names = {"category": "soll", "response": "ist", "correct": "richtig", "wait": "dauer"}
    flags = proposed(tmp_path, saved(tmp_path, simulated().rename(columns=names)))
    assert flags == {
        **{"--participant": "subject", "--label": "soll", "--response": "ist"},
        **{"--nominal": "d1,d2,d3", "--rt": "dauer", "--rt-unit": "ms"},
    }


def test_the_right_trials_show_what_each_key_meant(tmp_path):
    table = simulated()
    table["response"] = table["response"].map({"A": "j", "B": "f"})
    assert proposed(tmp_path, saved(tmp_path, table))["--keys"] == "f=B,j=A"


def test_a_label_that_disagrees_with_the_accuracy_is_left_blank(tmp_path):
    table = simulated()
    table.loc[table["subject"] == 0, "correct"] ^= 1
    assert proposed(tmp_path, saved(tmp_path, table))["--label"] == "COLUMN"


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("times-as-features.csv", {"--nominal": "Feature1,Feature2", "--rt": "COLUMN"}),
        ("days", {"--participant": "subject", "--visit": "day"}),
        ("sub_n.csv", {"--participant": "sub_n"}),
    ],
)
def test_proposals_that_were_once_wrong(tmp_path, name, wanted):
    flags = proposed(tmp_path, FILES / name)
    assert wanted.items() <= flags.items() and "--continuous" not in flags


def test_an_id_that_two_groups_used_and_a_sorted_file_are_left_blank(tmp_path):
    table = simulated(n_people=12).drop(columns=["trial", "clock"])
    table["condition"] = table["subject"] % 2
    table["subject"] = table["subject"].clip(upper=10)
    flags = proposed(tmp_path, saved(tmp_path, table.sort_values("wait")))
    assert (flags["--participant"], flags["--order"]) == ("COLUMN", "COLUMN")


def test_study_trials_are_not_proposed_away(tmp_path):
    table = simulated().assign(phase=lambda table: np.where(table["trial"] < 24, "see", "say"))
    table.loc[table["phase"] == "see", ["response", "correct"]] = None, np.nan
    assert proposed(tmp_path, saved(tmp_path, table))["--keep"] == "COLUMN"


@pytest.mark.parametrize("has_fixations", [False, True])
def test_time_outs_are_not_proposed_away(tmp_path, has_fixations):
    table = simulated().assign(screen="choice").astype(object)
    table.loc[::10, ["response", "correct", "wait", "points", "finger"]] = None
    fixations = table.assign(screen="cross", response=None, correct=None, points=None)
    rows = pd.concat([fixations, table]).sort_index(kind="stable") if has_fixations else table
    keep = proposed(tmp_path, saved(tmp_path, rows)).get("--keep")
    assert keep == ("screen=choice" if has_fixations else None)


def test_gorillas_second_task_builder(tmp_path):
    table = simulated()[["subject", "d1", "category", "response"]]
    table.columns = ["Participant Private ID", "Spreadsheet: d1", "Spreadsheet: ANSWER", "Response"]
    screens = (
        table.assign(**{"Screen": "Screen 1", "Response Type": "continue", "Response": ""}),
        table.assign(**{"Screen": "Screen 2", "Response Type": "response"}),
    )
    flags = proposed(tmp_path, saved(tmp_path, pd.concat(screens).sort_index(kind="stable")))
    assert (flags["--label"], flags["--keep"]) == ("Spreadsheet: ANSWER", "Screen=Screen 2")


def test_a_proposal_says_when_it_read_only_some_files(tmp_path):
    text = simulated(n_people=1, n=8).to_csv(index=False)
    for number in range(203):
        (tmp_path / f"{number}.csv").write_text(text, encoding="utf-8")
    assert "The first 200 of 203 files have 1,600 rows" in proposal(tmp_path, tmp_path)


def test_a_wide_file_without_a_header_gets_one_blank(tmp_path):
    pd.DataFrame(np.ones((3, 617), dtype=int)).to_csv(
        tmp_path / "in.csv", index=False, header=False
    )
    said = proposal(tmp_path, tmp_path / "in.csv")
    assert said.count("COLUMN") == 1 and "key1..200" in said


@pytest.mark.parametrize(
    ("flags", "doubt"),
    [
        ({"continuous": "wait"}, "'wait' seems to be a response time"),
        ({"continuous": "clock"}, "'clock' rises through the session"),
        ({"nominal": "d1,points"}, "'points' only says whether the response was right"),
        ({"nominal": "d1,finger"}, "'finger' only says which response was given"),
    ],
)
def test_a_feature_that_behaves_like_something_else_is_doubted(tmp_path, flags, doubt):
    path = saved(tmp_path, simulated())
    (warning,) = import_files(tmp_path / "study", [path], dry_run=True, **ROLES, **flags).warnings
    assert warning.startswith(doubt)


def test_real_features_are_not_doubted(tmp_path):
    for seed in range(10):
        rng, table = np.random.default_rng(seed), simulated(seed, n_people=1 + seed % 4)
        table["length"] = rng.normal(100 + 30 * table["d1"], 15).round(1)
        table["angle"] = rng.uniform(1, 90, len(table)).round(1)
        table["pitch"] = 100 * 2 ** (table["d1"] + rng.random(len(table)) * 2)
        flags = ROLES | {"nominal": "d1,d2,stimulus", "continuous": "length,angle,pitch"}
        path = saved(tmp_path, table)
        assert import_files(tmp_path / "study", [path], dry_run=True, **flags).warnings == [], seed


def test_a_header_among_the_rows_is_a_label_that_nobody_gives(tmp_path):
    table = simulated()[["subject", "d1", "category", "response"]].astype(str)
    table.loc[50] = "Vp", "Form", "Kategorie", "Antwort"
    account = import_files(tmp_path / "study", [saved(tmp_path, table)], nominal="d1", **ROLES)
    said = " ".join(account.warnings)
    assert "'Kategorie' is the label of only 1 trial" in said and "line 52, and nobody" in said
