"""Observation, from the design to the report."""

import json

import numpy as np
import pytest
from helpers import edit, log_of, rows_of, sit, stop_at, study_from, text_of
from lab import FRAME, QUICK, seated
from sortal.analysis import predict, simulate_dataset

OBSERVING = {"phases.0.criterion": None, "phases.0.max_trials": 8}
ITEMS = """shape,colour,size,label
circle,blue,small,A
circle,orange,small,A
triangle,blue,small,B
triangle,orange,small,B
"""


@pytest.fixture
def folder(tmp_path):
    folder = study_from("custom", tmp_path / "study", OBSERVING | {"phases.0.trial": "observation"})
    (folder / "items.csv").write_text(ITEMS, encoding="utf-8")
    return folder


@pytest.mark.usefixtures("blank_figures")
def test_it_teaches_without_asking_and_is_neither_a_miss_nor_an_error(folder, sortal):
    sit(folder, "1", at_trial=stop_at(2))
    sit(folder, "1", resume=True)
    log = log_of(folder, "1")
    said = [[row[name] for name in ("asked", "answer", "taught", "correct")] for row in log]
    assert said[:8] == [["", "", row["label"], ""] for row in log[:8]]
    assert said[8:] == [["category", row["label"], "", "1"] for row in log[8:]]
    assert json.loads(next((folder / "data").glob("*.json")).read_bytes())["format"] == 2
    sortal("report", folder, "--jobs", 1)
    (person,) = rows_of(folder / "results" / "participants.csv")
    assert (person["n_misses"], person["accuracy"], person["n_trials"]) == ("0", "1.0", "12")
    assert rows_of(folder / "results" / "fits.csv")[0]["n_trials"] == "4"
    assert "with its category for 2 s and no response" in text_of(
        folder / "results" / "report.html"
    )


def test_a_model_learns_from_it_as_from_feedback(folder):
    observed = predict(simulate_dataset(folder, 1, jobs=1), "alcove", jobs=1)
    edit(folder, {"phases.0.trial": None})
    answered = predict(simulate_dataset(folder, 1, jobs=1), "alcove", jobs=1)
    assert observed["p_A"].tolist() == answered["p_A"].tolist()
    assert observed["response"].isna().tolist() == [True] * 8 + [False] * 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"phases.0.trial": "observaton"}, "Did you mean 'observation'"),
        ({"phases.0.trial": {"kind": "observation", "duraton": 1}}, "trial.duraton: there is no"),
        ({"phases.0.trial": {"kind": "observation", "duration": 500}}, "not milliseconds"),
        ({"phases.0.feedback": False}, "Set feedback = true"),
        ({"phases.0.criterion": {"accuracy": 1.0}}, "no response to score"),
        ({"factors.answer": ["yes", "no"]}, "another column has this name"),
    ],
)
def test_mistakes_are_found_before_anyone_sits_down(folder, sortal, changes, message):
    assert message in sortal("run", edit(folder, changes), "--participant", 1, status=2).err


@pytest.mark.window
def test_the_window_shows_the_item_with_its_label_for_the_stated_time(display, folder):
    observation = {"kind": "observation", "duration": 3 * FRAME}
    edit(folder, QUICK | {"phases.0.trial": observation, "timing.fixation": 2 * FRAME})
    with seated(display, folder, "1") as seat:
        seat.begin()
        captions = []
        for _ in range(8):
            captions.append(seat.wait_for("feedback")[75:115].tobytes())
            seat.press("f", after=0)
            seat.wait_for("fixation", "text")
        seat.answer("j")
    log = log_of(folder, "1")
    assert (
        len(set(captions))
        == len({(row["taught"], ink) for row, ink in zip(log, captions, strict=False)})
        == 2
    )
    assert [row["key"] for row in log] == [""] * 8 + ["j"]
    onsets = [float(row["onset"]) for row in log[:8]]
    assert np.diff(onsets) == pytest.approx((3 + 2) * FRAME, abs=1e-3)
