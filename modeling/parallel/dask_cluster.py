"""Tasks on a Dask cluster. Each carries all that it needs, so workers share no disk."""

import logging
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from ...study.errors import SortalError, counted
from .tasks import Outcome, Task, code_digest

logger = logging.getLogger("sortal")

T = TypeVar("T")

_CONNECT_SECONDS, _CHECK_SECONDS = 5, 2


@contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise SortalError(
            "--scheduler needs Dask, which is not installed. In sortal's folder, run: "
            'python -m pip install ".[cluster]"'
        ) from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SortalError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client:
        yield client


def _as_they_finish(client: Any, futures: list[Any]) -> Iterator[Any]:
    import distributed

    dask: Any = distributed
    finishing, had_workers, checked = dask.as_completed(futures, loop=client.loop), True, -math.inf
    while not finishing.is_empty():
        if finishing.has_ready():
            had_workers = True  # even if one came and went between two checks
            yield next(finishing)
        elif time.monotonic() < checked + _CHECK_SECONDS:
            time.sleep(0.01)
        else:
            has_workers, checked = bool(client.nthreads()), time.monotonic()
            if had_workers and not has_workers:
                logger.warning(
                    f"The scheduler at {client.scheduler.address} has no workers, with "
                    f"{counted(finishing.count(), 'task')} to do. Waiting for one: start it with "
                    "`dask worker`."
                )
            had_workers = has_workers


def _perform_if_same_version(task: Task[T], expected_code: str) -> Outcome[T]:
    if code_digest() != expected_code:
        raise SortalError(
            "A Dask worker has another version of sortal, numpy, scipy, numba or matplotlib, so "
            "its results could differ. Install the same versions there."
        )
    return task.perform()


def perform_on_cluster(
    client: Any, pending: Mapping[str, Task[T]]
) -> Iterator[tuple[str, Outcome[T]]]:
    import distributed

    dask: Any = distributed
    futures = client.map(
        _perform_if_same_version, list(pending.values()), expected_code=code_digest(), pure=False
    )
    keys = {future.key: key for future, key in zip(futures, pending, strict=True)}
    try:
        for future in _as_they_finish(client, futures):
            try:
                outcome = future.result()
            except dask.KilledWorker:
                outcome = Outcome(None, "Every worker that tried this died.")
            yield keys[future.key], outcome
    except SortalError:
        raise
    except Exception as error:
        raise SortalError(
            f"The cluster failed ({type(error).__name__}: {error}). Check that it is up and that "
            "its workers have sortal, then run this again; finished work is kept."
        ) from None
    finally:
        if client.status == "running":
            client.cancel(futures)
