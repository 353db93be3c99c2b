import itertools
import json

import numpy as np
import pytest
from helpers import REFERENCE, make_trials, predictions, real_data
from oracles import rational
from sortal.analysis.papers.layout import solution_shares
from sortal.analysis.papers.shj import MODELS, error_curves, read_means
from sortal.modeling.models.rmc import gibbs
from sortal.modeling.models.rmc.batch import batch_summary, final_samples
from sortal.modeling.models.rmc.diagnostics import adjusted_rand_index, effective_size, r_hat
from sortal.modeling.models.rmc.priors import alpha_for_clusters
from sortal.modeling.setups import set_up
from sortal.study import SortalError
from sortal.study.storage.creation import template_design

EXACT = json.loads((REFERENCE / "rmc_exact.json").read_text())
SEQUENTIAL = json.loads((REFERENCE / "rmc_sequential.json").read_text())
CASES = [(case, result) for case in EXACT for result in case["results"]]


def trials_of(case):
    probes = case["probes"]
    return make_trials(
        case["x"] + [p["x"] for p in probes],
        case["label"] + [-1] * 6,
        case["context"] + [p["context"] for p in probes],
    )


def model_of(case, result):
    name = "gamma" if "gamma" in result else "lambda"
    return ("context-rmc" if name == "gamma" else "hierarchical-rmc"), {
        name: result[name],
        "beta": case["beta"],
    }


@pytest.mark.parametrize(("case", "result"), CASES)
def test_gibbs_matches_exact_enumeration(case, result):
    (design, trials), (model, values) = trials_of(case), model_of(case, result)
    (setup,) = set_up(design, [model], values | {"inference": "gibbs", "samples": 4000, "lag": 3})
    beliefs, (_, samples) = setup.predict(trials, 1), final_samples(trials, setup.values, 1)
    assert np.isnan(beliefs[:8]).all()
    assert beliefs[8:, 1] == pytest.approx(result["p_label_1"], abs=0.01)
    assert samples.n_clusters.mean() == pytest.approx(result["mean_clusters"], abs=0.03)
    assert samples.gammas.mean() == pytest.approx(
        result.get("mean_gamma", result.get("gamma")), abs=0.15
    )
    assert samples.convergence()[0] < 1.01


@pytest.mark.parametrize("case", EXACT)
def test_the_ladder_matches_exact_enumeration(case):
    design, trials = trials_of(case)
    (setup,) = set_up(
        design, ["context-rmc"], {"inference": "gibbs", "beta": case["beta"], "samples": 2000}
    )
    along = setup.model.predict_along(trials, setup.values, 1, "gamma", [1e-5, 1, 10, 100])
    assert along[:3, 8:, 1] == pytest.approx(
        np.array([result["p_label_1"] for result in case["results"][:3]]), abs=0.01
    )


def test_particles_converge_to_the_exact_posterior():
    errors = []
    for particles in (1, 10, 100, 5000):
        gaps = []
        for case, result in CASES:
            model, values = model_of(case, result)
            beliefs = predictions(trials_of(case), model, particles=particles, chains=1, **values)
            gaps.append(np.abs(beliefs[8:, 1] - result["p_label_1"]).max())
        errors.append(max(gaps))
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 2e-6  # the reference has six decimals


def test_resampling_is_unbiased_enough_to_average_out():
    case, result = CASES[5]
    beliefs = predictions(
        trials_of(case), "context-rmc", particles=12, chains=400, **model_of(case, result)[1]
    )
    assert beliefs[8:, 1] == pytest.approx(result["p_label_1"], abs=0.01)


@pytest.mark.parametrize("inference", ["particles", "local-map", "gibbs"])
def test_three_labels_and_contexts_and_another_prior(inference):
    rng = np.random.default_rng(3)
    rows = rational.Rows(
        rng.normal(size=(8, 3)),
        np.array([0, 1, 2, 0, 1, 2, -1, -1]),
        np.array([0, 1, 2, 2, 0, 0, 1, 2]),
    )
    values = {"alpha": 1.3, "beta": 0.3, "gamma": 0.6, "kappa0": 0.4, "nu0": 4.5}
    expected = rational.sequential(
        rows, n_labels=3, n_contexts=3, greedy=inference == "local-map", **values
    )
    ours = predictions(
        make_trials(*rows, n_labels=3), "context-rmc", inference=inference, particles=300, **values
    )
    first, tolerance = (6, 0.01) if inference == "gibbs" else (0, 1e-10)
    assert ours[first:] == pytest.approx(expected[first:], abs=tolerance)


