"""The RMC's priors, and trials put in the form that its kernels take."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln

from ....study.errors import SortalError, listed
from ...compiled import Floats, Ints
from ...model import Values
from ...trials import Space, TrainingItems, Trials, training_items
from .clusters import CONSTANT, Clusters, Hyperparameters, Items
from .equations import CONTEXT, Priors

_TOO_FEW_FOR_VARIANCES = 3  # items


def alpha_for_clusters(clusters: float, n_items: int) -> float:
    """The α at which `n_items` are expected to form `clusters` clusters: Σ α / (α + k).

    The paper prints this sum without its division.
    """
    if not 1 < clusters < n_items:
        raise SortalError(
            f"{n_items} items cannot be expected to form {clusters:g} clusters. "
            f"Give a number above 1 and below {n_items}."
        )

    def excess(log_alpha: float) -> float:
        return float((1 / (1 + np.arange(n_items) / math.exp(log_alpha))).sum() - clusters)

    return math.exp(brentq(excess, -60, 60, xtol=1e-13))


def lambda_for_crossover(crossover: float) -> float:
    """The λ whose prior on γ has its median at the γ where two solutions tie."""
    return math.log(2) / crossover


def gamma_rate(values: Values) -> float:
    """λ, or 0 for a model whose γ is fixed."""
    if "crossover" in values:
        return lambda_for_crossover(values["crossover"])
    return float(values.get("lambda", 0))


def _rows(space: Space, label: Ints, items: Trials | TrainingItems) -> Floats:
    order = [list(space.dimensions).index(name) for name in (*space.nominal, *space.continuous)]
    rows: Floats = np.column_stack([label, items.context, items.features[:, order]])
    return rows + 0.0  # turns -0.0 into 0.0


def trial_rows(trials: Trials) -> Floats:
    """A row for each trial: its label, its context, its nominal and its continuous features."""
    return _rows(trials.space, trials.label, trials)


def training_stimuli(trials: Trials) -> Floats:
    """The distinct training items, told apart without their labels, which may lie in the future."""
    items = training_items(trials)
    return np.unique(_rows(trials.space, np.zeros_like(items.context), items), axis=0)


def can_set_scale(space: Space, rows: Floats) -> bool:
    """Whether the rows' continuous features have a covariance that can be inverted."""
    x = rows[:, 2 + len(space.nominal) :]
    if x.shape[1] == 0:
        return True
    if len(x) <= min(x.shape[1], _TOO_FEW_FOR_VARIANCES) or (np.ptp(x, axis=0) == 0).any():
        return False
    spread = _covariance(x)
    scale = np.sqrt(spread.diagonal())
    return bool(np.linalg.eigvalsh(spread / np.outer(scale, scale))[0] > 1e-10)


def _covariance(x: Floats) -> Floats:
    """With no more items than dimensions, as in dot patterns, only the variances can be had."""
    return (
        np.atleast_2d(np.cov(x, rowvar=False))
        if len(x) > x.shape[1]
        else np.diag(x.var(axis=0, ddof=1))
    )


def priors_for(space: Space, values: Values, training: Floats) -> Priors:
    """μ₀ and Λ₀ are the mean and covariance of the `training` rows."""
    d = len(space.continuous)
    if not can_set_scale(space, training):
        raise SortalError(
            f"The RMC takes its prior from the spread of the training items, and these "
            f"{len(training)} do not vary independently on {listed(space.continuous)}. Leave "
            "out a constant or redundant dimension, or declare it nominal."
        )
    x = training[:, training.shape[1] - d :]
    sees_context = "gamma" in values or gamma_rate(values) > 0
    n_values = [len(space.labels), len(space.contexts) if sees_context else 1]
    return Priors(
        alpha=_alpha(values, len(training)),
        beta=float(values["beta"]),
        gamma=float(values.get("gamma", 1)),
        beta_features=float(values.get("beta_features", 1)),
        n_values=n_values + [len(space.dimensions[name].values) for name in space.nominal],
        mu0=x.mean(axis=0) if d else np.empty(0),
        lambda0=_covariance(x) if d else np.empty((0, 0)),
        kappa0=float(values.get("kappa0", 1)),
        nu0=float(values.get("nu0", d + 1)),
    )


@dataclass(frozen=True)
class ClusterPrior:
    """The priors as the kernels take them. Features are whitened, so that μ₀ = 0 and Λ₀ = I."""

    hyper: Hyperparameters
    centre: Floats
    whitening: Floats

    @classmethod
    def of(cls, space: Space, values: Values, training: Floats, most_items: int) -> "ClusterPrior":
        priors = priors_for(space, values, training)
        d, sizes = len(space.continuous), np.arange(most_items + 1)
        kappa, nu = priors.kappa0 + sizes, priors.nu0 + sizes
        log_constant = gammaln((nu + 1) / 2) - gammaln((nu + 1 - d) / 2)  # of Eq. 11
        log_constant += d / 2 * np.log(kappa / (kappa + 1))
        hyper = Hyperparameters(
            priors.alpha,
            priors.kappa0,
            priors.nu0,
            priors.beta,
            priors.beta_features,
            np.array(priors.n_values, dtype=float),
            np.column_stack([np.exp(log_constant), kappa / (kappa + 1), (kappa + 1) / kappa]),
        )
        return cls(hyper, priors.mu0, np.linalg.inv(np.linalg.cholesky(priors.lambda0)).T)

    def items(self, rows: Floats) -> Items:
        prior, sizes = self.hyper, self.hyper.n_values.astype(np.int64)
        # A model that ignores contexts has room for only one.
        codes = np.minimum(rows[:, : len(sizes)].astype(np.int64), sizes - 1)
        # Not a matrix product, whose rounding of one row depends on how many others there are.
        deviations = (rows[:, len(sizes) :] - self.centre)[:, :, None]
        x = np.ascontiguousarray((deviations * self.whitening).sum(axis=1))
        tail = (1 + prior.kappa0 / (prior.kappa0 + 1) * (x**2).sum(axis=1)) ** ((prior.nu0 + 1) / 2)
        cells = np.ascontiguousarray(codes.clip(min=0) + np.cumsum(sizes) - sizes, dtype=np.uint32)
        return Items(x, cells, rows[:, 0] >= 0, tail / prior.by_size[0, CONSTANT])

    def log_density(self, items: Items) -> Floats:
        """Of each item's features and context under a new cluster, in whitened units."""
        discrete = np.log(self.hyper.n_values[CONTEXT:]).sum()
        continuous = items.x.shape[1] / 2 * math.log(math.pi)
        tails = np.log(items.inverse_prior_density) if len(self.centre) else 0 * items.is_taught
        return np.asarray(-discrete - continuous - tails)

    def clusters(self, slots: int, order: Literal["C", "F"] = "C") -> Clusters:
        """Empty clusters. Gibbs reads one cluster at a time (order C), and the filter all (F)."""
        d, n_cells = len(self.centre), int(self.hyper.n_values.sum())
        # numba takes an array with under two columns as order C, and would compile anew for it.
        width = max(d, 2)
        shapes = ((slots, n_cells), (slots, width), (slots, width, width), (slots,), (d,))
        arrays = (np.zeros(shape, order=order) for shape in shapes)
        return Clusters(np.zeros(slots, dtype=np.uint32), *arrays)


def _alpha(values: Values, n_items: int) -> float:
    if "coupling" in values:
        return float((1 - values["coupling"]) / values["coupling"])
    if "clusters" in values:
        return alpha_for_clusters(values["clusters"], n_items)
    return float(values["alpha"])
