"""The accumulators, and the similarities behind recognition, ratings and inference."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, make_trials
from random_cases import random_case
from scipy.integrate import quad
from scipy.special import softmax
from scipy.stats import kstest, norm
from sortal.modeling.estimation.likelihood import Likelihood
from sortal.modeling.models.rmc.equations import joint_probabilities
from sortal.modeling.models.rmc.priors import priors_for, training_stimuli, trial_rows
from sortal.modeling.replay import inner_states
from sortal.modeling.responses.judgements import Inference, Recognition, Typicality
from sortal.modeling.responses.observed import Responses, Times
from sortal.modeling.responses.times import TIME_PARAMETERS, Race, times_of
from sortal.modeling.setups import set_up
from sortal.modeling.trials import Probes, first_informed_trial

USUAL = {parameter.name: parameter.default for parameter in TIME_PARAMETERS}
HUNDREDTH = np.array([99])  # the trial at which practice changes nothing
WITH_SIMILARITY = ["gcm", "gcm:r=2:p=2:recency=yes", "prototype", "observer", "limited-observer"]
WITH_SIMILARITY += ["observer:denominator=printed", "rmc:inference=local-map"]


def density(race, choice):
    return lambda t: race.likelihoods(np.array([choice]), np.array([t])).item()


def test_the_accumulators_match_rtdists():
    cases = pd.read_csv(REFERENCE / "r" / "accumulators.csv")
    assert (cases["density"] > 0.01).sum() > 20
    for case in cases.itertuples():
        values = {"t0": case.t0, "rt_threshold": case.threshold, "rt_start": case.start}
        values |= {"rt_noise": case.noise, "rt_practice": 0.3, "rt_stray": 0}
        race = Race.of(np.array([[case.rate1, case.rate2, case.rate3]]), HUNDREDTH, values)
        assert density(race, case.choice - 1)(case.seconds) == pytest.approx(case.density, abs=1e-9)
        assert density(race, -1)(case.seconds) == pytest.approx(case.waiting, abs=1e-9)


@pytest.mark.parametrize("deadline", [0.9, np.inf])
def test_the_density_the_summary_and_the_samples_agree(deadline):
    rates, rows, rng = np.array([[0.6, 0.3, 0.1]]), np.array([20]), np.random.default_rng(1)
    race = Race.of(rates, rows, USUAL | {"rt_stray": 0.1})
    end = min(deadline, 3)
    wins = [quad(density(race, choice), 0, end, points=[0.3, 0.6])[0] for choice in range(3)]
    assert sum(wins) + density(race, -1)(end) == pytest.approx(1, abs=1e-6)
    choices, seconds = race.sample(200_000, rng)
    assert np.bincount(choices[seconds < end]) / 200_000 == pytest.approx(wins, abs=0.004)

    race = Race.of(rates, rows, USUAL | {"rt_stray": 0})
    (shares,), (median,) = race.summary(np.array([deadline]))
    choices, seconds = race.sample(200_000, rng)
    in_time = seconds < deadline
    assert np.bincount(choices[in_time]) / in_time.sum() == pytest.approx(shares, abs=0.01)
    assert np.median(seconds[in_time]) == pytest.approx(median, abs=0.005)


def test_practice_shortens_decisions_and_changes_no_choice():
    race = Race.of(np.tile([0.7, 0.3], (2, 1)), np.array([24, 99]), USUAL | {"rt_practice": 0.5})
    shares, medians = race.summary(np.full(2, np.inf))
    assert shares[0] == pytest.approx(shares[1])
    assert medians[0] - USUAL["t0"] == pytest.approx(2 * (medians[1] - USUAL["t0"]))


def test_times_for_given_choices_follow_the_density_of_those_choices():
    rates, rng = np.tile([0.8, 0.2], (3000, 1)), np.random.default_rng(2)
    seconds = times_of(np.ones(3000, dtype=int), rates, HUNDREDTH.repeat(3000), 2, USUAL, rng)
    grid, race = np.linspace(0, 2, 2001), Race.of(rates[:2001], HUNDREDTH.repeat(2001), USUAL)
    mass = race.likelihoods(np.ones(2001, dtype=int), grid)[0].cumsum()
    assert kstest(seconds, lambda t: np.interp(t, grid, mass / mass[-1])).pvalue > 0.01


def test_a_miss_counts_only_if_it_had_a_deadline_and_a_choice_only_with_its_time():
    times = Times(np.array([0.5, np.nan, np.nan, np.nan]), np.array([1, 1, np.inf, 1]))
    responses, beliefs = Responses(np.array([0, -1, -1, 1]), times), np.tile([0.7, 0.3], (4, 1))
    assert responses.counts.tolist() == [1, 1, 0, 0]
    halves = responses.divided(np.arange(4), 0.5)
    assert [half.counts.tolist() for half in halves] == [[1, 0, 0, 0], [0, 1, 0, 0]]
    first, second = (Race.of(beliefs[:1], np.array([row]), USUAL) for row in (0, 1))
    values = USUAL | {"determinism": 1, "lapse": 0}
    assert responses.log_likelihood(beliefs, np.arange(4), values) == pytest.approx(
        np.log(density(first, 0)(0.5) * density(second, -1)(1))
    )


def similarities(setup, trials, probes):
    return setup.model.log_similarities(trials, probes, setup.values, {}, 1)[0]


@pytest.mark.parametrize("model", WITH_SIMILARITY)
@pytest.mark.parametrize("seed", range(3))
def test_similarities_give_back_the_models_own_choices(model, seed):
    setup, trials, _ = random_case(model, seed, 40)
    rows = np.arange(first_informed_trial(trials), 40)
    logs = similarities(setup, trials, Probes.of(trials, rows))
    sharpness = setup.values["gamma"] if model.startswith("gcm") else 1
    assert softmax(sharpness * logs, axis=1) == pytest.approx(setup.beliefs(trials, 1)[rows])


@pytest.mark.parametrize("model", WITH_SIMILARITY)
def test_a_probe_is_judged_as_if_it_were_the_trial_and_changes_nothing(model):
    setup, trials, rng = random_case(model, 1, 40)
    rows, items = np.array([15, 15, 30, 22]), trials.features[rng.integers(40, size=4)]
    together = similarities(setup, trials, Probes(rows, items))
    for row, item, found in zip(rows, items, together, strict=True):
        features = np.where(np.arange(40)[:, None] == row, item, trials.features)
        shown = replace(trials, features=features)
        assert similarities(setup, shown, Probes.of(shown, np.array([row])))[0] == pytest.approx(
            found
        )


def test_the_gcms_familiarity_is_its_summed_similarity():
    design, trials = make_trials([[0, 0], [1, 1], [0, 0], [0, 1]], [0, 1, 0, -1], nominal=(2, 2))
    (setup,) = set_up(design, ["gcm"], {"c": 4, "w_d1": 3})
    found = inner_states(setup, trials, 1)["log_familiarity"]
    assert np.exp(found[2:]) == pytest.approx([1 + np.exp(-4), 2 * np.exp(-3) + np.exp(-1)])
    assert np.isnan(found[:2]).all()


@pytest.mark.parametrize("n_continuous", [0, 2])
def test_the_rational_models_familiarity_is_the_items_marginal_probability(n_continuous):
    """With a tiny α and one label so far, the items are all in one cluster."""
    rng = np.random.default_rng(0)
    items = np.column_stack([rng.integers(3, size=8), rng.normal(size=(8, n_continuous))])
    design, trials = make_trials(items, [0] * 6 + [-1] * 2, nominal=(3,))
    (setup,) = set_up(design, ["rmc:inference=local-map"], {"alpha": 0.001})
    states, rows = inner_states(setup, trials, 1), trial_rows(trials)
    priors = priors_for(trials.space, setup.values, training_stimuli(trials))
    marginals = [joint_probabilities([rows[:6]], item, priors).sum() for item in rows[6:]]
    whitening = np.sqrt(np.linalg.det(priors.lambda0))
    assert states["n_clusters"] == [0] + [1] * 7
    assert np.exp(states["log_familiarity"][6:]) == pytest.approx(np.array(marginals) * whitening)


def judged(kind, n_options, named, given):
    rows, n_probes = np.arange(len(named)), len(named) * (n_options if kind is Inference else 1)
    probes = Probes(np.zeros(n_probes, dtype=int), np.zeros((n_probes, 1)))
    return kind(rows, np.array(given), np.ones((len(rows), n_options)), probes, np.array(named))


def test_each_kind_of_judgement_follows_its_equation():
    summed = np.array([[1.0, 3], [6, 2], [0.5, 0.5], [4, 4]])
    values = {"old_gamma": 2, "old_bias": 0.4, "inference_gamma": 3, "lapse": 0.1}
    values |= {"rating_slope": 0.2, "rating_mean": 0.6, "rating_noise": 0.3}

    def probabilities(judgements):
        one_set = {name: np.array([value]) for name, value in values.items()}
        found = judgements.probabilities(np.log(summed)[None], one_set)[0]
        return (found - 0.1 / found.shape[1]) / 0.9

    power = summed.sum(axis=1) ** 2
    k = power.prod() ** 0.25 / np.exp(0.4)
    old = probabilities(judged(Recognition, 2, [-1] * 4, [0] * 4))[:, 1]
    assert old == pytest.approx(power / (power + k))

    means = 0.6 + 0.2 * (np.log([1, 2, 0.5, 4]) - np.log([3, 6, 0.5, 4]).mean())
    rated = probabilities(judged(Typicality, 3, [0, 1, -1, 0], [0] * 4))
    assert rated[:, 0] == pytest.approx(norm.cdf(0.25, means, 0.3))
    assert rated[:, 2] == pytest.approx(norm.sf(0.75, means, 0.3))

    inferred = probabilities(judged(Inference, 2, [1, 0], [0, 0]))
    assert inferred[:, 0] == pytest.approx([27 / (27 + 8), 0.125 / (0.125 + 64)])


@pytest.mark.parametrize("model", ["gcm", "rmc:particles=8:chains=2"])
def test_a_batchs_likelihoods_are_those_of_each_point_alone(model):
    rng = np.random.default_rng(3)
    labels = np.where(np.arange(30) < 20, np.arange(30) % 2, -1)
    design, trials = make_trials(rng.integers(2, size=(30, 3)), labels, nominal=(2, 2, 2))
    (setup,) = set_up(design, [model], responses=["rt", "recognition"])
    tested, scores = np.arange(20, 30), np.tile([0.0, 1.0], (10, 1))
    old = Recognition(tested, tested % 2, scores, Probes.of(trials, tested), np.full(10, -1))
    times = Times(rng.uniform(0.4, 2, 30), np.full(30, np.inf))
    responses, rows = Responses(rng.integers(2, size=30), times, (old,)), np.arange(5, 27)
    likelihood, points = Likelihood(setup, trials, responses, 0), rng.random((20, len(setup.free)))
    points[5:9, :2] = points[5, :2]
    together = likelihood.at_points(points, rows)
    assert together == pytest.approx([likelihood(point, rows) for point in points])
    assert responses.counts[rows].sum() == 22 + 7
    if not setup.is_sampled:
        at = setup.at(likelihood.values_at(points[7]))
        learnt = at.learnt(trials, responses.probes, 0)
        assert responses.log_likelihood(learnt, rows, at.values) == pytest.approx(together[7])
