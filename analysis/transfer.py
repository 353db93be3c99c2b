"""Transfer: the γ that the model learns from the stimuli, and a person's own."""

from collections.abc import Sequence

import numpy as np

from ..modeling.compiled import Floats
from ..modeling.fit import Fit
from ..modeling.group import context_class
from ..modeling.replay import Transfer
from ..modeling.setups import Setup
from ..modeling.tasks import Outcome
from ..study.session import Session
from .efficiency import Row

FEWEST_FOR_R2 = 3  # items: any two lie on a line


def transfer_r2(run: Session, predictions: Floats, labels: Sequence[str]) -> float | None:
    """The squared correlation of predicted and observed proportions, over distinct transfer items.

    Undefined if either does not vary. With more than two labels, they are pooled after centring.
    """
    by_item: dict[object, list[int]] = {}
    for row, (trial, response) in enumerate(zip(run.trials, run.responses, strict=True)):
        if response.label and not trial.feedback:
            by_item.setdefault((*trial.features.values(), trial.context), []).append(row)
    if len(by_item) < FEWEST_FOR_R2:
        return None
    chosen = np.array([response.label for response in run.responses])[:, None] == np.array(labels)
    observed = np.array([chosen[rows].mean(axis=0) for rows in by_item.values()])
    predicted = np.array([predictions[rows].mean(axis=0) for rows in by_item.values()])
    observed, predicted = observed - observed.mean(axis=0), predicted - predicted.mean(axis=0)
    if min(np.abs(observed).max(), np.abs(predicted).max()) < 1e-12:
        return None
    return float((observed * predicted).sum() ** 2 / (observed**2).sum() / (predicted**2).sum())


def model_columns(
    run: Session, setup: Setup, outcome: Outcome[Transfer], labels: Sequence[str]
) -> Row:
    if outcome.result is None:
        return {"note": outcome.failure}
    return {
        "transfer_model": setup.name,
        "transfer_r2": transfer_r2(run, np.array(outcome.result["predictions"]), labels),
        **{f"model_{name}": value for name, value in outcome.result["posterior"].items()},
        "note": " ".join(outcome.warnings),
    }


def person_columns(
    setup: Setup, outcome: Outcome[Fit], guessing: Outcome[Fit], blind: Outcome[Fit] | None = None
) -> Row:
    if outcome.result is None or guessing.result is None or (blind and blind.failure):
        return {"note": outcome.failure or guessing.failure or (blind and blind.failure)}
    gamma = next(parameter for parameter in setup.free if parameter.name == "gamma")
    estimate = outcome.result["estimates"]["gamma"]
    name, (sensitive, insensitive, guess) = context_class(
        outcome.result, gamma, guessing.result, blind.result if blind else None
    )
    return {
        "person_gamma": estimate["value"],
        "person_gamma_low": estimate["low"],
        "person_gamma_high": estimate["high"],
        "person_gamma_at_bound": estimate["at_bound"],
        "person_gamma_inference": setup.inference,
        "context_class": name,
        "p_sensitive": sensitive,
        "p_insensitive": insensitive,
        "p_guessing": guess,
    }
