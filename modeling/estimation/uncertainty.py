"""One person's posterior over the unit cube, by adaptive importance sampling.

Intervals from the curvature at the peak would mislead, since these likelihoods have plateaus, jumps
and peaks on a bound. The prior is flat on the cube. Each round draws from a Student's t on the
logit scale, which is fitted to the weighted draws so far. All the draws are weighted against the
mixture of the rounds' proposals. If their effective number is then small, as when the peak is too
sharp to be hit, further rounds start from a proposal that has the peak's curvature.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit, ndtr, softmax

from ..compiled import Floats, Ints

_ROUNDS, _MORE_ROUNDS, _T_DF = 6, 4, 5
_ENOUGH_DRAWS = 30
_STEPS = 2.0 ** np.arange(-14, 2)  # on the logit scale

# A posterior is kept as these quantiles, which reach far into its tails, and the mass around each.
_NORMAL_SCORES = np.linspace(-3.5, 3.5, 41)
QUANTILE_LEVELS, QUANTILE_MASS = ndtr(_NORMAL_SCORES), softmax(-0.5 * _NORMAL_SCORES**2)


@dataclass(frozen=True)
class Posterior:
    """A posterior as weighted draws."""

    points: Floats  # (draws, parameters) in the unit cube
    log_likelihoods: Floats  # (draws,)
    weights: Floats  # sum to 1
    log_evidence: float

    @property
    def effective_size(self) -> float:
        return effective_count(self.weights)

    def quantiles(self, axis: int, levels: Floats) -> Floats:
        return weighted_quantiles(self.points[:, axis], self.weights, levels)


def sample_posterior(
    log_likelihood_at: Callable[[Floats], Floats],
    peak: Sequence[float],
    rng: np.random.Generator,
    effort: int = 1,
) -> Posterior:
    """`effort` multiplies the draws in each round."""
    k = len(peak)
    count = effort * (20 + 20 * k)
    near_peak = logit(np.clip(peak, 0.03, 0.97))
    proposals = [(np.zeros(k), 1.6 * np.eye(k)), (near_peak, 0.4 * np.eye(k))]
    draws, log_likelihoods = np.empty((0, k)), np.empty(0)
    log_weights = np.empty(0)
    for number in range(_ROUNDS + _MORE_ROUNDS):
        if number == _ROUNDS:
            if effective_count(softmax(log_weights)) >= _ENOUGH_DRAWS:
                break
            sharp = _curvature_proposal(log_likelihood_at, logit(np.clip(peak, 1e-3, 1 - 1e-3)))
        if number in (_ROUNDS, _ROUNDS + 1):
            proposals[number] = sharp
        centre, root = proposals[number]
        scale = np.sqrt(_T_DF / rng.chisquare(_T_DF, size=(count, 1)))
        fresh = centre + scale * rng.standard_normal((count, k)) @ root.T
        draws = np.vstack([draws, fresh])
        log_likelihoods = np.append(log_likelihoods, log_likelihood_at(expit(fresh)))
        mixture = np.logaddexp.reduce(_log_densities(draws, proposals[: number + 1]))
        prior = (log_expit(draws) + log_expit(-draws)).sum(axis=1)
        log_weights = log_likelihoods + prior - mixture + np.log(number + 1)
        if number:
            proposals.append(_fitted_proposal(draws, log_weights))
    total = np.logaddexp.reduce(log_weights)
    return Posterior(
        expit(draws),
        log_likelihoods,
        np.exp(log_weights - total),
        float(total - np.log(len(draws))),
    )


def _curvature_proposal(
    log_likelihood_at: Callable[[Floats], Floats], peak: Floats
) -> tuple[Floats, Floats]:
    """From finite differences, over steps in which each axis loses about 1 in log likelihood."""
    axes = np.eye(len(peak))

    def falls(moves: Floats) -> Floats:
        """The fall in log likelihood, averaged over each move and its opposite."""
        flat = moves.reshape(-1, len(peak))
        log_likelihoods = log_likelihood_at(
            expit(peak + np.vstack([np.zeros(len(peak)), flat, -flat]))
        )
        return np.reshape(
            log_likelihoods[0] - log_likelihoods[1:].reshape(2, -1).mean(axis=0), moves.shape[:-1]
        )

    is_gentle = np.logical_and.accumulate(falls(_STEPS[:, None, None] * axes) < 1)
    steps = _STEPS[np.maximum(is_gentle.sum(axis=0) - 1, 0)]
    moves = axes * steps / 2
    curvature = 2 * (falls(moves[:, None] + moves) - falls(moves[:, None] - moves))
    is_flat = np.diag(curvature) == 0  # as a whole number is, up to the next step
    curvature = np.where(is_flat | is_flat[:, None], np.diag(is_flat), curvature)
    sharpness, directions = np.linalg.eigh(curvature.clip(-2, 2) + np.diag(0.4 * steps**2))
    covariance = directions / sharpness.clip(min=0.002) @ directions.T
    covariance *= np.outer(steps, steps)
    return peak, np.asarray(np.linalg.cholesky(covariance + 1e-14 * axes), dtype=float)


def _log_densities(draws: Floats, proposals: Sequence[tuple[Floats, Floats]]) -> Floats:
    """Under each proposal's t, shaped (proposals, draws). Its root is triangular."""
    centres, roots = map(np.array, zip(*proposals, strict=True))
    scores = (draws - centres[:, None]) @ np.linalg.inv(roots).transpose(0, 2, 1)
    k = draws.shape[1]
    log_peak = math.lgamma((_T_DF + k) / 2) - math.lgamma(_T_DF / 2)
    log_peak -= k / 2 * math.log(_T_DF * math.pi)
    log_peaks = log_peak - np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
    squares = np.einsum("pdk,pdk->pd", scores, scores)
    return np.asarray(log_peaks - (_T_DF + k) / 2 * np.log1p(squares / _T_DF))


