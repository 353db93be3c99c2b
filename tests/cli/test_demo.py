"""`sortal demo`, with a few people in each task."""

import pytest
from helpers import rows_of, sit, snapshot, study_from, text_of

SIZES = {"chips": 2, "partitioning": 1}


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
def test_the_demo_reports_both_tasks_and_adds_nobody_when_run_again(tmp_path, sortal, monkeypatch):
    monkeypatch.setattr("sortal.analysis.commands.demo._SIZES", SIZES)
    said = sortal("demo", tmp_path, "--jobs", 1)
    assert "failed" not in said.err
    assert all(f"Step {step} of 3" in said.err for step in (1, 2, 3))
    for task, size in SIZES.items():
        results = tmp_path / task / "results"
        assert str(results / "report.html") in said.out
        assert "SIMULATED" in text_of(results / "report.html")
        assert len(rows_of(results / "participants.csv")) == size
    before = snapshot(tmp_path)
    sortal("demo", tmp_path, "--jobs", 1)
    assert snapshot(tmp_path) == before


def test_the_demo_leaves_real_participants_alone(tmp_path, sortal):
    sit(study_from("custom", tmp_path / "chips"), "1")
    before = snapshot(tmp_path)
    assert "holds real participants" in sortal("demo", tmp_path, status=2).err
    assert snapshot(tmp_path) == before
