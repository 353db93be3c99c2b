"""Navarro's γ for each person, and whether their responses show that they use the context."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from ....modeling.estimation.maximum_likelihood import Fit
from ....modeling.estimation.uncertainty import QUANTILE_LEVELS
from ....modeling.model import Parameter
from ....modeling.parallel.workers import Workers
from ....modeling.response import RESPONSE_RULES
from ....modeling.setups import Setup, set_up
from ....study.covariates import person_values
from ....study.dataset import Dataset
from ....study.design.schema import Design
from ...data.scores import Row, by_run
from ...fitting.individuals import Fitted, fit_everyone
from ...fitting.populations import Population, population_of
from ...fitting.runs import Run, answers_by_person

SUBSTANTIAL_ODDS = 3
WIDEST_DETERMINED = 1000  # the ratio of an interval's ends; the whole search spans 100,000
_CONTEXT_BLIND_GAMMA = 1e12  # in training, repeats would outweigh any γ that a fit can reach


class GammaFit(NamedTuple):
    setup: Setup
    scored: str


def partitioning_models(design: Design) -> list[str]:
    """The models that are fitted by default where there are contexts."""
    if len(design.labels) != 2:
        return ["context-rmc"]
    plane = ",".join(design.dimensions)
    is_plane = len(design.dimensions) == len(design.dimensions_of("continuous")) == 2
    return [
        "rule:per_context=yes" + (f":dimensions={plane}" if is_plane and ":" not in plane else ""),
        "context-rmc",
    ]


def gamma_fits(
    setups: Sequence[Setup], scored: str, context_model: Callable[..., Setup] | None
) -> tuple[GammaFit | None, GammaFit | None]:
    """The fit that gives a person's γ, and the one that gives their class.

    γ is from the user's own fit if there is one. Otherwise it is fitted as people are simulated, by
    particles on every trial. A class rests on transfer alone, by the paper's method, so that slow
    learning cannot pass for partitioning. `context_model` is None if neither may be added.
    """
    own = (GammaFit(setup, scored) for setup in setups if setup.model_name == "context-rmc")
    person = next((each for each in own if _gamma_of(each.setup)), None)
    if context_model is None:
        return person, person
    person = person or GammaFit(context_model(inference="particles"), "both")
    return person, person if person.setup.is_batch else GammaFit(
        context_model(inference="gibbs"), "transfer"
    )


def _gamma_of(setup: Setup) -> Parameter | None:
    return next((parameter for parameter in setup.free if parameter.name == "gamma"), None)


def gamma_table(
    design: Design,
    runs: Sequence[Run],
    person: GammaFit | None,
    classes: GammaFit | None,
    starts: int,
    workers: Workers,
) -> pd.DataFrame:
    def fitted(fit: GammaFit, setups: Sequence[Setup]) -> Iterator[tuple[Fitted, ...]]:
        having = [run for run in runs if fit.scored != "transfer" or run.session.transfer_rows]
        return zip(*fit_everyone(design, having, setups, fit.scored, starts, workers), strict=True)

    rows: dict[int, Row] = {run.number: {} for run in runs}
    if person and classes:
        for (own,) in fitted(person, [person.setup]):
            rows[own.run.number] |= _gamma_columns(own)
        for accounts in fitted(classes, [classes.setup, *_rival_accounts(design, *classes)]):
            rows[accounts[0].run.number] |= _class_columns(accounts)
    return by_run(rows, len(runs))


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


def _gamma_columns(fitted: Fitted) -> Row:
    if fitted.outcome.result is None:
        return {"note": fitted.outcome.failure}
    estimate = fitted.outcome.result["estimates"]["gamma"]
    return {
        "person_gamma": estimate["value"],
        "person_gamma_low": estimate["low"],
        "person_gamma_high": estimate["high"],
        "person_gamma_at_bound": estimate["at_bound"],
        "person_gamma_determined": estimate["high"] / estimate["low"] <= WIDEST_DETERMINED,
        "person_gamma_inference": fitted.setup.inference,
    }


def _class_columns(accounts: Sequence[Fitted]) -> Row:
    """The fit of γ comes first, and then those of `_rival_accounts`."""
    if failure := next((each.outcome.failure for each in accounts if each.outcome.failure), ""):
        return {"note": failure}
    own, guessing, *pair = (each.outcome.required() for each in accounts)
    gamma = _gamma_of(accounts[0].setup)
    assert gamma is not None
    evidence = [each["log_evidence"] for each in pair] or evidence_either_side(own, gamma)
    name, (sensitive, insensitive, guess) = context_class(evidence, guessing)
    return {
        "context_class": name,
        "p_sensitive": sensitive,
        "p_insensitive": insensitive,
        "p_guessing": guess,
    }


def gamma_population(
    dataset: Dataset, runs: Sequence[Run], fit: GammaFit | None, workers: Workers
) -> Population | None:
    """With an effect of each between-subjects factor that varies, if any does."""
    if fit is None:
        return None
    people = answers_by_person(runs, fit.scored)
    levels = {name: person_values(dataset, name) for name in dataset.design.between}
    varying = [name for name, own in levels.items() if len({own[who] for who in people}) > 1]
    return population_of(dataset, runs, *fit, varying, workers) if varying else None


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
