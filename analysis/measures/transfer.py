"""Transfer: the γ that the model learns from the stimuli, and a person's own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...modeling.compiled import Floats
from ...modeling.estimation.maximum_likelihood import Fit
from ...modeling.estimation.population import context_class, evidence_either_side
from ...modeling.parallel.tasks import Outcome
from ...modeling.replay import Transfer
from ...modeling.response import RESPONSE_RULES
from ...modeling.setups import Setup, set_up
from ...study.design.schema import Design
from ...study.storage.session import Session
from .efficiency import Row

FEWEST_FOR_R2 = 3  # items: any two lie on a line
LEAST_SPREAD = 0.005  # of probabilities: less may be a sampler's noise alone
_CONTEXT_BLIND_GAMMA = 1e12  # in training, repeats would outweigh any γ that a fit can reach


def transfer_r2(run: Session, predictions: Floats, labels: Sequence[str]) -> float | None:
    """The squared correlation of predicted and observed proportions, over distinct transfer items.

    Undefined if either does not vary. With more than two labels, they are pooled after centring.
    """
    by_item: dict[object, list[int]] = {}
    for row in run.transfer_rows:
        if run.responses[row].label:
            trial = run.trials[row]
            by_item.setdefault((*trial.features.values(), trial.context), []).append(row)
    if len(by_item) < FEWEST_FOR_R2:
        return None
    chosen = np.array([response.label for response in run.responses])[:, None] == np.array(labels)
    observed = np.array([chosen[rows].mean(axis=0) for rows in by_item.values()])
    predicted = np.array([predictions[rows].mean(axis=0) for rows in by_item.values()])
    observed, predicted = observed - observed.mean(axis=0), predicted - predicted.mean(axis=0)
    if min(np.abs(observed).max(), np.abs(predicted).max()) < LEAST_SPREAD:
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


def class_accounts(design: Design, setup: Setup, scored: str) -> list[Setup]:
    """What a class needs fitted besides `setup`: guessing and, on training alone, the model with
    contexts and without."""
    guessing = set_up(design, ["guess"])
    if scored != "training":
        return guessing
    # Contexts sharpen the model's beliefs, so unless determinism is free, someone who is merely
    # consistent would seem to use them.
    determinism = next(rule for rule in RESPONSE_RULES if rule.name == "determinism")
    free = [*(each for each in setup.free if each.name != "determinism"), determinism]
    without_gamma = tuple(each for each in free if each.name != "gamma")
    blind = replace(setup.at({"gamma": _CONTEXT_BLIND_GAMMA}), free=without_gamma)
    return [*guessing, replace(setup, free=tuple(free)), blind]


def person_columns(setup: Setup, outcome: Outcome[Fit], *accounts: Outcome[Fit]) -> Row:
    """`accounts` are the fits of `class_accounts`."""
    if failure := next((each.failure for each in (outcome, *accounts) if each.failure), ""):
        return {"note": failure}
    own, guessing, *pair = (each.required() for each in (outcome, *accounts))
    gamma = next(parameter for parameter in setup.free if parameter.name == "gamma")
    evidence = [each["log_evidence"] for each in pair] or evidence_either_side(own, gamma)
    name, (sensitive, insensitive, guess) = context_class(evidence, guessing)
    estimate = own["estimates"]["gamma"]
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