def test_local_map_on_the_published_toy_case():
    """Its three features are taken as two features and the label, which the RMC treats alike."""
    bits = np.array([list(map(int, code)) for code in SEQUENTIAL["toy"]["stimuli"]])
    made = make_trials(bits[:, :2], bits[:, 2], nominal=(2, 2))
    beliefs = predictions(made, "rmc", inference="local-map", coupling=0.5, beta=1)
    for trial, key, joined in ((1, "item2_join_vs_new", 2 / 3), (2, "item3_join_vs_new", 1 / 4)):
        # The predicted chance of the item's label is a mixture of the cluster's and a new one's.
        before = (beliefs[trial, bits[trial, 2]] - 0.5) / (joined - 0.5)
        after = before * joined / beliefs[trial, bits[trial, 2]]
        assert after == pytest.approx(SEQUENTIAL["toy"]["computed_local_map"][key][0], abs=5e-5)


def test_gibbs_on_the_published_toy_case():
    bits = np.array([list(map(int, code)) for code in SEQUENTIAL["toy"]["stimuli"]])
    design, trials = make_trials(bits[:, 1:], bits[:, 0], nominal=(2, 2))
    (setup,) = set_up(design, ["rmc"], {"coupling": 0.5, "beta": 1, "samples": 5000})
    rows, samples = final_samples(trials, setup.values, 1)
    order = [rows[:, [0, 2, 3]].tolist().index(item) for item in bits.tolist()]
    for partition, chance in SEQUENTIAL["toy"]["computed_exact_posterior"].items():
        agreement = adjusted_rand_index(samples.partitions[..., order], list(partition))
        assert (agreement == 1).mean() == pytest.approx(chance, abs=0.01)


@pytest.mark.parametrize(("order", "dimensions"), [("front", (0, 1)), ("end", (2, 3))])
def test_local_map_has_the_published_order_effect(order, dimensions):
    bits = np.array([list(map(int, code)) for code in SEQUENTIAL["order_effect"][order]])
    purity = []
    for dimension in range(4):
        # So large a β keeps the label from steering the clusters, but it still shows their purity.
        made = make_trials([*bits, *bits], [*bits[:, dimension], *[-1] * 16], nominal=(2, 2, 2, 2))
        purity.append(
            1e9
            * predictions(made, "rmc", inference="local-map", coupling=0.5, beta=1e9)[16:, 1].std()
        )
    assert min(np.take(purity, dimensions)) > 1
    assert max(np.delete(purity, dimensions)) < 0.01


def test_local_map_fits_the_six_types_as_published():
    design = template_design("shj")
    curves = np.array(error_curves(design, set_up(design, list(MODELS))[0], 500, seed=0))
    deviation = ((curves - read_means(real_data("nosofsky1994_means.csv"))) ** 2).sum()
    assert deviation == pytest.approx(SEQUENTIAL["shj_local_map"]["ssd_computed"], abs=0.01)


@pytest.mark.parametrize(
    ("condition", "solution", "seeds", "expected"),
    [("systematic", "four", 2, 0.96), ("randomized", "three", 12, 0.52)],
)
def test_the_hierarchical_model_on_the_layout(condition, solution, seeds, expected):
    design = template_design("partitioning")
    (setup,) = set_up(design, ["hierarchical-rmc"], {"inference": "gibbs"})
    shares = [solution_shares(design, setup, condition, seed)[solution] for seed in range(seeds)]
    assert np.mean(shares) == pytest.approx(
        expected, abs=0.015 if condition == "systematic" else 0.04
    )


