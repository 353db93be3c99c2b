"""Each learning model on each classic result: at its published values, and over a range."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ....modeling.estimation.uncertainty import even_units
from ....modeling.model import Parameter
from ....modeling.parallel.tasks import Task
from ....modeling.parallel.workers import Workers
from ....modeling.responses.choice import RESPONSE_RULES
from ....modeling.setups import Setup, names_taken, set_up, why_unsuitable
from ....study.seeds import random_stream
from ...planning.sequences import over_typical_range, predict_sequences
from ...reporting.document import Bullets, Finding, Folded, ReportTable, Section
from .effects import EFFECTS, Experiment

N_POINTS = 32
NOT_APPLICABLE = "–"


class PublishedValues(NamedTuple):
    """A model's published values, where they differ from its defaults, and their source."""

    origin: str = "none published; sortal's defaults"
    values: dict[str, float | str] = {}


_ONE_FILTER: dict[str, float | str] = {"chains": 1, "particles": 10}
PUBLISHED = {
    "observer": PublishedValues("it has none"),
    "limited-observer": PublishedValues(),
    "schema": PublishedValues("calibrated to the summary of Kittur et al. (2006)"),
    "rmc": PublishedValues(
        "Sanborn et al.'s fit to the six types",
        {"inference": "local-map", "alpha": 0.682 / 0.318, "beta": 0.046, "beta_features": 0.488},
    ),
    "hierarchical-rmc": PublishedValues("Navarro (2010), with 10 particles", _ONE_FILTER),
    "gcm": PublishedValues(),
    "prototype": PublishedValues(),
    "alcove": PublishedValues("catlearn's fit to the six types"),
    "atrium": PublishedValues(
        "Erickson and Kruschke (1998), at second hand",
        {
            "c": 6.4148,
            "phi": 4.07742,
            "lambda_w": 0.32163,
            "lambda_a": 3.93186,
            "lambda_r": 0.03375,
            "lambda_g": 0.41313,
            "gamma_r": 8.708,
            "beta_g": -1.78984,
        },
    ),
    "sustain": PublishedValues("Love et al. (2004), as in catlearn"),
    "delta": PublishedValues(),
    "configural": PublishedValues(),
    "exit": PublishedValues("Kruschke (2001), as in catlearn"),
    "diva": PublishedValues(values={"chains": 1}),
    "covis": PublishedValues("Ashby et al. (2011), as in catlearn", {"chains": 1}),
}


def ranged_parameters(setup: Setup) -> list[Parameter]:
    """The free parameters, over their typical ranges. Attention weights and the choice of a rule
    are left out, so that no model is told which dimension matters."""
    rules = [rule.name for rule in RESPONSE_RULES]
    return [
        over_typical_range(parameter)
        for parameter in setup.free
        if not (parameter.name in rules or parameter.integer or parameter.name.startswith("w_"))
    ]


def _set_up(model: str, experiment: Experiment) -> Setup:
    """The published values go in as defaults, so that those parameters still count as free."""
    known = names_taken(experiment.design, model)
    values = {name: value for name, value in PUBLISHED[model].values.items() if name in known}
    design = experiment.design.model_copy(update={"models": {model: values}})
    return set_up(design, [model])[0]


def shows_effect(model: str, effect: str) -> list[bool] | None:
    """Whether a model shows an effect at its published values, and then at each point of its
    range. None if it cannot do the task."""
    experiment = EFFECTS[effect].experiment()
    if why_unsuitable(experiment.design, model):
        return None
    setup = _set_up(model, experiment)
    ranged = ranged_parameters(setup)
    units = even_units(N_POINTS, max(1, len(ranged)), random_stream(0, "classics")).T
    varied = {
        parameter.name: np.append(setup.values[parameter.name], parameter.from_units(points))
        for parameter, points in zip(ranged, units, strict=False)
    }
    predictions = predict_sequences(setup, experiment.sequences, varied)
    shown: list[bool] = EFFECTS[effect].is_shown(predictions).tolist()
    return shown


def _cell(shown: list[bool] | None) -> str:
    if shown is None:
        return NOT_APPLICABLE
    published, *ranged = shown
    return ("yes" if published else "no") + (f", {np.mean(ranged):.0%}" if ranged else "")


def classic_table(workers: Workers) -> pd.DataFrame:
    cases = [(model, effect) for effect in EFFECTS for model in PUBLISHED]
    outcomes = workers.run([Task(shows_effect, *case) for case in cases], "Classic results")
    cells = {case: _cell(shown.required()) for case, shown in zip(cases, outcomes, strict=True)}
    return pd.DataFrame(
        {"model": model} | {effect: cells[model, effect] for effect in EFFECTS}
        for model in PUBLISHED
    )


def _ranges() -> pd.DataFrame:
    experiments, rows = [effect.experiment() for effect in EFFECTS.values()], []
    for model, published in PUBLISHED.items():
        first = next(task for task in experiments if not why_unsuitable(task.design, model))
        setup = _set_up(model, first)
        described = [
            f"{p.name} {setup.values[p.name]:.3g} ({p.search[0]:.3g} to {p.search[1]:.3g})"
            for p in ranged_parameters(setup)
        ]
        rows.append(
            {"model": model, "values_from": published.origin, "values": "; ".join(described)}
        )
    return pd.DataFrame(rows)


def classic_section(table: pd.DataFrame) -> Section:
    caption = (
        "Whether each model shows each result at one published set of values, and then at what "
        f"share of {N_POINTS} points spread over its typical range. A dash is a task that the "
        "model cannot do. Nothing was fitted, so a 'no' does not mean that no values would serve."
    )
    ranges = (
        "Each model's values, and their ranges, in the first task that it can do. The ranges are "
        "those from which `sortal recover` draws; those of delta, configural and diva's rate "
        "depend on the task's dimensions."
    )
    tests = [f"{name}: {effect.source}. {effect.test}" for name, effect in EFFECTS.items()]
    unexplained = [name for name in EFFECTS if not table[name].str.startswith("yes").any()]
    return Section(
        "Which model explains which result",
        [
            ReportTable("classic_results", caption, table, is_verbatim=True),
            Bullets("What counts as showing a result", tests),
            Folded("The values and ranges", [ReportTable("classic_ranges", ranges, _ranges())]),
        ],
        [
            Finding(f"At its published values, no model shows the result '{name}'.")
            for name in unexplained
        ],
    )
