"""The response rule that all models share: how a model's beliefs become responses.

    P(respond k) = (1 − lapse) × p_k^determinism / Σ_l p_l^determinism + lapse / labels

p_k is the model's own probability of label k, its belief. `beliefs` is always (trials, labels).
"""

import numpy as np

from .compiled import Floats, Ints, kernel
from .lanes.functions import power, quick_log
from .lanes.layout import beliefs_in_blocks, in_blocks
from .lanes.vectors import WIDTH, all_lanes, as_lanes, maximum, where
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
# A logarithm every trial would cost as much as a fast model. This many cannot underflow together.
_TRIALS_PER_LOG = 24


def response_probabilities(beliefs: Floats, determinism: float, lapse: float) -> Floats:
    if determinism != 1:
        relative = beliefs / beliefs.max(axis=1, keepdims=True)
        beliefs = relative**determinism + 0 * beliefs  # NaN to the power 0 must stay NaN
        beliefs = beliefs / beliefs.sum(axis=1, keepdims=True)
    mixed: Floats = (1 - lapse) * beliefs + lapse / beliefs.shape[1]
    return mixed


def best_guess_scores(beliefs: Floats, answers: Ints) -> Floats:
    """Credit for answering with the most probable label: 1/k for being among k that tie."""
    best = beliefs >= beliefs.max(axis=1, keepdims=True) - 1e-12
    scores: Floats = best[np.arange(len(answers)), answers] / best.sum(axis=1)
    return scores


def log_likelihood(
    beliefs: Floats, rows: Ints, responses: Ints, determinism: float, lapse: float
) -> float:
    """The log probability of the responses on the given rows."""
    rules = np.array([[determinism, lapse]])
    return float(log_likelihoods(beliefs[None], rows, responses, rules)[0])


def log_likelihoods(beliefs: Floats, rows: Ints, responses: Ints, rules: Floats) -> Floats:
    """For each set of `beliefs` (sets, trials, labels), under its row (determinism, lapse)."""
    blocks = in_blocks(rules)
    results = np.empty((len(blocks), WIDTH))
    _score(beliefs_in_blocks(beliefs), rows, responses, blocks, results)
    return results.ravel()[: len(rules)]


@kernel
def _score(by_trial: Floats, rows: Ints, responses: Ints, blocks: Floats, results: Floats) -> None:
    beliefs, rules, totals = as_lanes((by_trial, blocks, results))
    n_labels = beliefs.shape[1]
    for block in range(len(rules)):
        determinism, lapse, total, product = rules[block, 0], rules[block, 1], 0.0, 1.0
        matches = determinism == 1
        for count, row in enumerate(rows):
            chosen = beliefs[row, responses[row], block]
            if not all_lanes(matches):
                odds_against = 0.0
                for label in range(n_labels):
                    if label != responses[row]:
                        odds_against += power(beliefs[row, label, block] / chosen, determinism)
                sharpened = where((chosen > 0) | (determinism == 0), 1 / (1 + odds_against), 0.0)
                chosen = where(matches, chosen, sharpened)
            product *= maximum(LEAST_PROBABILITY, (1 - lapse) * chosen + lapse / n_labels)
            if (count + 1) % _TRIALS_PER_LOG == 0 or count + 1 == len(rows):
                total, product = total + quick_log(product), 1.0
        totals[block] = total
