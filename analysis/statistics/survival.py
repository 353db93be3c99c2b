"""Trials to criterion as censored times, as R's survival package treats them."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc, log_ndtr

from .arranging import UntestableError
from .cells import Cells, Floats, combinations, describe, terms
from .factorial import weights

Mask = NDArray[np.bool_]

FEWEST_FOR_CHI_SQUARE = 20  # learners in a cell


def kaplan_meier(times: Floats, reached: Mask) -> tuple[Floats, Floats]:
    """Each distinct time, and the estimated share who have not reached criterion by then."""
    from scipy.stats import CensoredData, ecdf

    curve = ecdf(CensoredData(uncensored=times[reached], right=times[~reached])).sf
    return curve.quantiles, curve.probabilities


@dataclass(frozen=True)
class CensoredFit:
    coefficients: Floats
    scale: float
    log_likelihood: float  # of the log times
    covariance: Floats


def fit_censored(design: Floats, y: Floats, reached: Mask) -> CensoredFit:
    """Normal regression with right-censoring, by Newton's method.

    It works in (β / σ, 1 / σ), where the log likelihood is concave.
    """
    terms_of_z = np.column_stack([-design, y])
    n_reached = int(reached.sum())

    def log_likelihood(point: Floats) -> float:
        if point[-1] <= 0:
            return -math.inf
        z = terms_of_z @ point
        exact = n_reached * math.log(point[-1] / math.sqrt(2 * math.pi)) - 0.5 * np.sum(
            z[reached] ** 2
        )
        return float(exact + np.sum(log_ndtr(-z[~reached])))

    start = np.linalg.lstsq(design, y)[0]
    point = np.append(start, 1) / max(float(np.std(y - design @ start)), 1e-3)
    for _ in range(200):
        z = terms_of_z @ point
        hazard = np.exp(-0.5 * z**2 - 0.5 * math.log(2 * math.pi) - log_ndtr(-z))
        gradient = -terms_of_z.T @ np.where(reached, z, hazard)
        gradient[-1] += n_reached / point[-1]
        curvature = terms_of_z.T * np.where(reached, 1, hazard * (hazard - z)) @ terms_of_z
        curvature[-1, -1] += n_reached / point[-1] ** 2
        step = np.linalg.lstsq(curvature, gradient)[0]
        if gradient @ step < 1e-14:
            break
        floor = log_likelihood(point) - 1e-10
        while log_likelihood(point + step) < floor:
            step /= 2
        point = point + step
    to_beta = np.column_stack([np.eye(len(start)), -point[:-1] / point[-1]]) / point[-1]
    covariance = to_beta @ np.linalg.pinv(curvature) @ to_beta.T
    return CensoredFit(point[:-1] / point[-1], 1 / point[-1], log_likelihood(point), covariance)


def _check_estimable(cells: Cells, reached: Mask) -> None:
    times, varies = cells.scores[:, 0], False
    for number, cell in enumerate(combinations(cells.between)):
        in_cell = cells.group == number
        if not reached[in_cell].any():
            raise UntestableError(
                f"Nobody reached the criterion in the cell {describe(cell)}, so its time has no "
                "estimate."
            )
        varies |= bool(times[in_cell].max() > times[in_cell & reached].min())
    if not varies:
        raise UntestableError("Trials to criterion do not vary within any cell.")


def likelihood_ratios(cells: Cells, reached: Mask) -> dict[str, tuple[int, float]]:
    """Type III tests on log times: each effect's degrees of freedom and χ²."""
    _check_estimable(cells, reached)
    y = np.log(cells.scores[:, 0])
    columns = {term: weights(cells.between, term).T[cells.group] for term in terms(cells.between)}
    columns |= {(name,): x[:, None] / x.std() for name, x in cells.covariates.items()}
    full = fit_censored(np.hstack(list(columns.values())), y, reached).log_likelihood
    tests = {}
    for term in cells.terms.values():
        rest = np.hstack([block for other, block in columns.items() if other != term])
        loss = full - fit_censored(rest, y, reached).log_likelihood
        tests[":".join(term)] = columns[term].shape[1], max(0.0, 2 * loss)
    return tests


def censored_tests(cells: Cells, reached: Mask) -> pd.DataFrame:
    return pd.DataFrame(
        {"effect": name, "df": df, "chi2": chi2, "p": float(chdtrc(df, chi2))}
        for name, (df, chi2) in likelihood_ratios(cells, reached).items()
    )


def censored_cells(cells: Cells, reached: Mask) -> tuple[pd.DataFrame, float]:
    """Each cell's median time with its 95% interval, and the standard deviation of log times."""
    _check_estimable(cells, reached)
    n_cells, covariates = len(cells.counts), cells.covariate_columns
    design = np.hstack([np.eye(n_cells)[cells.group], covariates / covariates.std(axis=0)])
    fit = fit_censored(design, np.log(cells.scores[:, 0]), reached)
    centres = fit.coefficients[:n_cells]
    half_width = 1.959963984540054 * np.sqrt(np.diag(fit.covariance))[:n_cells]
    table = {
        "cell": [", ".join(cell.values()) for cell in combinations(cells.between)],
        "n": cells.counts,
        "censored": np.bincount(cells.group, weights=~reached).astype(int),
        "median": np.exp(centres),
        "low": np.exp(centres - half_width),
        "high": np.exp(centres + half_width),
    }
    return pd.DataFrame(table), fit.scale
