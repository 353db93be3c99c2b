"""From an archive for JATOS, through a real browser, back to sessions."""

import json
import shutil
import zipfile

import numpy as np
import pytest
from helpers import edit, log_of, rows_of, snapshot, study_from
from jatos import hosting
from online import FAST, awaited, follow_keys, tab, wait_for_notice
from sortal.analysis import export
from sortal.study.storage.folder import Study
from whole_study import two_visits

pytestmark = pytest.mark.browser

N_TRIALS = 12
KEYS = [str(key) for key in np.random.default_rng(0).choice(["f", "j"], N_TRIALS)]


@pytest.fixture(scope="module")
def collected(browser, tmp_path_factory):
    """Ann meets a reload, lost replies and an outage; Bo leaves after two trials."""
    work = tmp_path_factory.mktemp("jatos")
    changes = FAST | {"phases.0.max_trials": N_TRIALS, "phases.0.criterion": None}
    folder = study_from("shj", work / "study", changes)
    archive = export(folder, work / "study.jzip", format="jatos", places=2)
    with hosting(archive) as jatos:

        def visit(page, name):
            jatos.serve(page.context)
            page.on("dialog", lambda dialog: dialog.accept())
            page.goto(f"{jatos.address}?participant={name}")

        with tab(browser, "about:blank") as page:
            visit(page, "ann")
            follow_keys(page, "space", "f", "j", "space", *KEYS[:3])
            jatos.fault = "lost replies"
            follow_keys(page, *KEYS[3:6])
            awaited(page)
            page.reload()
            jatos.fault = None
            follow_keys(page, "space", "f", "j")
            jatos.fault = "outage"
            follow_keys(page, "space", *KEYS[6:])
            wait_for_notice(page, "being sent")
            page.wait_for_timeout(7000 if jatos.has_real_client else 300)  # until it gives up
            assert "being sent" in page.inner_text("main")
            jatos.fault = None
            wait_for_notice(page, "have arrived")
        with tab(browser, "about:blank") as page:
            visit(page, "bo")
            follow_keys(page, "space", "f", "j", "space", "f", "f")
            while jatos.results[-1].count('"kind":"key"') < 2:
                page.wait_for_timeout(50)
        with tab(browser, "about:blank") as page:
            visit(page, "cy")
            assert "no places left" in awaited(page)["notice"]
    return folder, jatos.results


def test_a_duplicated_tab_no_websocket_and_a_returned_submission(browser, tmp_path, sortal):
    online = {"recruiter": "prolific", "completion_code": ["ONE", "TWO"]}
    folder = edit(two_visits(tmp_path / "study"), {"online": online, "timing.thanks": 60})
    opening = "space", "space", "=1", "=5", "=so", "f", "j", "space", "=1"
    with hosting(export(folder, tmp_path / "study.jzip", format="jatos", places=1)) as jatos:
        for name in ("leaves", "twice", "firewalled"):
            with tab(browser, "about:blank") as page:
                jatos.fault = "no WebSocket" if name == "firewalled" else None
                jatos.serve(page.context)
                page.goto(link := f"{jatos.address}?PROLIFIC_PID={name}")
                follow_keys(page, *opening, "f")
                if name == "leaves":
                    continue
                awaited(page)
                if name == "twice":
                    first, page = page, page.context.new_page()
                    page.goto(link)
                    wait_for_notice(first, "another tab")
                    follow_keys(page, "space", "f", "j", "space")
                follow_keys(page, "j", "j", "j")
                assert "Your code is ONE" in awaited(page)["notice"]
                page.goto(link)
                assert "not due" in awaited(page)["notice"]
                assert page.get_by_role("link").get_attribute("href").endswith("cc=ONE")
    assert jatos.n_ended == 4
    (tmp_path / "results.txt").write_text("\n".join(jatos.results), encoding="utf-8")
    sortal("import", folder, tmp_path / "results.txt")
    for participant in ("web0002", "web0003"):
        assert [row["key"] for row in log_of(folder, participant)] == [*"fjjj"]
        assert Study(folder).find(participant)[1].consent.time
    events = [row["event"] for row in rows_of(folder / "online" / "recruits.csv")]
    assert events == ["began", *["began", "finished visit 1"] * 2]


