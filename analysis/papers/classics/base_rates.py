"""EXIT and the delta rule on the inverse base-rate effect, against people's mean choices."""

import itertools
from pathlib import Path

import numpy as np

from ....modeling.compiled import Floats
from ....modeling.parallel.tasks import Task
from ....modeling.parallel.workers import Workers
from ....modeling.setups import set_up
from ....study.errors import SortalError, listed
from ....study.tables.reader import Reading, read_table
from ...figures.chart import Chart
from ...planning.sequences import predict_sequences
from ...reporting.document import Block, Section, Text
from ...reporting.formats import share
from ..claims import Claim, squared_deviation
from .effects import MARGIN, from_template, over_both_pairs

SYMPTOMS = ("I", "PC", "PR", "PC+PR", "I+PC+PR", "I+PCo", "I+PRo", "PC+PRo", "I+PC+PRo")
RESPONSES = {"C": "Common", "R": "Rare", "Co": "The other common", "Ro": "The other rare"}
_BATCHES, _ORDERS = 5, 56  # the experiment had 56 people
_CITED = "catlearn", "Squared deviation of exit from Kruschke's 36 means", "0.020"


def read_choices(path: Path) -> Floats:
    """Shaped (symptoms, responses), from the columns cues, response and human."""
    table = read_table(path, Reading(wanted=("cues", "response", "human")))
    cells = zip(table.choices("cues", SYMPTOMS), table.choices("response", RESPONSES), strict=True)
    means = dict(zip(cells, table.numbers("human"), strict=True))
    if not len(table) == len(means) == len(SYMPTOMS) * len(RESPONSES):
        raise SortalError(
            f"{path} should have one row for each of the cues {listed(SYMPTOMS)} with each "
            f"response, {listed(RESPONSES)}. Correct it."
        )
    if not all(0 <= mean <= 1 for mean in means.values()):
        raise SortalError(f"{path}, column 'human': give proportions, from 0 to 1.")
    ordered = [means[cell] for cell in itertools.product(SYMPTOMS, RESPONSES)]
    return np.reshape(ordered, (len(SYMPTOMS), -1))


def mean_choices(model: str) -> list[list[list[float]]]:
    """Shaped (batches of random orders, symptoms, responses)."""
    design, sequences = from_template("base-rate", _BATCHES * _ORDERS)
    predictions = predict_sequences(set_up(design, [model])[0], sequences)
    batches = (predictions[first::_BATCHES] for first in range(_BATCHES))
    return [[over_both_pairs(batch, cues)[0].tolist() for cues in SYMPTOMS] for batch in batches]


def base_rates(workers: Workers, observed: Floats | None) -> tuple[Section, list[Claim]]:
    models = ("exit", "delta")
    outcomes = workers.run([Task(mean_choices, model) for model in models], "Inverse base rates")
    runs = {model: np.array(run.required()) for model, run in zip(models, outcomes, strict=True)}
    means = {} if observed is None else {"People (Kruschke, 1996)": observed}
    means |= {model: runs[model].mean(axis=0) for model in models}
    panels = [
        {
            "title": title,
            "ticks": SYMPTOMS,
            "series": [
                {"name": name, "x": list(range(len(SYMPTOMS))), "y": y.tolist(), "markers": True}
                for name, y in zip(RESPONSES.values(), choices.T, strict=True)
            ],
        }
        for title, choices in means.items()
    ]
    caption = (
        "Choices at test. I is the symptom that two diseases share, PC that of the common one and "
        "PR that of the rare one; an o marks the other pair's. EXIT has its published values, and "
        "the delta rule sortal's defaults."
    )
    data = {"panels": panels, "x_label": "Symptoms", "y_label": "Proportion of choices"}
    sentences = [_verdict(model, means[model], observed) for model in models]
    blocks: list[Block] = [Text(" ".join(sentences)), Chart("base_rates", caption, "lines", data)]
    claim = squared_deviation(_CITED, runs["exit"], observed, _ORDERS, "--kruschke")
    return Section("The inverse base-rate effect", blocks), [claim]


def _verdict(model: str, means: Floats, observed: Floats | None) -> str:
    common, rare = means[SYMPTOMS.index("PC+PR"), :2]
    error = ""
    if observed is not None:
        error = f", with a squared error of {((means - observed) ** 2).sum():.3f}"
    return (
        f"Given PC+PR, {model} chooses the rare disease {share(rare)} of the time and the common "
        f"one {share(common)}, so it {'shows' if rare > common + MARGIN else 'does not show'} the "
        f"effect{error}."
    )
