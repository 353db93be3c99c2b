"""Keys, quitting, crashes and the dialog, in the real window."""

import json
import os
import shutil
import subprocess
import time

import numpy as np
import pytest
from helpers import SORTAL, edit, log_of, snapshot, study_from, wait_for
from lab import FRAME, QUICK, at_screen, kind_of, seated, xdotool
from launcher import PATIENCE

pytestmark = pytest.mark.window


@pytest.fixture
def folder(tmp_path):
    changes = {"phases.0.max_trials": 8, "phases.0.criterion": None}
    return study_from("custom", tmp_path / "study", QUICK | changes)


def record_of(folder, participant):
    return json.loads((folder / "data" / f"subject-{participant}_data.json").read_text())


def test_early_held_and_wrong_keys_are_ignored_and_quick_taps_caught(display, folder):
    edit(folder, {"timing.fixation": 6 * FRAME})
    with seated(display, folder, "1") as seat:
        seat.begin()

        seat.wait_for("fixation")
        seat.step(5)  # to its last frame
        assert kind_of(seat.screen()) == "fixation"
        seat.press("f")
        assert kind_of(seat.screen()) == "question"
        for key in ("k", "space"):
            seat.press(key, after=0.2)
        assert seat.n_logged() == 0
        seat.answer("j", after=0.1)

        seat.wait_for("fixation")
        seat.send("keydown", "f")
        seat.wait_for("question")
        seat.send("sleep", 1)  # long enough for the key to repeat
        seat.step()
        seat.send("keyup", "f")
        seat.step()
        assert seat.n_logged() == 1
        seat.answer("j", after=1.2)

        for _ in range(2):
            seat.answer("f", after=0.25)
    log = log_of(folder, "1")
    assert [row["key"] for row in log] == list("jjff")
    times = [float(row["rt"]) for row in log]
    assert times == pytest.approx([0.5 + 2 * FRAME, 1.2 + 2 * FRAME, 0.25, 0.25], abs=1e-3)
    # From a response to the next onset: the rest of that frame, the feedback, and the fixation.
    gaps = np.diff([float(row["onset"]) for row in log]) - times[:-1]
    assert gaps == pytest.approx((1 + 1 + 6) * FRAME, abs=1e-3)


def test_a_key_that_is_reported_late_counts_by_its_own_time_stamp(display, folder):
    a_frame_late = """
get_keys = keyboard.Keyboard.getKeys
def late(self, **options):
    is_due = any(clock.getTime() > key.tDown + FRAME / 2 for key in self.device.responses)
    return get_keys(self, **options) if is_due else []
keyboard.Keyboard.getKeys = late"""
    with seated(display, folder, "1", setup=a_frame_late) as seat:
        seat.begin()
        seat.wait_for("fixation")
        seat.press("f")  # before the stimulus, but reported during it
        assert kind_of(seat.screen()) == "question"
        seat.step()
        seat.press("j", after=0.3)
        seat.step()
    (row,) = log_of(folder, "1")
    assert (row["key"], float(row["rt"])) == ("j", pytest.approx(FRAME + 0.3, abs=1e-3))


def test_a_deadline_gives_a_miss_and_feedback_comes_only_in_training(display, folder):
    edit(folder, {"timing.deadline": 1.5, "phases.0.max_trials": 2})
    with seated(display, folder, "1") as seat:
        seat.begin()
        seat.answer("j", after=1.501)
        seat.wait_for("feedback")
        seat.answer("f", after=1.499)
        assert kind_of(seat.screen()) == "feedback"
        for _ in range(3):
            seat.answer("j")
            assert kind_of(seat.wait_for("feedback", "question")) == "question"
    miss, in_time = log_of(folder, "1")[:2]
    assert (miss["response"], miss["rt"], miss["correct"]) == ("", "", "0")
    assert in_time["key"] == "f"


def test_a_killed_session_resumes_to_the_same_log(display, folder, tmp_path, sortal):
    twin = shutil.copytree(folder, tmp_path / "twin")
    keys = "fjjffjfj" + "jffj"
    with seated(display, twin, "p1") as seat:
        seat.begin()
        for key in keys:
            seat.answer(key)
        assert seat.finish()[0] == 0
    with seated(display, folder, "p1") as seat:
        seat.begin()
        for key in keys[:5]:
            seat.answer(key)
        assert "running" in sortal("status", folder).out.splitlines()[1]
        assert (
            "in a session now"
            in sortal("run", folder, "--participant", "p1", "--resume", status=2).err
        )
    assert "interrupted" in sortal("status", folder).out.splitlines()[1]
    assert "--resume" in sortal("run", folder, "--participant", "p1", status=2).err
    with seated(display, folder, "p1", "--resume") as seat:
        seat.begin()
        for key in keys[5:]:
            seat.answer(key)
        assert seat.finish()[0] == 0

    resumed, whole = log_of(folder, "p1"), log_of(twin, "p1")
    assert [row["interrupted"] for row in resumed] == list("000001000000")
    varying = dict.fromkeys(("rt", "onset", "late_frames", "interrupted"))
    assert [row | varying for row in resumed] == [row | varying for row in whole]
    assert [stop["after_trial"] for stop in record_of(folder, "p1")["interruptions"]] == [5]


