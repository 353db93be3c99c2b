"""Finding a model by its name, or loading one from a user's file."""

import hashlib
import importlib
import inspect
import linecache
import sys
import types
from functools import cache
from typing import NamedTuple

from ..study.errors import SortalError, choose_from
from .model import Model


class Entry(NamedTuple):
    class_path: str  # imported on demand, so that a command loads only the kernels that it uses
    source: str
    needs: str = ""


_NOMINAL, _PLANE = "Nominal dimensions", "Two labels; two continuous dimensions"
_KITTUR = "Kittur, Holyoak & Hummel, 2006"
BUILT_IN = {
    "observer": Entry("observer.model.Observer", _KITTUR, _NOMINAL),
    "limited-observer": Entry("observer.model.LimitedObserver", _KITTUR, _NOMINAL),
    "rmc": Entry("rmc.model.Rmc", "Anderson, 1991"),
    "context-rmc": Entry("rmc.model.ContextRmc", "Navarro, 2010", "Contexts"),
    "hierarchical-rmc": Entry("rmc.model.HierarchicalRmc", "Navarro, 2010", "Contexts"),
    "alcove": Entry("alcove.model.Alcove", "Kruschke, 1992"),
    "atrium": Entry("atrium.model.Atrium", "Erickson & Kruschke, 1998"),
    "gcm": Entry("gcm.model.Gcm", "Nosofsky, 1986"),
    "sustain": Entry("sustain.model.Sustain", "Love et al., 2004", _NOMINAL),
    "prototype": Entry("prototype.Prototype", "Minda & Smith, 2001"),
    "delta": Entry("delta.model.Delta", "Gluck & Bower, 1988", _NOMINAL),
    "configural": Entry("delta.model.Configural", "Gluck & Bower, 1988", _NOMINAL),
    "exit": Entry("exit.model.Exit", "Kruschke, 2001", _NOMINAL),
    "diva": Entry("diva.model.Diva", "Kurtz, 2007; Conaway & Kurtz, 2014"),
    "covis": Entry("covis.model.Covis", "Ashby, Paul & Maddox, 2011", "Two labels"),
    "unidimensional": Entry(
        "bounds.model.Unidimensional", "Maddox & Ashby, 1993", "Two labels; a continuous dimension"
    ),
    "conjunctive": Entry("bounds.model.Conjunctive", "Maddox & Ashby, 1993", _PLANE),
    "quadratic": Entry("bounds.model.Quadratic", "Maddox & Ashby, 1993", _PLANE),
    "striatal": Entry("bounds.model.Striatal", "Ashby & Waldron, 1999", _PLANE),
    "rule": Entry("rule.Rule", "", "Two labels"),
    "guess": Entry("guess.Guess", ""),
}
MODEL_NAMES = tuple(BUILT_IN)
# The first release's names. A user's file may have the name of any other built-in model.
_RESERVED_NAMES = {*MODEL_NAMES[: MODEL_NAMES.index("prototype")], "rule", "guess"}


@cache
def built_in(name: str) -> Model:
    if "," in name:
        raise SortalError(f"'{name}' names several models. Give each its own --model.")
    if name not in BUILT_IN:
        raise SortalError(
            f"There is no model '{name}'. {choose_from(name, BUILT_IN)} "
            "A model of your own is named by its .py file."
        )
    module, kind = BUILT_IN[name].class_path.rsplit(".", 1)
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
    if len(models) != 1 or getattr(models[0], "name", "observer") in _RESERVED_NAMES:
        raise SortalError(
            f"{file_name} must define one subclass of sortal.modeling.Model, with a `name` that no "
            "built-in model has."
        )
    return models[0]
