"""The server under a rush of simulated participants, and the cost of an enrolment as it fills."""

import http.client
import json
import secrets
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from measuring import ROOT
from sortal.experiment.frontends.web.access import landing_of
from sortal.experiment.frontends.web.service import Caller, SessionService
from sortal.study.storage.folder import Study

sys.path.insert(0, str(ROOT / "tests"))
from helpers import log_of, rows_of, study_from
from online import entries_for, serving

N_PEOPLE, N_DROPOUTS, ARRIVAL_SECONDS = 200, 40, 10
N_TRIALS, SECONDS_A_TRIAL, ABANDON_SECONDS = 16, 3, 30
# The plan has its usual length, and a criterion that one key meets in the first block.
DESIGN = {"phases.0.block": N_TRIALS, "phases.0.criterion": {"accuracy": 0.5, "streak": 1}}


def take_part(port: int, name: int, delay: float, n_trials: int) -> list[float]:
    """Gives the seconds that each post of an answer took."""
    headers, rng = {"Authorization": f"Bearer {secrets.token_hex(32)}"}, np.random.default_rng(name)

    def ask(path: str, body: object = None) -> dict:
        connection = http.client.HTTPConnection("127.0.0.1", port)
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        connection.request(method, f"/api/{path}?participant=p{name}", data, headers)
        with connection.getresponse() as response:
            assert response.status == 200, response.read()
            content = json.load(response)
        connection.close()
        return content

    time.sleep(delay)
    ask("door"), ask("session"), ask("session", {})
    waits = []
    for number, entry in enumerate(entries_for(ask("plan"))[: n_trials + 1]):
        start = time.perf_counter()
        ask("entries", {"first": number, "entries": [entry]})
        waits.append(time.perf_counter() - start)
        time.sleep(SECONDS_A_TRIAL * rng.uniform(0.5, 1.5))
    return waits


def rush(folder: Path) -> None:
    study_from("shj", folder, DESIGN | {"online.abandon_after_minutes": ABANDON_SECONDS / 60})
    rng = np.random.default_rng(0)
    lengths = np.full(N_PEOPLE + N_DROPOUTS, N_TRIALS)
    lengths[rng.choice(N_PEOPLE, N_DROPOUTS, replace=False)] = rng.integers(0, 4, N_DROPOUTS)
    with serving(folder) as server, ThreadPoolExecutor(N_PEOPLE) as pool:

        def arrive(names: range) -> list:
            return [
                pool.submit(take_part, server.port, n, rng.uniform(0, ARRIVAL_SECONDS), lengths[n])
                for n in names
            ]

        people = arrive(range(N_PEOPLE))
        for person in people:
            person.result()
        while sum(b"abandoned" in path.read_bytes() for path in records(folder)) < N_DROPOUTS:
            time.sleep(1)
        people += arrive(range(N_PEOPLE, N_PEOPLE + N_DROPOUTS))
        waits = np.concatenate([person.result() for person in people]) * 1000
    rows = rows_of(folder / "online" / "recruits.csv")
    logs = {int(row["recruiter_id"][1:]): log_of(folder, row["participant"]) for row in rows}
    n_wrong = sum(len(logs[name]) != length for name, length in enumerate(lengths))
    cells = Counter(log[0]["type"] for log in logs.values() if len(log) == N_TRIALS)
    print(f"{len(logs)} people, {n_wrong} with a trial lost or doubled; cells of", *cells.values())
    print(f"{len(waits):,} posts: median, 95% and most", *np.percentile(waits, [50, 95, 100]) // 1)


def records(folder: Path) -> list[Path]:
    return list((folder / "data").glob("subject-*.json"))


def enrolments(folder: Path, sizes: tuple[int, ...] = (20, 2000)) -> None:
    """What the server does for a newcomer, without the limit on one address's enrolments."""
    study = Study(study_from("shj", folder))
    service, costs = SessionService(study, landing_of(study.design, folder, "")), []
    for number in range(max(sizes) + 10):
        caller = Caller({"participant": f"p{number}"}, secrets.token_hex(32))
        start = time.process_time()
        service.enrol(caller)
        if any(abs(number - size) <= 10 for size in sizes):
            service.plan(caller)
        costs.append(time.process_time() - start)
    for size in sizes:
        cost = 1000 * statistics.median(costs[size - 10 : size + 10])
        print(f"Enrolling and planning at {size:,} people: {cost:.0f} ms of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        rush(Path(work) / "rush")
        enrolments(Path(work) / "many")
