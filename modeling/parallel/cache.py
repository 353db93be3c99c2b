"""Finished work on disk, as a JSON file for each task."""

import json
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...study.files import write_atomically
from .tasks import Outcome

_MOST_UNUSED = 20_000


@dataclass(frozen=True)
class Cache:
    """Each write happens inside `guard`, which may refuse it."""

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
