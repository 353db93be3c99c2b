"""A command that is killed, fails or meets another leaves a study as it was or would have been.

Each command meets a sample of faults here, and all of them under `make faults`. The transaction
that they share meets all of them in test_transaction.py.
"""

import contextlib
import io
import shutil
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest
from faults import assert_all_or_nothing, fresh_processes, status_of, under_faults
from helpers import FULL_SWEEPS, log_of, sit, snapshot, study_from, wait_for
from sortal.analysis import simulate
from sortal.cli import main
from sortal.modeling.parallel.workers import Workers
from sortal.study.storage.folder import Study

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("blank_figures")]
forks = pytest.mark.skipif(sys.platform != "linux", reason="the faults are met in forked processes")

ROLES = "--participant id --label cat --response resp --nominal shape"
ONE = "--jobs 1"
# What is run beforehand, and the command.
CASES = {
    "new": ([], "new custom fresh"),
    "first import": ([], f"import fresh a.csv {ROLES}"),
    "later import": ([f"import fresh a.csv {ROLES}"], "import fresh b.csv"),
    "simulate": ([], f"simulate study --n 6 {ONE}"),
    "exclude": ([], "exclude study sim001 --reason tired"),
    "undo": (["exclude study sim001 --reason tired"], "exclude study sim001 --undo"),
    "fit": ([f"fit study --model rule {ONE}"], f"fit study --model guess {ONE}"),
    "report": (
        [f"report study {ONE}", f"fit study --model guess {ONE}"],
        f"report study {ONE}",
    ),
    "preview": ([], "preview study"),
    "power": ([], f"power study {ONE}"),
    "recover": (
        [f"recover study --n 3 --model rule --model guess {ONE}"],
        f"recover study --n 3 --model guess {ONE}",
    ),
    "bundle": (
        [f"fit study --model guess {ONE}", f"report study {ONE}"],
        f"export study out {ONE}",
    ),
    "bids": ([], "export study out --format bids"),
    "long": ([], "export study out.csv --format long"),
}


def trials_file(path, people, shapes):
    rows = (
        f"{who},{shape},{'AB'[n % 2]},A" for who in people for n, shape in enumerate(shapes * 3)
    )
    path.write_text("\n".join(["id,shape,cat,resp", *rows]), encoding="utf-8")


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """The working folder, with a small study and two files to import."""
    desk = tmp_path / "desk"
    simulate(study_from("custom", desk / "study"), 3, jobs=1)
    trials_file(desk / "a.csv", "12", ["star", "ring"])
    trials_file(desk / "b.csv", "34", ["star", "moon"])
    monkeypatch.chdir(desk)
    return desk


def command(line):
    return partial(main, line.split())


@forks
@pytest.mark.parametrize("case", CASES)
def test_a_failed_write_or_a_kill_leaves_all_or_nothing(desk, sortal, case):
    earlier, line = CASES[case]
    for preparation in earlier:
        sortal(*preparation.split())
    opening = command("status fresh" if "fresh" in line else "status study")
    outcomes = under_faults(command(line), opening, everywhere=FULL_SWEEPS)
    assert_all_or_nothing(outcomes)
    for outcome in outcomes:
        is_no_study = outcome.state == "before" and case in ("new", "first import")
        assert outcome.opens or is_no_study, outcome


def reproduce_briefly():
    """Writes every file of `reproduce`, from the result of the first task of each batch."""
    run = Workers.run

    def run_the_first(workers, tasks, description, **options):
        if description == "Drawing":
            return run(workers, tasks, description, **options)
        return run(workers, tasks[:1], description, **options) * len(tasks)

    few_chains = patch.dict("sortal.analysis.papers.navarro._CHAINS_BY_DISTANCE", {1.0: 5})
    with patch.object(Workers, "run", run_the_first), few_chains:
        main(f"reproduce papers {ONE}".split())


@forks
def test_reproduce_writes_all_of_its_files_or_none(desk):
    # The folder holds no study, but any later command there finishes what was cut short.
    opening = command("status papers")
    assert_all_or_nothing(under_faults(reproduce_briefly, opening, everywhere=FULL_SWEEPS))


