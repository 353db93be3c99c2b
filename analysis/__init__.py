"""Simulation, fitting, statistics and reports, of a study folder or of a dataset in memory."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .commands.export import export
    from .commands.fit import fit
    from .commands.power import power
    from .commands.predict import predict
    from .commands.recover import recover
    from .commands.report import report, report_figures, report_tables
    from .commands.reproduce import reproduce
    from .commands.simulate import simulate, simulate_dataset
    from .statistics.score_tables import anova

__all__ = [
    "anova",
    "export",
    "fit",
    "power",
    "predict",
    "recover",
    "report",
    "report_figures",
    "report_tables",
    "reproduce",
    "simulate",
    "simulate_dataset",
]

# Imported on first use, so that worker processes do not load pandas and the reports.
_HOMES = {
    "anova": "statistics.score_tables",
    "export": "commands.export",
    "fit": "commands.fit",
    "power": "commands.power",
    "predict": "commands.predict",
    "recover": "commands.recover",
    "report": "commands.report",
    "report_figures": "commands.report",
    "report_tables": "commands.report",
    "reproduce": "commands.reproduce",
    "simulate": "commands.simulate",
    "simulate_dataset": "commands.simulate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