def test_gibbs_ignores_repeats_and_order_and_other_transfer_items():
    case = EXACT[0]
    once = predictions(trials_of(case), "hierarchical-rmc", inference="gibbs")[8:]
    rows = [*range(8), 3, 3, *range(7, -1, -1), 9, 8]
    _, trials = trials_of(case)
    again = make_trials(trials.features[rows], trials.label[rows], trials.context[rows].tolist())
    assert predictions(again, "hierarchical-rmc", inference="gibbs")[-2:] == pytest.approx(
        once[[1, 0]], abs=1e-12
    )


def test_chains_that_disagree_are_noticed():
    design, trials = trials_of(EXACT[0])
    values = {"inference": "gibbs", "samples": 4, "burn_in": 0, "lag": 1}
    assert (
        batch_summary(trials, set_up(design, ["hierarchical-rmc"], values)[0].values, 1)["rhat"]
        > 1.05
    )


@pytest.mark.parametrize("x", [[[1, 5], [2, 5], [3, 5], [4, 5]], [[1, 2], [2, 4], [3, 6], [4, 8]]])
def test_a_singular_covariance_is_explained(x):
    with pytest.raises(SortalError, match="do not vary independently on d0, d1"):
        predictions(make_trials(x, [0, 1, 0, 1]), "rmc")


def test_the_calibrations():
    assert alpha_for_clusters(3.5, 40) == pytest.approx(0.72, abs=0.005)
    made = trials_of(EXACT[0])
    stated = predictions(made, "hierarchical-rmc", clusters=3, crossover=2)
    direct = predictions(
        made, "hierarchical-rmc", **{"alpha": alpha_for_clusters(3, 8), "lambda": np.log(2) / 2}
    )
    assert stated == pytest.approx(direct)


def test_the_adjusted_rand_index_against_counting_pairs():
    first, second = np.random.default_rng(0).integers(3, size=(2, 30))
    pairs = np.array(
        [
            (first[i] == first[j], second[i] == second[j])
            for i, j in itertools.combinations(range(30), 2)
        ]
    )
    (a, b), (c, d) = [
        [np.sum((pairs == (p, q)).all(axis=1)) for q in (True, False)] for p in (True, False)
    ]
    assert adjusted_rand_index(first, second) == pytest.approx(
        2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d))
    )


def test_diagnostics_on_an_autoregression_whose_effective_size_is_known():
    noise, chains = np.random.default_rng(0).normal(size=(4, 20_000)), np.zeros((4, 20_000))
    for step in range(1, 20_000):
        chains[:, step] = 0.8 * chains[:, step - 1] + noise[:, step]
    assert effective_size(chains) == pytest.approx(80_000 * 0.2 / 1.8, rel=0.1)
    assert r_hat(chains) < 1.01 < 1.1 < r_hat(chains + np.array([[0], [0], [0], [3]]))


def test_r_hat_matches_arviz_for_chains_that_differ_in_location_or_in_spread():
    """The expected values are from ArviZ 0.23.4."""
    chains = np.random.default_rng(0).normal(size=(4, 500))
    assert r_hat(chains) == pytest.approx(1.000698378871917)
    assert r_hat(chains + np.array([[0], [0], [0], [1]])) == pytest.approx(1.0904964178580543)
    assert r_hat(chains * np.array([[1], [1], [1], [10]])) == pytest.approx(1.3895289539549311)
    tied = np.round(chains[:, :499] * np.array([[1], [1], [3], [3]]))
    assert r_hat(tied) == pytest.approx(1.2068109207181006)


@pytest.mark.parametrize("n_dimensions", [3, 18])
def test_distances_as_polynomials_give_the_same_chains(monkeypatch, n_dimensions):
    labels = np.arange(40) % 2
    x = np.random.default_rng(0).standard_t(3, (40, n_dimensions)) + labels[:, None]
    design, trials = make_trials(x, labels, np.zeros_like(labels))
    (setup,) = set_up(design, ["rmc"], {"inference": "gibbs", "samples": 40, "burn_in": 10})
    ours = final_samples(trials, setup.values, 1)[1]
    monkeypatch.setattr(gibbs, "useful_terms", lambda items: 0)
    direct = final_samples(trials, setup.values, 1)[1]
    assert np.array_equal(ours.partitions, direct.partitions)
    assert len(np.unique(ours.n_clusters)) > 3
