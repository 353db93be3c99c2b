"""Sounds, the scanner's trigger and event codes, in the real window with virtual devices."""

import os
import tty

import numpy as np
import pandas as pd
import pytest
import soundfile
from helpers import edit, log_of, snapshot, wait_for
from lab import FRAME, at_screen, kind_of, seated
from online import awaited, follow_keys, serving, tab
from sortal.analysis import export, predict
from sound_card import RATE, pitch_of
from wider_studies import brief

OWN_SOUNDS = {"stimulus": {"kind": "sounds"}, "normal": None, "factors": None}


def with_own_sounds(folder):
    """Two files as a lab might have them: of different formats, rates and channels."""
    brief("tones", folder, OWN_SOUNDS | {"items.file": "items.csv", "phases.0.block": 2}, 2)
    (folder / "items.csv").write_text(
        "pitch,length,label,sound\n0,0,A,low.wav\n100,0,B,high.flac\n", encoding="utf-8"
    )
    for name, pitch, rate, channels in (("low.wav", 300, 22050, 1), ("high.flac", 900, 44100, 2)):
        wave = 0.2 * np.sin(2 * np.pi * pitch * np.arange(rate // 4) / rate)
        soundfile.write(folder / name, np.tile(wave[:, None], channels), rate)
    return folder


def heard_on_each_trial(display, sound_card, folder):
    with seated(display, folder, "1", setup=sound_card.setup) as seat:
        for key in ("space", "space", "f", "j"):
            seat.leave(key)
        with sound_card.recording() as sounds:
            seat.leave("space")
            for number in (1, 2):
                seat.next_question()
                seat.step()  # in which the sound begins
                wait_for(lambda number=number: len(sounds()) >= number, every=0.1)
                seat.press("f", after=2)
            assert seat.finish()[0] == 0
            return zip(sounds(), log_of(folder, "1"), strict=True)


@pytest.mark.window
def test_the_tone_that_is_played_is_the_one_that_is_logged(display, sound_card, tmp_path):
    folder = brief("tones", tmp_path / "study", n_trials=2)
    for samples, row in heard_on_each_trial(display, sound_card, folder):
        assert pitch_of(samples) == pytest.approx(400 * 3 ** (float(row["pitch"]) / 100), rel=0.01)
        # A busy machine may break a sound up, so silences within it are not counted.
        seconds = 0.1 + 0.8 * float(row["length"]) / 100
        assert np.count_nonzero(samples) / RATE == pytest.approx(seconds, abs=0.02)
        assert np.abs(samples).max() == pytest.approx(0.1, rel=0.05)
        assert 0 < float(row["rt"]) < 2, "the sound began after its picture"


@pytest.mark.window
def test_the_file_that_is_played_is_the_one_that_is_logged(display, sound_card, tmp_path):
    for samples, row in heard_on_each_trial(display, sound_card, with_own_sounds(tmp_path / "s")):
        assert pitch_of(samples) == pytest.approx(300 if row["label"] == "A" else 900, rel=0.01)


@pytest.mark.browser
def test_a_browser_plays_the_file_that_is_logged(browser, tmp_path):
    spy = """const start = AudioBufferSourceNode.prototype.start; globalThis.played = [];
        AudioBufferSourceNode.prototype.start = function (...times) {
            const wave = this.buffer.getChannelData(0), { duration } = this.buffer;
            const rises = wave.filter((sample, place) => sample > 0 && wave[place - 1] <= 0);
            if (!this.loop) played.push([rises.length / duration, this.context.state]);
            start.apply(this, times);
        }; null"""
    folder = with_own_sounds(tmp_path / "study")
    with serving(folder) as server, tab(browser, f"{server.address}?participant=x7") as page:
        page.evaluate(spy)
        follow_keys(page, "space", "space", "f", "j", "space", "f", "f")
        while "notice" not in awaited(page):
            follow_keys(page, "space")
        wait_for(lambda: len(log_of(folder, "web0001")) == 2)
        pitches, states = zip(*page.evaluate("played"), strict=True)
    wanted = [300 if row["label"] == "A" else 900 for row in log_of(folder, "web0001")]
    assert pitches == pytest.approx(wanted, rel=0.02)
    assert set(states) == {"running"}


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "low.wav is missing"), (b"RIFF", "cannot be read"), (b"", "cannot be read")],
)
def test_a_bad_sound_is_refused_before_the_session(tmp_path, sortal, content, message):
    file = with_own_sounds(tmp_path / "study") / "low.wav"
    file.unlink() if content is None else file.write_bytes(content)
    for command, *flags in (("run", "--participant", "1"), ("serve",), ("preview",)):
        assert message in sortal(command, file.parent, *flags, status=2).err
    assert not [*file.parent.glob("data/*.json")]


