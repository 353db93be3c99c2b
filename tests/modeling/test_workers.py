"""A real Dask scheduler and workers, on this computer's loopback address."""

import itertools
import json
import subprocess
import sys
from contextlib import ExitStack

import pytest
from helpers import SORTAL, snapshot, wait_for

MODELS = ["--model", "alcove", "--model", "rmc", "--model", "sustain"]


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_results(simulated, tmp_path, sortal):
    here, there = (simulated("shj", tmp_path / name) for name in ("here", "there"))
    sortal("fit", here, *MODELS, "--jobs", 1)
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
        command = [SORTAL, "fit", there, *MODELS, "--scheduler", address]
        fitting = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(fitting.kill)

        def hears(words):
            return any(words in line for line in itertools.islice(fitting.stderr, 8))

        def worker():
            return start(*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny")

        assert hears("has no workers")
        assert hears("s so far")  # progress, though nothing has finished
        first = worker()
        wait_for(lambda: len(list((there / "results" / "cache").glob("*.json"))) >= 30)
        first.kill()
        assert len(list((there / "results" / "cache").glob("*.json"))) < 60
        assert hears("has no workers")
        worker(), worker()
        assert fitting.wait(180) == 0
        assert snapshot(there / "results") == snapshot(here / "results")

        scheduler.kill()
        scheduler.wait()
        assert (
            "No Dask scheduler answers"
            in sortal("fit", there, "--scheduler", address, status=2).err
        )


def test_a_killed_fit_keeps_its_finished_work(simulated, tmp_path, sortal):
    folder = simulated("shj", tmp_path / "study")
    cache = folder / "results" / "cache"
    with subprocess.Popen([SORTAL, "fit", folder, "--model", "alcove", "--jobs", "1"]) as fitting:
        wait_for(lambda: len(list(cache.glob("*.json"))) >= 27)
        fitting.kill()
    kept = {path: path.stat().st_mtime_ns for path in cache.glob("*.json")}
    sortal("fit", folder, "--model", "alcove", "--jobs", 1)
    assert len(kept) < len(list(cache.glob("*.json"))) == 36
    assert all(path.stat().st_mtime_ns == written for path, written in kept.items())
