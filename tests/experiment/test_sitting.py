"""Crashes, resuming and allocation, without a window."""

import itertools
import os
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from helpers import (
    FULL_SWEEPS,
    ROOT,
    SORTAL,
    edit,
    log_of,
    rows_of,
    sit,
    snapshot,
    stop_at,
    study_from,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sortal.experiment.counterbalancing import balanced_combination
from sortal.experiment.sitting import Sitting
from sortal.study import SortalError
from sortal.study.storage.folder import Study


class PowerCut(BaseException):
    """Like a kill, it lets no handler write anything."""


def in_process(code):
    return subprocess.Popen(
        [sys.executable, "-c", f"from helpers import *\n{code}"],
        cwd=ROOT / "tests",
        stdout=subprocess.PIPE,
        text=True,
    )


def records(folder):
    return list(Study(folder).records().values())


def test_the_order_of_screens_and_the_criterion(tmp_path):
    folder = study_from("partitioning", tmp_path)
    design, pages = Study(folder).design, sit(folder, "1", right_from=81).pages
    training, transfer = (phase.instructions[0].text for phase in design.phases)
    texts = design.texts
    expected = [texts.welcome, texts.key_check, texts.key_check, training, texts.rest, transfer]
    assert [text[:20] for _, text in pages] == [text[:20] for text in (*expected, texts.thanks)]
    assert [done for done, _ in pages] == [0, 0, 0, 0, 80, 160, 200]
    assert Counter(row["phase"] for row in log_of(folder, "1")) == {"training": 160, "transfer": 40}


def test_each_trial_is_synced_before_the_next_begins(tmp_path, monkeypatch):
    folder, synced, real_sync = study_from("custom", tmp_path), [], os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda file: (real_sync(file), synced.append(len(log_of(folder, "1"))))
    )
    seen = []
    sit(folder, "1", at_trial=lambda count: seen.append((count, synced[-1])))
    assert seen == [(count, count) for count in range(20)]


@pytest.mark.slow
def test_a_log_cut_at_any_byte_resumes_to_the_uninterrupted_log(tmp_path):
    changes = {"labels": ["A", "B", "Ü"], "keys": ["f", "g", "j"]}
    original = study_from("custom", tmp_path / "original", changes)
    whole = shutil.copytree(original, tmp_path / "whole")
    sit(whole, "Zoë", right_from=11)
    (path,) = (whole / "data").glob("*.csv")
    data, expected = path.read_bytes(), [row | {"interrupted": ""} for row in rows_of(path)]
    rng, torn = np.random.default_rng(0), 0

    def cut(count):
        raise PowerCut

    started = shutil.copytree(original, tmp_path / "started")
    with pytest.raises(PowerCut):
        sit(started, "Zoë", at_trial=cut)
    ends = [place for place, byte in enumerate(data) if byte == ord("\n")]
    row_ends = [*ends[:20], *(end + 1 for end in ends[20:])]
    anywhere = rng.integers(len(data), size=200 if FULL_SWEEPS else 24)
    points = [0, len(data), *row_ends[:: 1 if FULL_SWEEPS else 4], *anywhere]
    for number, point in enumerate(points):
        folder = shutil.copytree(started, tmp_path / str(number))
        log = folder / "data" / path.name
        log.write_bytes(data[:point] + b"\0" * 9 * (number % 3 == 0))
        sit(folder, "Zoë", resume=True, right_from=11)
        rows, ((interruption,),) = (
            rows_of(log),
            [record.interruptions for record in records(folder)],
        )
        assert [row | {"interrupted": ""} for row in rows] == expected, point
        assert interruption.after_trial == max(0, sum(end <= point for end in ends) - 1)
        marked = [int(row["trial"]) for row in rows if row["interrupted"] == "1"]
        assert marked == [interruption.after_trial + 1] * (interruption.after_trial < len(rows))
        torn += bool(interruption.torn_row)
    assert torn > 0.75 * len(anywhere)


@pytest.mark.skipif(sys.platform == "win32", reason="limits a file's size, as only POSIX can")
def test_a_disk_that_fills_in_mid_row_loses_no_finished_trial(tmp_path):
    folder = study_from("shj", tmp_path)
    code = f"""
import resource
def fill(count):
    if count == 9:
        size = (Path({str(folder)!r}) / 'data' / 'subject-1_data.csv').stat().st_size + 20
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
print(sit({str(folder)!r}, '1', at_trial=fill).count)"""
    assert in_process(code).communicate()[0] == "10\n"
    sit(folder, "1", resume=True)
    (interruption,) = records(folder)[0].interruptions
    assert (interruption.after_trial, len(interruption.torn_row)) == (9, 20)
    assert [row["trial"] for row in log_of(folder, "1")] == [str(trial) for trial in range(1, 33)]