@pytest.mark.window
@pytest.mark.parametrize("missing", ["port", "sound device"])
def test_a_missing_device_is_refused_before_the_session(display, tmp_path, missing):
    folder, setup = brief("tones" if missing == "sound device" else "scanner", tmp_path / "s"), ""
    if missing == "port":
        edit(folder, {"event_codes.port": str(tmp_path / "COM3")})
    else:
        setup = "import sounddevice; sounddevice.default.device = 999"
    before = snapshot(folder)
    with at_screen(display, "run", folder, "--participant", "1", setup=setup) as seat:
        seat.wait_for_window()
        status, said = seat.finish()
    assert status == 2
    assert ("Connect the device" if missing == "port" else "Connect headphones") in said
    assert snapshot(folder) == before


def scan(seat, keys):
    """From the screen that awaits the trigger. The scanner goes on pressing it, to no effect."""
    seat.wait_for("text")
    seat.step(3)
    seat.press("5")
    for key in keys:
        seat.wait_for("question")
        seat.press("5")
        if key:
            seat.press(key)
        seat.wait(lambda pixels: kind_of(pixels) != "question")


def rest(seat):
    seat.wait(lambda pixels: pixels[30, 640, 0] == 255)  # the sheet of the break
    seat.leave("space")


@pytest.mark.window
def test_runs_keep_to_their_schedule_through_a_miss_and_a_kill(display, tmp_path):
    amplifier, port = os.openpty()
    tty.setraw(port)
    folder = brief("scanner", tmp_path / "study", {"event_codes.port": os.ttyname(port)}, 6)
    with seated(display, folder, "1") as seat:
        seat.begin()
        scan(seat, ["f", None])
        rest(seat)
        codes = list(filter(None, os.read(amplifier, 1000)))
        scan(seat, ["j"])  # the kill comes between the response and its feedback
    with seated(display, folder, "1", "--resume") as seat:
        seat.begin()
        scan(seat, ["f"])
        rest(seat)
        scan(seat, ["f", "j"])
        assert seat.finish()[0] == 0
    os.close(amplifier), os.close(port)

    log = pd.read_csv(folder / "data" / "subject-1_data.csv", keep_default_na=False, na_values="")
    assert list(log["key"].fillna("")) == ["f", "", "j", "f", "f", "j"]
    assert list(log["run"]) == [1, 1, 2, 3, 4, 4]
    fixation = log["fixation_seconds"]
    slots = fixation + 0.1 + 0.05 + 0.05 + 0.05
    starts = 0.1 + slots.groupby(log["run"]).cumsum() - slots
    assert list(log["scheduled_onset"]) == pytest.approx(list(starts + fixation), abs=1e-3)
    assert list(log["item_onset"]) == pytest.approx(list(log["scheduled_onset"]), abs=0.51 * FRAME)
    whole = log.drop(index=2)
    assert list(whole["item_duration"]) == pytest.approx([0.1] * 5, abs=1.01 * FRAME)
    delays = whole["feedback_onset"] - whole["item_onset"]
    assert list(delays) == pytest.approx([0.15] * 5, abs=1.01 * FRAME)

    first, second = (11 + "AB".index(label) for label in log["label"][:2])
    assert codes == [1, 2, first, 101, 201 if log["correct"][0] else 202, 2, second, 200, 2]

    export(folder, tmp_path / "bids", format="bids", states="observer", jobs=1)
    files = sorted((tmp_path / "bids").rglob("*_events.tsv"))
    events = pd.read_csv(files[-1], sep="\t")
    assert len(files) == 4
    assert list(events["trial_type"]) == ["fixation", "item", "response", "feedback"] * 2
    assert list(events["onset"][1::4]) == list(log["item_onset"][4:])
    states = predict(folder, "observer", states=True, fitted=True, jobs=1)
    for name in ("prediction_error", "entropy"):
        assert list(events[name][1::4]) == pytest.approx(list(states[name][4:]), abs=1e-5)
    presses = (log["item_onset"] + log["rt"])[4:]
    assert list(events["onset"][2::4]) == pytest.approx(list(presses), abs=1e-4)


def test_what_needs_the_lab_is_not_served(tmp_path, sortal):
    assert "`sortal run`" in sortal("serve", brief("scanner", tmp_path / "study"), status=2).err
