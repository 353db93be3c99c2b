"""The response rule that all models share: how a model's beliefs become responses.

    P(respond k) = (1 − lapse) × p_k^determinism / Σ_l p_l^determinism + lapse / labels

p_k is the model's own probability of label k, its belief. `beliefs` is (trials, labels).
"""

import numpy as np

from ..compiled import Floats, Ints, kernel
from ..lanes.functions import power, quick_log
from ..lanes.layout import in_blocks, lane_arrays
from ..lanes.vectors import WIDTH, all_lanes, as_lanes, maximum, where
from ..model import FROM_ZERO, PROPORTION, Parameter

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


def response_probabilities(
    beliefs: Floats, determinism: float | Floats, lapse: float | Floats
) -> Floats:
    """For several sets at once, `beliefs` has an axis of sets first, and the others are arrays."""
    if np.ndim(lapse):
        determinism, lapse = (np.reshape(rule, (-1, 1, 1)) for rule in (determinism, lapse))
    if np.any(determinism != 1):
        relative = beliefs / beliefs.max(axis=-1, keepdims=True)
        beliefs = relative**determinism + 0 * beliefs  # NaN to the power 0 must stay NaN
        beliefs = beliefs / beliefs.sum(axis=-1, keepdims=True)
    mixed: Floats = (1 - lapse) * beliefs + lapse / beliefs.shape[-1]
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
    rules, first = np.array([[determinism, lapse]]), np.zeros(1, dtype=np.int64)
    return float(log_likelihoods(beliefs[None], first, rows, responses, rules)[0])


def log_likelihoods(
    beliefs: Floats, sets: Ints, rows: Ints, responses: Ints, rules: Floats
) -> Floats:
    """Under each row (determinism, lapse) of `rules`. `beliefs` is (sets, trials, labels), and
    `sets` says which of them goes with each rule."""
    blocks = in_blocks(rules)
    room, results = lane_arrays((len(rows), beliefs.shape[2]), (len(blocks),))
    # With an axis that repeats, numba takes any layout as irregular, and so compiles only once.
    twice = np.broadcast_to(np.asarray(beliefs, dtype=float), (2, *beliefs.shape))
    _score(twice, sets, rows, responses, room, (blocks, results))
    return results.ravel()[: len(rules)]


@kernel
def _score(
    twice: Floats, sets: Ints, rows: Ints, responses: Ints, room: Floats, arrays: tuple[Floats, ...]
) -> None:
    """`room` takes a block's beliefs on the scored rows, with the chosen label's first."""
    (rules, totals), beliefs, n_labels = as_lanes(arrays), as_lanes(room), room.shape[1]
    for block in range(len(rules)):
        determinism, lapse, total, product = rules[block, 0], rules[block, 1], 0.0, 1.0
        matches = determinism == 1
        for lane in range(WIDTH):
            one_set = twice[0, sets[min(block * WIDTH + lane, len(sets) - 1)]]
            for place, row in enumerate(rows):
                room[place, 0, lane] = one_set[row, responses[row]]
                for other in range(1, 1 if all_lanes(matches) else n_labels):
                    room[place, other, lane] = one_set[row, other - (other <= responses[row])]
        for place in range(len(rows)):
            chosen = beliefs[place, 0]
            if not all_lanes(matches):
                odds_against = 0.0
                for other in range(1, n_labels):
                    odds_against += power(beliefs[place, other] / chosen, determinism)
                sharpened = where((chosen > 0) | (determinism == 0), 1 / (1 + odds_against), 0.0)
                chosen = where(matches, chosen, sharpened)
            product *= maximum(LEAST_PROBABILITY, (1 - lapse) * chosen + lapse / n_labels)
            if (place + 1) % _TRIALS_PER_LOG == 0 or place + 1 == len(rows):
                total, product = total + quick_log(product), 1.0
        totals[block] = total
