"""Showing that long work is under way, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

_FIRST_SECONDS, _LATER_SECONDS = 3, 15


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step. A terminal shows a bar, and a file gets lines."""
    console = Console(stderr=True)
    if console.is_terminal:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True) as bar:
            row = bar.add_task(description, total=total)
            yield lambda: bar.advance(row)
        return
    lines = _ProgressLines(description, total)
    lines.start()
    try:
        yield lines.advance
    finally:
        lines.ended.set()
        lines.join()


class _ProgressLines(threading.Thread):
    """Prints progress at fixed times, since a single step can take minutes."""

    def __init__(self, description: str, total: int) -> None:
        super().__init__(daemon=True)
        self._description, self._total, self._done = description, total, 0
        self.ended = threading.Event()

    def advance(self) -> None:
        self._done += 1

    def run(self) -> None:
        began, pause = time.monotonic(), _FIRST_SECONDS
        while not self.ended.wait(pause):
            spent, done, pause = time.monotonic() - began, self._done, _LATER_SECONDS
            timing = f"{spent:.0f} s so far"
            if done:
                timing = f"{spent * (self._total / done - 1):.0f} s left"
            print(f"{self._description}: {done}/{self._total}, {timing}", file=sys.stderr)
