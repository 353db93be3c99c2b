"""The `sortal` command at a real pseudo-terminal, answered as a person would."""

import json
import os
import re
import select
import signal
import subprocess
import sys

import psutil
from helpers import ROOT, wait_for

PATIENCE = 120  # seconds; only a hang takes this long
CTRL_C, CTRL_D = "\x03", "\x04"

# Takes the terminal as its own, so that Ctrl-C interrupts it. Then it runs one command after
# another, as starting Python for each would take most of a test's time.
_SHELL = """
import fcntl, gc, json, os, signal, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
import openpyxl, numpy.ma, numpy.random, remembering, sortal.cli.importing.conversation
gc.freeze()
signal.signal(signal.SIGINT, signal.SIG_IGN)
for line in os.fdopen(int(sys.argv[1])):
    if not (child := os.fork()):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        folder, *arguments = json.loads(line)
        os.chdir(folder)
        sortal.cli.main(arguments)
    print(f"<exit {os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}>", flush=True)
"""


class Terminal:
    def __init__(self):
        self._screen, theirs = os.openpty()
        orders, self._orders = os.pipe()
        self._shell = subprocess.Popen(
            [sys.executable, "-c", _SHELL, str(orders)],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            pass_fds=[orders],
            start_new_session=True,
            env=os.environ
            | {"COLUMNS": "100", "TERM": "dumb", "OPENBLAS_NUM_THREADS": "1"}
            | {"PYTHONPATH": str(ROOT / "tests")},
        )
        os.close(theirs)
        os.close(orders)
        self.text, self.status = "", 0

    def start(self, folder, *arguments):
        """Run a command in a folder. Returns what it says until it asks a question or ends."""
        if self.status is None:
            self.type(CTRL_C)
        self.text, self.status = "", None
        os.write(self._orders, json.dumps([str(folder), *map(str, arguments)]).encode() + b"\n")
        return self._read()

    def type(self, answer):
        if answer == CTRL_C:  # Python misses one that comes between a prompt and the wait for a key
            (command,) = psutil.Process(self._shell.pid).children()
            wait_for(lambda: command.status() == psutil.STATUS_SLEEPING, every=0.002)
        os.write(self._screen, (answer if answer in (CTRL_C, CTRL_D) else f"{answer}\n").encode())
        return self._read()

    def _read(self):
        said = b""
        while not (ending := re.search(rb"<exit (-?\d+)>\r\n$|\n(\[.*\] )?> $", said)):
            assert select.select([self._screen], [], [], PATIENCE)[0], f"it hangs after: {said}"
            said += os.read(self._screen, 65536)
        self.status = int(ending[1]) if ending[1] else None
        self.default = (ending[2] or b"").decode()[1:-2]
        self.text += (text := said.decode().replace("\r\n", "\n"))
        return " ".join(text.split())

    def close(self):
        os.killpg(self._shell.pid, signal.SIGKILL)
        self._shell.wait()
        os.close(self._screen)
        os.close(self._orders)
