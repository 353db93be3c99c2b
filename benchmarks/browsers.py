"""A whole study, with every kind of page and trial, in Firefox and in WebKit, Safari's engine.

`make test` does the same in Chromium. On Debian: apt-get install firefox-esr webkit2gtk-driver
"""

import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from browser_timing import FIREFOX_SETTINGS
from measuring import ROOT

sys.path.insert(0, str(ROOT / "tests"))
from helpers import edit, log_of, sit, wait_for
from lab import virtual_screen
from online import AWAITED, Recording, serving
from sortal.study.storage.folder import Study
from whole_study import N_VISITS, whole_study

Command = Callable[[str, dict], object]
"""Sends one of the WebDriver commands in `PATHS`, and gives its value."""

PATHS = {"Navigate": "url", "ExecuteScript": "execute/sync", "PerformActions": "actions"}
TAB, ENTER, DOWN = "\ue004", "\ue007", "\ue015"
# A driver may return before its keys have arrived, and the same screen must not be read twice.
MARK_AS_ANSWERED = """for (const part of document.querySelectorAll("[data-awaits]")) {
    part.dataset.awaits = "";
}"""
TIMES = ("participant", "rt", "rating_rt", "onset", "late_frames")


@contextmanager
def listening(command: list[str], port: int, screen: str) -> Iterator[None]:
    def is_listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    environment, quiet = os.environ | {"DISPLAY": screen}, subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as program:
        try:
            wait_for(is_listening, every=0.5)
            yield
        finally:
            program.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@contextmanager
def firefox(screen: str, work: Path) -> Iterator[Command]:
    """Through Marionette, which Firefox has built in."""
    port, numbers = free_port(), itertools.count()
    (work / "user.js").write_text(
        f'{FIREFOX_SETTINGS}user_pref("marionette.port", {port});', "utf-8"
    )
    with (
        listening(["firefox-esr", "--marionette", "--profile", str(work)], port, screen),
        socket.create_connection(("127.0.0.1", port)) as connection,
        connection.makefile("rb") as replies,
    ):

        def receive() -> list:
            return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1), b":")))))

        def command(name: str, settings: dict) -> object:
            message = json.dumps([0, next(numbers), f"WebDriver:{name}", settings]).encode()
            connection.sendall(b"%d:%s" % (len(message), message))
            *_, error, result = receive()
            assert not error, error
            return result.get("value")

        receive()
        command("NewSession", {})
        yield command


@contextmanager
def webkit(screen: str, work: Path) -> Iterator[Command]:
    port, opener = free_port(), urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path: str, settings: dict | None, method: str = "POST") -> dict:
        body = None if settings is None else json.dumps(settings).encode()
        request = urllib.request.Request(f"http://127.0.0.1:{port}/{path}", body, method=method)
        with opener.open(request) as reply:
            return json.load(reply)["value"]

    with listening(["WebKitWebDriver", f"--port={port}"], port, screen):
        session = "session/" + ask("session", {"capabilities": {}})["sessionId"]
        try:
            yield lambda name, settings: ask(f"{session}/{PATHS[name]}", settings)
        finally:
            ask(session, None, "DELETE")


def awaited(command: Command) -> dict:
    script = {"script": f"return ({AWAITED})()", "args": []}
    wait_for(lambda: command("ExecuteScript", script))
    return command("ExecuteScript", script)


def press(command: Command, keys: str) -> None:
    presses = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
    command("PerformActions", {"actions": [{"type": "key", "id": "keys", "actions": presses}]})


def take_part(command: Command, link: str, steps: list) -> None:
    """Gives the lab's answers by the keyboard alone, and requires the lab's texts."""
    command("Navigate", {"url": link})
    for text, given in steps:
        assert (found := awaited(command)).get("text") == text, (found, text)
        command("ExecuteScript", {"script": MARK_AS_ANSWERED, "args": []})
        if given.key != "return":
            press(command, " " if given.key == "space" else given.key)
            continue
        script = {"script": "return document.querySelector('input, textarea').type", "args": []}
        kind = command("ExecuteScript", script)
        if kind == "radio":
            press(command, f"{TAB} {DOWN * (int(given.text) - 1)}{ENTER}")
        else:  # from a text area, the buttons Back and Next come next
            press(command, given.text + TAB * 2 * (kind == "textarea") + ENTER)
    assert "have arrived" in awaited(command)["notice"]


def check(browser: Callable, work: Path) -> None:
    folder = edit(whole_study(work / "study"), {"hours_between_visits": 0})
    lab, rng = shutil.copytree(folder, work / "lab"), np.random.default_rng(0)
    (work / "profile").mkdir()
    with (
        serving(folder) as server,
        virtual_screen() as screen,
        browser(screen, work / "profile") as command,
    ):
        for visit in range(N_VISITS):
            steps = sit(
                lab, "1", resume=visit > 0, groups=["older"], front_end=Recording(rng)
            ).steps
            steps.sort(key=lambda step: not step[0].startswith("Welcome."))
            take_part(command, f"{server.address}?participant=x&age=older", steps)
    logs = [
        [{name: cell for name, cell in row.items() if name not in TIMES} for row in log]
        for log in (log_of(folder, "web0001"), log_of(lab, "1"))
    ]
    online, in_the_lab = Study(folder).find("web0001")[1], Study(lab).find("1")[1]
    assert logs[0] == logs[1] and online.answers == in_the_lab.answers
    print(f"{online.display['browser']}: {len(logs[0])} trials and every answer are the lab's")


if __name__ == "__main__":
    for browser in (firefox, webkit):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            check(browser, Path(temporary))
