import numpy as np
import pytest
from helpers import catlearn, make_trials, predictions
from oracles import networks
from scipy.stats import norm
from sortal.modeling.models.atrium import equations
from sortal.modeling.models.atrium.equations import Constants, Network


@pytest.mark.parametrize("name", ["shj1", "shj2", "shj6", "cont3cat"])
def test_alcove_matches_catlearn(name):
    about, table, x, expected = catlearn(f"alcove_{name}")
    labels, p = np.where(table["learn"] == 1, table["category"] - 1, -1), about["params"]
    made = make_trials(x, labels, n_labels=about["n_categories"], span=(0, 1))
    assert predictions(
        made, "alcove", c=p["c"], phi=p["phi"], lambda_w=p["lw"], lambda_a=p["la"]
    ) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["5_4", "cont_euclid_exp"])
def test_gcm_matches_catlearn(name):
    about, _, probes, expected = catlearn(f"gcm_{name}")
    p, labels = about["params"], [k - 1 for k in about["exemplar_category"]] + [-1] * len(probes)
    made = make_trials([*about["exemplars"], *probes], labels, n_labels=len(p["b"]), span=(0, 1))
    values = {f"w_d{i}": w for i, w in enumerate(p["w"])} | {
        f"bias_{k}": b for k, b in enumerate(p["b"])
    }
    ours = predictions(made, "gcm", c=p["sensitivity"], gamma=p["gamma"], r=p["r_metric"], **values)
    assert ours[-len(probes) :] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["shj1", "shj2", "shj6"])
def test_sustain_matches_catlearn(name):
    about, table, x, expected = catlearn(f"sustain_{name}")
    made = make_trials(x, table["category"] - 1, nominal=(2, 2, 2))
    assert predictions(made, "sustain", **about["params"]) == pytest.approx(expected, abs=1e-9)
    assert predictions(
        made, "sustain", after_recruiting="recompute", **about["params"]
    ) == pytest.approx(expected, abs=0.0075)


@pytest.fixture
def three_labels():
    """Nominal values beyond two, a context, three labels, and trials without feedback."""
    rng = np.random.default_rng(5)
    cues = rng.integers([3, 4, 2], size=(150, 3))
    labels = np.where(rng.random(150) < 0.1, -1, (cues[:, 0] + (rng.random(150) < 0.15)) % 3)
    return (
        cues,
        labels,
        make_trials(cues[:, :2], labels, cues[:, 2].tolist(), nominal=(3, 4), n_labels=3),
    )


def test_alcove_and_gcm_against_plain_numpy(three_labels):
    cues, labels, made = three_labels
    values = {"c": 3, "phi": 2, "lambda_w": 0.1, "lambda_a": 0.05}
    assert predictions(made, "alcove", **values) == pytest.approx(
        networks.alcove(cues, labels, 3, **values), abs=1e-10
    )
    expected = networks.gcm(cues, labels, 3, 4, 1.7, [1, 0.5, 2])
    assert predictions(made, "gcm", c=4, gamma=1.7, w_d1=0.5, w_context=2) == pytest.approx(
        expected, abs=1e-10
    )


@pytest.mark.parametrize("after", ["keep", "recompute"])
def test_sustain_against_plain_numpy(three_labels, after):
    cues, labels, made = three_labels
    values = {"r": 3, "beta": 2, "d": 8, "eta": 0.1}
    expected = networks.sustain(
        cues, labels, [3, 4, 2], 3, recompute=after == "recompute", **values
    )
    assert predictions(made, "sustain", after_recruiting=after, **values) == pytest.approx(
        expected, abs=1e-9
    )


@pytest.mark.parametrize(("n_rules", "n_gated"), [(1, 1), (2, 3)])
def test_atrium_follows_the_gradient_of_its_objective(n_rules, n_gated):
    rng = np.random.default_rng(n_rules)
    item, nodes, rules = rng.random(3), rng.random((6, 3)), rng.random(n_rules)
    k = Constants(
        c=1.5,
        phi=2,
        lambda_w=0.1,
        lambda_a=0.02,
        lambda_r=0.3,
        lambda_g=0.4,
        gamma_g=1.3,
        beta_g=0.2,
        cost_e=0.8,
        cost_r=1.4,
        through_gate=1.0,
    )
    before = Network(
        0.5 + rng.random(3),
        rng.normal(0, 2, (3, 6)),
        rng.normal(size=(n_rules, 3, 2)),
        rng.normal(size=(n_gated, 6)),
    )
    distances, rule_nodes = np.abs(nodes - item), np.column_stack([rules, 1 - rules])
    hidden = equations.hidden_activation(distances, before.attention, k.c)
    outputs = equations.module_outputs(hidden, rule_nodes, before)
    beliefs = equations.choice_probabilities(outputs, equations.gate(hidden, before, k), k.phi)
    assert beliefs == pytest.approx(networks.atrium_trial(item, nodes, rules, 1, k, *before)[0])
    after = equations.after_learning(distances, rule_nodes, 1, before, k)

    for old, new, rate in zip(
        before, after, (k.lambda_a, k.lambda_w, k.lambda_r, k.lambda_g), strict=True
    ):
        assert not np.array_equal(old, new)
        for place in np.ndindex(old.shape):
            objective = []
            for step in (1e-6, -2e-6, 1e-6):
                old[place] += step
                objective.append(networks.atrium_trial(item, nodes, rules, 1, k, *before)[1])
            assert (new[place] - old[place]) / rate == pytest.approx(
                (objective[0] - objective[1]) / 2e-6, abs=1e-7
            )


def test_a_rule_for_each_context():
    made = make_trials([[0, 10], [10, 10], [10, 0]], [0, 1, 0], [0, 0, 1])
    values = {
        "intercept_0": 0.2,
        "slope_0": 2,
        "slope2_0": 1,
        "intercept_1": -1,
        "slope_1": 0,
        "slope2_1": 4,
    }
    assert predictions(made, "rule", per_context="yes", **values)[:, 1] == pytest.approx(
        norm.cdf([-0.3, 1.7, -3])
    )


def test_the_response_rules():
    made = make_trials([[0], [1]], [0, 1], nominal=(2,))
    assert predictions(made, "guess", bias_1=3, determinism=2, lapse=0.2)[0] == pytest.approx(
        [0.18, 0.82]
    )
