"""The RMC with continuous features, recomputing every cluster from its members each time."""

from typing import NamedTuple

import numpy as np
from scipy.stats import multivariate_t


class Rows(NamedTuple):
    x: np.ndarray
    label: np.ndarray
    context: np.ndarray


def share(values, value, strength, n_values):
    if len(values) == 0:
        return 1 / n_values
    return (np.sum(values == value) + strength) / (len(values) + n_values * strength)


def density(members, x, training, kappa0=1, nu0=None):
    """Navarro's Eqs. 11 and 12."""
    n, d = members.shape
    mu0, scale = training.mean(axis=0), np.atleast_2d(np.cov(training, rowvar=False))
    mean = members.mean(axis=0) if n else mu0
    scale = (
        scale
        + (members - mean).T @ (members - mean)
        + kappa0 * n / (kappa0 + n) * np.outer(mean - mu0, mean - mu0)
    )
    df = (d + 1 if nu0 is None else nu0) + n - d + 1
    centre = (kappa0 * mu0 + n * mean) / (kappa0 + n)
    return multivariate_t.pdf(x, centre, scale * (kappa0 + n + 1) / ((kappa0 + n) * df), df)


def pulls(rows, clusters, i, training, alpha, gamma, n_contexts=2, **niw):
    """Each cluster's weight for item i before its label is known; a new cluster comes last."""
    return np.array(
        [
            (len(members) or alpha)
            * density(rows.x[members], rows.x[i], training, **niw)
            * share(rows.context[members], rows.context[i], gamma, n_contexts)
            for members in [*clusters, []]
        ]
    )


def votes(rows, clusters, beta, n_labels):
    return np.array(
        [
            [share(rows.label[members], k, beta, n_labels) for k in range(n_labels)]
            for members in [*clusters, []]
        ]
    )


def sequential(rows, alpha, beta, gamma, n_labels=2, greedy=False, **options):
    """P(label) on each trial, over every partition of the earlier ones, or by local MAP."""
    training = np.unique(np.column_stack([rows.context, rows.x])[rows.label >= 0], axis=0)[:, 1:]
    partitions, beliefs = [([], 1.0)], []
    for i, label in enumerate(rows.label):
        belief, children = np.zeros(n_labels), []
        for clusters, weight in partitions:
            pull = pulls(rows, clusters, i, training, alpha, gamma, **options)
            vote = votes(rows, clusters, beta, n_labels)
            belief += weight * pull @ vote / pull.sum()
            for k, chance in enumerate(pull * vote[:, label]):
                grown = [members + [i] * (j == k) for j, members in enumerate([*clusters, []])]
                children.append(([members for members in grown if members], weight * chance))
        beliefs.append(belief / belief.sum())
        if label >= 0:
            children = [child for child in children if child[1] > 0]
            children = [max(children, key=lambda child: child[1])] if greedy else children
            total = sum(weight for _, weight in children)
            partitions = [(clusters, weight / total) for clusters, weight in children]
    return np.array(beliefs)


def gibbs(rows, gamma, sweeps, rng, alpha=0.72):
    assignment = 2 * rows.label + rows.context
    for _ in range(sweeps):
        for i in range(len(assignment)):
            assignment[i] = -1
            numbers = [k for k in np.unique(assignment) if k >= 0]
            clusters = [np.flatnonzero(assignment == k) for k in numbers]
            weights = (
                pulls(rows, clusters, i, rows.x, alpha, gamma)
                * votes(rows, clusters, 0, 2)[:, rows.label[i]]
            )
            assignment[i] = rng.choice([*numbers, max(numbers) + 1], p=weights / weights.sum())
    return assignment
