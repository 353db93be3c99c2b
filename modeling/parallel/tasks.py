"""A unit of work: a function and its arguments, named by a hash of all that decides its result."""

import dataclasses
import hashlib
import json
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np
from pydantic import BaseModel
from threadpoolctl import ThreadpoolController

from ...study.errors import SortalError

T = TypeVar("T")
P = ParamSpec("P")

# The code that a task can run, by the package of its function. No task opens a window.
_PACKAGES_USED = {
    "modeling": ("study", "modeling"),
    "analysis": ("study", "stimuli", "experiment", "modeling", "analysis"),
}


@cache
def code_digest(package: str = "analysis") -> str:
    """Changes with any edit to the code or its numerical libraries, not only with a release."""
    libraries = [version(name) for name in ("sortal", "numpy", "scipy", "numba", "matplotlib")]
    digest = hashlib.sha256(" ".join(libraries).encode())
    root = Path(__file__).parents[2]
    paths = (path for folder in _PACKAGES_USED[package] for path in (root / folder).rglob("*.py"))
    for path in sorted(paths, key=Path.as_posix):
        if path.parent.name != "psychopy":
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray):
        return [value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"{type(value).__name__} cannot be part of a task")


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """A task's result, or why it has none."""

    result: T | None
    failure: str = ""
    warnings: tuple[str, ...] = ()

    def required(self, whose: str = "") -> T:
        if self.failure:
            raise SortalError(f"{whose}: {self.failure}" if whose else self.failure)
        return self.result  # type: ignore[return-value]


class Task(Generic[T]):
    def __init__(self, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> None:
        self._function: Callable[..., T] = function
        self._arguments, self._options = arguments, options

    def key(self) -> str:
        name = f"{self._function.__module__}.{self._function.__qualname__}"
        package = "modeling" if name.startswith("sortal.modeling.") else "analysis"
        content = [code_digest(package), name, self._arguments, self._options]
        return hashlib.sha256(json.dumps(content, default=_plain).encode()).hexdigest()[:40]

    def call(self) -> T:
        return self._function(*self._arguments, **self._options)

    def perform(self) -> Outcome[T]:
        """Run here. A failure or a warning is returned, since a worker has nobody to tell."""
        logger, collector = logging.getLogger("sortal.task"), _Collector()
        logger.propagate = False
        logger.addHandler(collector)
        try:
            # One thread, so that sums come out the same whatever the number of jobs.
            with _thread_pools().limit(limits=1), np.errstate(all="ignore"):
                result = self.call()
            return Outcome(result, "", tuple(collector.messages))
        except SortalError as error:
            return Outcome(None, str(error))
        except Exception as error:
            return Outcome(None, f"{type(error).__name__}: {error}")
        finally:
            logger.removeHandler(collector)


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be limited)

    return ThreadpoolController()


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._thread = threading.get_ident()
        self.messages: dict[str, None] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages[record.getMessage()] = None
