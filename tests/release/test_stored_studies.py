"""Studies stored by a release open whole, and are left as they lie."""

import json
import shutil

import pytest
from helpers import FIXTURES, log_of, rows_of, sit, snapshot
from sortal.analysis import fit
from sortal.experiment.enrolment import new_record
from sortal.study.storage.folder import Study


@pytest.mark.parametrize("study", sorted(FIXTURES.glob("format*")), ids=lambda path: path.name)
def test_stored_studies_of_every_format_still_open(study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "study")
    people = fit(folder, ["guess"], jobs=1).participants
    expected = rows_of(study / "expected.csv")
    assert len(expected) > 1
    assert people[list(expected[0])].astype("string").fillna("").to_dict("records") == expected
    shutil.rmtree(folder / "results")
    assert snapshot(folder) == snapshot(study)


def test_a_session_that_was_killed_under_format_1_resumes(tmp_path):
    folder = shutil.copytree(FIXTURES / "format1-killed", tmp_path / "study")
    log = folder / "data" / "subject-k1_data.csv"
    before, was = log.read_bytes(), json.loads(log.with_suffix(".json").read_bytes())
    sit(folder, "k1", resume=True)
    rows, record = log_of(folder, "k1"), json.loads(log.with_suffix(".json").read_bytes())
    assert log.read_bytes().startswith(before)
    assert [row["interrupted"] for row in rows] == ["0"] * 11 + ["1"] + ["0"] * 8
    assert {name: [row[name] for row in rows] for name in was["plan"]} == was["plan"]
    assert (record["status"], record["format"]) == ("complete", 1)
    assert (record["design"], record["assignment"]) == (was["design"], was["assignment"])


@pytest.mark.parametrize("name", ["chips", "items", "killed", "partitioning"])
def test_a_released_design_plans_the_same_trials_from_the_same_seed(name):
    study = Study(FIXTURES / f"format1-{name}")
    for path, stored in study.records().items():
        today = new_record(
            stored.design, stored.participant, stored.source, stored.slot, stored.design.seed
        )
        was, now = json.loads(path.with_suffix(".json").read_bytes()), json.loads(today.as_json())
        for part in ("format", "seed", "assignment", "design", "plan"):
            assert now[part] == was[part]
