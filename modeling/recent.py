"""Results that a process keeps in memory, for tasks that would otherwise repeat each other."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Recent:
    """The latest results, whose sizes sum to at most `room`."""

    def __init__(self, room: int) -> None:
        self._room, self._kept = room, OrderedDict[Hashable, tuple[Any, int]]()

    def get(self, key: Hashable, compute: Callable[[], T], size: int = 1) -> T:
        if key not in self._kept:
            self._kept[key], self._room = (compute(), size), self._room - size
        self._kept.move_to_end(key)
        result = self._kept[key][0]
        while self._room < 0:
            self._room += self._kept.popitem(last=False)[1][1]
        return cast(T, result)
