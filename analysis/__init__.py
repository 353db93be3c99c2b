"""Simulation, fitting, statistics and reports. Each function here is also a command."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .fitting import fit
    from .papers.reproduction import reproduce
    from .planning import power
    from .prediction import predict
    from .recovery import recover
    from .reporting.report import report
    from .sharing import export
    from .simulation import simulate
    from .statistics.factorial import anova

__all__ = [
    "anova",
    "export",
    "fit",
    "power",
    "predict",
    "recover",
    "report",
    "reproduce",
    "simulate",
]

# Imported on first use, so that worker processes do not load pandas and the reports.
_HOMES = {
    "anova": "statistics.factorial",
    "export": "sharing",
    "fit": "fitting",
    "power": "planning",
    "predict": "prediction",
    "recover": "recovery",
    "report": "reporting.report",
    "reproduce": "papers.reproduction",
    "simulate": "simulation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
