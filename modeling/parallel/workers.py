"""Running tasks on every core or on a Dask cluster, and keeping each result as it arrives."""

import gc
import json
import os
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import joblib

from ...study.errors import SortalError
from ...study.files import write_atomically
from ...study.progress import progress
from .dask_cluster import connect, perform_on_cluster
from .tasks import Outcome, Task

T = TypeVar("T")

_MOST_JOBS, _MOST_UNUSED = 512, 20_000
_FEWEST_FOR_A_POOL = 6  # starting processes costs about a second


@dataclass(frozen=True)
class Cache:
    """Finished work, as a JSON file for each task. Each write happens inside `guard`, which may
    refuse it."""

    folder: Path
    guard: Callable[[], AbstractContextManager[object]] = nullcontext

    def find(self, key: str) -> Outcome[Any] | None:
        try:
            stored = json.loads((self.folder / f"{key}.json").read_bytes())
            return Outcome(stored["result"], "", tuple(stored["warnings"]))
        except (OSError, ValueError, KeyError, TypeError):  # absent or torn: do the work again
            return None

    def keep(self, key: str, outcome: Outcome[Any]) -> None:
        if not outcome.failure:
            text = json.dumps({"result": outcome.result, "warnings": outcome.warnings})
            with self.guard():
                write_atomically(self.folder / f"{key}.json", text, sync=False)

    def prune(self, used: Collection[str]) -> None:
        """Bound the cache, dropping the oldest results that were not used."""
        unused = [path for path in self.folder.glob("*.json") if path.stem not in used]
        if len(unused) > _MOST_UNUSED:
            with self.guard(), suppress(OSError):
                for path in sorted(unused, key=lambda path: -path.stat().st_mtime)[_MOST_UNUSED:]:
                    path.unlink()


@dataclass
class Workers:
    """Use as a context manager. With a `cache`, finished work is never done twice."""

    jobs: int | None = None
    scheduler: str | None = None
    cache: Cache | None = None
    _client: Any = field(default=None, init=False)
    _has_pool: bool = field(default=False, init=False)
    _used: set[str] = field(default_factory=set, init=False)
    _stack: ExitStack = field(default_factory=ExitStack, init=False)

    def __enter__(self) -> "Workers":
        if self.jobs is not None and not 1 <= self.jobs <= _MOST_JOBS:
            raise SortalError(
                f"jobs cannot be {self.jobs:,}. Give 1 to {_MOST_JOBS}, or none for every core."
            )
        if self.scheduler:
            self._client = self._stack.enter_context(connect(self.scheduler))
        return self

    def __exit__(self, *details: object) -> None:
        self._stack.close()

    def run(
        self, tasks: Sequence[Task[T]], description: str, *, cached: bool = True
    ) -> list[Outcome[T]]:
        """Results that are `cached` must be plain JSON values. Progress needs a `description`."""
        cache = self.cache if cached else None
        keys = [task.key() if cached else str(number) for number, task in enumerate(tasks)]
        self._used.update(keys)
        outcomes = {key: found for key in keys if cache and (found := cache.find(key))}
        pending = {key: task for key, task in zip(keys, tasks, strict=True) if key not in outcomes}
        if pending:
            with (
                progress(description, len(pending))
                if description
                else nullcontext(lambda: None) as advance,
                closing(self._perform(pending)) as results,
            ):
                for key, outcome in results:
                    outcomes[key] = outcome
                    if cache:
                        cache.keep(key, outcome)
                    advance()
        return [outcomes[key] for key in keys]

    def lead(self, function: Callable[..., T], *arguments: Any) -> Outcome[T]:
        """Call `function(self, *arguments)` in this process, so that it can run tasks of its own.
        Its result is cached like a task's."""
        key = Task(function, *arguments).key()
        self._used.add(key)
        if self.cache and (found := self.cache.find(key)):
            return found
        self.use_every_core()
        outcome = Task(function, self, *arguments).perform()
        if self.cache:
            self.cache.keep(key, outcome)
        return outcome

    def use_every_core(self) -> None:
        """For tasks that are few, but long enough to repay starting processes."""
        self._has_pool = True

    def forget_unused(self) -> None:
        if self.cache:
            self.cache.prune(self._used)

    def _perform(self, pending: Mapping[str, Task[T]]) -> Any:
        if self._client:
            return perform_on_cluster(self._client, pending)
        self._has_pool |= len(pending) >= _FEWEST_FOR_A_POOL
        jobs = self.jobs or (joblib.cpu_count() if self._has_pool else 1)
        return _perform_locally(pending, jobs)


def _keyed(key: str, task: Task[T], sender: int) -> tuple[str, Outcome[T]]:
    outcome = task.perform()
    if os.getpid() != sender:
        # The pool collects garbage every second. Freezing spares it the search through
        # libraries, which are most of what outlives a task.
        gc.collect()
        gc.freeze()
    return key, outcome


def _perform_locally(pending: Mapping[str, Task[T]], jobs: int) -> Iterator[tuple[str, Outcome[T]]]:
    # The pool replaces a worker that has grown by 300 MB, as loading libraries can make it. No
    # work is lost by that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    with joblib.parallel_config(backend="loky", inner_max_num_threads=1):
        pool = joblib.Parallel(jobs, return_as="generator_unordered", max_nbytes=None, batch_size=1)
        try:
            yield from pool(joblib.delayed(_keyed)(*item, os.getpid()) for item in pending.items())
        except BrokenExecutor:
            raise SortalError(
                "A worker process was killed, perhaps for lack of memory. Finished work is kept; "
                "run this again with fewer --jobs."
            ) from None
