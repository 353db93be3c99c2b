"""Navarro's γ for each person, and whether their responses show that they use the context."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from ...modeling.estimation.maximum_likelihood import Fit
from ...modeling.estimation.uncertainty import QUANTILE_LEVELS
from ...modeling.model import Parameter
from ...modeling.parallel.tasks import Outcome
from ...modeling.parallel.workers import Workers
from ...modeling.response import RESPONSE_RULES
from ...modeling.setups import Setup, set_up
from ...study.design.schema import Design
from ..runs import Run
from .model_fits import fit_everyone
from .scores import Row

SUBSTANTIAL_ODDS = 3
_CONTEXT_BLIND_GAMMA = 1e12  # in training, repeats would outweigh any γ that a fit can reach


def quick_values(design: Design, has_transfer: bool, on: str | None) -> dict[str, Any]:
    """Transfer in contexts is fitted by the paper's method, for which its calibrations hold."""
    as_in_paper = len(design.contexts) > 1 and has_transfer and on in (None, "transfer")
    is_chosen = "inference" in design.models.get("context-rmc", {})
    return {"inference": "gibbs"} if as_in_paper and not is_chosen else {}


def gamma_fit(
    setups: Sequence[Setup], scored: str, as_in_paper: Setup | None
) -> tuple[Setup, str] | None:
    """The user's own fit of γ if there is one, and otherwise the paper's method on transfer."""
    candidates = [(setup, scored) for setup in setups if setup.model_name == "context-rmc"]
    if as_in_paper:
        candidates.append((as_in_paper, "transfer"))
    return next((each for each in candidates if "gamma" in (p.name for p in each[0].free)), None)


def gamma_columns(
    design: Design, runs: Sequence[Run], setup: Setup, scored: str, starts: int, workers: Workers
) -> dict[int, Row]:
    """By run."""
    runs = [run for run in runs if scored != "transfer" or run.session.transfer_rows]
    accounts = [setup, *_rival_accounts(design, setup, scored)]
    fits = fit_everyone(design, runs, accounts, scored, starts, workers)
    return {
        own[0].run.number: _person_columns(setup, *(each.outcome for each in own))
        for own in zip(*fits, strict=True)
    }


def _rival_accounts(design: Design, setup: Setup, scored: str) -> list[Setup]:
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


def _person_columns(setup: Setup, outcome: Outcome[Fit], *accounts: Outcome[Fit]) -> Row:
    """`accounts` are the fits of `_rival_accounts`."""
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


def evidence_either_side(fit: Fit, gamma: Parameter) -> list[float]:
    """The log evidence for γ below 1, where the prior favours clusters from one context, and for γ
    above 1, where it favours mixed ones."""
    split = gamma.to_unit(1)
    quantiles = np.array(fit["estimates"][gamma.name]["unit_quantiles"])
    below = float(np.interp(split, quantiles, QUANTILE_LEVELS))
    shares = (below / split, (1 - below) / (1 - split))
    return [fit["log_evidence"] + math.log(share) for share in shares]


def context_class(evidence: Sequence[float], guessing: Fit) -> tuple[str, Sequence[float]]:
    """A person's class, and the probabilities of (sensitive, insensitive, guessing), from the log
    evidence for the first two.

    The three accounts start equally likely, and a class needs 3 to 1 against the other two.
    """
    # Half of guessers are taken to be unbiased. Otherwise a lapse of 1 would explain them better.
    unbiased = -guessing["n_trials"] * math.log(len(guessing["predictions"][0]))
    guessed = np.logaddexp(guessing["log_evidence"], unbiased) - math.log(2)
    chances: list[float] = softmax([*evidence, guessed]).tolist()
    for name, chance in zip(("context-sensitive", "context-insensitive"), chances, strict=False):
        if chance >= SUBSTANTIAL_ODDS * (1 - chance):
            return name, chances
    return "neither", chances
