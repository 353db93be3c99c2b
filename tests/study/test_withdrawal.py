"""After a withdrawal none of the person's rows is left, or the command says where they are."""

import shutil
from pathlib import Path

import pytest
from helpers import SORTAL, sit, snapshot, stop_at, study_from
from sortal.study import import_files

ROLES = {"participant": "id", "label": "cat", "response": "resp", "nominal": "shape"}


@pytest.fixture
def study(tmp_path):
    folder = study_from("custom", tmp_path / "study")
    for participant in ("stays", "leaver"):
        sit(folder, participant)
    return folder


def log_in(folder, participant="leaver"):
    return folder / "data" / f"subject-{participant}_data.csv"


def traces(folder):
    files = snapshot(folder).items()
    return [
        path
        for path, content in files
        if "leaver" in str(path) or b"leaver" in content.replace(b"\0", b"")
    ]


def test_copies_are_found_by_content_under_any_name(study, sortal):
    log, kept = log_in(study), log_in(study, "stays")
    text, record = log.read_text(encoding="utf-8"), log.with_suffix(".json")
    shutil.copy(log, log.with_name(f"{log.stem} (conflicted copy 2026-03-01).csv"))
    shutil.copy(record, log.with_name(f"{log.stem}-LAB-PC2.json"))
    (study / "old").mkdir()
    (study / "old" / "notes.bak").write_text(text[:-30], encoding="utf-8")
    (study / "data" / "Kopie.csv").write_text(text.replace(",", ";"), encoding="utf-8-sig")
    (study / "unicode.txt").write_text(text.replace(",", "\t"), encoding="utf-16")
    others = [kept, kept.with_suffix(".json"), shutil.copy(kept, study / "data" / "Kopie 2.csv")]
    sortal("withdraw", study, "leaver", "--yes")
    assert traces(study) == []
    assert all(path.exists() for path in others)


def test_a_table_of_several_people_is_named_and_not_deleted(study, sortal):
    table = study / "everyone.csv"
    table.write_text("participant,age\nstays,31\nleaver,44\n", encoding="utf-8")
    assert str(table) in sortal("withdraw", study, "leaver", "--yes", status=2).err
    assert traces(study) == [Path("everyone.csv")]
    table.write_text("participant,age\nstays,31\n", encoding="utf-8")
    sortal("withdraw", study, "leaver", "--yes")


def test_the_drafts_of_a_killed_import_go_too(tmp_path, sortal):
    source, study = tmp_path / "trials.csv", tmp_path / "desk" / "study"
    rows = "".join(f"{who},star,A,A\n{who},ring,B,A\n" for who in ("stays", "leaver"))
    source.write_text(f"id,shape,cat,resp\n{rows}", encoding="utf-8")
    import_files(study, [source], **ROLES)
    whole = shutil.copytree(study, tmp_path / "whole")
    shutil.copytree(whole, study / ".draft-abc")  # as release 0.1.0 left them
    shutil.copytree(whole, study.parent / ".draft-def")
    (study / ".pending").mkdir()
    shutil.copy(log_in(study), study / ".pending" / "7.new")
    sortal("withdraw", study, "leaver", "--yes")
    assert traces(study.parent) == []


WITHDRAWING_MODEL = """
import subprocess
from pathlib import Path

import numpy as np
from sortal.modeling import Model


class Withdrawing(Model):
    name = "withdrawing"

    def predict(self, trials, values, seed):
        if any(Path({cache!r}).glob("*.json")):
            subprocess.run({command!r}, check=True)
        return np.full((len(trials.label), trials.n_labels), 1 / trials.n_labels)
"""


def test_a_fit_that_was_running_writes_nothing_afterwards(study, tmp_path, sortal):
    """The model has another process do the withdrawal, once some of the fit is in the cache."""
    command = [SORTAL, "withdraw", str(study), "leaver", "--yes"]
    source = WITHDRAWING_MODEL.format(cache=str(study / "results" / "cache"), command=command)
    (model := tmp_path / "withdrawing.py").write_text(source, encoding="utf-8")
    said = sortal("fit", study, "--model", "guess", "--model", model, "--jobs", 1, status=2).err
    assert "Someone withdrew" in said
    assert not (study / "results").exists()


def test_a_file_open_in_excel_shields_nothing_else(study, sortal, monkeypatch):
    sortal("fit", study, "--model", "guess", "--jobs", 1)
    held, unlink = study / "results" / "fits.csv", Path.unlink

    def as_on_windows(path, **options):
        if path == held:
            raise PermissionError(13, "It is being used by another process", str(path))
        unlink(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", as_on_windows)
        assert str(held) in sortal("withdraw", study, "leaver", "--yes", status=2).err
    assert traces(study) == [Path("results/fits.csv")]
    sortal("withdraw", study, "leaver", "--yes")
    assert traces(study) == []


@pytest.mark.parametrize("damage", [b"", b"\0" * 300, b'{"format": 1, "participant": "lea'])
def test_a_damaged_record_does_not_block_it_and_it_can_be_repeated(study, sortal, damage):
    log_in(study).with_suffix(".json").write_bytes(damage)
    for _ in range(2):
        sortal("withdraw", study, "leaver", "--yes")
        assert traces(study) == []
    assert "1 withdrew" in sortal("status", study).out


def test_status_says_how_to_settle_each_kind_of_copy(tmp_path, sortal):
    study = study_from("custom", tmp_path / "study")
    sit(study, "1", at_trial=stop_at(5))
    rival = shutil.copytree(study, tmp_path / "rival")
    log = log_in(study, "1")
    copy, early = log.with_name(f"{log.stem} (conflicted copy).csv"), log.read_bytes()
    sit(study, "1", resume=True)
    sit(rival, "1", resume=True, right_from=99)
    whole = log.read_bytes()

    copy.write_bytes(early)
    assert "has all of its 5 trials, so it is not used" in sortal("status", study).out
    sortal("predict", study, "--model", "guess")

    copy.write_bytes(whole)
    log.write_bytes(early)
    assert "only the first 5. To keep them all" in sortal("status", study).out
    assert copy.name in sortal("predict", study, "--model", "guess", status=2).err

    log.write_bytes(log_in(rival, "1").read_bytes())
    assert "From trial 6 on it differs" in sortal("status", study).out
