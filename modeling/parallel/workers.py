"""Running tasks on every core or on a Dask cluster, and keeping each result as it arrives."""

import gc
import json
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import joblib
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ...study.errors import SortalError
from ...study.files import write_atomically
from .dask_cluster import connect, perform_on_cluster
from .tasks import Outcome, Task

T = TypeVar("T")

_FEWEST_FOR_A_POOL = 6  # starting processes costs about a second


@dataclass
class Workers:
    """Use as a context manager. With a `cache` folder, finished work is never done twice."""

    jobs: int | None = None
    scheduler: str | None = None
    cache: Path | None = None
    _client: Any = field(default=None, init=False)
    _has_pool: bool = field(default=False, init=False)
    _used: set[str] = field(default_factory=set, init=False)
    _stack: ExitStack = field(default_factory=ExitStack, init=False)

    def __enter__(self) -> "Workers":
        if self.jobs is not None and self.jobs < 1:
            raise SortalError(
                f"jobs cannot be {self.jobs}. Give 1 or more, or none for every core."
            )
        if self.scheduler:
            self._client = self._stack.enter_context(connect(self.scheduler))
        return self

    def __exit__(self, *details: object) -> None:
        self._stack.close()

    def run(
        self, tasks: Sequence[Task[T]], description: str, *, cached: bool = True
    ) -> list[Outcome[T]]:
        """Results that are `cached` must be plain JSON values."""
        keys = [task.key() if cached else str(number) for number, task in enumerate(tasks)]
        self._used.update(keys)
        outcomes = {key: found for key in keys if cached and (found := self._stored(key))}
        pending = {key: task for key, task in zip(keys, tasks, strict=True) if key not in outcomes}
        if pending:
            with (
                _Meter(description, len(pending)) as meter,
                closing(self._perform(pending)) as results,
            ):
                for key, outcome in results:
                    outcomes[key] = self._store(key, outcome) if cached else outcome
                    meter.advance()
        return [outcomes[key] for key in keys]

    def forget_unused(self, keep: int = 20_000) -> None:
        """Bound the cache, dropping the oldest results that this run did not ask for."""
        if self.cache and self.cache.exists():
            unused = [path for path in self.cache.glob("*.json") if path.stem not in self._used]
            for path in sorted(unused, key=lambda path: -path.stat().st_mtime)[keep:]:
                path.unlink(missing_ok=True)

    def _perform(self, pending: Mapping[str, Task[T]]) -> Any:
        if self._client:
            return perform_on_cluster(self._client, pending)
        self._has_pool |= len(pending) >= _FEWEST_FOR_A_POOL
        jobs = self.jobs or (joblib.cpu_count() if self._has_pool else 1)
        return _perform_locally(pending, jobs)

    def _stored(self, key: str) -> Outcome[Any] | None:
        try:
            stored = json.loads((self.cache / f"{key}.json").read_bytes()) if self.cache else {}
            return Outcome(stored["result"], "", tuple(stored["warnings"]))
        except (OSError, ValueError, KeyError, TypeError):  # absent or torn: do the work again
            return None

    def _store(self, key: str, outcome: Outcome[T]) -> Outcome[T]:
        if self.cache and not outcome.failure:
            text = json.dumps({"result": outcome.result, "warnings": outcome.warnings})
            write_atomically(self.cache / f"{key}.json", text, sync=False)
        return outcome


def _keyed(key: str, task: Task[T], sender: int) -> tuple[str, Outcome[T]]:
    outcome = task.perform()
    if os.getpid() != sender:
        # What outlives a task is mostly libraries, which the pool would search for garbage
        # every second.
        gc.collect()
        gc.freeze()
    return key, outcome


def _perform_locally(pending: Mapping[str, Task[T]], jobs: int) -> Iterator[tuple[str, Outcome[T]]]:
    with joblib.parallel_config(backend="loky", inner_max_num_threads=1):
        pool = joblib.Parallel(jobs, return_as="generator_unordered", max_nbytes=None, batch_size=1)
        try:
            yield from pool(joblib.delayed(_keyed)(*each, os.getpid()) for each in pending.items())
        except BrokenExecutor:
            raise SortalError(
                "A worker process was killed, perhaps for lack of memory. Finished work is kept; "
                "run this again with fewer --jobs."
            ) from None


class _Meter:
    """A progress bar with the time remaining; in a log file, a line every quarter of a minute."""

    def __init__(self, description: str, total: int) -> None:
        self._description, self._total, self._done = description, total, 0
        self._began = self._reported = time.monotonic()
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        self._bar = (
            Progress(*columns, console=console, transient=True) if console.is_terminal else None
        )

    def __enter__(self) -> "_Meter":
        if self._bar:
            self._bar.start()
            self._row = self._bar.add_task(self._description, total=self._total)
        return self

    def __exit__(self, *details: object) -> None:
        if self._bar:
            self._bar.stop()

    def advance(self) -> None:
        self._done += 1
        if self._bar:
            self._bar.advance(self._row)
        elif (now := time.monotonic()) > self._reported + 15:
            self._reported = now
            left = (now - self._began) * (self._total / self._done - 1)
            print(
                f"{self._description}: {self._done}/{self._total}, {left:.0f} s left",
                file=sys.stderr,
            )
