"""Properties that hold for every model and every inference method."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import make_trials
from hypothesis import given, settings
from hypothesis import strategies as st
from sortal.modeling.registry import MODEL_NAMES
from sortal.modeling.response import log_likelihood
from sortal.modeling.setups import set_up

FAMILY = ("rmc", "context-rmc", "hierarchical-rmc")
MODELS = [
    *(name for name in MODEL_NAMES if name not in FAMILY),
    *(
        f"{name}:{method}"
        for name in FAMILY
        for method in (
            "particles=8:chains=2",
            "inference=local-map",
            "inference=gibbs:samples=10:burn_in=10",
        )
    ),
    "atrium:rules=gated",
    "rule:per_context=yes",
    "limited-observer:capacity=2",
]


def random_case(model, seed, n_trials):
    rng = np.random.default_rng(seed)
    nominal = (2, 3, 2) if "observer" in model or model == "sustain" or seed % 2 else (2,)
    n_labels = 2 if model.startswith("rule") else 2 + seed % 3
    items = np.column_stack(
        [rng.integers(nominal, size=(12, len(nominal))), rng.normal(size=(12, 3 - len(nominal)))]
    )
    shown = np.concatenate([np.arange(12), rng.integers(12, size=n_trials - 12)])
    labels = np.where(
        (rng.random(n_trials) < 0.2) & (np.arange(n_trials) >= 12), -1, shown % n_labels
    )
    design, trials = make_trials(
        items[shown], labels, (shown // 6).tolist(), nominal=nominal, n_labels=n_labels
    )
    (setup,) = set_up(design, [model])
    drawn = {
        p.name: float(replace(p, search=p.typical or p.search).from_unit(rng.random()))
        for p in setup.free
    }
    return setup.at(drawn), trials, rng


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), cut=st.integers(0, 39))
def test_probabilities_sum_to_one_repeat_and_never_look_ahead(model, seed, cut):
    setup, trials, rng = random_case(model, seed, 40)
    beliefs = setup.predict(trials, seed)
    predicted = beliefs[trials.label < 0] if setup.is_batch else beliefs
    assert predicted.sum(axis=1) == pytest.approx(1)
    assert (predicted >= 0).all()
    np.testing.assert_array_equal(setup.predict(replace(trials), seed), beliefs)

    later = (np.arange(40) >= cut) & (trials.label >= 0)
    relabelled = np.where(
        later, (trials.label + rng.integers(1, trials.n_labels, 40)) % trials.n_labels, trials.label
    )
    np.testing.assert_array_equal(
        setup.predict(replace(trials, label=relabelled), seed)[: cut + 1], beliefs[: cut + 1]
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", [0, 1])
def test_five_thousand_trials_do_not_underflow(model, seed):
    setup, trials, rng = random_case(model, seed, 5000)
    beliefs, responses = setup.beliefs(trials, 1), rng.integers(trials.n_labels, size=5000)
    rows = np.flatnonzero(trials.label < 0)
    responding = setup.at({"determinism": 1.5, "lapse": 0.1}).predict(trials, 1)
    assert log_likelihood(beliefs, rows, responses, 1.5, 0.1) == pytest.approx(
        np.log(responding[rows, responses[rows]]).sum()
    )