def test_used_and_unknown_ids_are_refused(tmp_path):
    folder = study_from("custom", tmp_path)
    sit(folder, "done")
    sit(folder, "half", at_trial=stop_at(3))
    before = snapshot(folder)
    for participant, resume, message in (
        ("done", False, "complete"),
        ("done", True, "complete"),
        ("half", False, "--resume"),
        ("hlaf", True, "Did you mean 'half'"),
    ):
        with pytest.raises(SortalError, match=message):
            sit(folder, participant, resume=resume)
    assert snapshot(folder) == before


def test_an_edited_design_is_named_and_a_resumed_session_keeps_its_own(tmp_path, caplog, sortal):
    folder = study_from("custom", tmp_path)
    sit(folder, "1", at_trial=stop_at(3))
    edit(folder, {"phases.0.criterion.streak": 3, "analysis.ttc": "sliding"})
    sit(folder, "2")
    assert caplog.messages == [
        "The design has changed since 1 ran: phases[1].criterion.streak was 2 and is now 3."
    ]
    sit(folder, "1", resume=True)
    assert (len(log_of(folder, "1")), len(log_of(folder, "2"))) == (20, 28)
    assert "streak was 2" in sortal("status", folder).out
    edit(folder, {"factors.hand": ["left", "right"]})
    with pytest.raises(SortalError, match=r"factors\.hand was added"):
        sit(folder, "3")


def test_faults_are_found_before_the_participant_sits_down(tmp_path, sortal, caplog):
    folder = study_from("custom", tmp_path, {"stimulus": {"kind": "images"}})
    (folder / "items.csv").write_text(
        "shape,colour,size,label,image\ncircle,blue,small,A,pictures\\a.png\n"
    )

    def refusal():
        return sortal("run", folder, "--participant", "2", status=2).err

    assert "a.png is missing" in refusal()
    (folder / "pictures").mkdir()
    (folder / "pictures" / "a.png").write_text("not a picture")
    assert "a.png cannot be read" in refusal()
    Image.new("RGB", (4, 4), "red").save(folder / "pictures" / "a.png")
    (folder / "data").write_text("a file in the folder's place")
    assert "data" in refusal()
    (folder / "data").unlink()
    sit(folder, "1")
    Image.new("RGB", (4, 4), "blue").save(folder / "pictures" / "a.png")
    edit(folder, {"texts.thanks": "ありがとう"})
    assert "cannot show あ" in refusal()
    assert "Images have changed" in caplog.text
    edit(folder, {"texts.thanks": "Thanks"})
    assert "Images have changed" not in sortal("status", folder).out
    sit(folder, "2")
    assert "Images have changed during the study: pictures" in sortal("status", folder).out


def test_real_and_simulated_participants_never_mix(tmp_path, sortal, simulated):
    real, fake = study_from("chips", tmp_path / "real"), simulated("chips", tmp_path / "fake")
    sit(real, "1")
    assert "holds real participants" in sortal("simulate", real, "--n", 1, status=2).err
    assert "holds simulated participants" in sortal("run", fake, "--participant", "1", status=2).err
    shutil.copytree(fake / "data", real / "data", dirs_exist_ok=True)
    assert "mixes simulated" in sortal("report", real, status=2).err


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4))
def test_counterbalancing_covers_every_combination_and_is_always_even(counts):
    cycle = [tuple(balanced_combination(place, counts)) for place in range(int(np.prod(counts)))]
    assert set(cycle) == set(itertools.product(*map(range, counts)))
    for factor, count in enumerate(counts):
        tallies = np.eye(count)[[choices[factor] for choices in cycle]].cumsum(axis=0)
        assert np.ptp(tallies, axis=1).max() <= 1


def enrol(folder, participant, station=""):
    with Sitting(Study(folder), participant, station=station).begin({}) as session:
        return session.record


