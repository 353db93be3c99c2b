"""The prototype, delta-rule, EXIT, ATRIUM, DIVA and COVIS models against catlearn's output."""

import itertools
import math

import numpy as np
import pytest
from helpers import catlearn, make_trials, predictions
from sortal.modeling.models.alcove.model import distance_slopes, hidden_activation
from sortal.modeling.models.covis import equations, kernel
from sortal.modeling.models.covis.model import constants_in, percepts_of, random_draws
from sortal.modeling.models.diva import kernel as diva_kernel
from sortal.modeling.models.diva.equations import Network, run_plainly
from sortal.modeling.models.diva.model import inputs_of
from sortal.modeling.setups import set_up
from sortal.study.storage.creation import template_design

CUBE = np.array(list(itertools.product((0, 1), repeat=3)))
TYPES = ["00001111", "00111100", "00011011", "00010111", "00011110", "01101001"]


def labels_in(table):
    return np.where(table.get("learn", 1) == 1, table["category"].fillna(0) - 1, -1)


def weights_in(about):
    return {f"w_d{place}": weight for place, weight in enumerate(about["params"].pop("w"))}


def test_the_prototypes_of_the_five_four_structure():
    about, _, probes, expected = catlearn("prototype_5_4")
    taught = catlearn("gcm_5_4")[0]
    labels = [label - 1 for label in taught["exemplar_category"]] + [-1] * len(probes)
    made = make_trials([*taught["exemplars"], *probes], labels, nominal=(2,) * 4)
    ours = predictions(made, "prototype", **weights_in(about), **about["params"])
    assert ours[9:] == pytest.approx(expected, abs=1e-9)


def test_a_mean_prototype_follows_the_trials_so_far():
    made = make_trials(
        [[0, 0], [1, 1], [1, 0.5], [1, 0.4]], [0, 1, 0, -1], nominal=(2,), span=(0, 1)
    )
    ours = predictions(made, "prototype", prototypes="mean", c=2)[:, 0]
    odds = [1, 1, math.exp(-1.5 + 0.5), math.exp(-(0.5 + 0.15) + 0.6)]
    assert ours == pytest.approx([ratio / (1 + ratio) for ratio in odds])


def test_the_gcm_with_recency():
    about, table, x, expected = catlearn("gcm_recency_shj4")
    made = make_trials(x, labels_in(table), nominal=(2, 2, 2))
    ours = predictions(made, "gcm", **weights_in(about), **about["params"])
    assert ours == pytest.approx(expected, abs=1e-9)


def test_gaussian_similarity():
    made = make_trials([[0, 0], [1, 1], [0.2, 0.6]], [0, 1, -1], span=(0, 1))
    odds = math.exp(-3 * (0.04 + 0.36) / 2 + 3 * (0.64 + 0.16) / 2)
    assert predictions(made, "gcm", c=3, r=2, p=2)[2, 0] == pytest.approx(odds / (1 + odds))


def test_euclidean_alcove_follows_the_slope_of_its_distance():
    distances, attention = np.random.default_rng(0).random((5, 3)), np.array([0.2, 0.5, 0.9])
    lengths = -np.log(hidden_activation(distances, np.ones(3), 1, 2))
    assert lengths == pytest.approx(np.linalg.norm(distances, axis=1))
    for cue, nudge in enumerate(1e-6 * np.eye(3)):
        near, far = (
            -np.log(hidden_activation(distances, attention + n, 1, 2)) for n in (-nudge, nudge)
        )
        assert distance_slopes(distances, attention, 2)[:, cue] == pytest.approx(
            (far - near) / 2e-6
        )


def test_a_value_that_another_model_has_does_not_reach_alcove():
    design = template_design("shj")
    assert [setup.values["r"] for setup in set_up(design, ["alcove", "gcm"], {"r": 2})] == [1, 2]
    assert [len(setup.free) for setup in set_up(design, ["alcove", "sustain"], free=["r"])] == [
        5,
        5,
    ]
    assert set_up(design, ["alcove", "guess"], {"r": 2})[0].values["r"] == 2


@pytest.mark.parametrize("name", ["delta_ibre", "configural_shj2", "exit_ibre", "exit_shj2"])
def test_models_of_cues(name):
    about, table, x, expected = catlearn(name)
    values = about["params"]
    if "salience" in about:
        x, values = x[:, :-1], values | {"bias_salience": about["salience"][-1]}
    made = make_trials(x, labels_in(table), nominal=(2,) * x.shape[1], n_labels=expected.shape[1])
    assert predictions(made, about["model"], **values) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["fixed_attention", "fixed_gate", "full"])
def test_atrium(name):
    about, table, x, expected = catlearn(f"atrium_{name}")
    made = make_trials(x, labels_in(table), n_labels=4, span=(0, 1))
    assert predictions(made, "atrium", **about["params"]) == pytest.approx(expected, abs=1e-9)
    former = predictions(made, "atrium", gate_trains_attention="yes", **about["params"])
    assert (np.abs(former - expected).max() > 0.5) == (name == "full")


