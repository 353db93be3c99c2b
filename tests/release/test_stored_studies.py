"""Studies stored by a release open whole, and are left as they lie."""

import json
import shutil

import pytest
from helpers import FIXTURES, edit, log_of, rows_of, sit, snapshot, text_of
from online import Client, awaited, follow_keys, press, serving, tab
from sortal.analysis import fit, report
from sortal.experiment.enrolment import new_record
from sortal.study.storage.folder import Study

# Results that the release had wrong. Shuffled contexts cannot show a class.
CORRECTED = {("format1-partitioning", "sim004"): {"context_class": "neither"}}


@pytest.mark.parametrize("study", sorted(FIXTURES.glob("format*")), ids=lambda path: path.name)
def test_stored_studies_of_every_format_still_open(study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "study")
    people = fit(folder, ["guess"], jobs=1).participants
    expected = rows_of(study / "expected.csv")
    assert len(expected) > 1
    for row in expected:
        row |= CORRECTED.get((study.name, row["participant"]), {})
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


def test_stored_online_sessions_go_on_and_stored_results_import(tmp_path, sortal):
    folder = shutil.copytree(FIXTURES / "format2-online", tmp_path / "study")
    before = log_of(folder, "web0003")
    with serving(folder) as server:
        client = Client(server.address, "participant=c")
        client.token = "c" * 64
        assert client.post(5, [press("j")] * 8)[1]["link"] == "https://example.org/back?id=c"
    assert log_of(folder, "web0003")[:4] == before
    sortal("import", folder, shutil.move(folder / "jatos-results.txt", tmp_path))
    assert [len(log_of(folder, f"web000{number}")) for number in "345"] == [12, 12, 2]


@pytest.mark.usefixtures("blank_figures")
def test_stored_entries_give_the_stored_records_and_the_report_owns_up(tmp_path):
    folder = shutil.copytree(FIXTURES / "format2-pages", tmp_path / "study")
    with serving(folder):  # which writes each unfinished session again from its entries
        assert snapshot(folder) == snapshot(FIXTURES / "format2-pages")
    text = text_of(report(folder, jobs=1))
    for words in ("1 failed the quiz", "1 was sent away", "web0002 went on in a second browser"):
        assert words in text


def test_a_lab_session_that_fe74c00_began_is_finished(tmp_path):
    folder = shutil.copytree(FIXTURES / "under-way-fe74c00", tmp_path / "study")
    first, _ = (sit(folder, "1", resume=True, early=True) for _ in range(2))
    record = Study(folder).find("1")[1]
    assert first.questions[0].question.name == "second"
    assert (record.status, len(record.answers), record.n_trials) == ("complete", 3, 8)


@pytest.mark.browser
def test_an_online_session_that_fe74c00_began_is_finished_after_an_edit(browser, tmp_path):
    folder = shutil.copytree(FIXTURES / "under-way-fe74c00", tmp_path / "study")
    stored = json.loads((folder / "browser-of-ann.json").read_bytes())  # with one answer unsent
    edit(folder, {"name": "Another name"})
    with serving(folder) as server, tab(browser, f"{server.address}?participant=new") as page:
        awaited(page)
        page.evaluate(
            """(stored) => new Promise((done) => indexedDB.open("sortal").onsuccess = (opened) => {
                const writing = opened.target.result.transaction(Object.keys(stored), "readwrite");
                for (const [table, rows] of Object.entries(stored)) {
                    for (const [key, value] of rows) writing.objectStore(table).put(value, key);
                }
                writing.oncomplete = () => done();
            })""",
            stored,
        )
        page.goto(f"{server.address}?participant=ann")
        follow_keys(page, "space", "f", "j", "space", "f", "f")
        awaited(page)
        server.let_time_pass(12 * 3600)
        page.reload()
        follow_keys(page, "space", "d", "k", *"dkdk", "=none", "space")
        assert "have arrived" in awaited(page)["notice"]
    record = Study(folder).find("web0001")[1]
    assert "".join(row["key"] for row in log_of(folder, "web0001")) == "fjffdkdk"
    assert record.answers == {"first": "1.234", "second": "so so", "last": "none"}
    assert (record.status, record.quiz_failures) == ("complete", 1)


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