@pytest.fixture
def folder(collected, tmp_path):
    return shutil.copytree(collected[0], tmp_path / "study")


@pytest.mark.parametrize("form", ["text", "zip", "a file each", "in two goes"])
def test_results_become_sessions_with_each_trial_once(collected, folder, tmp_path, sortal, form):
    results, files = collected[1], [tmp_path / "results.txt"]
    files[0].write_text("\n".join(results), encoding="utf-8")
    if form == "zip":
        with zipfile.ZipFile(tmp_path / "results.zip", "w") as archive:
            archive.writestr("metadata.json", "{}")
            for number, text in enumerate(results):
                archive.writestr(f"study_result_1/comp-result_{number}/data.txt", text)
        files = [tmp_path / "results.zip"]
    elif form != "text":
        files = [tmp_path / f"{number}.txt" for number in range(3)]
        for path, text in zip(files, results, strict=False):
            path.write_text(text, encoding="utf-8")
    if form == "in two goes":
        sortal("import", folder, files[0])
    edit(folder, {"phases.0.max_trials": 50})  # a later change must not reach these sessions
    assert "sent twice" in sortal("import", folder, *files).out
    ann, bo = log_of(folder, "web0001"), log_of(folder, "web0002")
    assert [row["key"] for row in ann] == KEYS
    assert [row["key"] for row in bo] == ["f", "f"]
    assert ann[0]["type"] != bo[0]["type"]
    events = [
        (row["recruiter_id"], row["event"]) for row in rows_of(folder / "online/recruits.csv")
    ]
    assert events == [("ann", "began"), ("ann", "finished"), ("bo", "began")]
    before = snapshot(folder)
    sortal("import", folder, *files)
    assert snapshot(folder) == before


def test_a_session_ends_at_a_gap_and_the_import_says_so(collected, folder, tmp_path, sortal):
    posts = [json.loads(line) for line in "".join(collected[1][:2]).splitlines()]
    kept, lost = [], None
    for post in posts:
        for number, entry in enumerate(post["entries"], post["first"]):
            n_keys = len({piece["first"] for piece in kept if piece["entries"][0]["kind"] == "key"})
            lost = number if lost is None and entry["kind"] == "key" and n_keys == 2 else lost
            kept += [post | {"first": number, "entries": [entry]}] if number != lost else []
    lines = (json.dumps(piece, separators=(",", ":")) for piece in kept)
    (tmp_path / "results.txt").write_text("\n".join(lines), encoding="utf-8")
    told = sortal("import", folder, tmp_path / "results.txt")
    assert "ends after trial 2: an answer never arrived" in told.out + told.err
    assert [row["key"] for row in log_of(folder, "web0001")] == KEYS[:2]


def test_results_need_the_study_that_was_exported(collected, tmp_path, sortal):
    (tmp_path / "results.txt").write_text("".join(collected[1]), encoding="utf-8")
    other = study_from("shj", tmp_path / "other")
    assert "that was exported" in sortal("import", other, tmp_path / "results.txt", status=2).err


@pytest.mark.parametrize("line_end", ["\r", "\r\n"])
def test_results_that_another_program_saved_read_the_same(
    collected, folder, tmp_path, sortal, line_end
):
    posts = map(json.loads, "".join(collected[1]).splitlines())
    lines = [json.dumps(post, sort_keys=True) for post in posts]
    (tmp_path / "results.txt").write_bytes(line_end.join(lines).encode("utf-8-sig"))
    (tmp_path / "other.txt").write_text('[{"trial": 1}]', encoding="utf-8")
    told = sortal("import", folder, tmp_path / "results.txt", tmp_path / "other.txt")
    assert "other.txt holds no results" in told.out + told.err
    assert [row["key"] for row in log_of(folder, "web0001")] == KEYS
