"""Models, inference and fitting. These are the names that a model of your own needs."""

from .model import Model, Parameter
from .trials import Trials

__all__ = ["Model", "Parameter", "Trials"]
