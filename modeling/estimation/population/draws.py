"""One person's draws: the points at which their likelihood has been evaluated.

A point has a score z for each parameter, whose place within the search bounds is Φ(z). The points
come from a mixture of normals, which is refitted each round to the person's posterior so far.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from ....study.seeds import random_stream
from ...compiled import Floats, Ints
from ..likelihood import SharedLikelihood
from ..uncertainty import even_units, resampled, tempered

_COMPONENTS, _REFITS = 4, 6
_WIDENING = 1.15  # of each component, so that its tails are wider than the posterior's
_POPULATION_SHARE = 0.15  # of the draws, so that nothing plausible goes unvisited
_MOST_TO_FIT = 600


class Mixture(NamedTuple):
    counts: Ints  # (components,) how many draws each gives
    means: Floats  # (components, parameters)
    roots: Floats  # (components, parameters, parameters) Cholesky factors of the covariances

    def log_densities(self, points: Floats) -> Floats:
        """Shaped (components, points), each times its count."""
        scores = (points - self.means[:, None]) @ np.linalg.inv(self.roots).transpose(0, 2, 1)
        log_scales = np.log(np.diagonal(self.roots, axis1=1, axis2=2) * math.sqrt(2 * math.pi))
        log_peaks = np.log(self.counts) - log_scales.sum(axis=1)
        return np.asarray(log_peaks[:, None] - 0.5 * np.einsum("cpk,cpk->cp", scores, scores))

    def log_intensity(self, points: Floats) -> Floats:
        """The log of the expected number of draws in a unit of volume."""
        densities = self.log_densities(points)
        highest = densities.max(axis=0)
        return np.asarray(highest + np.log(np.exp(densities - highest).sum(axis=0)))

    def sample(self, rng: np.random.Generator) -> Floats:
        return self.placed(ndtri(even_units(int(self.counts.sum()), self.means.shape[1], rng)))

    def placed(self, scores: Floats) -> Floats:
        """The draws that these standard normal ones become."""
        parts = np.split(scores, self.counts.cumsum()[:-1])
        components = zip(parts, self.means, self.roots, strict=True)
        return np.concatenate([mean + part @ root.T for part, mean, root in components])


@dataclass(frozen=True)
class Draws:
    points: Floats  # (draws, parameters)
    log_likelihood: Floats
    log_intensity: Floats  # of all the proposals together
    proposals: tuple[Mixture, ...]

    @property
    def log_weights(self) -> Floats:
        """Times a density and summed, these weights integrate the likelihood over that density."""
        return self.log_likelihood - self.log_intensity


class Guide(NamedTuple):
    """What is known of a person before a round, which decides where their next draws go."""

    mean: Floats  # of their population
    spread: Floats
    weights: Floats | None  # the posterior probability of each of their draws


def draw_round(
    likelihood: SharedLikelihood,
    earlier: Draws | None,
    guide: Guide,
    seed: int,
    *,
    count: int,
    afresh: bool,
) -> Draws:
    """`afresh` drops the earlier draws, which would bias an estimate since they chose these."""
    rng = random_stream(seed)
    proposal = _proposal(earlier, guide, count, rng)
    points = proposal.sample(rng)
    log_likelihoods = likelihood.at_points(ndtr(points))
    if earlier is None or afresh:
        return Draws(points, log_likelihoods, proposal.log_intensity(points), (proposal,))
    before = Mixture(*map(np.concatenate, zip(*earlier.proposals, strict=True)))
    intensity = np.append(earlier.log_intensity, before.log_intensity(points))
    points = np.vstack([earlier.points, points])
    return Draws(
        points,
        np.append(earlier.log_likelihood, log_likelihoods),
        np.logaddexp(intensity, proposal.log_intensity(points)),
        (*earlier.proposals, proposal),
    )


def _proposal(earlier: Draws | None, guide: Guide, count: int, rng: np.random.Generator) -> Mixture:
    population = guide.mean[None], np.diag(_WIDENING * guide.spread)[None]
    if earlier is None or guide.weights is None:
        return Mixture(np.array([count]), *population)
    shares, means, roots = _fitted_mixture(earlier.points, guide.weights, rng)
    counts = np.ceil((1 - _POPULATION_SHARE) * count * shares).astype(np.int64)
    return Mixture(
        np.append(count - counts.sum(), counts),
        np.concatenate([population[0], means]),
        np.concatenate([population[1], _WIDENING * roots]),
    )


def _fitted_mixture(
    points: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """By EM. A component that rests on few draws is held near the covariance of them all."""
    k = points.shape[1]
    weights = tempered(weights, 10 + 5 * k)
    chosen, copies = np.unique(resampled(weights, _MOST_TO_FIT, rng.random()), return_counts=True)
    points, weights = points[chosen], copies / _MOST_TO_FIT
    deviations, n_effective = points - weights @ points, 1 / (weights**2).sum()
    overall = deviations.T * weights @ deviations + 1e-6 * np.eye(k)
    means = points[resampled(weights, _COMPONENTS, rng.random())]
    shares = np.full(_COMPONENTS, 1 / _COMPONENTS)
    roots = np.linalg.cholesky(np.tile(overall / 2, (_COMPONENTS, 1, 1)))
    for _ in range(_REFITS):
        belonging = softmax(Mixture(shares, means, roots).log_densities(points), axis=0)
        belonging = (belonging + 1e-9) * weights
        shares = belonging.sum(axis=1)
        means = belonging @ points / shares[:, None]
        deviations = points - means[:, None]
        scatter = (deviations.transpose(0, 2, 1) * belonging[:, None]) @ deviations
        pooled = n_effective * scatter + (k + 2) * overall
        roots = np.linalg.cholesky(pooled / (n_effective * shares + k + 2)[:, None, None])
    return shares, means, roots
