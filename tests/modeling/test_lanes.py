"""The functions on lanes against NumPy's, and that no set's result depends on its batch."""

import numpy as np
import pytest
from helpers import make_trials
from random_cases import random_case
from sortal.modeling.compiled import kernel
from sortal.modeling.lanes.functions import exp, log, power
from sortal.modeling.lanes.layout import in_blocks
from sortal.modeling.lanes.vectors import WIDTH, as_lanes
from sortal.modeling.responses.choice import (
    LEAST_PROBABILITY,
    log_likelihood,
    log_likelihoods,
    response_probabilities,
)
from sortal.modeling.setups import set_up

ACROSS_SETS = [
    *("alcove", "atrium", "atrium:rules=gated", "exit", "gcm", "diva", "sustain", "configural"),
    *("sustain:after_recruiting=recompute", "limited-observer"),
]


@kernel
def _apply_functions(arrays):
    given, results = as_lanes(arrays)
    for block in range(len(given)):
        x, y = given[block]
        results[block, 0], results[block, 1], results[block, 2] = exp(x), log(x), power(x, y)


def exp_log_power(x, y=1.0):
    given = in_blocks(np.column_stack(np.broadcast_arrays(x, y)))
    results = np.empty((len(given), 3, WIDTH))
    _apply_functions((given, results))
    return results.transpose(1, 0, 2).reshape(3, -1)[:, : len(x)]


def test_exp_log_and_power_are_right_to_their_last_digits():
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(-708, 709, 20_000), rng.normal(size=20_000))
    np.testing.assert_array_max_ulp(exp_log_power(x)[0], np.exp(x), 3)
    x = np.append(10 ** rng.uniform(-323, 308, 20_000), 1 + rng.normal(size=20_000) / 10)
    np.testing.assert_array_max_ulp(exp_log_power(x)[1], np.log(x), 3)
    x, y = rng.uniform(0, 3, 20_000), rng.uniform(0, 20, 20_000)
    np.testing.assert_allclose(exp_log_power(x, y)[2], x**y, rtol=1e-13)


def test_zero_infinity_and_nan_come_out_as_in_numpy():
    x = np.array([0, 1, np.inf, np.nan, -np.inf, -1e9, -800, 800, 1e300, -1])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(exp_log_power(x)[:2], [np.exp(x), np.log(x)], rtol=1e-15)
    bases, exponents = np.meshgrid(x[:4], [0, 0.001, 0.5, 1, 2, 7])
    found = exp_log_power(bases.ravel(), exponents.ravel())[2]
    np.testing.assert_array_equal(found, (bases**exponents).ravel())


def continuous_case(model):
    """Over 128 items, so that the GCM cannot keep all their similarities. Some come again, with
    another label, and a late test item lies far outside the rest."""
    rng = np.random.default_rng(0)
    items = rng.random((150, 2))[np.append(np.arange(150), rng.integers(150, size=30))]
    labels = np.where(rng.random(180) < 0.1, -1, rng.integers(3, size=180))
    items[170], labels[170] = (9, -4), -1
    design, trials = make_trials(items, labels, n_labels=3)
    return set_up(design, [model])[0], trials, rng


@pytest.mark.parametrize(
    "model",
    ["gcm:c=0.01", "gcm:c=100:gamma=0.05:decay=0.1", "gcm:c=101:w_d1=0", "gcm:r=3:p=0.4:gamma=900",
     "alcove:c=900:phi=900", "alcove:r=1.5:c=30:lambda_a=0.1", "atrium:gamma_r=1e6:c=40"],
)  # fmt: skip
def test_extreme_values_on_many_items_give_what_the_equations_give(model):
    setup, trials, _ = continuous_case(model)
    with np.errstate(invalid="ignore"):
        expected = setup.model.predict_plainly(trials, setup.values)
    rows = np.isfinite(expected).all(axis=1)  # the plain GCM underflows on the far item
    assert rows.sum() >= len(trials) - 1
    np.testing.assert_allclose(setup.beliefs(trials, 0)[rows], expected[rows], atol=1e-9)


@pytest.mark.parametrize("model", [*ACROSS_SETS, "gcm:recency=yes"])
def test_a_sets_result_is_the_same_to_the_last_bit_in_any_lane_and_any_company(model):
    """Some values are the defaults or the ends of the search, for which kernels have shortcuts."""
    setup, trials, rng = continuous_case(model) if "yes" in model else random_case(model, 1, 40)
    n_sets, varied = 2 * WIDTH + 3, {}
    for parameter in setup.model.parameters_for(trials.space, setup.values):
        drawn = parameter.from_units(rng.uniform(-0.2, 1.2, n_sets).clip(0, 1))
        varied[parameter.name] = np.where(rng.random(n_sets) < 0.5, parameter.default, drawn)

    def beliefs_of(sets):
        chosen = {name: values[sets] for name, values in varied.items()}
        return setup.model.predict_many(trials, setup.values, chosen, 1)

    together, order = beliefs_of(np.arange(n_sets)), rng.permutation(n_sets)
    assert np.isfinite(together).all(axis=(1, 2)).sum() > WIDTH
    np.testing.assert_array_equal(beliefs_of(order), together[order])
    np.testing.assert_array_equal([beliefs_of([number])[0] for number in order], together[order])


def test_each_set_is_scored_under_its_own_response_rule():
    rng = np.random.default_rng(0)
    beliefs, responses = rng.dirichlet([0.3] * 3, (11, 100)), rng.integers(3, size=100)
    beliefs[:, :40] = [1, 0, 0]  # so that many responses in a row are impossible
    rules = np.column_stack([rng.choice([0, 1, 2, 0.7, 20], 11), rng.choice([0, 0.2], 11)])
    rows = np.arange(3, 100)
    chances = np.array(list(map(response_probabilities, beliefs, *rules.T)))
    expected = np.log(chances[:, rows, responses[rows]].clip(LEAST_PROBABILITY)).sum(axis=1)
    found = log_likelihoods(beliefs, np.arange(11), rows, responses, rules)
    np.testing.assert_allclose(found, expected, rtol=1e-12)
    alone = [log_likelihood(beliefs[n], rows, responses, *rules[n]) for n in range(11)]
    assert alone == found.tolist()
