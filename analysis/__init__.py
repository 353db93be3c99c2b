"""Simulation, fitting, statistics and reports, of a study folder or of a dataset in memory."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .commands.export import export
    from .commands.fit import fit
    from .commands.optimize import optimize
    from .commands.power import power
    from .commands.predict import predict
    from .commands.recover import recover
    from .commands.report import report, report_figures, report_tables
    from .commands.reproduce import reproduce
    from .commands.simulate import simulate, simulate_dataset
    from .statistics.score_tables import anova

__all__ = ["anova", "export", "fit", "power", "predict", "recover", "report", "reproduce"]
__all__ += ["optimize", "report_figures", "report_tables", "simulate", "simulate_dataset"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that worker processes do not load pandas and the reports."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "statistics.score_tables" if name == "anova" else f"commands.{name.partition('_')[0]}"
    return getattr(import_module(f".{home}", __name__), name)
