"""The population's own parameters, and their posterior given each person's draws.

    z_ik ~ Normal(x_i · b_k, σ_k)      person i's score on parameter k
    b ~ Normal(0, its prior SD)        log σ ~ Normal(log 0.5, 0.6)

x holds a 1 and then the predictors. A whole-number parameter has no population: its score is
standard normal, so all its values are equally likely. A person's likelihood is integrated over z
with their draws, which leaves a smooth function of b and log σ, here called a state.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import chdtri, logsumexp, ndtri, softmax

from ...compiled import Floats, Mask
from ...lanes.rows import exponentiate_rows
from ..uncertainty import effective_count, even_units, tempered
from .draws import Draws, Guide

_MEAN_SD, _EFFECT_SD = 1.0, 0.5**0.5  # so the difference between two levels has an SD of 1
_TYPICAL_LOG_SIGMA, _LOG_SIGMA_SD = math.log(0.5), 0.6
_T_DF = 12  # degrees of freedom of the t from which states are drawn
_STATES_AT_ONCE, _ENOUGH_STATES, _MOST_STATES, _MOST_MOVES = 512, 400, 2500, 4


class StatePosterior(NamedTuple):
    states: Floats  # (draws, size of a state)
    weights: Floats
    log_evidence: float


class Hierarchy:
    def __init__(self, predictors: Floats, has_population: Mask) -> None:
        self.design = np.column_stack([np.ones(len(predictors)), predictors])
        self.has_population = has_population
        k, n_effects = int(has_population.sum()), predictors.shape[1]
        self.prior_mean = np.repeat([0, *[0] * n_effects, _TYPICAL_LOG_SIGMA], k)
        self.prior_sd = np.repeat([_MEAN_SD, *[_EFFECT_SD] * n_effects, _LOG_SIGMA_SD], k)

    def unpacked(self, states: Floats) -> tuple[Floats, Floats]:
        """b as (states, terms, parameters), and σ as (states, parameters)."""
        full = np.zeros((len(states), self.design.shape[1] + 1, len(self.has_population)))
        full[:, :, self.has_population] = states.reshape(
            *full.shape[:2], int(self.has_population.sum())
        )
        return full[:, :-1], np.exp(full[:, -1])

    def log_prior(self, states: Floats) -> Floats:
        scores = (states - self.prior_mean) / self.prior_sd
        constant = np.log(self.prior_sd * math.sqrt(2 * math.pi)).sum()
        return np.asarray(-0.5 * (scores**2).sum(axis=1) - constant)

    def weighted_states(
        self, centre: Floats, shape: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """States from a t, with the log weights that make them a sample of the prior."""
        if len(centre) == 0:
            return centre[None], np.zeros(1)
        states, proposal = _from_t(centre, shape, rng)
        return states, self.log_prior(states) - proposal

    def first_guide(self) -> Guide:
        k = len(self.has_population)
        return Guide(np.zeros(k), np.ones(k), None)


def _from_t(centre: Floats, shape: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """States, and their log density."""
    from scipy.stats import multivariate_t

    units = even_units(_STATES_AT_ONCE, len(centre) + 1, rng)
    scores = ndtri(units[:, :-1]) * np.sqrt(_T_DF / chdtri(_T_DF, units[:, -1:]))
    states = centre + scores @ np.linalg.cholesky(shape).T
    return states, np.asarray(multivariate_t.logpdf(states, centre, shape, _T_DF))


class Integrator:
    """Each person's likelihood under any population."""

    def __init__(self, hierarchy: Hierarchy, people: Sequence[Draws]) -> None:
        self._hierarchy = hierarchy
        # A normal's log density is linear in z² and z, so many states take one matrix product.
        self._terms = [
            np.vstack([draws.points.T**2, draws.points.T, draws.log_weights]) for draws in people
        ]

    def _by_person(self, states: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """For each: unscaled weights (states, draws), their sums, and the log likelihoods."""
        b, sigma = self._hierarchy.unpacked(states)
        precision, ones = sigma**-2, np.ones((len(states), 1))
        log_scale = np.log(sigma * math.sqrt(2 * math.pi)).sum(axis=1)
        for x, terms in zip(self._hierarchy.design, self._terms, strict=True):
            mean = x @ b
            weights = np.hstack([-precision / 2, mean * precision, ones]) @ terms
            highest, totals = exponentiate_rows(weights)
            constant = highest - 0.5 * (mean**2 * precision).sum(axis=1) - log_scale
            yield weights, totals, np.log(totals) + constant

    def log_posterior(self, states: Floats) -> Floats:
        """Not normalised: it lacks the division by the evidence."""
        batches = np.array_split(states, math.ceil(len(states) / 32))  # to stay in the cache
        sums = [sum(person for _, _, person in self._by_person(batch)) for batch in batches]
        return np.asarray(np.concatenate(sums) + self._hierarchy.log_prior(states))

    def _with_gradient(self, states: Floats) -> tuple[Floats, Floats]:
        hierarchy = self._hierarchy
        (b, sigma), log_density = hierarchy.unpacked(states), hierarchy.log_prior(states)
        slopes = np.zeros((len(states), b.shape[1] + 1, b.shape[2]))
        people = zip(hierarchy.design, self._terms, self._by_person(states), strict=True)
        for x, terms, (weights, totals, log_likelihood) in people:
            squares, scores = np.hsplit(weights @ terms[:-1].T / totals[:, None], 2)
            mean, log_density = x @ b, log_density + log_likelihood
            slopes[:, :-1] += x[:, None] * ((scores - mean) / sigma**2)[:, None]
            slopes[:, -1] += (squares - 2 * scores * mean + mean**2) / sigma**2 - 1
        from_prior = (hierarchy.prior_mean - states) / hierarchy.prior_sd**2
        from_people = slopes[:, :, hierarchy.has_population].reshape(states.shape)
        return log_density, from_people + from_prior

    def laplace(self, start: Floats) -> tuple[Floats, Floats]:
        """The posterior's peak, and the covariance that its curvature implies."""
        if len(start) == 0:
            return start, np.empty((0, 0))

        def loss(state: Floats) -> tuple[float, Floats]:
            log_density, slopes = self._with_gradient(state[None])
            return -float(log_density[0]), -slopes[0]

        centre, sd = self._hierarchy.prior_mean, self._hierarchy.prior_sd
        bounds = list(zip(centre - 6 * sd, centre + 6 * sd, strict=True))
        peak = minimize(
            loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"gtol": 0.02}
        ).x
        _, slopes = self._with_gradient(np.vstack([peak, peak + 1e-4 * np.eye(len(peak))]))
        curvature = (slopes[0] - slopes[1:]) / 1e-4 * np.outer(sd, sd)
        roots, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        # No direction is taken to be wider than the prior.
        return peak, (axes / roots.clip(min=1)) @ axes.T * np.outer(sd, sd)

    def posterior(
        self, peak: Floats, covariance: Floats, rng: np.random.Generator
    ) -> StatePosterior:
        """By importance sampling, from a t that the first batches move onto the posterior."""
        if len(peak) == 0:
            return StatePosterior(peak[None], np.ones(1), float(self.log_posterior(peak[None])[0]))

        def batch(centre: Floats, shape: Floats) -> tuple[Floats, Floats]:
            states, proposal = _from_t(centre, shape, rng)
            return states, self.log_posterior(states) - proposal

        centre, shape = peak, covariance
        for _ in range(_MOST_MOVES):
            states, log_weights = batch(centre, shape)
            weights = tempered(softmax(log_weights), 50)
            trust = effective_count(weights) / (effective_count(weights) + 3 * len(peak))
            deviations = states - centre  # from the old centre, so that a move also widens it
            shape = trust * (deviations.T * weights @ deviations) + (1 - trust) * shape
            centre = weights @ states
            if effective_count(softmax(log_weights)) > _STATES_AT_ONCE / 5:
                break
        states, log_weights = batch(centre, shape)
        while effective_count(softmax(log_weights)) < _ENOUGH_STATES and len(states) < _MOST_STATES:
            more, their_weights = batch(centre, shape)
            states, log_weights = np.vstack([states, more]), np.append(log_weights, their_weights)
        evidence = float(logsumexp(log_weights) - math.log(len(states)))
        return StatePosterior(states, softmax(log_weights), evidence)

    def guides(self, states: Floats) -> list[Guide]:
        """Each person's population and posterior, averaged over equally likely states."""
        b, sigma = self._hierarchy.unpacked(states)
        found = []
        for x, (weights, totals, _) in zip(
            self._hierarchy.design, self._by_person(states), strict=True
        ):
            spread = np.sqrt((sigma**2).mean(axis=0) + (x @ b).var(axis=0))
            found.append(Guide((x @ b).mean(axis=0), spread, 1 / totals @ weights / len(states)))
        return found
