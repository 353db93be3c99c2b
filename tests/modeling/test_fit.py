import numpy as np
import pytest
from helpers import make_trials
from scipy import stats
from scipy.optimize import differential_evolution
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sortal.modeling.estimation.group import random_effects_selection, shrink
from sortal.modeling.estimation.likelihood import Likelihood
from sortal.modeling.estimation.maximum_likelihood import fit_person
from sortal.modeling.estimation.search import find_peaks
from sortal.modeling.estimation.uncertainty import QUANTILE_LEVELS, sample_posterior
from sortal.modeling.responses.observed import Responses
from sortal.modeling.setups import set_up
from sortal.study import SortalError
from sortal.study.seeds import draw_labels
from statsmodels.discrete.discrete_model import Probit


def fitted(setup, trials, responses, seed=1):
    return fit_person(setup, trials, Responses(responses), np.arange(len(trials)), seed, 4, True)


def type_two(n_trials, seed):
    x = np.random.default_rng(seed).integers(2, size=(n_trials, 3))
    return make_trials(x, x[:, 0] ^ x[:, 1], nominal=(2, 2, 2), parents={"d1": ("d0",)})


def test_guessing_has_its_closed_form():
    design, trials = type_two(100, 0)
    responses = np.array([1] * 45 + [0] * 30 + [1] * 25)
    fit = fitted(set_up(design, ["guess"])[0], trials, responses)
    bias = fit["estimates"]["bias_1"]
    assert bias["value"] == pytest.approx(70 / 30, rel=1e-3)
    assert fit["log_likelihood"] == pytest.approx(70 * np.log(0.7) + 30 * np.log(0.3), abs=1e-5)
    # A flat prior on the log odds makes the posterior Beta(70, 30).
    assert [odds / (1 + odds) for odds in (bias["low"], bias["high"])] == pytest.approx(
        stats.beta(70, 30).interval(0.95), abs=0.015
    )
    assert fit["held_out"] == pytest.approx(25 * np.log(45 / 75), abs=0.01)


def test_the_rule_is_a_probit_regression():
    rng = np.random.default_rng(0)
    x = rng.random((200, 3))
    responses = (rng.normal(size=200) < 0.4 - 3 * (x[:, 2] - 0.5)).astype(int)
    design, trials = make_trials(x, responses, span=(0, 1))
    fit = fitted(set_up(design, ["rule"])[0], trials, responses)
    probit = Probit(responses, np.column_stack([np.ones(200), x[:, 2] - 0.5])).fit(disp=False)
    assert fit["log_likelihood"] == pytest.approx(probit.llf, abs=1e-3)
    assert [estimate["value"] for estimate in fit["estimates"].values()] == pytest.approx(
        [3, *probit.params], abs=0.02
    )


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("alcove", {"lambda_a": 0.05}),
        ("limited-observer", {"retention": 0.9, "encoding": 0.2}),
        ("gcm", {"c": 9, "w_d2": 0.2}),
    ],
)
def test_the_search_is_as_good_as_a_global_one(model, truth):
    design, trials = type_two(150, 1)
    (setup,) = set_up(design, [model])
    responses = draw_labels(
        setup.at(truth | {"lapse": 0.1}).predict(trials, 0), np.random.default_rng(2)
    )
    fit, likelihood = (
        fitted(setup, trials, responses),
        Likelihood(setup, trials, Responses(responses), 0),
    )
    best = differential_evolution(
        lambda points: -likelihood.at_points(points.reshape(len(points), -1).T, np.arange(150)),
        [(0, 1)] * len(setup.free),
        seed=0,
        tol=1e-4,
        vectorized=True,
        updating="deferred",
    )
    assert fit["converged"]
    assert fit["log_likelihood"] > -best.fun - 0.1
    assert fit["log_likelihood"] == pytest.approx(
        np.log(np.array(fit["predictions"])[np.arange(150), responses]).sum()
    )


def test_the_wider_search_finds_the_highest_of_many_peaks_and_the_usual_one_does_not(monkeypatch):
    design, trials = type_two(8, 0)
    (setup,) = set_up(design, ["atrium"])
    top = np.array([0.3, 0.8, 0.6, 0.9, 0.7, 0.95, 0.5, 0.05])

    def ripples(points):
        gaps = np.delete(points - top, 6, axis=1)
        is_second_rule = setup.free[6].from_units(points[:, 6]) == 2
        return (np.cos(8 * np.pi * gaps) - 1 - 8 * gaps**2).sum(axis=1) + is_second_rule

    assert find_peaks(ripples, setup, 4, trials)[0].log_likelihood == pytest.approx(1, abs=1e-3)
    monkeypatch.setattr(type(setup.model), "has_narrow_peaks", False)
    assert find_peaks(ripples, setup, 4, trials)[0].log_likelihood < 0.9


