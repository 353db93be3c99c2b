"""Finding a model by its name, or loading one from a user's file."""

import hashlib
import importlib
import inspect
import linecache
import sys
import types
from functools import cache

from ..study.errors import SortalError, choose_from
from .model import Model

# Imported on demand, so that a command loads only the kernels that it uses.
_BUILT_IN = {
    "observer": "observer.Observer",
    "limited-observer": "observer.LimitedObserver",
    "rmc": "rmc.model.Rmc",
    "context-rmc": "rmc.model.ContextRmc",
    "hierarchical-rmc": "rmc.model.HierarchicalRmc",
    "alcove": "alcove.Alcove",
    "atrium": "atrium.Atrium",
    "gcm": "gcm.Gcm",
    "sustain": "sustain.Sustain",
    "rule": "rule.Rule",
    "guess": "guess.Guess",
}
MODEL_NAMES = tuple(_BUILT_IN)


@cache
def built_in(name: str) -> Model:
    if "," in name:
        raise SortalError(f"'{name}' names several models. Give each its own --model.")
    if name not in _BUILT_IN:
        raise SortalError(
            f"There is no model '{name}'. {choose_from(name, _BUILT_IN)} "
            "A model of your own is named by its .py file."
        )
    module, kind = _BUILT_IN[name].rsplit(".", 1)
    model: Model = getattr(importlib.import_module(f".models.{module}", __package__), kind)()
    return model


def source_digest(source: str) -> str:
    return hashlib.sha256(source.encode("utf-8")).hexdigest()


@cache
def from_source(source: str, file_name: str) -> Model:
    """Run a user's model file. Its text travels with the work, so workers need no shared disk."""
    module = types.ModuleType(f"sortal_user_model_{source_digest(source)[:12]}")
    sys.modules[module.__name__] = module
    linecache.cache[file_name] = (len(source), None, source.splitlines(keepends=True), file_name)
    try:
        exec(compile(source, file_name, "exec"), module.__dict__)
        models = [
            kind()
            for kind in vars(module).values()
            if inspect.isclass(kind)
            and issubclass(kind, Model)
            and kind.__module__ == module.__name__
        ]
    except Exception as error:
        raise SortalError(
            f"{file_name} could not be loaded ({type(error).__name__}: {error}). Correct the file."
        ) from error
    if len(models) != 1 or getattr(models[0], "name", "observer") in _BUILT_IN:
        raise SortalError(
            f"{file_name} must define one subclass of sortal.modeling.Model, with a `name` that no "
            "built-in model has."
        )
    return models[0]
