"""Mixed models with an intercept and a slope for each person, as R's lme4 fits them.

    η = X β + Z Λ u,   u ~ N(0, I),   Z = [1, time],   Λ lower triangular

A row stands for all of one person's trials at one time, which leaves the likelihood as it is and
makes the work independent of the number of trials.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit

from .cells import Floats

_LOWER = np.tril_indices(2)
_START = np.array([0.7, 0.0, 0.3])
_TOLERANCE = 1e-4  # a fit has converged if a Newton step would gain less log likelihood than this
_SEPARATED = 1e-3  # a curvature below this means that the odds are heading for infinity


@dataclass(frozen=True)
class Rows:
    """Sorted by person. `mean` is that of the row's `count` trials."""

    person: NDArray[np.int64]
    fixed: Floats
    time: Floats
    count: Floats
    mean: Floats

    @cached_property
    def random(self) -> Floats:
        return np.column_stack([np.ones_like(self.time), self.time])

    @cached_property
    def _firsts(self) -> NDArray[np.int64]:
        return np.flatnonzero(np.diff(self.person, prepend=-1))

    def by_person(self, values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, self._firsts, axis=0))


@dataclass(frozen=True)
class MixedFit:
    coefficients: Floats
    covariance: Floats
    random_covariance: Floats  # of people's intercepts and slopes
    failure: str = ""  # why it cannot be trusted


def _cholesky(theta: Floats) -> Floats:
    """Λ, from its three entries."""
    factor = np.zeros((2, 2))
    factor[_LOWER] = theta
    return factor


def _outer(first: Floats, second: Floats) -> Floats:
    return first[:, :, None] * second[:, None, :]


def fit_linear(rows: Rows, within_squares: float) -> MixedFit:
    """By REML. `within_squares` is the trials' sum of squares around their rows' means."""
    both = np.column_stack([rows.fixed, rows.mean])
    weighted = rows.count[:, None] * rows.random
    zz, zb = rows.by_person(_outer(weighted, rows.random)), rows.by_person(_outer(weighted, both))
    total, df = both.T * rows.count @ both, rows.count.sum() - rows.fixed.shape[1]

    def solved(theta: Floats) -> tuple[float, Floats, Floats, float]:
        factor = _cholesky(theta)
        precision, projected = np.eye(2) + factor.T @ zz @ factor, factor.T @ zb
        solution = np.linalg.solve(precision, projected)
        marginal = total - projected.reshape(-1, len(total)).T @ solution.reshape(-1, len(total))
        information = marginal[:-1, :-1]
        beta = np.asarray(np.linalg.solve(information, marginal[:-1, -1]), dtype=float)
        variance = (within_squares + marginal[-1, -1] - beta @ marginal[:-1, -1]) / df
        deviance = df * np.log(variance) + np.linalg.slogdet(precision)[1].sum()
        return deviance + np.linalg.slogdet(information)[1], beta, information, variance

    options = {"xatol": 1e-6, "fatol": 1e-8, "maxiter": 3000}
    best = minimize(lambda theta: solved(theta)[0], _START, method="Nelder-Mead", options=options)  # type: ignore[call-overload]
    _, beta, information, variance = solved(best.x)
    random_covariance = variance * _cholesky(best.x) @ _cholesky(best.x).T
    failure = "" if best.success else "The search for its estimates did not settle."
    return MixedFit(beta, variance * np.linalg.inv(information), random_covariance, failure)


class _Laplace:
    """Minus the log likelihood, with each person's u integrated out around its mode."""

    def __init__(self, rows: Rows) -> None:
        self._rows, self._u = rows, np.zeros((rows.person[-1] + 1, 2))

    def _losses(self, offset: Floats, a: Floats, u: Floats) -> tuple[Floats, Floats]:
        """Each person's negative log density of their responses and u; and each row's η."""
        rows = self._rows
        eta = offset + (a * u[rows.person]).sum(axis=1)
        misfit = rows.count * (np.logaddexp(0, eta) - rows.mean * eta)
        return rows.by_person(misfit) + (u**2).sum(axis=1) / 2, eta

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        """The loss and its gradient. `point` is Λ's three entries, and then β."""
        rows, u = self._rows, self._u
        offset, a = rows.fixed @ point[3:], rows.random @ _cholesky(point[:3])
        losses, eta = self._losses(offset, a, u)
        for _ in range(100):  # Newton's method, with each person's step halved until it helps
            p = expit(eta)
            residual, w = rows.count * (rows.mean - p), rows.count * p * (1 - p)
            precision = np.eye(2) + rows.by_person(_outer(w[:, None] * a, a))
            inverse = np.linalg.inv(precision)
            step = np.einsum("nij,nj->ni", inverse, rows.by_person(residual[:, None] * a) - u)
            if np.abs(step).max() < 1e-10:
                break
            while (
                worse := self._losses(offset, a, u + step)[0] > losses + 1e-9 * (1 + losses)
            ).any():
                step[worse] /= 2
            u = u + step
            losses, eta = self._losses(offset, a, u)
        self._u = u
        # The determinant depends on η through w, and η on the point both directly and through u.
        inverse_a = np.einsum("nij,nj->ni", inverse[rows.person], a)
        by_eta = -w * (1 - 2 * p) * (inverse_a * a).sum(axis=1) / 2
        by_u = np.einsum("nij,nj->ni", inverse, rows.by_person(by_eta[:, None] * a))[rows.person]
        score = residual + by_eta - w * (a * by_u).sum(axis=1)
        by_factor = rows.random.T @ (
            score[:, None] * u[rows.person] + residual[:, None] * by_u - w[:, None] * inverse_a
        )
        loss = losses.sum() + np.linalg.slogdet(precision)[1].sum() / 2
        return float(loss), -np.concatenate([by_factor[_LOWER], rows.fixed.T @ score])


def fit_logistic(rows: Rows) -> MixedFit:
    """By the Laplace approximation. Standard errors allow for the uncertainty of Λ."""
    loss, start = _Laplace(rows), np.concatenate([_START, np.zeros(rows.fixed.shape[1])])

    def gradient_at(point: Floats, /) -> Floats:
        return loss(point)[1]

    point = minimize(loss, start, jac=True, method="BFGS", options={"gtol": 1e-6}).x
    gradient, curvature = gradient_at(point), np.asarray(approx_fprime(point, gradient_at, 1e-6))
    covariance = np.linalg.pinv((curvature + curvature.T) / 2, hermitian=True).astype(float)
    failure = ""
    if np.abs(np.linalg.eigvals(curvature[3:, 3:])).min() < _SEPARATED:
        failure = (
            "Some people are right, or wrong, on nearly every trial, so odds have no estimate."
        )
    elif (
        abs(gradient @ covariance @ gradient) > _TOLERANCE
        or np.linalg.eigvalsh(covariance[3:, 3:])[0] <= 0
    ):
        failure = "The search for its estimates did not settle."
    return MixedFit(
        point[3:], covariance[3:, 3:], _cholesky(point[:3]) @ _cholesky(point[:3]).T, failure
    )