@pytest.mark.parametrize("model", ["alcove", "gcm", "diva"])
def test_a_search_on_early_trials_finds_a_peak_of_the_whole_sessions_likelihood(model):
    """It runs the model no further than it must. Later items widen the scale, and add nodes."""
    rng = np.random.default_rng(0)
    x = rng.random((60, 2)) * np.linspace(1, 5, 60)[:, None]
    design, trials = make_trials(x, (x[:, 0] > x[:, 1]).astype(int))
    responses, rows = trials.label ^ (rng.random(60) < 0.2), np.arange(5, 30)
    likelihood = Likelihood(set_up(design, [model])[0], trials, Responses(responses), 0)
    best = likelihood.peaks(rows, 2)[0]
    assert best.log_likelihood == likelihood(best.point, rows)


def test_a_step_in_a_response_rule_does_not_run_a_users_model_again(tmp_path, monkeypatch):
    source = ONLY_ON_THE_GRID.replace('"particles"', '"exact"')
    (tmp_path / "mine.py").write_text(source, encoding="utf-8")
    design, trials = type_two(20, 0)
    (setup,) = set_up(design, [str(tmp_path / "mine.py")])
    likelihood, predict, runs = (
        Likelihood(setup, trials, Responses(trials.label), 0),
        setup.model.predict,
        [],
    )
    monkeypatch.setattr(setup.model, "predict", lambda *given: runs.append(1) or predict(*given))
    points = np.array([[0.4, 0.6, 0], [0.4, 0.6, 0.5], [0.4, 0.4, 0.5], [0.2, 0.4, 0.5]])
    found = likelihood.at_points(points, np.arange(20))
    assert len(runs) == 3
    first = np.array([0.7, 0.6, 0.6, 0.5])
    counts = np.bincount(trials.label)
    assert found == pytest.approx(counts[0] * np.log(first) + counts[1] * np.log(1 - first))


def test_an_estimate_on_a_bound_is_flagged():
    design, trials = type_two(50, 0)
    assert fitted(set_up(design, ["guess"])[0], trials, np.ones(50, dtype=int))["estimates"][
        "bias_1"
    ]["at_bound"]


@pytest.mark.slow
def test_the_stated_monte_carlo_error_is_the_spread_over_seeds():
    design, trials = type_two(80, 0)
    (setup,) = set_up(
        design,
        ["rmc"],
        {"alpha": 2, "beta_features": 0.5, "determinism": 1, "lapse": 0.2, "particles": 3},
    )
    fits = [fitted(setup, trials, trials.label, seed) for seed in range(40)]
    stated = np.sqrt(np.mean([fit["mc_error"] ** 2 for fit in fits]))
    assert stated == pytest.approx(np.std([fit["log_likelihood"] for fit in fits]), rel=0.35)


def test_a_sampled_likelihood_is_smooth_and_close_to_the_real_one():
    design, trials = type_two(80, 0)
    (setup,) = set_up(design, ["rmc"], {"beta_features": 0.5, "determinism": 1, "lapse": 0.2})
    likelihood, rows = Likelihood(setup, trials, Responses(trials.label), 0), np.arange(80)
    log_likelihoods = np.array([likelihood([unit], rows) for unit in np.linspace(0, 1, 401)])
    assert np.abs(np.diff(log_likelihoods, 2)).max() < 0.01
    for place in (90, 210, 330):
        direct = setup.at(likelihood.values_at([place / 400]) | {"chains": 40}).predict(trials, 5)
        assert log_likelihoods[place] == pytest.approx(
            np.log(direct[rows, trials.label]).sum(), abs=0.75
        )


ONLY_ON_THE_GRID = """
import numpy as np
from sortal.modeling.model import Model, Parameter, Setting

class Spiky(Model):
    name = "spiky"
    parameters = [Parameter("a", 0.5, (0, 1)), Parameter("b", 0.5, (0, 1))]
    settings = [Setting("chains", 2)]

    def inference(self, settings):
        return "particles"

    def predict(self, trials, values, seed):
        off = sum(abs(5 * values[name] - round(5 * values[name])) for name in "ab")
        p = 0.9 - abs(values["a"] - 0.5) - abs(values["b"] - 0.5) if off < 1e-9 else 0.5
        return np.tile([max(p, 0.5), 1 - max(p, 0.5)], (len(trials), 1))
"""


