"""Running a model through a person's trials at given parameters, with no fitting."""

import math
import statistics
from collections.abc import Iterator
from typing import TypedDict

import numpy as np
from scipy.special import entr

from ..study.design.criterion import trials_to_criterion
from ..study.design.phases import Phase
from ..study.errors import SortalError, series
from ..study.seeds import derive_seed
from ..study.storage.creation import template_design
from .compiled import Floats, Ints
from .responses.choice import best_guess_scores, log_likelihood
from .responses.judgements import log_familiarity
from .setups import Setup, set_up
from .trials import Probes, Space, Trials

_SEEDS = 5


class Transfer(TypedDict):
    predictions: list[list[float]]
    posterior: dict[str, float]


def predict_trials(setup: Setup, trials: Trials, seed: int) -> list[list[float]]:
    predictions: list[list[float]] = setup.predict(trials, seed).tolist()
    return predictions


def inner_states(setup: Setup, trials: Trials, seed: int) -> dict[str, list[float]]:
    """What every model has on each trial, and then this model's own. Those of its beliefs are from
    before the response rule."""
    beliefs, rows = setup.beliefs(trials, seed), np.arange(len(trials))
    states = {
        "prediction_error": np.where(trials.label >= 0, 1 - beliefs[rows, trials.label], np.nan),
        "entropy": entr(beliefs).sum(axis=1) / math.log(2),
    }
    with setup.blamed_for_failure() as model:
        if model.has_similarity(trials.space, setup.values) and not model.ignores_items:
            logs = model.log_similarities(trials, Probes.of(trials, rows), setup.values, {}, seed)
            states["log_familiarity"] = log_familiarity(logs[0])
        own = {
            str(name): np.asarray(by_trial, dtype=float)
            for name, by_trial in model.inner_states(trials, setup.values, seed).items()
        }
    for name, by_trial in own.items():
        if by_trial.shape != rows.shape or name in states:
            raise SortalError(
                f"'{setup.name}' gave the state '{name}' shaped {by_trial.shape}. A state needs a "
                f"number for each of the {len(trials)} trials, and a name other than "
                f"{series(states, 'or')}."
            )
    return {name: by_trial.tolist() for name, by_trial in (states | own).items()}


def model_ttc(
    setup: Setup, trials: Trials, rows: Ints, answers: Ints, phase: Phase, sliding: bool, seed: int
) -> int | None:
    """Trials to criterion on a phase's rows, always answering with the most probable label.

    For a sampler it is the median over seeds. None means that the trials ran out first.
    """
    never = len(rows) + 1
    results = [
        trials_to_criterion(scores.tolist(), phase, sliding=sliding) or never
        for scores in _scores(setup, trials, rows, answers, seed)
    ]
    median = statistics.median_low(results)
    return None if median == never else median


def learn_transfer(setup: Setup, trials: Trials, seed: int) -> Transfer:
    """What the batch RMC learns from the stimuli alone, and what it then predicts."""
    from .models.rmc.batch import batch_summary

    predictions = predict_trials(setup, trials, seed)
    return Transfer(predictions=predictions, posterior=batch_summary(trials, setup.values, seed))


def compile_model(name: str) -> None:
    """Run and score a toy case, which leaves the kernels in the disk cache."""
    design, codes = template_design("shj"), np.array([0, 1, -1])
    (setup,) = set_up(design, [name])
    beliefs = setup.beliefs(Trials(Space.of(design), np.eye(3), np.zeros_like(codes), codes), 0)
    if not setup.is_sampled:  # so that of several at once, only one compiles the scoring
        log_likelihood(beliefs, np.arange(2), codes, 1, 0)


def model_errors(setup: Setup, trials: Trials, rows: Ints, answers: Ints, seed: int) -> float:
    """Errors on these rows, always answering with the most probable label. For a sampler it is the
    median over seeds."""
    return statistics.median(
        float((1 - scores).sum()) for scores in _scores(setup, trials, rows, answers, seed)
    )


def _scores(setup: Setup, trials: Trials, rows: Ints, answers: Ints, seed: int) -> Iterator[Floats]:
    single = setup.at({"chains": 1}) if setup.is_sampled else setup
    for number in range(_SEEDS if setup.is_sampled else 1):
        beliefs = single.beliefs(trials, derive_seed(seed, "ttc", number))
        yield best_guess_scores(beliefs[rows], answers)
