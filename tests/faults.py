"""Runs an action once, and at the changes that it makes on disk tries a failure and a kill.

At each such point the process forks. The child meets the fault and goes on as far as it can. What
it leaves is noted, the disk is put back, and the parent carries on. Each state is then opened.
It needs a process of its own, since an audit hook cannot be removed: see `fresh_processes`.
"""

import errno
import itertools
import multiprocessing
import os
import random
import re
import shutil
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

from helpers import leave_figures_blank
from sortal.study import SortalError

CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.truncate")
HIDDEN = re.compile(r"(^|/)(\.locks|cache|\.[^/]*pending|\.\w+\.tmp)(/|$)")
VARYING = re.compile(rb'"(recorded|started|resumed)": "[^"]*"')
JOURNAL = "do-1.json"  # a transaction is committed once this is in place
KILLED = -9


@dataclass(frozen=True)
class Outcome:
    """`state` is "before", "after" or "between", once the folder has been opened. Where it is not
    "after", the action is run again, and `rerun` is the exit status and the state that follow."""

    fault: str
    status: int
    opens: bool
    state: str
    rerun: tuple[int, str] | None


def fresh_processes(n):
    """A pool of new processes in the working folder, whose figures are blank.

    Where it can, it forks them from one that has imported sortal, which saves seconds for each.
    """
    can_fork = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if can_fork else "spawn")
    if can_fork:
        context.set_forkserver_preload(["warmed_up"])
        with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent)):  # it ignores sys.path
            forkserver.ensure_running()
    return ProcessPoolExecutor(n, context, initializer=leave_figures_blank)


def status_of(action):
    """The exit status that a command would give."""
    try:
        action()
    except SystemExit as ended:
        return ended.code
    except (OSError, SortalError):
        return 2
    return 0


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
        self.chosen, self.n_points, self.commits, self.left = (), 0, [], []
        shutil._use_fd_functions = False  # as on Windows; folders are remade under the parent
        sys.addaudithook(self._hear)

    def run(self, action, chosen=()):
        """Number the points at which the action changes the disk, and try faults at the chosen."""
        self.chosen, self.n_points, self.commits, self.is_armed = chosen, 0, [], True
        try:
            status = status_of(action)
        except BaseException:
            if self.is_child:
                os._exit(99)
            raise
        if self.is_child:
            os._exit(status)
        self.is_armed = False
        return status

    def sample(self):
        """Of the last run's points: the first and last on each side of a commit, and one more."""
        chosen = set()
        for start, end in itertools.pairwise([0, *self.commits, self.n_points]):
            chosen |= {start + 1, end}
        others = sorted({*range(1, self.n_points + 1)} - chosen)
        return chosen | {*random.Random(0).sample(others, min(1, len(others)))}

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
        if event == "os.rename" and Path(details[1]).name == JOURNAL:
            self.commits.append(self.n_points)
        if self.n_points not in self.chosen:
            return
        self.is_armed, before = False, self.disk.state()
        for fault in ("fail", "kill"):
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


def under_faults(action, opening, *, everywhere, status=0):
    """The outcome of a failure and of a kill, at every change in the working folder or at a sample.

    `opening` is what the user does next, and `status` what the action gives if it meets no fault.
    The folder is left as it was found.
    """
    with fresh_processes(1) as pool:
        found = pool.submit(_outcomes, action, opening, everywhere, status).result()
    kills = [outcome.status for outcome in found if outcome.fault.startswith("kill")]
    assert kills == [KILLED] * (len(found) // 2) and len(kills) >= 5
    return found


def _outcomes(action, opening, everywhere, usual_status):
    disk = Disk(Path.cwd())
    saboteur, before = Saboteur(disk), disk.state()
    assert saboteur.run(action) == usual_status
    after = disk.state()
    cached = {name: content for name, content in after.items() if "cache" in Path(name).parts}
    folders = {folder.as_posix(): None for name in cached for folder in Path(name).parents[:-1]}
    start = before | cached | folders  # the work is not done again for each fault
    if start.keys() != before.keys():  # with those folders there, the points are fewer
        disk.restore(start)
        assert saboteur.run(action) == usual_status
    disk.restore(start)
    chosen = range(1, saboteur.n_points + 1) if everywhere else saboteur.sample()
    assert saboteur.run(action, chosen) == usual_status
    assert len(saboteur.left) == 2 * len(chosen)
    known = {"after": visible(after), "before": visible(before)}

    def name_of(state):
        return next((name for name in known if known[name] == visible(state)), "between")

    reruns, found = {}, []
    for fault, status, state in saboteur.left:
        disk.restore(state)
        opens = status_of(opening) == 0
        state = disk.state()
        key = frozenset((k, v) for k, v in state.items() if v is not None and ".pending/" not in k)
        if name_of(state) != "after" and key not in reruns:
            reruns[key] = status_of(action), name_of(disk.state())
        found.append(Outcome(fault, status, opens, name_of(state), reruns.get(key)))
    disk.restore(before)
    return found


def assert_all_or_nothing(outcomes):
    for outcome in outcomes:
        allowed = {0: ["after"], 2: ["before"], KILLED: ["before", "after"]}
        assert outcome.state in allowed.get(outcome.status, []), outcome
        assert outcome.state == "after" or outcome.rerun == (0, "after"), outcome
    killed = {outcome.state for outcome in outcomes if outcome.status == KILLED}
    assert killed == {"before", "after"}