def test_three_offline_stations_copied_together(tmp_path):
    merged, orders = study_from("chips", tmp_path / "merged", {"phases.0.max_trials": 48}), set()
    for station, size in (("a", 17), ("b", 18), ("c", 19)):
        folder = shutil.copytree(merged, tmp_path / station, ignore=shutil.ignore_patterns("data"))
        orders.add(
            tuple(str(enrol(folder, f"{station}{n}", station).slot.condition) for n in range(size))[
                :12
            ]
        )
        shutil.copytree(folder / "data", merged / "data", dirs_exist_ok=True)
    everyone = records(merged)
    assert (len(everyone), len(orders)) == (54, 3)
    for station in "abc":
        of_station = [record for record in everyone if record.slot.station == station]
        cells = Counter(str(record.slot.condition) for record in of_station)
        assert len(cells) == 4
        assert np.ptp(list(cells.values())) <= 1
        for cell in cells:
            assigned = [
                record.assignment for record in of_station if str(record.slot.condition) == cell
            ]
            for values, count in (
                ([a.diagnostic for a in assigned], 4),
                ([a.names["math"] for a in assigned], 2),
            ):
                assert len(set(values)) == count
                assert np.ptp(list(Counter(values).values())) <= 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_eight_processes_never_take_the_same_slot(tmp_path):
    folder = study_from("shj", tmp_path, {"phases.0.max_trials": 32})
    code = f"""
import multiprocessing
forks = multiprocessing.get_context("fork")
together = forks.Barrier(8)
def enrol_three(number):
    together.wait()
    for n in range(3):
        sit({str(folder)!r}, f"{{number}}-{{n}}", at_trial=stop_at(0))
for number in range(8):
    forks.Process(target=enrol_three, args=[number]).start()"""
    in_process(code).communicate()
    slots = sorted((record.slot.condition["type"], record.slot.place) for record in records(folder))
    assert slots == sorted(itertools.product(("I", "II", "III", "IV", "V", "VI"), range(4)))


def test_a_replacement_fills_the_vacated_place(tmp_path, sortal):
    folder = study_from("chips", tmp_path)
    first = [enrol(folder, f"person{n}") for n in range(6)]
    before = snapshot(folder / "data")
    sortal("exclude", folder, "--participant", "person1", "--reason", "Fire alarm")
    assert snapshot(folder / "data") == before
    replacement = enrol(folder, "new")
    assert (replacement.slot, replacement.assignment) == (first[1].slot, first[1].assignment)
    sortal("withdraw", folder, "person4", "--yes")
    assert enrol(folder, "newer").slot == first[4].slot
    people, cells, *_ = sortal("status", folder).out.split("\n\n")
    assert "Fire alarm" in people
    assert "relational" in cells
    assert "relational" not in people


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
def test_withdrawing_asks_and_then_leaves_no_trace(tmp_path, sortal):
    folder = study_from("shj", tmp_path / "study")
    for participant in ("stays", "leaver"):
        sit(folder, participant)
    sortal("report", folder, "--jobs", 1)
    sortal("exclude", folder, "leaver", "--reason", "Unwell")
    before, backup = snapshot(folder), shutil.copytree(folder, tmp_path / "backup")
    for answer in ("n", "y"):
        assert snapshot(folder) == before
        subprocess.run(
            [SORTAL, "withdraw", folder, "--participant", "leaver"],
            input=answer,
            text=True,
            capture_output=True,
        )
    assert not any(
        b"leaver" in content or "leaver" in str(path) for path, content in snapshot(folder).items()
    )
    assert not (folder / "results").exists()
    for name in ("data", "exclusions"):
        shutil.copytree(backup / name, folder / name, dirs_exist_ok=True)
    ran = sortal("predict", folder, "--model", "guess")
    assert "leaver" not in ran.out
    assert "withdrew" in ran.err
    sortal("export", folder, tmp_path / "all.csv", "--format", "long")
    assert len({row["participant"] for row in rows_of(tmp_path / "all.csv")}) == 1


def test_a_sequence_does_not_give_away_the_id(tmp_path):
    plans = {}
    for first in ("jsmith", "17"):
        folder = study_from("shj", tmp_path / first, {"phases.0.max_trials": 64})
        plans[first] = [enrol(folder, name).plan for name in (first, *"abcdef")]
    assert plans["jsmith"] == plans["17"]
    assert len({repr(plan) for plan in plans["17"]}) == 7


def test_pilots_stay_apart(tmp_path, sortal):
    folder = study_from("shj", tmp_path)
    sit(folder, "1", pilot=True)
    assert "no trials yet" in sortal("fit", folder, status=2).err
    sortal("fit", folder, "--pilot", "--model", "guess")
    assert (folder / "pilot" / "results" / "fits.csv").exists()
    assert enrol(folder, "1").slot.place == 0


def test_rows_that_another_computer_put_in_the_log_are_kept_beside_it(tmp_path):
    folder = study_from("custom", tmp_path / "here")
    other = shutil.copytree(folder, tmp_path / "there")
    sit(other, "1", right_from=99)
    log, theirs = (study / "data" / "subject-1_data.csv" for study in (folder, other))
    sit(folder, "1", at_trial=lambda count: count == 4 and shutil.copy(theirs, log))
    (kept,) = log.parent.glob("found-*")
    assert kept.read_bytes() == theirs.read_bytes()
    assert [row["trial"] for row in rows_of(log)] == [str(trial) for trial in range(1, 21)]
