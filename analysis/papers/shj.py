"""The models on the six Shepard-Hovland-Jenkins types, against people's mean errors."""

from pathlib import Path

import numpy as np

from ...modeling.compiled import Floats
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup, set_up
from ...study.design.schema import Design
from ...study.errors import SortalError
from ...study.seeds import random_stream
from ...study.storage.creation import template_design
from ...study.tables.reader import Reading, read_table
from ..figures.chart import Chart
from ..planning.sequences import planned_sequence, predict_sequences
from ..reporting.document import Section
from .claims import Claim, squared_deviation

_BLOCKS, _BLOCK, _RUNS, _ORDERS = 16, 16, 5, 100

# Each model at its published parameters: who fitted it, and their sum of squared deviations.
MODELS = {
    "rmc:inference=local-map:coupling=0.318:beta=0.046:beta_features=0.488:determinism=0.93": (
        "Sanborn et al.",
        "0.32",
    ),
    "alcove": ("catlearn", "0.142"),
    "sustain": ("catlearn", "0.063"),
}


def read_means(path: Path) -> Floats:
    """Mean error, shaped (6 types, 16 blocks), from the columns type, block and error."""
    table = read_table(path, Reading(wanted=("type", "block", "error")))
    rows = sorted(
        zip(table.numbers("type"), table.numbers("block"), table.numbers("error"), strict=True)
    )
    if [row[:2] for row in rows] != [
        (kind, block) for kind in range(1, 7) for block in range(1, _BLOCKS + 1)
    ]:
        raise SortalError(
            f"{path} should have one row for each type, 1 to 6, and block, 1 to {_BLOCKS}. "
            "Correct it."
        )
    return np.array([row[2] for row in rows]).reshape(6, _BLOCKS)


def error_curves(design: Design, setup: Setup, n_orders: int, seed: int) -> list[list[float]]:
    """Mean error by type and block. Each of the 8 items comes twice in a block, and in the first
    block it comes once in each half."""
    rng, curves = random_stream(seed, "shj"), []
    shuffled = (8, 8, *[_BLOCK] * (_BLOCKS - 1))
    for condition in design.conditions:
        items = planned_sequence(design, condition, 0, length=8)
        sequences = [
            items.reordered(np.concatenate([rng.permutation(size) % 8 for size in shuffled]))
            for _ in range(n_orders)
        ]
        errors = np.sum([1 - p.accuracy for p in predict_sequences(setup, sequences)], axis=0)
        curves.append((errors.reshape(_BLOCKS, _BLOCK).mean(axis=1) / n_orders).tolist())
    return curves


def shj(workers: Workers, observed: Floats | None) -> tuple[Section, list[Claim]]:
    design, claims = template_design("shj"), []
    curves = {} if observed is None else {"People (Nosofsky et al., 1994)": observed}
    for setup, (source, published) in zip(
        set_up(design, list(MODELS)), MODELS.values(), strict=True
    ):
        tasks = [Task(error_curves, design, setup, _ORDERS, seed) for seed in range(_RUNS)]
        runs = np.array(
            [outcome.required() for outcome in workers.run(tasks, "Learning six types")]
        )
        name = setup.model_name + (" (local MAP)" if setup.inference == "local-map" else "")
        curves[name] = runs.mean(axis=0)
        cited = source, f"Squared deviation of {name} from the 96 means", published
        claims.append(squared_deviation(cited, runs, observed, _ORDERS, "--nosofsky"))
    blocks = list(range(1, _BLOCKS + 1))
    panels = [
        {
            "title": title,
            "series": [
                {"name": f"Type {kind}", "x": blocks, "y": y.tolist(), "markers": True}
                for kind, y in zip(design.factors["type"], by_type, strict=True)
            ],
        }
        for title, by_type in curves.items()
    ]
    caption = "Each model at its published parameters."
    if observed is not None:
        caption += (
            " People's means are from Nosofsky, Gluck, Palmeri, McKinley and Glauthier (1994)."
        )
    data = {
        "panels": panels,
        "x_label": "Block of 16 trials",
        "y_label": "Proportion of errors",
        "columns": 2 if observed is not None else 3,
    }
    return Section("The six types", [Chart("six_types", caption, "lines", data)]), claims
