"""Which trials count as transfer, and when an imported session counts as cut short."""

import numpy as np
import pandas as pd
import pytest
from helpers import edit, report_text, rows_of, study_from, text_of
from sections import words_of
from sortal.analysis import anova, fit, report, report_tables, simulate
from sortal.study import import_files

FLAGS = {"participant": "id", "label": "label", "response": "answer", "nominal": "cue"}


def imported(folder, rows, **flags):
    table = pd.DataFrame(rows, columns=["id", "part", "cue", "label", "answer"])
    table.assign(source="simulated").to_csv(folder / "in.csv", index=False)
    import_files(folder / "study", [folder / "in.csv"], **FLAGS | flags)
    return folder / "study"


def with_pretest(folder):
    study_from("custom", folder, {"analysis.transfer_by": ["shape"]})
    design, items = folder / "study.toml", folder / "items.csv"
    pretest = '[[phases]]\nname = "pretest"\nfeedback = false\n\n[[phases]]'
    design.write_text(design.read_text("utf-8").replace("[[phases]]", pretest, 1), "utf-8")
    items.write_text(items.read_text("utf-8").replace("transfer,", "pretest|transfer,"), "utf-8")
    return folder


def test_a_pretest_is_analysed_apart_from_transfer(tmp_path):
    folder = with_pretest(tmp_path)
    simulate(folder, 12, model="alcove", values={"lapse": 0.3}, jobs=1)
    results = fit(folder, ["guess"], on="transfer", jobs=1)
    assert "Transfer here is the last test (transfer)" in words_of(results)
    tables = report_tables(results)
    trials = pd.concat(map(pd.read_csv, (folder / "data").glob("*.csv")))
    for phase, table in (("transfer", "transfer_1_anova"), ("pretest", "test1_1_anova")):
        own = trials[trials["phase"] == phase].assign(a=lambda rows: rows["response"] == "A")
        by_hand = anova(own, "a", between="condition", within="shape", subject="participant")
        assert tables[table]["F"].to_numpy() == pytest.approx(by_hand["F"].to_numpy())

    assert set(results.fits["n_trials"]) == {4}
    last = trials.query("phase == 'transfer'").merge(results.transfer, on=["participant", "trial"])
    for person, ours in results.participants[["participant", "transfer_r2"]].dropna().to_numpy():
        own = last[last["participant"] == person]
        assert ours == pytest.approx(np.corrcoef(own["response"] == "A", own["p_A"])[0, 1] ** 2)


def test_an_imported_pretest_is_a_phase_of_its_own(tmp_path, blank_figures):
    rows = [
        (who, part, n % 2, "AB"[n % 2], "A" if part == "pre" else "AB"[n % 2])
        for who in "xy"
        for part in ("pre", "learn", "post")
        for n in range(8)
    ]
    folder = imported(tmp_path, rows, no_feedback="part=pre,post", block=4, accuracy=1)
    assert "interleaved" not in report_text(report(folder))
    person = rows_of(folder / "results" / "participants.csv")[0]
    scores = [person[name] for name in ("accuracy_pretest", "accuracy_transfer", "ttc")]
    assert scores == ["0.5", "1.0", "4"]
    assert import_files(folder, [tmp_path / "in.csv"]).added == []


def test_a_column_added_after_the_sessions_is_explained(tmp_path, blank_figures):
    folder = study_from("custom", tmp_path, {"phases.0.max_trials": 144})
    simulate(folder, 4, jobs=1)
    items = pd.read_csv(folder / "items.csv")
    pd.concat([items, items[:1]]).assign(kind="old").to_csv(folder / "items.csv", index=False)
    edit(folder, {"analysis.transfer_by": ["kind"]})
    fit(folder, ["guess"], only_models=True)
    text = report_text(report(folder))
    assert "The logs of 4 participants have no" in text
    assert "equally often" in text
    simulate(folder, 5, jobs=1)
    assert "in fixed proportions" in text_of(report(folder, jobs=1))


def nobody_learns(folder, **flags):
    lengths = {"a": 16, "b": 16, "long": 17, "quit": 6}
    rows = [(who, "", n % 2, "AB"[n % 2], "A") for who in lengths for n in range(lengths[who])]
    return imported(folder, rows, **flags)


def statuses(folder):
    people = fit(folder, ["guess"], jobs=1).participants
    return dict(zip(people["participant"], people["status"], strict=True))


def test_a_guessed_cap_is_warned_of_and_ignores_the_excluded(tmp_path, sortal):
    folder = nobody_learns(tmp_path, block=4, accuracy=1)
    warned = sortal("fit", folder, "--model", "guess").err
    assert "the longest log, 17 trials" in warned
    assert "(2 of them at trial 16)" in warned
    sortal("exclude", folder, "long", "--reason", "A doubled row")
    assert statuses(folder) == {"a": "non-learner", "b": "non-learner", "quit": "stopped"}
    edit(folder, {"phases.0.max_trials": 16})
    assert "longest log" not in sortal("fit", folder, "--model", "guess").err


def test_the_rule_for_unfinished_sessions_covers_imported_ones(tmp_path, sortal):
    folder = edit(nobody_learns(tmp_path), {"exclude.unfinished": True})
    assert "excludes nobody" in sortal("fit", folder, "--model", "guess").err
    edit(folder, {"phases.0.max_trials": 16})
    assert statuses(folder) == dict.fromkeys(["a", "b", "long"], "complete")
    edit(folder, {"exclude.unfinished": False})
    assert statuses(folder)["quit"] == "stopped"