def _fitted_proposal(draws: Floats, log_weights: Floats) -> tuple[Floats, Floats]:
    """Weights are flattened until enough draws count to give a covariance."""
    k = draws.shape[1]
    weights = tempered(softmax(log_weights), 4 + 3 * k)
    centre = weights @ draws
    covariance = (draws - centre).T * weights @ (draws - centre)
    return centre, np.asarray(np.linalg.cholesky(covariance + 1e-8 * np.eye(k)), dtype=float)


# Tools of importance sampling, which population fits share. Weights sum to 1.


def effective_count(weights: Floats) -> float:
    """The effective sample size."""
    return float(1 / (weights**2).sum())


def tempered(weights: Floats, least: float) -> Floats:
    """The weights, tempered by a power below 1 until their effective number reaches `least`."""
    log_weights = np.log(weights.clip(min=1e-300))
    for power in 0.7 ** np.arange(1, 40):
        if effective_count(weights) >= least:
            break
        weights = softmax(power * log_weights)
    return weights


def resampled(weights: Floats, count: int, offset: float = 0.5) -> Ints:
    """Systematic resampling: `count` indices, each in proportion to its weight."""
    places = np.searchsorted(weights.cumsum(), (offset + np.arange(count)) / count)
    return np.asarray(places.clip(max=len(weights) - 1), dtype=np.int64)


def weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    order = np.argsort(values)
    mass = np.cumsum(weights[order]) - weights[order] / 2
    return np.asarray(np.interp(levels, mass, values[order]), dtype=float)


def even_units(count: int, n_axes: int, rng: np.random.Generator) -> Floats:
    """Scrambled Sobol points, which cover the unit cube more evenly than chance does."""
    from scipy.stats import qmc

    return np.asarray(qmc.Sobol(n_axes, rng=rng).random(count).clip(1e-10, 1 - 1e-10))
