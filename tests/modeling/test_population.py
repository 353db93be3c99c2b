"""Population fits against brute-force integration, on a model with one parameter."""

import numpy as np
import pytest
from helpers import make_trials
from scipy import stats
from scipy.special import logsumexp, ndtr, softmax
from sortal.modeling.estimation.likelihood import Answers
from sortal.modeling.estimation.population.fitting import fit_population
from sortal.modeling.parallel.workers import Workers
from sortal.modeling.responses.observed import Responses
from sortal.modeling.setups import set_up

N_TRIALS, SECOND_LABELS = 20, [3, 9, 12, 14, 17, 18]
GROUP = np.array([1, 1, 1, -1, -1, -1]) / 2**0.5
SCORES = np.linspace(-7, 7, 701)


def answers(count, n_trials=N_TRIALS):
    design, trials = make_trials(np.zeros((n_trials, 1)), np.zeros(n_trials), nominal=(2,))
    return design, Answers(
        trials, Responses((np.arange(n_trials) < count).astype(int)), np.arange(n_trials)
    )


def fitted(predictors, seed=0, people=None):
    (setup,) = set_up(answers(0)[0], ["guess"])
    people = people or [[answers(count)[1]] for count in SECOND_LABELS]
    with Workers(1) as workers:
        return fit_population(workers, setup, people, predictors, seed)


def bias_at(scores):
    return 0.02 * 2500 ** ndtr(scores)


def brute_force(effects):
    """On a grid: the log evidence, the posterior over (mean, effect, σ), and the first person's."""
    means, log_sigmas = np.linspace(-4, 4, 81), np.linspace(-3.4, 2, 37)
    chance = bias_at(SCORES) / (1 + bias_at(SCORES))
    likelihood = [chance**count * (1 - chance) ** (N_TRIALS - count) for count in SECOND_LABELS]
    prior = (
        softmax(stats.norm.logpdf(means))[:, None, None]
        * softmax(stats.norm.logpdf(effects, 0, 0.5**0.5))[:, None]
    )
    log_joint = np.log(prior * softmax(stats.norm.logpdf(log_sigmas, np.log(0.5), 0.6)))
    first = np.zeros(len(SCORES))  # the first person's posterior, not yet normalised
    for place, sigma in enumerate(np.exp(log_sigmas)):
        for code in (GROUP[-1], GROUP[0]):
            centres = (means[:, None] + code * effects)[:, :, None]
            density = np.exp((-0.5 / sigma**2 * (SCORES - centres) ** 2).clip(min=-100))
            integrals = density @ np.transpose(likelihood)[:, code == GROUP]
            log_joint[:, :, place] += np.log(integrals / density.sum(axis=2)[..., None]).sum(axis=2)
        weights = np.exp(log_joint[:, :, place]) / integrals[:, :, 0]
        first += np.tensordot(weights, density, 2) * likelihood[0]
    posterior = softmax(log_joint)
    marginals = [
        (grid, posterior.sum(axis=others))
        for grid, others in ((means, (1, 2)), (effects, (0, 2)), (log_sigmas, (0, 1)))
    ]
    return logsumexp(log_joint), marginals, (SCORES, first / first.sum())


def quantiles(grid, mass):
    return np.interp([0.025, 0.5, 0.975], mass.cumsum() - mass / 2, grid)


@pytest.mark.parametrize("has_groups", [False, True])
def test_the_posterior_and_the_evidence_match_brute_force(has_groups):
    effects = np.linspace(-2.5, 2.5, 41) if has_groups else np.zeros(1)
    evidence, (mean, effect, log_sigma), person = brute_force(effects)
    fit = fitted(GROUP[:, None] if has_groups else np.empty((6, 0)))
    assert fit["log_evidence"] == pytest.approx(evidence, abs=0.06)
    coefficients, levels = np.array(fit["coefficients"])[:, :, 0].T, [0.025, 0.5, 0.975]
    draws = [
        (coefficients[0], mean),
        (np.log(fit["spreads"]), log_sigma),
        *zip(coefficients[1:], [effect], strict=False),
    ]
    for ours, theirs in draws:
        expected = quantiles(*theirs)
        # With 400 effective draws, a tail quantile's standard error is 0.035 of the interval.
        assert np.quantile(ours, levels) == pytest.approx(expected, abs=0.1 * np.ptp(expected))
    first = fit["people"][0]
    found = first["low"] + first["median"] + first["high"]
    assert np.log(found) == pytest.approx(np.log(bias_at(quantiles(*person))), abs=0.06)


def test_the_stated_error_covers_the_spread_over_seeds():
    fits = [fitted(np.empty((6, 0)), seed) for seed in range(12)]
    spread = np.std([fit["log_evidence"] for fit in fits], ddof=1)
    # It is that of independent draws, which Sobol points improve on.
    assert 0 < spread < np.mean([fit["mc_error"] for fit in fits]) < 0.05


def test_a_persons_problems_share_their_parameters():
    split = [
        [answers(count // 2, 10)[1], answers(count - count // 2, 10)[1]] for count in SECOND_LABELS
    ]
    apart, whole = fitted(np.empty((6, 0)), people=split), fitted(np.empty((6, 0)))
    assert apart["log_evidence"] == pytest.approx(whole["log_evidence"], abs=1e-4)
