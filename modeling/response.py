"""The response rule that all models share: how a model's beliefs become responses.

    P(respond k) = (1 − lapse) × p_k^determinism / Σ_l p_l^determinism + lapse / labels

p_k is the model's own probability of label k, its belief. `beliefs` is always (trials, labels).
"""

import math

import numpy as np

from .compiled import Floats, Ints, kernel
from .model import FROM_ZERO, PROPORTION, Parameter

RESPONSE_RULES = (
    Parameter("determinism", 1, (0.1, 20), log=True, limits=FROM_ZERO, typical=(0.7, 4),
              description="How consistently the likelier label is chosen. At 1, responses match "
              "the model's probabilities; higher values approach always choosing the likeliest."),
    Parameter("lapse", 0, (0, 1), limits=PROPORTION, typical=(0, 0.3),
              description="The proportion of trials on which the person guesses at random."),
)  # fmt: skip

# One response that a model calls impossible must not make its likelihood zero.
LEAST_PROBABILITY = 1e-12


def response_probabilities(beliefs: Floats, determinism: float, lapse: float) -> Floats:
    if determinism != 1:
        relative = beliefs / beliefs.max(axis=1, keepdims=True)
        beliefs = relative**determinism + 0 * beliefs  # NaN to the power 0 must stay NaN
        beliefs = beliefs / beliefs.sum(axis=1, keepdims=True)
    mixed: Floats = (1 - lapse) * beliefs + lapse / beliefs.shape[1]
    return mixed


@kernel
def log_likelihood(
    beliefs: Floats, rows: Ints, responses: Ints, determinism: float, lapse: float
) -> float:
    """The log probability of the responses on the given rows."""
    total, product = 0.0, 1.0
    for row in rows:
        chosen = beliefs[row, responses[row]]
        if determinism != 1:
            odds_against = 0.0
            for label in range(beliefs.shape[1]):
                if label != responses[row]:
                    odds_against += (beliefs[row, label] / chosen) ** determinism
            chosen = 1 / (1 + odds_against) if chosen > 0 or determinism == 0 else 0.0
        probability = (1 - lapse) * chosen + lapse / beliefs.shape[1]
        product *= probability if probability > LEAST_PROBABILITY else LEAST_PROBABILITY
        if product < 1e-250:  # a logarithm every trial would cost as much as a fast model
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


def best_guess_scores(beliefs: Floats, answers: Ints) -> Floats:
    """Credit for answering with the most probable label: 1/k for being among k that tie."""
    best = beliefs >= beliefs.max(axis=1, keepdims=True) - 1e-12
    scores: Floats = best[np.arange(len(answers)), answers] / best.sum(axis=1)
    return scores


@kernel
def log_likelihoods(
    beliefs: Floats, rows: Ints, responses: Ints, rules: Floats, results: Floats
) -> None:
    """Fill `results` with the log likelihood under each row (determinism, lapse) of `rules`.
    `beliefs` is (sets, trials, labels), with one set for each rule or a single set for all."""
    for number, (determinism, lapse) in enumerate(rules):
        one_set = beliefs[min(number, len(beliefs) - 1)]
        results[number] = log_likelihood(one_set, rows, responses, determinism, lapse)
