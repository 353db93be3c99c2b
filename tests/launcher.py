"""Runs `sortal` commands in processes of their own, without paying for the imports each time.

A launcher imports a driver module once, and forks for each command. The fork calls the driver's
`attach(connection)`, through which the test controls its clock, and then runs the command.
"""

import atexit
import gc
import importlib
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from functools import cache
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle

PATIENCE = 600  # seconds, after which a program is taken to have hung


@cache
def _launcher(driver, display):
    ours, theirs = Pipe()
    # Software rendering takes less CPU time without threads of its own.
    environment = os.environ | {"DISPLAY": display, "LP_NUM_THREADS": "0"}
    command = [sys.executable, __file__, driver, str(theirs.fileno())]
    with theirs:
        process = subprocess.Popen(command, env=environment, pass_fds=[theirs.fileno()])
    atexit.register(lambda: (ours.close(), process.wait()))
    return ours


class Program:
    """A running command. `setup` is code that runs first, among the driver's own names."""

    def __init__(self, driver, arguments, display="", setup=""):
        self._launcher, self.status = _launcher(driver, display), None
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self.connection, theirs = Pipe()
        self._launcher.send((list(map(str, arguments)), setup))
        with theirs:
            for file in (theirs, self._output):
                send_handle(self._launcher, file.fileno(), None)
        self._pid = self._launcher.recv()

    def output(self):
        """Standard output and standard error so far."""
        return os.pread(self._output.fileno(), 1_000_000, 0).decode()

    def hear(self):
        """The driver's next message, or None if the program has ended."""
        assert self.connection.poll(PATIENCE), f"the program hangs: {self.output()}"
        try:
            return self.connection.recv()
        except (EOFError, ConnectionError):
            self._collect_status()
            return None

    def ask(self, message):
        assert self.status is None, f"the program has ended: {self.output()}"
        self.connection.send(message)
        return self.hear()

    def kill(self):
        if self.status is None:
            os.kill(self._pid, signal.SIGKILL)
            self._collect_status()
        self.connection.close()
        self._output.close()

    def _collect_status(self):
        self._launcher.send(self._pid)
        self.status = self._launcher.recv()


def _run(driver, arguments, setup, connection, output):
    from sortal.cli import main

    status = 1
    try:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output, stream.fileno())
        driver.attach(Connection(connection))
        exec(setup, vars(driver))
        main(arguments)
    except SystemExit as end:
        status = end.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


def _serve(driver, tests):
    gc.freeze()  # or each fork's first collection would copy all of the memory
    while True:
        try:
            request = tests.recv()
        except EOFError:
            return
        if isinstance(request, int):
            tests.send(os.waitstatus_to_exitcode(os.waitpid(request, 0)[1]))
            continue
        files = recv_handle(tests), recv_handle(tests)
        os.set_blocking(tests.fileno(), True)  # which PsychoPy's default timeout for sockets undid
        if (pid := os.fork()) == 0:
            tests.close()
            _run(driver, *request, *files)
        for file in files:
            os.close(file)
        tests.send(pid)


if __name__ == "__main__":
    import remembering  # noqa: F401

    _serve(importlib.import_module(sys.argv[1]), Connection(int(sys.argv[2])))
