"""Navarro's γ for each person, and whether their responses show that they use the context."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from ....modeling.estimation.maximum_likelihood import Fit
from ....modeling.estimation.uncertainty import QUANTILE_LEVELS
from ....modeling.model import Parameter
from ....modeling.parallel.workers import Workers
from ....modeling.responses.choice import RESPONSE_RULES
from ....modeling.setups import Setup, set_up
from ....study.covariates import person_values
from ....study.design.schema import Design
from ....study.design.values import matches
from ....study.storage.session import Session
from ...data.scores import Row, by_run
from ...fitting.fairness import asks_no_category
from ...fitting.individuals import Fitted, fit_everyone
from ...fitting.plan import GammaFit, gamma_of
from ...fitting.populations import Population, population_of
from ...fitting.runs import Run, answers_by_person
from ..base import Analysis, Columns

CLASSES = ("context-sensitive", "context-insensitive", "neither")
_CLASS_COLUMNS = ("context_class", "p_sensitive", "p_insensitive", "p_guessing")
SUBSTANTIAL_ODDS = 3
WIDEST_DETERMINED = 1000  # the ratio of an interval's ends; the whole search spans 100,000
_CONTEXT_BLIND_GAMMA = 1e12  # in training, repeats would outweigh any γ that a fit can reach


class Gammas(NamedTuple):
    people: pd.DataFrame  # by run
    population: Population | None  # with an effect of each factor that varies between people


def measure(analysis: Analysis, workers: Workers) -> Gammas:
    dataset, runs, plan = analysis.dataset, analysis.runs, analysis.plan
    design, person, classes = dataset.design, plan.person_gamma, plan.context_classes
    if not (person and classes) or asks_no_category(dataset):
        return Gammas(by_run({}, len(runs)), None)

    def fitted(
        fit: GammaFit, setups: Sequence[Setup], runs: Sequence[Run]
    ) -> Iterator[tuple[Fitted, ...]]:
        having = [run for run in runs if fit.scored != "transfer" or run.session.transfer_rows]
        return zip(
            *fit_everyone(design, having, setups, fit.scored, plan.options.starts, workers),
            strict=True,
        )

    rows: dict[int, Row] = {run.number: {} for run in runs}
    for (fit,) in fitted(person, [person.setup], runs):
        rows[fit.run.number] |= _gamma_columns(fit)
    classable = [run for run in runs if can_show_class(design, run.session)]
    for number in rows.keys() - {run.number for run in classable}:
        rows[number] |= dict.fromkeys(_CLASS_COLUMNS, math.nan) | {"context_class": "neither"}
    for accounts in fitted(classes, [classes.setup, *_rival_accounts(design, *classes)], classable):
        row = rows[accounts[0].run.number]
        row |= _class_columns(accounts, row.get("person_gamma"))
    people = answers_by_person(runs, person.scored)
    levels = {factor: person_values(dataset, factor) for factor in design.between}
    varying = [factor for factor in levels if len({levels[factor][who] for who in people}) > 1]
    population = population_of(dataset, runs, *person, varying, workers) if varying else None
    return Gammas(by_run(rows, len(runs)), population)


def columns(analysis: Analysis) -> Columns:
    yield analysis.measured(measure).people, ""


def can_show_class(design: Design, run: Session) -> bool:
    """Where contexts were shuffled there is nothing to partition, and every γ answers alike."""
    shuffled = design.items.shuffle_contexts if design.items else None
    return shuffled is None or not matches(shuffled, run.condition)


def _rival_accounts(design: Design, setup: Setup, scored: str) -> list[Setup]:
    """What a class needs fitted besides `setup`: guessing and, on training alone, the model with
    contexts and without."""
    guessing = set_up(design, ["guess"])
    if scored != "training":
        return guessing
    # Contexts sharpen the model's beliefs, so unless determinism is free, someone who is merely
    # consistent would seem to use them.
    determinism = next(rule for rule in RESPONSE_RULES if rule.name == "determinism")
    free = [
        *(parameter for parameter in setup.free if parameter.name != determinism.name),
        determinism,
    ]
    without_gamma = tuple(parameter for parameter in free if parameter.name != "gamma")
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


def _class_columns(accounts: Sequence[Fitted], person_gamma: Any) -> Row:
    """The fit of γ comes first, and then those of `_rival_accounts`."""
    if failure := next((fit.outcome.failure for fit in accounts if fit.outcome.failure), ""):
        return {"note": failure}
    with_gamma, guessing, *pair = (fit.outcome.required() for fit in accounts)
    gamma = gamma_of(accounts[0].setup)
    assert gamma is not None
    evidence = [fit["log_evidence"] for fit in pair] or evidence_either_side(with_gamma, gamma)
    name, chances = context_class(evidence, guessing)
    # A class and a γ may rest on different trials. If they disagree, the matter is open.
    if person_gamma is not None and name != CLASSES[int(person_gamma >= 1)]:
        name = "neither"
    return dict(zip(_CLASS_COLUMNS, (name, *chances), strict=True))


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
    for name, chance in zip(CLASSES[:2], chances, strict=False):
        if chance >= SUBSTANTIAL_ODDS * (1 - chance):
            return name, chances
    return "neither", chances