def test_a_peak_of_the_spline_alone_is_not_reported(tmp_path):
    (tmp_path / "spiky.py").write_text(ONLY_ON_THE_GRID, encoding="utf-8")
    design, trials = type_two(60, 0)
    (setup,) = set_up(design, [str(tmp_path / "spiky.py")])
    fit = fitted(setup, trials, np.zeros(60, dtype=np.int64))
    assert fit["log_likelihood"] == pytest.approx(60 * np.log(0.7), abs=1e-3)
    assert not fit["converged"]


def test_a_model_cannot_declare_a_response_rule_again(tmp_path):
    source = ONLY_ON_THE_GRID.replace('Parameter("a"', 'Parameter("lapse"')
    (tmp_path / "mine.py").write_text(source, encoding="utf-8")
    with pytest.raises(SortalError, match="named 'lapse'"):
        set_up(type_two(8, 0)[0], [str(tmp_path / "mine.py")])


def test_importance_sampling_on_a_known_posterior():
    shapes = [stats.beta(1, 30), stats.beta(40, 20), stats.beta(1, 1)]
    posterior = sample_posterior(
        lambda u: sum(shape.logpdf(x) for shape, x in zip(shapes, u.T, strict=True)),
        [0, 0.67, 0.5],
        np.random.default_rng(0),
    )
    assert posterior.log_evidence == pytest.approx(0, abs=0.15)
    for axis, shape in enumerate(shapes):
        assert shape.cdf(posterior.quantiles(axis, np.array([0.025, 0.5, 0.975]))) == pytest.approx(
            [0.025, 0.5, 0.975], abs=0.06
        )


def test_shrinkage_matches_the_beta_binomial():
    rng = np.random.default_rng(0)
    successes = rng.binomial(12, rng.beta(8, 12, size=600))
    means, a, b = shrink(
        stats.beta.ppf(QUANTILE_LEVELS, successes[:, None] + 1, 13 - successes[:, None])
    )
    exact = stats.fit(
        stats.betabinom,
        successes,
        {"n": (12, 12), "a": (1, 50), "b": (1, 50)},
        optimizer=lambda *x, **k: differential_evolution(*x, **k, seed=0),
    ).params
    assert (a, b) == pytest.approx((exact.a, exact.b), rel=0.1)
    assert means == pytest.approx((exact.a + successes) / (exact.a + exact.b + 12), abs=0.02)


def test_random_effects_selection_against_exact_integration():
    """With decisive evidence, the variational answer is exact."""
    evidence = np.array([[0.0, -40]] * 9 + [[-40, 0]] * 3)
    share, protected = random_effects_selection(evidence)
    first = (np.arange(20_000) + 0.5) / 20_000
    log_likelihoods = np.log(
        np.outer(np.exp(evidence[:, 0]), first) + np.outer(np.exp(evidence[:, 1]), 1 - first)
    ).sum(axis=0)
    posterior = np.exp(log_likelihoods - logsumexp(log_likelihoods))
    risk = 0.5**12 / (0.5**12 + np.exp(log_likelihoods).mean())
    assert share[0] == pytest.approx(posterior @ first, abs=1e-6)
    assert protected[0] == pytest.approx(
        (1 - risk) * posterior[first > 0.5].sum() + risk / 2, abs=1e-3
    )
    assert random_effects_selection(np.zeros((10, 3)))[1] == pytest.approx([1 / 3] * 3)


def test_a_peak_too_sharp_to_be_hit_still_gets_its_interval():
    covariance = 1e-6 * np.array([[1, 0.9, 0], [0.9, 1, 0], [0, 0, 4]])
    peak = np.array([0.3, 0.6, 0.5])
    density = multivariate_normal(peak, covariance).logpdf
    posterior = sample_posterior(density, peak, np.random.default_rng(0))
    ends = posterior.quantiles(1, np.array([0.025, 0.975]))
    assert ends - 0.6 == pytest.approx([-0.00196, 0.00196], rel=0.25)
    assert posterior.log_evidence == pytest.approx(0, abs=0.2)
