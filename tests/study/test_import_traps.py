"""Layouts of lab programs in which trials are easily lost, doubled or misread. All are made up."""

import shlex

import pandas as pd
import pytest
from helpers import log_of, snapshot
from sortal.analysis import fit
from sortal.study import SortalError, import_files

FLAGS = {"participant": "id", "label": "corrAns", "response": "response", "nominal": "cue"}


def trials(who="007", count=20):
    return [{"id": who, "cue": n % 2, "corrAns": "fj"[n % 2], "n": n} for n in range(count)]


def saved(folder, rows):
    pd.DataFrame(rows, dtype=object).to_csv(folder / "in.csv", index=False)
    return folder / "in.csv"


def imported(folder, rows, **flags):
    return import_files(folder / "study", [saved(folder, rows)], **FLAGS | flags)


def as_proposed(folder, rows, sortal):
    proposal = sortal("import", folder / "study", saved(folder, rows), status=2).err
    sortal(*shlex.split(proposal.splitlines()[-1].replace("\\", "/"))[1:])
    return log_of(folder / "study", "007")


def two_loops():
    rows = [{"id": "007", "instr.keys": "space"}]
    for row in trials(count=40):
        key = "key_resp" if row["n"] < 30 else "key_resp_2"
        answer = "None" if row["n"] == 3 else row["corrAns"]
        rows.append(row | {f"{key}.keys": answer, f"loop.{key}.keys": answer, f"{key}.rt": 0.5})
    return rows


def test_the_proposal_keeps_builders_time_outs_and_second_loop(tmp_path, sortal):
    log = as_proposed(tmp_path, two_loops(), sortal)
    assert [row["correct"] for row in log] == list("1110" + "1" * 36)
    assert log[-1]["rt"] == "0.5"


def test_answers_in_another_column_are_missed_aloud(tmp_path):
    account = imported(tmp_path, two_loops(), response="key_resp.keys", keep="corrAns")
    assert "10 trials running have no response" in " ".join(account.warnings)


def test_columns_that_are_joined_must_not_disagree(tmp_path):
    rows = [row | {"a": "f", "b": "j"} for row in trials()]
    with pytest.raises(SortalError, match="line 2, column 'b'"):
        imported(tmp_path, rows, response="a,b")
    assert "no column 'c'" in " ".join(imported(tmp_path, rows, response="a,c").warnings)


def screens():
    rows = []
    for row in trials():
        late = row["n"] % 10 == 0
        ending = (
            {"Zone": "timer", "Timed Out": 1}
            if late
            else {"Zone": "keys", "response": "fj"[row["n"] % 3 == 0]}
        )
        rows += [row | {"Zone": "fixation"}, row | {"Attempt": 1} | ending]
    return rows


def test_the_proposal_keeps_rows_marked_as_timed_out(tmp_path, sortal):
    assert len(as_proposed(tmp_path, screens(), sortal)) == 20


@pytest.mark.parametrize(("keep", "warned"), [("Zone=keys", True), ("Attempt", False)])
def test_skipping_time_outs_is_warned_of(tmp_path, keep, warned):
    assert ("time-outs" in " ".join(imported(tmp_path, screens(), keep=keep).warnings)) == warned


@pytest.mark.parametrize("untimed", ["", 0])
def test_a_time_out_is_a_miss_and_has_no_say_in_the_median(tmp_path, untimed):
    outcomes = [(1, 1.0), (0, 3.0), (0, untimed), (0, untimed)]
    rows = [row | {"ok": ok, "rt": rt} for row, (ok, rt) in zip(trials(), outcomes, strict=False)]
    imported(tmp_path, rows, response=None, correct="ok", rt="rt")
    assert [row["response"] for row in log_of(tmp_path / "study", "007")] == ["f", "f", "", ""]
    assert fit(tmp_path / "study", ["guess"], jobs=1).participants["median_rt"].item() == 2


def test_one_groups_inverted_keys_are_noticed(tmp_path):
    rows = [row | {"response": row["corrAns"]} for row in trials("a", 40)]
    rows += [row | {"response": "jf"[row["cue"]]} for row in trials("b", 40)]
    assert "far below chance for b." in " ".join(imported(tmp_path, rows).warnings)


def test_ids_that_lost_their_zeros_bring_nobody_in_twice(tmp_path, sortal):
    def person(who, answer="f"):
        return [row | {"response": answer} for row in trials(who)]

    imported(tmp_path, person("007") + person("008"))
    sortal("withdraw", tmp_path / "study", "008", "--yes")
    before = snapshot(tmp_path / "study")
    for bare in "78":
        with pytest.raises(SortalError, match=f"seems to be '00{bare}'"):
            imported(tmp_path, person(bare))
    assert snapshot(tmp_path / "study") == before
    assert "look alike" in " ".join(imported(tmp_path, person("7", "j")).warnings)


@pytest.mark.parametrize(("first", "second"), [("cp1252", "cp1257"), ("cp1257", "cp1252")])
def test_an_id_read_in_another_encoding_brings_nobody_in_twice(tmp_path, sortal, first, second):
    def read_as(encoding, answer="grün", **flags):
        rows = [row | {"corrAns": ["grün", "blå"][row["cue"]]} for row in trials("Zoë")]
        path = tmp_path / "in.csv"
        pd.DataFrame(rows).assign(response=answer).to_csv(path, index=False, encoding="cp1252")
        return import_files(tmp_path / "study", [path], encoding=encoding, **FLAGS | flags)

    (known,) = read_as(first).added
    before = snapshot(tmp_path / "study")
    with pytest.raises(SortalError, match=f"seems to be '{known}'.*wrong encoding"):
        read_as(second)
    assert snapshot(tmp_path / "study") == before
    account = read_as(second, answer="blå", dry_run=True)
    assert f"and the study's '{known}' look alike" in " ".join(account.warnings)
    sortal("withdraw", tmp_path / "study", known, "--yes")
    with pytest.raises(SortalError, match=f"seems to be '{known}'"):
        read_as(second, answer="blå")


def test_the_same_responses_under_any_other_id_are_warned_of(tmp_path):
    def person(who, rt=0.5):
        return [row | {"response": "f", "rt": rt} for row in trials(who)]

    imported(tmp_path, person("Zoë"), rt="rt")
    (warning,) = imported(tmp_path, person("Zoe") + person("Ann", rt=0.6)).warnings
    assert warning.startswith("'Zoe' and the study's 'Zoë' have the same responses")


def test_a_damaged_log_keeps_no_newcomer_out(tmp_path):
    imported(tmp_path, [row | {"response": "f"} for row in trials("a")])
    (tmp_path / "study" / "data" / "subject-a_data.csv").write_bytes(b"")
    assert imported(tmp_path, [row | {"response": "j"} for row in trials("b")]).added == ["b"]


def test_problems_are_put_in_order_too(tmp_path):
    rows = [
        row | {"response": "f", "session": session, "type": name}
        for session, name in ((2, "late"), (1, "early"))
        for row in trials(count=2)
    ]
    imported(tmp_path, rows, problem="type", order="session,n")
    assert [row["type"] for row in log_of(tmp_path / "study", "007")] == ["early"] * 2 + [
        "late"
    ] * 2
