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
    title: str  # as a sentence names it
    idea: str  # what it does, in a few words
    source: str
    needs: str = ""


_NOMINAL, _PLANE = "Nominal dimensions", "Two labels; two continuous dimensions"
_KITTUR = "Kittur, Holyoak & Hummel, 2006"
BUILT_IN = {
    "observer": Entry(
        "observer.model.Observer",
        "the ideal observer",
        "counts features and applies Bayes' rule",
        _KITTUR,
        _NOMINAL,
    ),
    "limited-observer": Entry(
        "observer.model.LimitedObserver",
        "the limited observer",
        "counts features, but slowly and with forgetting",
        _KITTUR,
        _NOMINAL,
    ),
    "schema": Entry(
        "schema.model.Schema",
        "the schema learner",
        "counts features, but keeps only the relations that all members share",
        _KITTUR,
        "Nominal dimensions, of which some are relations",
    ),
    "rmc": Entry(
        "rmc.model.Rmc", "the rational model", "groups items into clusters", "Anderson, 1991"
    ),
    "context-rmc": Entry(
        "rmc.model.ContextRmc",
        "the rational model with contexts",
        "groups items into clusters, which may be tied to a context",
        "Navarro, 2010",
        "Contexts",
    ),
    "hierarchical-rmc": Entry(
        "rmc.model.HierarchicalRmc",
        "the hierarchical rational model",
        "learns how far its clusters are tied to contexts",
        "Navarro, 2010",
        "Contexts",
    ),
    "alcove": Entry(
        "alcove.model.Alcove",
        "ALCOVE",
        "remembers examples, and learns what to attend to",
        "Kruschke, 1992",
    ),
    "atrium": Entry(
        "atrium.model.Atrium",
        "ATRIUM",
        "learns a rule and its exceptions",
        "Erickson & Kruschke, 1998",
    ),
    "gcm": Entry(
        "gcm.model.Gcm",
        "the GCM",
        "compares an item with every remembered example",
        "Nosofsky, 1986",
    ),
    "sustain": Entry(
        "sustain.model.Sustain",
        "SUSTAIN",
        "adds a cluster of examples after an error",
        "Love et al., 2004",
        _NOMINAL,
    ),
    "prototype": Entry(
        "prototype.Prototype",
        "the prototype model",
        "compares an item with each category's typical member",
        "Minda & Smith, 2001",
    ),
    "delta": Entry(
        "delta.model.Delta",
        "the delta rule",
        "associates single features with categories",
        "Gluck & Bower, 1988",
        _NOMINAL,
    ),
    "configural": Entry(
        "delta.model.Configural",
        "the configural model",
        "associates combinations of features with categories",
        "Gluck & Bower, 1988",
        _NOMINAL,
    ),
    "exit": Entry(
        "exit.model.Exit",
        "EXIT",
        "shifts attention away from misleading features",
        "Kruschke, 2001",
        _NOMINAL,
    ),
    "diva": Entry(
        "diva.model.Diva",
        "DIVA",
        "learns to reconstruct each category's members",
        "Kurtz, 2007; Conaway & Kurtz, 2014",
    ),
    "covis": Entry(
        "covis.model.Covis",
        "COVIS",
        "sets explicit rules against procedural learning",
        "Ashby, Paul & Maddox, 2011",
        "Two labels",
    ),
    "unidimensional": Entry(
        "bounds.model.Unidimensional",
        "the unidimensional bound",
        "keeps a criterion on one dimension",
        "Maddox & Ashby, 1993",
        "Two labels; a continuous dimension",
    ),
    "conjunctive": Entry(
        "bounds.model.Conjunctive",
        "the conjunctive bound",
        "keeps a criterion on each of two dimensions",
        "Maddox & Ashby, 1993",
        _PLANE,
    ),
    "quadratic": Entry(
        "bounds.model.Quadratic",
        "the quadratic bound",
        "keeps one curved boundary",
        "Maddox & Ashby, 1993",
        _PLANE,
    ),
    "striatal": Entry(
        "bounds.model.Striatal",
        "the striatal classifier",
        "keeps one boundary with up to two bends",
        "Ashby & Waldron, 1999",
        _PLANE,
    ),
    "rule": Entry(
        "rule.Rule",
        "the fixed rule",
        "keeps a straight boundary, and does not learn",
        "",
        "Two labels",
    ),
    "guess": Entry("guess.Guess", "guessing", "ignores the item", ""),
}
MODEL_NAMES = tuple(BUILT_IN)
# The first release's names. A user's file may have the name of any other built-in model.
_RESERVED_NAMES = {
    *("observer", "limited-observer", "rmc", "context-rmc", "hierarchical-rmc"),
    *("alcove", "atrium", "gcm", "sustain", "rule", "guess"),
}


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
