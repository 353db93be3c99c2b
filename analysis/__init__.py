"""Simulation, fitting, statistics and reports. Each function here is also a command."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .commands.export import export
    from .commands.power import power
    from .commands.predict import predict
    from .commands.recover import recover
    from .commands.report import report
    from .commands.reproduce import reproduce
    from .commands.simulate import simulate
    from .pipeline import fit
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
    "export": "commands.export",
    "fit": "pipeline",
    "power": "commands.power",
    "predict": "commands.predict",
    "recover": "commands.recover",
    "report": "commands.report",
    "reproduce": "commands.reproduce",
    "simulate": "commands.simulate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