def small_demo():
    """Its steps are the same for any task and size."""
    with patch("sortal.analysis.commands.demo._SIZES", {"chips": 1}):
        main(f"demo both {ONE}".split())


IN_STEPS = {
    "withdraw": command("withdraw study sim002 --yes"),
    "export": command("export study empty --format bids --key key.csv"),
    "demo": small_demo,
}


@forks
@pytest.mark.parametrize("case", IN_STEPS)
def test_what_must_go_in_steps_is_finished_by_running_it_again(desk, sortal, case):
    sortal("fit", "study", "--model", "guess", "--jobs", 1)
    (desk / "empty").mkdir()
    everywhere = FULL_SWEEPS or case == "withdraw"  # its steps are its own, and not a transaction's
    for outcome in under_faults(IN_STEPS[case], command("status study"), everywhere=everywhere):
        assert outcome.opens, outcome
        assert outcome.status != 0 or outcome.state == "after", outcome
        assert outcome.state == "after" or outcome.rerun[1] == "after", outcome


def windowless_session():
    folder = Path("fresh")
    found = Study(folder).find("1")
    if not found or found[1].status != "complete":
        sit(folder, "1", resume=bool(found))
    is_whole = [row["trial"] for row in log_of(folder, "1")] == [*map(str, range(1, 21))]
    sys.exit(0 if is_whole else 1)


@forks
def test_a_session_resumes_whichever_write_fails_or_is_killed(desk):
    study_from("custom", desk / "fresh")
    for outcome in under_faults(windowless_session, command("status fresh"), everywhere=True):
        assert outcome.opens, outcome
        assert outcome.state == "after" or outcome.rerun[0] == 0, outcome


PAIRS = {
    "two first imports": (f"import fresh a.csv {ROLES}", f"import fresh b.csv {ROLES}"),
    "two simulations": (f"simulate study --n 3 {ONE}", f"simulate study --n 2 {ONE}"),
    "two fits": (f"fit study --model guess {ONE}", f"fit study --model rule {ONE}"),
    "a fit and a report": (f"fit study --model guess {ONE}", f"report study {ONE}"),
    "a fit and a simulation": (f"fit study --model guess {ONE}", f"simulate study --n 2 {ONE}"),
    "a fit and a withdrawal": (f"fit study --model guess {ONE}", "withdraw study sim001 --yes"),
    "two templates": ("new custom fresh", "new shj fresh"),
    "two exports": ("export study out --format bids", "export study out --format long"),
}


def run_with_the_other(line, meeting, name):
    """Starts only once the other process is ready too, so that the two commands do meet."""
    (meeting / name).touch()
    wait_for(lambda: len(list(meeting.iterdir())) == 2, every=0.001)
    with contextlib.redirect_stderr(io.StringIO()) as said:
        return status_of(command(line)), said.getvalue()


@pytest.mark.parametrize("pair", PAIRS)
def test_two_commands_at_once_act_as_one_after_the_other(desk, sortal, pair):
    def files_in(folder):
        files = snapshot(folder).items()
        return {name: data for name, data in files if not {"cache", "exclusions"} & {*name.parts}}

    lines, in_turn = PAIRS[pair], []
    for number, order in enumerate([lines, lines[::-1]]):
        with contextlib.chdir(shutil.copytree(desk, desk.parent / str(number))):
            for line in order:
                sortal(*line.split(), status=None)
        in_turn.append(files_in(desk.parent / str(number)))
    (meeting := desk.parent / "meeting").mkdir()
    with fresh_processes(2) as pool:
        statuses, said = zip(*pool.map(run_with_the_other, lines, [meeting] * 2, "ab"), strict=True)
    assert set(statuses) in ({0}, {0, 2}), said
    if "Run it again" in said[0]:
        sortal(*lines[0].split())
    assert files_in(desk) in in_turn
    sortal("status", "fresh" if "fresh" in lines[0] else "study")