@pytest.mark.parametrize("name", ["shj2", "shj4", "cont3cat"])
def test_diva(name):
    about, table, x, expected = catlearn(f"diva_{name}")
    nominal = () if about["continuous"] else (2, 2, 2)
    _, trials = make_trials(x, labels_in(table), nominal=nominal, span=(0, 1))
    first = (about["initial_v_input_by_hidden"], about["initial_w_category_by_hidden_by_feature"])
    inputs, net = inputs_of(trials), Network(*map(np.array, first))
    plain = run_plainly(inputs, trials.label, about["params"], net)
    sets = np.array([list(about["params"].values())], dtype=float)
    compiled = diva_kernel.run(
        inputs, trials.label, sets, Network(*(weights[None] for weights in net))
    )
    assert plain == pytest.approx(expected, abs=1e-9)
    assert compiled[0] == pytest.approx(expected, abs=1e-9)


def assert_curves_agree(model, values, items, labels, n_blocks, repeats, expected, n_runs):
    """Each run has its own order. No block is off by four standard errors of the difference."""
    rng, accuracies = np.random.default_rng(0), []
    design, _ = make_trials(items, labels, nominal=(2,) * items.shape[1])
    setup = set_up(design, [model], values)[0].as_one_person()
    for run in range(n_runs):
        order = np.concatenate([rng.permutation(len(items)) for _ in range(n_blocks * repeats)])
        _, trials = make_trials(items[order], labels[order], nominal=(2,) * items.shape[1])
        right = setup.model.predict(trials, setup.values, run)[np.arange(len(order)), trials.label]
        accuracies.append(right.reshape(n_blocks, -1).mean(axis=1))
    error = np.hypot(np.std(accuracies, axis=0) / math.sqrt(n_runs), expected["se"])
    assert (np.abs(np.mean(accuracies, axis=0) - expected["accuracy"]) <= 4 * error + 1e-5).all()


@pytest.mark.parametrize("kind", range(6))
def test_divas_mean_curves(kind):
    about, table, _, _ = catlearn("diva_curves")
    labels, expected = np.array(list(TYPES[kind]), dtype=int), table[table["type"] == kind + 1]
    assert_curves_agree("diva", about["params"], CUBE, labels, 6, 2, expected, 100)


@pytest.mark.parametrize("task", ["rule", "ii"])
def test_coviss_mean_curves(task):
    about, table, _, _ = catlearn("covis_curves")
    items = np.array(list(itertools.product((0, 1), repeat=4)))
    labels = items[:, 1] if task == "rule" else (items[:, :3].sum(axis=1) >= 2).astype(int)
    expected = table[table["task"] == task]
    assert_curves_agree("covis", about["params"], items, labels, 12, 1, expected, 500)


@pytest.mark.parametrize("name", ["rule", "ii"])
def test_covis_with_catlearns_random_draws(name):
    about, table, x, expected = catlearn(f"covis_{name}")
    values, labels = about["params"], labels_in(table).astype(np.int64)
    k = constants_in(values | {"envar": 1, "invar": 1})  # the draws are scaled already
    distances = np.abs(x[:, None] - np.array(about["units"]))
    width = values["sconst"] / math.log(about["exp_base"])
    percepts = equations.Percepts(x - 0.5, equations.cortical_activations(distances, width))
    table = table.fillna(1)
    draws = equations.Draws(
        np.array([about["initial_rule"] - 1]),
        np.array(about["initial_w_unit_by_category"]).T[None].copy(),
        table[["noise_rule", "noise1", "noise2"]].to_numpy(float)[:, :, None].copy(),
        table[["boosted"]].to_numpy(np.int64) - 1,
        *(table[[column]].to_numpy(float).copy() for column in ("boost", "u")),
    )
    assert list(equations.run_plainly(percepts, labels, k, draws, 0)) == list(expected[:, 1])
    responses, weights = kernel.run(percepts, labels, k, draws)
    assert list(responses) == list(expected[:, 1])
    assert pytest.approx(np.array(about["final_w_unit_by_category"]), abs=1e-9) == weights[0].T


def test_covis_on_continuous_items_and_with_a_rule_that_runs_the_other_way():
    x = np.random.default_rng(0).random((200, 2))
    design, trials = make_trials(x, np.where(np.arange(200) % 9, x[:, 0] < 0.5, -1), span=(0, 1))
    (setup,) = set_up(design, ["covis"], {"envar": 0.05, "decsto": 2})
    percepts, k = percepts_of(trials, setup.values), constants_in(setup.values)
    draws = random_draws(percepts, 5, 3, 0)
    plain = [equations.run_plainly(percepts, trials.label, k, draws, run) for run in range(3)]
    assert kernel.run(percepts, trials.label, k, draws)[0] == pytest.approx(np.mean(plain, 0))
    right = setup.predict(trials, 0)[np.arange(200), (x[:, 0] < 0.5).astype(int)]
    assert right[20:50].mean() > 0.7
