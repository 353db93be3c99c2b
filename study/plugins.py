"""Finding a look, a generator or a kind of trial by the name of its file."""

import importlib
import inspect
import pkgutil
from functools import cache
from typing import TypeVar

T = TypeVar("T")


@cache
def plugin_names(package: str) -> tuple[str, ...]:
    """The names of the package's modules, apart from `base`."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return tuple(module.name for module in modules if module.name != "base")


def plugin(package: str, name: str, base: type[T]) -> type[T]:
    """The subclass of `base` that the named module defines."""
    module = importlib.import_module(f"{package}.{name}")
    return next(
        kind
        for _, kind in inspect.getmembers(module, inspect.isclass)
        if issubclass(kind, base) and kind.__module__ == module.__name__
    )
