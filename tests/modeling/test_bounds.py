"""Decision bounds against their equations, simulated percepts, and others' maxima."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import make_trials, predictions, real_data
from scipy.optimize import differential_evolution
from scipy.stats import norm
from sortal.modeling.estimation.likelihood import Likelihood
from sortal.modeling.estimation.maximum_likelihood import fit_stretches
from sortal.modeling.responses.observed import Responses
from sortal.modeling.setups import set_up

POINTS = np.random.default_rng(0).random((200, 2))
MADE = make_trials(POINTS, [0, 1] * 100, span=(0, 1))
X, Y = POINTS.T
OURS = {
    "guess": "guess:bias_1=1",
    "biased_guess": "guess",
    "x": "unidimensional:dimension=1",
    "y": "unidimensional:dimension=2",
    "linear": "rule",
}


def second(model, **values):
    return predictions(MADE, model, **values)[:, 1]


def test_criteria_on_one_and_two_dimensions():
    ours = second("unidimensional", dimension=2, side=2, criterion=0.4, noise=0.1)
    assert ours == pytest.approx(norm.cdf(0.4, Y, 0.1))
    values = {"corner": 2, "criterion": 0.3, "criterion2": 0.6, "noise": 0.1, "noise2": 0.2}
    inside = norm.sf(0.3, X, 0.1) * norm.cdf(0.6, Y, 0.2)
    assert second("conjunctive:noises=2", corner_label=1, **values) == pytest.approx(1 - inside)


def test_the_exact_quadratic_has_the_moments_of_a_noisy_percept():
    values = {"intercept": 0.3, "slope": 4, "slope2": -2, "square": 9, "product": 12, "square2": -7}
    nodes, weights = np.polynomial.hermite_e.hermegauss(5)
    weights = np.outer(weights, weights) / weights.sum() ** 2
    x, y = X[:, None, None] - 0.5 + 0.2 * nodes[:, None], Y[:, None, None] - 0.5 + 0.2 * nodes
    h = 0.3 + 4 * x - 2 * y + 9 * x**2 + 12 * x * y - 7 * y**2
    mean, square = ((weights * power).sum(axis=(1, 2)) for power in (h, h**2))
    expected = norm.cdf(mean / np.sqrt(square - mean**2 + 1))
    assert second("quadratic:variance=exact", noise=0.2, **values) == pytest.approx(expected)


def test_the_striatal_bound_is_close_to_the_nearest_unit_of_a_noisy_percept():
    def arm(length, degrees):
        return length * np.exp(1j * np.radians(degrees))

    pairs = 0.45 + 0.55j + np.array([1, -1]) * arm(0.25, 120)
    offset = arm(0.1, 30 + np.array([35, -20]))
    units = np.concatenate([pairs - offset, pairs + offset])
    noise = np.random.default_rng(1).normal(0, 0.06, (2, 4000, 1))
    percepts = X + 1j * Y + noise[0] + 1j * noise[1]
    expected = (np.abs(percepts[..., None] - units).argmin(axis=2) >= 2).mean(axis=0)
    values = {"centre": 0.45, "centre2": 0.55, "angle": 30, "tilt": 35, "tilt2": -20}
    errors = np.abs(second("striatal", noise=0.06, **values) - expected)
    assert errors.mean() < 0.01 and errors.max() < 0.16
    straight = second("striatal", angle=0, noise=0.1)
    assert straight == pytest.approx(norm.cdf(X, 0.5, 0.1))


def maximum(rows, model):
    design, trials = make_trials(rows[["x", "y"]], rows["category"] - 1)
    (setup,) = set_up(design, [OURS.get(model, model)])
    responses = rows["response"].to_numpy() - 1
    (fit,) = fit_stretches(setup, trials, responses, [np.arange(len(rows))], 0, 4)
    return fit["log_likelihood"], setup.n_free


@pytest.mark.parametrize(
    ("name", "key", "column"), [("grt", "data", "loglik"), ("crossley", "case", "our_loglik")]
)
def test_the_published_maxima_are_reached(name, key, column):
    table = pd.read_csv(real_data(f"decision_bounds/{name}.csv"))
    for fit in json.loads(real_data(f"decision_bounds/{name}.json").read_bytes())["fits"]:
        ours, n_free = maximum(table[table[key] == fit[key]], fit["model"])
        assert n_free == fit["n_free"]
        assert ours >= fit[column] - 1e-3, fit
        assert fit["model"] in ("quadratic", "conjunctive") or ours <= fit[column] + 1e-3, fit


@pytest.mark.parametrize("model", ["unidimensional", "conjunctive", "quadratic", "striatal"])
def test_the_compiled_search_is_as_good_as_a_global_one(model):
    design, trials = MADE
    rng, rows = np.random.default_rng(2), np.arange(100)
    responses = (rng.random(200) < second("striatal", tilt=30, tilt2=-30)).astype(np.int64)
    (setup,) = set_up(design, [model])
    likelihood = Likelihood(setup, trials, Responses(responses), 0)
    best = likelihood.peaks(rows, 4)[0]
    assert likelihood(best.point, rows) == pytest.approx(best.log_likelihood)
    theirs = differential_evolution(
        lambda points: -likelihood.at_points(points.T, rows),
        [(0, 1)] * len(setup.free),
        maxiter=150,
        rng=0,
        polish=False,
        vectorized=True,
        updating="deferred",
    )
    assert best.log_likelihood >= -theirs.fun - 0.01
