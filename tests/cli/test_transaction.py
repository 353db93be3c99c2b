"""The transaction that commands change files through, failed and killed at each of its writes."""

import contextlib
import sys
from functools import partial
from pathlib import Path

import pytest
from faults import KILLED, assert_all_or_nothing, under_faults
from helpers import snapshot
from sortal.study.storage.transaction import changing, creating, reading

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the faults are met in forked processes"),
]

FOLDER = Path("study")
BEFORE = {"same": "same", "replaced": "old", "deleted": "old", "tables/a": "old", "gone/a": "old"}
AFTER = {"same": "same", "replaced": "new", "added": "new", "tables/a": "new", "deep/er/a": "new"}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def files_in(folder):
    return {path.as_posix(): content.decode() for path, content in snapshot(folder).items()}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(FOLDER, BEFORE)


def change(files=AFTER):
    with changing(FOLDER) as transaction:
        transaction.delete(FOLDER / "deleted")
        transaction.delete(FOLDER / "gone")
        for name, text in files.items():
            transaction.write(FOLDER / name, text)


def read():
    with reading(FOLDER):
        pass


def test_files_are_added_replaced_and_deleted_all_at_once():
    outcomes = under_faults(change, read, everywhere=True)
    assert_all_or_nothing(outcomes)
    assert all(outcome.opens for outcome in outcomes)
    assert {outcome.status for outcome in outcomes} == {0, 2, KILLED}
    change()
    assert files_in(FOLDER) == AFTER


def read_twice():
    """The first reader tries the steps that were left, and may be told that one is impossible."""
    with contextlib.suppress(OSError):
        read()
    read()


def test_the_undoing_of_an_impossible_change_can_itself_be_cut_short():
    impossible = partial(change, AFTER | {"same/inside-a-file": "new"})
    outcomes = under_faults(impossible, read_twice, everywhere=True, status=2)
    assert any("undo-1.json" in outcome.fault for outcome in outcomes)
    # With no fault it changes nothing, so "after" is the folder as it was.
    assert [outcome for outcome in outcomes if outcome.state != "after" or not outcome.opens] == []
    with pytest.raises(FileExistsError):
        impossible()
    assert files_in(FOLDER) == BEFORE


def test_the_finishing_of_a_killed_change_can_itself_be_cut_short():
    journal = '[["deleted", true], ["replaced", false], ["deep/er/a", false]]'
    write_files(FOLDER / ".pending", {"do-1.json": journal, "2.new": "new", "3.new": "new"})
    for outcome in under_faults(read, read, everywhere=True):
        assert outcome.opens, outcome
        assert outcome.state == "after" or (outcome.state, outcome.status) == ("before", 2), outcome
    read()
    kept = {name: text for name, text in BEFORE.items() if name != "deleted"}
    assert files_in(FOLDER) == kept | {"replaced": "new", "deep/er/a": "new"}


def create(kind):
    with creating(Path("out")) as draft:
        write_files(*((draft.parent, {draft.name: "new"}) if kind == "file" else (draft, AFTER)))


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_something_new_appears_whole_or_not_at_all(kind):
    outcomes = under_faults(partial(create, kind), read, everywhere=True)
    assert_all_or_nothing(outcomes)


def test_an_empty_folder_is_filled_whole_once_the_change_is_run_again():
    Path("out").mkdir()
    for outcome in under_faults(partial(create, "folder"), read, everywhere=True):
        expected = {0: "after", 2: "before"}.get(outcome.status, outcome.state)
        assert outcome.state == expected, outcome
        assert outcome.state == "after" or outcome.rerun[1] == "after", outcome
    create("folder")
    assert files_in(Path("out")) == AFTER
