"""Properties that hold for every model and every inference method."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import study_from
from hypothesis import given, settings
from hypothesis import strategies as st
from random_cases import MODELS, random_case
from sortal.analysis.commands.predict import predict
from sortal.analysis.commands.simulate import simulate_dataset
from sortal.experiment.frontends import simulated
from sortal.modeling.model import Model
from sortal.modeling.responses.choice import log_likelihood
from sortal.modeling.setups import set_up
from sortal.study.errors import SortalError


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


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    """Long ones, in which new items keep coming: chips, and pictures with no declared range."""
    folder = tmp_path_factory.mktemp("pictures")
    changes = {"stimulus": {"kind": "images"}, "analysis.transfer_by": []}
    changes |= {"dimensions": {name: {"kind": "continuous"} for name in "xy"}}
    study_from("partitioning", folder, changes | {"phases.0.criterion": None})
    points = np.random.default_rng(0).normal(size=(20, 2)).round(3)
    rows = "".join(f"{x},{y},{'AB'[x > y]},a.png\n" for x, y in points.tolist())
    (folder / "items.csv").write_text(f"x,y,label,image\n{rows}", encoding="utf-8")
    chips = simulate_dataset("chips", 4, model="guess", jobs=1)
    relational = chips.filter(people="type == 'relational' and structure == 'family'")
    return relational, simulate_dataset(folder, 1, model="guess", jobs=1)


@pytest.mark.parametrize("model", MODELS)
def test_no_prediction_depends_on_where_the_log_ends(model, sessions):
    tried = 0
    for whole in sessions:
        try:
            set_up(whole.design, [model])
        except SortalError:
            continue
        tried += 1
        full = predict(whole, model, jobs=1).filter(regex="^p_")
        for length in (1, 9, 100, len(full) - 5):
            cut = predict(whole.filter(trials=f"trial <= {length}"), model, jobs=1)
            np.testing.assert_array_equal(cut[full.columns], full[:length])
    assert tried


@pytest.mark.parametrize("model", ["alcove", "atrium", "gcm", "rmc", "sustain"])
def test_a_simulated_person_who_stops_early_is_fitted_by_the_model_that_they_were(
    model, monkeypatch
):
    drawn_from, draw = [], simulated.draw_labels
    monkeypatch.setattr(
        simulated, "draw_labels", lambda p, rng: drawn_from.append(p) or draw(p, rng)
    )
    model += ":inference=local-map" if model == "rmc" else ""
    early = simulate_dataset("chips", 4, model=model, jobs=1).filter(trials="trial <= 30")
    replayed = predict(early, model, jobs=1).filter(regex="^p_")
    np.testing.assert_array_equal(
        replayed, np.concatenate([beliefs[:30] for beliefs in drawn_from])
    )


@pytest.mark.parametrize("model", ["atrium:rules=gated", "sustain"])
def test_results_do_not_depend_on_where_arrays_lie_in_memory(model):
    rng, clutter = np.random.default_rng(0), []
    for seed in range(12):
        setup, trials, _ = random_case(model, seed, 40)
        first = setup.beliefs(trials, 1)
        for _ in range(100):
            clutter = [array for array in clutter if rng.random() < 0.9]
            clutter.append(np.empty(rng.integers(1, 12)))
            assert np.array_equal(setup.beliefs(trials, 1), first)


@pytest.mark.parametrize("model", [name for name in MODELS if "gibbs" not in name])
@pytest.mark.parametrize("seed", range(2))
def test_many_sets_at_once_give_what_each_gives_alone(model, seed):
    setup, trials, rng = random_case(model, seed, 30)
    parameters = setup.model.parameters_for(trials.space, setup.values)
    varied = {
        p.name: replace(p, search=p.typical or p.search).from_units(rng.random(4))
        for p in parameters
        if not p.replaces
    } or {"lapse": np.zeros(4)}
    together = setup.model.predict_many(trials, setup.values, varied, 1)
    alone = Model.predict_many(setup.model, trials, setup.values, varied, 1)
    np.testing.assert_allclose(together, alone, atol=1e-12)