def test_the_quit_key_asks_first(display, folder):
    with seated(display, folder, "1") as seat:
        seat.begin()
        seat.answer("f")
        seat.answer("Escape")
        seat.leave("space")
        seat.answer("j")
        seat.answer("Escape")
        seat.leave("Escape")
        status, said = seat.finish()
    assert status == 1
    assert "--resume" in said
    assert [(row["key"], row["interrupted"]) for row in log_of(folder, "1")] == [
        ("f", "0"),
        ("j", "1"),
    ]
    assert record_of(folder, "1")["stop_cause"] == "the quit key was pressed"


def test_a_session_in_real_time_stops_when_its_window_is_closed(display, folder):
    """The installed program on its own clock. Keys are pressed until one of them counts."""
    from Xlib import display as xlib
    from Xlib import protocol

    def has_responded():
        assert process.poll() is None
        xdotool(display, "key", "space", "f", "j", "sleep", 0.1)
        return log_of(folder, "1")

    command, started = [SORTAL, "run", folder, "--participant", "1", "--windowed"], time.monotonic()
    with subprocess.Popen(command, env=os.environ | {"DISPLAY": display}) as process:
        try:
            wait_for(lambda: process.poll() is not None or (folder / "data").exists())
            wait_for(has_responded)
            connection = xlib.Display(display)
            window = connection.create_resource_object(
                "window", int(xdotool(display, "search", "--name", "sortal"))
            )
            atoms = [connection.intern_atom(name) for name in ("WM_PROTOCOLS", "WM_DELETE_WINDOW")]
            window.send_event(
                protocol.event.ClientMessage(
                    window=window, client_type=atoms[0], data=(32, [atoms[1], 0, 0, 0, 0])
                )
            )
            connection.sync()
            connection.close()
            assert process.wait(PATIENCE) == 1
        finally:
            process.kill()
    record, log = record_of(folder, "1"), log_of(folder, "1")
    assert (record["stop_cause"], record["n_trials"]) == ("the window was closed", len(log))
    onset, rt = float(log[0]["onset"]), float(log[0]["rt"])
    assert 0 < onset < onset + rt < time.monotonic() - started


def test_the_dialog_asks_again_after_a_bad_id_and_takes_a_group(display, folder):
    answered = []

    def new_dialog():
        window = xdotool(display, "search", "--onlyvisible", "--name", "sortal: ").strip()
        owner = window and xdotool(display, "getwindowpid", window)
        if owner and owner not in answered:
            answered.append(owner)
            xdotool(display, "windowfocus", "--sync", window, "sleep", 0.5)
            return True
        time.sleep(0.3)
        return False

    edit(folder, {"factors.age": ["younger", "older"], "given": ["age"]})
    with at_screen(display, "run", folder) as seat:
        wait_for(new_dialog)
        xdotool(display, "key", "space", "Return")
        wait_for(new_dialog)
        xdotool(display, "key", "0", "4", "2", "Tab", "Down", "Down", "Return")
        seat.wait_for_window()
        seat.begin()
        seat.answer("f")
    assert log_of(folder, "042")[0]["participant"] == "042"
    assert record_of(folder, "042")["slot"]["condition"]["age"] == "older"


def test_the_doctor_tries_the_display_and_the_keys(display, folder):
    with at_screen(display, "doctor", folder) as seat:
        seat.wait_for_window()
        for key in ("f", "j", "space"):
            seat.leave(key)
        status, said = seat.finish()
    verdicts = {line[9:].split(":")[0]: line.split()[0] for line in said.splitlines()}
    assert status == 0
    assert verdicts == dict.fromkeys(
        ("disk", "stimuli", "fonts", "display", "refresh rate", "keyboard"), "ok"
    )


@pytest.mark.parametrize("name", ["", ":4093"])
def test_without_a_display_nothing_is_used_up(display, folder, name):
    before, command = snapshot(folder), [SORTAL, "run", folder, "--participant", "1"]
    environment = os.environ | {"DISPLAY": name}
    ran = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1), ran.stderr
    assert "no display" in ran.stderr
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"display.screen": 3}, "Screen 3"),
        ({"display.size": 0.95}, "display.size"),
        ({"texts.correct": "line\n" * 60}, "texts.correct"),
    ],
)
def test_a_window_that_cannot_serve_uses_up_nothing(display, folder, changes, message):
    before = snapshot(edit(folder, changes))
    with seated(display, folder, "1") as seat:
        status, said = seat.finish()
    assert (status, said.count("\n")) == (2, 1), said
    assert message in said
    assert snapshot(folder) == before


def test_a_log_that_is_replaced_rolled_back_or_deleted_ends_whole(display, folder):
    def put_in_place(content):
        (draft := folder / "download").write_bytes(content)
        draft.replace(seat.log)

    keys, versions = "fjjffjfj" + "jffj", []
    meddling = {
        1: lambda: put_in_place(versions[-1]),
        3: lambda: put_in_place(versions[0]),
        5: lambda: seat.log.unlink(),
        7: lambda: seat.log.write_bytes(versions[2]),
        9: lambda: shutil.rmtree(folder / "data"),
    }
    with seated(display, folder, "1") as seat:
        seat.begin()
        for done, key in enumerate(keys):
            seat.next_question()
            meddling.get(done, lambda: None)()
            seat.answer(key)
            assert seat.n_logged() == done + 1
            versions.append(seat.log.read_bytes())
        status, said = seat.finish()
    assert (status, "12 trials of participant 1 are saved" in said) == (0, True)
    assert "".join(row["key"] for row in log_of(folder, "1")) == keys
    assert all(versions[-1].startswith(version) for version in versions)
    assert record_of(folder, "1")["n_trials"] == 12
