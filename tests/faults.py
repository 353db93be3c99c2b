"""Runs a command once, and at each change that it makes on disk tries a failure and a kill.

At each such point the process forks. The child meets the fault and goes on as far as it can. What
it leaves is noted, the disk is put back, and the parent carries on. Each state is then opened.
It needs a process of its own, since an audit hook cannot be removed.
"""

import errno
import json
import os
import random
import re
import shutil
import signal
import sys
from pathlib import Path

from helpers import log_of, sit
from sortal.analysis.commands import demo
from sortal.cli import main
from sortal.study.errors import SortalError
from sortal.study.storage.folder import Study

KILLS = 50
CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.truncate")
HIDDEN = re.compile(r"(^|/)(\.locks|cache|\.[^/]*pending|\.\w+\.tmp)(/|$)")
VARYING = re.compile(rb'"(recorded|started|resumed)": "[^"]*"')


def status_of(arguments):
    if arguments[0] == "run":
        return windowless_session(Path(arguments[1]))
    try:
        main(arguments)
    except SystemExit as ended:
        return ended.code


def windowless_session(folder):
    try:
        found = Study(folder).find("1")
        if not found or found[1].status != "complete":
            sit(folder, "1", resume=bool(found))
    except (OSError, SortalError):
        return 2
    return 0 if [row["trial"] for row in log_of(folder, "1")] == [*map(str, range(1, 21))] else 1


class Disk:
    def __init__(self, root):
        self.root, self._contents = root, {}

    def state(self):
        """Each file's bytes, and None for each folder."""
        found = {}
        for folder, folders, files in os.walk(self.root):
            place = Path(folder).relative_to(self.root)
            found |= {(place / name).as_posix(): None for name in folders}
            for name in files:
                content = Path(folder, name).read_bytes()
                found[(place / name).as_posix()] = self._contents.setdefault(content, content)
        return found

    def restore(self, state):
        now = self.state()
        for name in sorted(now, reverse=True):
            if name not in state or (state[name] is None) != (now[name] is None):
                (Path.rmdir if now[name] is None else Path.unlink)(self.root / name)
        for name, content in sorted(state.items()):
            if content is None:
                (self.root / name).mkdir(exist_ok=True)
            elif now.get(name) != content:
                (self.root / name).write_bytes(content)


def visible(state):
    return {
        name: VARYING.sub(b"", content)
        for name, content in state.items()
        if content is not None and not HIDDEN.search(name)
    }


class Saboteur:
    def __init__(self, disk):
        self.disk, self.is_armed, self.is_child = disk, False, False
        self.kills, self.n_points, self.left = None, 0, []
        shutil._use_fd_functions = False  # as on Windows; folders are remade under the parent
        sys.addaudithook(self._hear)

    def run(self, arguments, kills=None):
        """With no `kills`, the points are only counted."""
        self.kills, self.n_points, self.is_armed = kills, 0, True
        try:
            status = status_of(arguments)
        except BaseException:
            if self.is_child:
                os._exit(99)
            raise
        if self.is_child:
            os._exit(status)
        self.is_armed = False
        return status

    def _hear(self, event, details):
        is_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if not self.is_armed or not (is_write or event in CHANGES) or isinstance(details[0], int):
            return
        path = Path(os.fsdecode(details[0])).absolute()
        is_lock = ".locks" in path.parts or path.name == "lock"
        is_there = (is_write or event == "os.mkdir") and path.is_dir()  # as when a lock is probed
        if is_lock or is_there or "cache" in path.parts or not path.is_relative_to(self.disk.root):
            return
        self.n_points += 1
        if self.kills is None:
            return
        self.is_armed, before = False, self.disk.state()
        for fault in ["fail", "kill"] if self.n_points in self.kills else ["fail"]:
            if (child := os.fork()) == 0:
                self.is_child = True
                for lock in self.disk.root.rglob(".locks/*"):  # the parent goes on holding these
                    lock.unlink()
                if fault == "fail":
                    raise OSError(errno.ENOSPC, "No space left on device", str(path))
                if is_write and not path.exists():
                    path.write_bytes(b"half of a fi")
                os.kill(os.getpid(), signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            self.left.append((f"{fault} at {event} {path}", status, self.disk.state()))
            self.disk.restore(before)
        self.is_armed = True


def outcomes(arguments, opening):
    """For each fault: the exit status, what the folder held once opened, and after a rerun."""
    disk = Disk(Path.cwd())
    saboteur, before = Saboteur(disk), disk.state()
    assert saboteur.run(arguments) == 0
    after = disk.state()
    cached = {name: each for name, each in after.items() if "cache" in Path(name).parts}
    folders = {each.as_posix(): None for name in cached for each in Path(name).parents[:-1]}
    start = before | cached | folders  # the work is not done again for each fault
    disk.restore(start)
    assert saboteur.run(arguments) == 0
    disk.restore(start)
    points = range(1, saboteur.n_points + 1)
    kills = random.Random(0).sample(points, min(KILLS, len(points)))
    assert saboteur.run(arguments, kills) == 0

    def name_of(state):
        known = {"after": visible(after), "before": visible(before)}
        return next((name for name, each in known.items() if each == visible(state)), "between")

    reruns, found = {}, []
    for fault, status, state in saboteur.left:
        disk.restore(state)
        opens = status_of(opening) == 0 if Path(opening[1]).exists() else False
        state = disk.state()
        key = frozenset((k, v) for k, v in state.items() if v is not None and ".pending/" not in k)
        if name_of(state) != "after" and key not in reruns:
            reruns[key] = status_of(arguments), name_of(disk.state())
        found.append(
            {"fault": fault, "status": status, "opens": opens, "state": name_of(state)}
            | {"rerun": reruns.get(key)}
        )
    return found


if __name__ == "__main__":
    demo._SIZES = {"chips": 1}  # its steps are the same for any task and size
    command, opener, report = map(json.loads, sys.argv[1:])
    Path(report).write_text(json.dumps(outcomes(command, opener)), encoding="utf-8")
