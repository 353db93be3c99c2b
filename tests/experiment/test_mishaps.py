"""Sessions of two visits through seeded mishaps: the player's own code, against a real server."""

import json
import subprocess
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pytest
from helpers import FULL_SWEEPS, ROOT, edit, log_of, rows_of, wait_for
from online import Server, awaited, deno, follow_keys, tab
from sortal.experiment.frontends.web.serving import new_link
from sortal.study.storage.folder import Study
from whole_study import HOURS_BETWEEN, LINKS, N_TRIALS, two_visits

PEOPLE_IN_A_STUDY = 10
N_STUDIES = 50 if FULL_SWEEPS else 1


def check(story, folder):
    rows = rows_of(folder / "online" / "recruits.csv")
    rows = [row for row in rows if row["recruiter_id"] == story["id"]]
    assert [row["event"] for row in rows] == ["began", "finished visit 1", "finished"]
    assert {link for link in story["links"] if link} == {
        link.replace("{id}", story["id"]) for link in LINKS
    }

    participant = rows[0]["participant"]
    log, record = log_of(folder, participant), Study(folder).find(participant)[1]
    lines = (folder / "online" / f"{participant}.jsonl").read_text(encoding="utf-8").splitlines()
    posts = filter(None, (json.loads(line).get("set_aside") for line in lines))
    set_aside = [entry for post in posts for entry in post["entries"]]
    logged = [[row["key"], float(row["rt"])] for row in log]
    kept = [[entry["key"], entry["rt"]] for entry in set_aside if entry["kind"] == "key"]
    assert len(logged) == N_TRIALS and sorted(logged + kept) == sorted(story["answers"])
    assert record.set_aside == sum(entry["kind"] in ("key", "text") for entry in set_aside)
    typed = {name.strip("<p>/?\n"): texts for name, texts in story["typed"].items()}
    if story["n_browsers"] == 1:
        assert logged == story["answers"]
        assert record.answers == {name: texts[-1] for name, texts in typed.items()}
    assert all(record.answers[name] in typed[name] for name in ("first", "second", "last"))

    first, second = ([s["hours"] for s in story["sittings"] if s["visit"] == n] for n in (1, 2))
    # A browser that has lost the session can still show visit 1's screens, and log nothing.
    assert min(second) - (max if story["n_browsers"] == 1 else min)(first) >= HOURS_BETWEEN - 0.01
    assert record.hours_between_visits[0] >= HOURS_BETWEEN


@pytest.mark.slow
@pytest.mark.parametrize("study", range(N_STUDIES))
def test_every_answer_is_kept_once_no_visit_is_early_and_each_is_credited(tmp_path, study):
    folder = two_visits(tmp_path / "study")
    server, seconds, met = Server(folder), 0, Counter()
    script, first_seed = ROOT / "tests" / "unlucky_people.js", study * PEOPLE_IN_A_STUDY
    command = deno(script, server.address, first_seed, PEOPLE_IN_A_STUDY)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as people:
        try:
            for request in map(json.loads, people.stdout):
                reply = None
                if request["do"] == "link":
                    reply = new_link(Study(folder), request["id"])
                elif request["do"] == "wait":
                    seconds += 3600 * request["hours"]
                    server.let_time_pass(3600 * request["hours"])
                elif request["do"] == "restart":
                    server.kill()
                    edit(folder, {"name": request["name"]} if "name" in request else {})
                    server = Server(folder, port=server.port, seconds_ahead=seconds)
                else:
                    check(request["story"], folder)
                    met.update(["people", *request["story"]["mishaps"]])
                people.stdin.write(json.dumps(reply).encode())
                people.stdin.flush()
        finally:
            people.kill()
            server.kill()
    assert met["people"] == PEOPLE_IN_A_STUDY and len(met) >= 10, met


@pytest.mark.browser
@pytest.mark.parametrize("seed", range(20 if FULL_SWEEPS else 2))
def test_the_same_in_a_real_browser(browser, tmp_path, seed):
    folder = edit(two_visits(tmp_path / "study"), {"timing.thanks": 60})
    server, rng, seconds = Server(folder), np.random.default_rng(seed), 0
    link, pressed, links = f"{server.address}?participant=x", [], set()
    mishaps = [*rng.permutation(["outage", "reload", "closed tab", "restart", "second browser"])]
    before_trials = set(rng.choice(range(N_TRIALS), len(mishaps), replace=False))
    with ExitStack() as opened:
        opened.callback(lambda: server.kill())
        page = opened.enter_context(tab(browser, link))
        while len(links) < 2:
            found = awaited(page)
            keys = found.get("keys", [])
            if "notice" in found:
                links.add(page.locator("a.forward").get_attribute("href"))
                page.reload()
                assert len(links) == 2 or "not due" in awaited(page)["notice"]
                server.let_time_pass(seconds := 3600 * HOURS_BETWEEN)
                page.reload()
            elif len(keys) < 2:
                follow_keys(page, *keys or ["=1"])
            elif len(pressed) not in before_trials:
                pressed.append(str(rng.choice(keys)))
                follow_keys(page, pressed[-1])
                if len(pressed) % (N_TRIALS // 2) == 0:
                    page.context.set_offline(False)
            else:
                before_trials.remove(len(pressed))
                mishap = mishaps.pop()
                page.context.set_offline(mishap == "outage")
                if mishap == "restart":
                    server.kill()
                    server = Server(folder, port=server.port, seconds_ahead=seconds)
                elif mishap == "second browser":
                    wait_for(lambda: len(log_of(folder, "web0001")) == len(pressed))
                    address = server.address + new_link(Study(folder), "x")
                    page = opened.enter_context(tab(browser, address))
                elif mishap == "closed tab":
                    page.close()
                    (page := page.context.new_page()).goto(link)
                elif mishap == "reload":
                    page.once("dialog", lambda dialog: dialog.accept())
                    page.reload()
    assert [row["key"] for row in log_of(folder, "web0001")] == pressed and not mishaps
    assert links == {link.replace("{id}", "x") for link in LINKS}
    assert len(rows_of(folder / "online" / "recruits.csv")) == 3
