"""Every built-in model against a second implementation, on random designs and values."""

import numpy as np
import pytest
from helpers import make_trials
from oracles import fixed, rational
from random_cases import MODELS, random_case
from sortal.modeling.models.covis import equations as covis_equations
from sortal.modeling.models.covis import model as covis
from sortal.modeling.models.diva import equations as diva_equations
from sortal.modeling.models.diva import model as diva
from sortal.modeling.setups import set_up

SEED = 1
SAMPLERS = [model for model in MODELS if "particles" in model or "gibbs" in model]


def scaled(trials):
    """Every dimension from 0 to 1 over the items that are taught."""
    taught = trials.features[trials.label >= 0]
    return (trials.features - taught.min(axis=0)) / np.ptp(taught, axis=0)


def prototype(setup, trials):
    is_nominal = [bool(dimension.values) for dimension in trials.space.dimensions.values()]
    x = np.column_stack([np.where(is_nominal, trials.features, scaled(trials)), trials.context])
    weights = [setup.values[f"w_{cue}"] for cue in trials.space.cues]
    options = setup.values["c"], weights, setup.values["prototypes"] == "mode"
    return fixed.prototype(x, [*is_nominal, True], trials.label, trials.n_labels, *options)


def guess(setup, trials):
    bias = np.array([setup.values[f"bias_{label}"] for label in trials.space.labels])
    return np.tile(bias / bias.sum(), (len(trials), 1))


def rule(setup, trials):
    values = setup.values
    suffixes = [f"_{c}" if values["per_context"] == "yes" else "" for c in trials.context]
    intercept, slope = ([values[name + end] for end in suffixes] for name in ("intercept", "slope"))
    x = scaled(trials)[:, [int(values["dimension"]) - 1]]
    return fixed.linear(x, np.array(intercept), np.array(slope)[:, None])


def decision_bound(setup, trials):
    x, spreads = scaled(trials)[:, 1:], np.ptp(trials.features[trials.label >= 0, 1:], axis=0)
    if spreads.max() <= 2 * spreads.min():  # the two dimensions then share their units
        x = 0.5 + (x - 0.5) * spreads / spreads.max()
    return getattr(fixed, setup.model_name)(x, **{p.name: setup.values[p.name] for p in setup.free})


def plain_diva(setup, trials):
    values = setup.values
    starts = diva.random_networks(trials, values["n_hidden"], setup.model.n_runs(values), SEED)
    networks = map(diva_equations.Network, *starts)
    inputs = diva.inputs_of(trials)
    return np.mean(
        [diva_equations.run_plainly(inputs, trials.label, values, n) for n in networks], 0
    )


def plain_covis(setup, trials):
    percepts, n_runs = covis.percepts_of(trials, setup.values), setup.model.n_runs(setup.values)
    draws = covis.random_draws(percepts, setup.values["lambda"], n_runs, SEED)
    given = percepts, trials.label, covis.constants_in(setup.values), draws
    second = np.mean([covis_equations.run_plainly(*given, run) for run in range(n_runs)], axis=0)
    return np.column_stack([1 - second, second])


# For the models that have no `predict_plainly`.
SECOND_IMPLEMENTATIONS = {
    "prototype": prototype,
    "guess": guess,
    "rule": rule,
    "diva": plain_diva,
    "covis": plain_covis,
    **dict.fromkeys(["unidimensional", "conjunctive", "quadratic", "striatal"], decision_bound),
}


@pytest.mark.parametrize("model", [model for model in MODELS if model not in SAMPLERS])
@pytest.mark.parametrize("seed", range(4))
def test_a_model_gives_what_its_equations_give(model, seed):
    setup, trials, _ = random_case(model, seed, 30)
    expected = setup.model.predict_plainly(trials, setup.values)
    if expected is None:
        assert setup.model_name in SECOND_IMPLEMENTATIONS, "Give the model a `predict_plainly`."
        expected = SECOND_IMPLEMENTATIONS[setup.model_name](setup, trials)
    np.testing.assert_allclose(setup.beliefs(trials, SEED), expected, atol=1e-9)


@pytest.mark.parametrize("model", SAMPLERS)
def test_a_sampler_gives_what_summing_over_every_partition_gives(model):
    """Four items have 15 partitions, so 20 particles miss none. The hierarchical model has a prior
    so tight that γ is as good as 0; `test_rational.py` has it with a wide one."""
    x = np.random.default_rng(3).normal(size=(6, 2))
    rows = rational.Rows(x, np.array([0, 1, 0, 1, -1, -1]), np.array([0, 1, 1, 0, 0, 1]))
    name, is_gibbs = model.partition(":")[0], "gibbs" in model
    values, gamma = {
        "rmc": ({}, 1e12),
        "context-rmc": ({"gamma": 0.4}, 0.4),
        "hierarchical-rmc": ({"lambda": 1e12}, 1e-12),
    }[name]
    values |= {"inference": "gibbs" if is_gibbs else "particles", "particles": 20, "beta": 0.3}
    design, trials = make_trials(*rows)
    ours = set_up(design, [name], values)[0].beliefs(trials, SEED)
    expected = rational.sequential(rows, alpha=0.72, beta=0.3, gamma=gamma)
    first, tolerance = (4, 0.01) if is_gibbs else (0, 1e-9)
    assert ours[first:] == pytest.approx(expected[first:], abs=tolerance)
