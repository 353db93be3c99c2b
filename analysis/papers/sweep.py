"""How far ALCOVE, gated ATRIUM and the RMC generalize by context, over a grid of parameters."""

import itertools

import numpy as np
import pandas as pd

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup, set_up
from ...study.storage.creation import template_design
from ..figures.chart import Chart
from ..planning.sequences import predict_sequences
from ..reporting.document import Block, Folded, ReportTable, Section
from ..reporting.formats import number
from .claims import Claim
from .classics.effects import partitioning
from .layout import context_effect

# Declared before any was run: every combination is run, and all are shown.
SWEEPS: dict[str, dict[str, tuple[float, ...]]] = {
    "alcove": {"c": (2, 5, 10, 20), "lambda_a": (0, 0.01, 0.1, 1), "lambda_w": (0.03, 0.1, 0.3)},
    "atrium:rules=gated": {
        "c": (2, 5, 10, 20),
        "lambda_a": (0, 0.01, 0.1, 1),
        "lambda_g": (0.03, 0.3, 1),
    },
    "context-rmc": {"gamma": (0.001, 0.01, 0.1, 1, 10, 100), "alpha": (0.2, 0.72, 2)},
}


def _context_use(setup: Setup) -> dict[str, float]:
    predictions = predict_sequences(setup, partitioning(6).sequences)
    last_block = [prediction.accuracy[0, -40:].mean() for prediction in predictions]
    return {
        "context_effect": context_effect(predictions).item(),
        "last_block_accuracy": float(np.mean(last_block)),
    }


def sweep(workers: Workers) -> tuple[Section, list[Claim]]:
    design = template_design("partitioning")
    cases = [
        (model, dict(zip(grid, values, strict=True)))
        for model, grid in SWEEPS.items()
        for values in itertools.product(*grid.values())
    ]
    tasks = [Task(_context_use, set_up(design, [model], values)[0]) for model, values in cases]
    table = pd.DataFrame(
        {
            "model": model,
            "parameters": ", ".join(f"{name} = {value:g}" for name, value in values.items()),
            **outcome.required(),
        }
        for (model, values), outcome in zip(cases, workers.run(tasks, "Sweeping"), strict=True)
    )
    by_model = [table[table["model"] == model] for model in SWEEPS]
    panel = {
        "title": "Context effect",
        "values": [rows["context_effect"].tolist() for rows in by_model],
        "hollow": [(rows["last_block_accuracy"] < 0.75).tolist() for rows in by_model],
        "marker_x": 0,
    }
    caption = (
        "How far each model generalizes by context, over a grid of parameters: for items "
        "beyond a boundary, P(A) in that boundary's context minus P(A) in the other. A dot "
        "is one setting, averaged over six sequences of eight blocks. Open circles were "
        "under 75% correct in the last block. The RMC uses particles, and gated ATRIUM is a "
        "reconstruction."
    )
    effects = by_model[0]["context_effect"]
    ignores = bool(effects.abs().max() < 0.05)
    claim = Claim(
        "Navarro",
        "ALCOVE's context effect",
        "none, in all cases",
        f"{number(effects.min())} to {number(effects.max())}",
        "calibrated" if ignores else "different",
        "An effect under .05 counts as none. It depends on the parameters and the layout.",
    )
    blocks: list[Block] = [
        Chart("context_sweep", caption, "strips", {"panels": [panel], "groups": list(SWEEPS)}),
        Folded("Every setting", [ReportTable("context_sweep", "The sweep.", table)]),
    ]
    return Section("Rival models and context", blocks), [claim]
