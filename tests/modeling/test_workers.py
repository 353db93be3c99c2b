"""A real Dask scheduler and workers, on this computer's loopback address."""

import itertools
import json
import subprocess
import sys
from contextlib import ExitStack

import pytest
from helpers import SORTAL, snapshot, wait_for

PAUSING = """
import time
from pathlib import Path
import numpy as np
from sortal.modeling import Model

class Pausing(Model):
    name = "pausing"
    people = set()

    def predict(self, trials, values, seed):
        self.people.add(trials.features.tobytes())
        while len(self.people) > 3 and Path({folder!r}, "hold").exists():
            Path({folder!r}, "paused").touch()
            time.sleep(0.02)
        return np.full((len(trials), 2), 0.5)
"""


@pytest.fixture
def pausing(tmp_path):
    """A model file. While `hold` exists, a process that fits it stops at its fourth person, and
    writes `paused`."""
    (tmp_path / "pausing.py").write_text(PAUSING.format(folder=str(tmp_path)), encoding="utf-8")
    return tmp_path / "pausing.py"


def finished(study):
    return list((study / "results" / "cache").glob("*.json"))


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_results(simulated, pausing, tmp_path, sortal):
    from distributed import Client

    here, there = (simulated("shj", tmp_path / name) for name in ("here", "there"))
    models = ["alcove:phi=2:lambda_a=0.05", "rmc:particles=4:chains=2:beta_features=1", pausing]
    flags = ["--only-models", "--starts", "1", *(word for m in models for word in ("--model", m))]
    sortal("fit", here, *flags, "--jobs", 1)
    (tmp_path / "hold").touch()
    about, elsewhere = tmp_path / "scheduler.json", tmp_path / "elsewhere"
    elsewhere.mkdir()
    with ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(
                subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        dask = [sys.executable, "-m", "dask"]
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        scheduler = start(*dask, "scheduler", *local, "--port", "0", "--scheduler-file", about)
        wait_for(lambda: about.exists() and about.read_text().rstrip().endswith("}"))
        address = json.loads(about.read_text())["address"]
        command = [SORTAL, "fit", there, *flags, "--scheduler", address]
        fitting = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(fitting.kill)

        def hears(words):
            # On a busy machine, many lines of progress can come first.
            return any(words in line for line in itertools.islice(fitting.stderr, 20))

        def worker():
            return start(*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny")

        assert hears("has no workers")
        assert hears("s so far")  # progress, though nothing has finished
        first = worker()
        wait_for((tmp_path / "paused").exists)
        with Client(address, set_as_default=False) as client:
            (n_done,) = client.run(lambda dask_worker: len(dask_worker.data)).values()
        wait_for(lambda: len(finished(there)) == n_done)
        first.kill()
        first.wait()
        (tmp_path / "hold").unlink()
        assert 0 < len(finished(there)) < len(finished(here))
        assert hears("has no workers")
        worker()
        assert fitting.wait(600) == 0
        assert snapshot(there / "results") == snapshot(here / "results")

        scheduler.kill()
        scheduler.wait()
        assert (
            "No Dask scheduler answers"
            in sortal("fit", there, "--scheduler", address, status=2).err
        )


def test_a_killed_fit_keeps_its_finished_work(simulated, pausing, tmp_path, sortal):
    folder = simulated("shj", tmp_path / "study")
    command = ["fit", folder, "--model", pausing, "--only-models", "--jobs", "1"]
    (tmp_path / "hold").touch()
    with subprocess.Popen([SORTAL, *command]) as fitting:
        try:
            wait_for((tmp_path / "paused").exists)
        finally:
            fitting.kill()
    (tmp_path / "hold").unlink()
    kept = {path: path.stat().st_mtime_ns for path in finished(folder)}
    sortal(*command)
    assert (len(kept), len(finished(folder))) == (3, 12)
    assert all(path.stat().st_mtime_ns == written for path, written in kept.items())
