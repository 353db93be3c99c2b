"""The rational model's mathematics, plainly. Equation numbers are Navarro's (2010).

Items fall into clusters by a Chinese restaurant process (Eq. 1). Each cluster has a distribution of
its own over the features (Eq. 2), the labels (Eq. 3) and the contexts (Eq. 4). All three can be
integrated out, so a cluster is no more than the list of its members, and a new item's probability
under it is a posterior predictive. A partition is a list of clusters.

    α        the readiness to start a new cluster
    β, γ     the strengths of the symmetric priors over a cluster's labels and over its contexts
    λ        the rate of the exponential prior on γ (Eq. 13)
    μ₀, Λ₀   the prior's centre (d,) and scale matrix (d, d) for the d continuous features
    κ₀, ν₀   how firmly the prior holds each of those two
    n        the number of a cluster's members

An item is a row: its label, its context, its nominal features, and then its continuous ones. A
cluster's `members` are such rows, and `seen` is some of their columns.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln, softmax

from ...compiled import Floats

LABEL, CONTEXT, FIRST_FEATURE = 0, 1, 2


@dataclass(frozen=True)
class Priors:
    alpha: float
    beta: float
    gamma: float
    beta_features: float
    n_values: Sequence[int]  # of the label, the context and each nominal feature
    mu0: Floats
    lambda0: Floats
    kappa0: float
    nu0: float


def cluster_prior(sizes: Sequence[int], alpha: float) -> Floats:
    """Eq. 7: an item joins a cluster in proportion to its size, or a new one in proportion to α."""
    return np.asarray(np.array([*sizes, alpha]) / (sum(sizes) + alpha))


def discrete_predictive(seen: Floats, value: float, strength: float, n_values: int) -> float:
    """Eqs. 8 and 9, for any number of values: (count + strength) / (size + values × strength).

    An empty cluster takes the limit 1 / values, which the formula leaves open at a strength of 0.
    """
    if len(seen) == 0:
        return 1 / n_values
    return float((np.sum(seen == value) + strength) / (len(seen) + n_values * strength))


def continuous_predictive(seen: Floats, x: Floats, priors: Priors) -> float:
    """Eqs. 11 and 12: a multivariate t, centred between μ₀ and the members' mean.

    The paper's ν₀ + n − 2d + 2 in Eq. 12 is a misprint for the degrees of freedom.
    """
    from scipy.stats import multivariate_t

    n, d = seen.shape
    if d == 0:
        return 1.0
    mean = seen.mean(axis=0) if n else priors.mu0
    kappa, df = priors.kappa0 + n, priors.nu0 + n - d + 1
    scatter, shift = (seen - mean).T @ (seen - mean), np.outer(mean - priors.mu0, mean - priors.mu0)
    spread = priors.lambda0 + scatter + priors.kappa0 * n / kappa * shift
    centre = (priors.kappa0 * priors.mu0 + n * mean) / kappa
    return float(multivariate_t.pdf(x, centre, spread * (kappa + 1) / (kappa * df), df))


def stimulus_likelihood(members: Floats, item: Floats, priors: Priors) -> float:
    """The probability of an item's context and features under one cluster."""
    n_discrete = len(priors.n_values)
    strengths = [priors.gamma, *[priors.beta_features] * (n_discrete - FIRST_FEATURE)]
    discrete = math.prod(
        discrete_predictive(members[:, column], item[column], strength, priors.n_values[column])
        for column, strength in enumerate(strengths, CONTEXT)
    )
    return discrete * continuous_predictive(members[:, n_discrete:], item[n_discrete:], priors)


def joint_probabilities(partition: Sequence[Floats], item: Floats, priors: Priors) -> Floats:
    """Eq. 6 for each label that the item could have: (clusters + a new one, labels).

    The column of its real label, normalised, is the posterior over the item's cluster.
    """
    clusters, n_labels = [*partition, np.empty((0, len(item)))], priors.n_values[LABEL]
    prior = cluster_prior(list(map(len, partition)), priors.alpha)
    stimulus = [stimulus_likelihood(members, item, priors) for members in clusters]
    labels = [
        [discrete_predictive(members[:, LABEL], k, priors.beta, n_labels) for k in range(n_labels)]
        for members in clusters
    ]
    return np.asarray((prior * stimulus)[:, None] * labels)


def label_probabilities(joint: Floats) -> Floats:
    """Anderson's rule: sum over the clusters that the item could belong to."""
    return np.asarray(joint.sum(axis=0) / joint.sum())


def context_log_likelihood(partition: Sequence[Floats], gamma: float, n_contexts: int) -> float:
    """log P(contexts | partition, γ). Times the prior exp(−λγ) of Eq. 13, it is Eq. 19."""
    contexts = [members[:, CONTEXT].astype(np.int64) for members in partition]
    counts = np.array([np.bincount(seen, minlength=n_contexts) for seen in contexts])
    counts = counts.reshape(len(partition), n_contexts)
    within = gammaln(counts + gamma) - gammaln(gamma)
    overall = gammaln(counts.sum(axis=1) + n_contexts * gamma) - gammaln(n_contexts * gamma)
    return float(within.sum() - overall.sum())


def local_map(items: Floats, priors: Priors, gammas: Floats, gamma_prior: Floats) -> Floats:
    """Anderson's algorithm: predict each item, then put it in its most probable cluster for good.

    γ has a prior over the given values, which may be only one. A label of −1 is not learnt from.
    """
    partition: list[Floats] = []
    beliefs = np.empty((len(items), priors.n_values[LABEL]))
    for trial, item in enumerate(items):
        evidence = [
            context_log_likelihood(partition, gamma, priors.n_values[CONTEXT]) for gamma in gammas
        ]
        weights = softmax(np.log(gamma_prior) + evidence) if len(gammas) > 1 else np.ones(1)
        joints = [
            joint_probabilities(partition, item, replace(priors, gamma=gamma)) for gamma in gammas
        ]
        beliefs[trial] = weights @ np.array(list(map(label_probabilities, joints)))
        if item[LABEL] >= 0:
            posterior = weights @ np.array(joints)[:, :, int(item[LABEL])]
            best = int(np.argmax(posterior * (1 + 1e-12) >= posterior.max()))  # the oldest of a tie
            if best == len(partition):
                partition.append(item[None])
            else:
                partition[best] = np.vstack([partition[best], item])
    return beliefs
