"""Metric multidimensional scaling, by SMACOF (de Leeuw, 1977). Some pairs may be missing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial.distance import cdist

from ...study.errors import SortalError, counted, listed
from ...study.tables.table import natural_order

Matrix = NDArray[np.float64]

MOST_ITEMS, MOST_DIMENSIONS = 500, 20
_RANDOM_STARTS, _MOST_STEPS, _TOLERANCE = 4, 1000, 1e-7


class Scaling(NamedTuple):
    coordinates: pd.DataFrame  # indexed by item, in the dissimilarities' unit
    stress: float  # Kruskal's stress-1
    r2: float  # between distances and dissimilarities


def dissimilarity_matrix(pairs: pd.DataFrame) -> pd.DataFrame:
    """The mean `dissimilarity` of each `first` and `second` item, in either order. It is NaN for
    a pair that has none. An item that is paired with itself says nothing, and is left out."""
    pairs = pairs[pairs["first"] != pairs["second"]]
    items = sorted({*pairs["first"], *pairs["second"]}, key=natural_order)
    if not 3 <= len(items) <= MOST_ITEMS:
        raise SortalError(
            f"The ratings cover {counted(len(items), 'item')}, and scaling takes 3 to "
            f"{MOST_ITEMS}. Check that the two columns name the items."
        )
    both = pd.concat([pairs, pairs.rename(columns={"first": "second", "second": "first"})])
    means = both.groupby(["first", "second"])["dissimilarity"].mean().unstack()
    matrix = pd.DataFrame(means).reindex(index=items, columns=items)
    n_groups, groups = connected_components(matrix.notna().to_numpy())
    if n_groups > 1:
        raise SortalError(
            f"No chain of ratings joins {listed(matrix.index[groups != groups[0]], 5)} to "
            f"{items[0]}, so they cannot be put in one space. Scale each set by itself."
        )
    if not np.nanmax(matrix) > 0:
        raise SortalError(
            "Every rating is the same, so there is nothing to scale. Check the column."
        )
    return matrix


def most_dimensions(matrix: pd.DataFrame) -> int:
    """The most that the ratings can determine. Each item needs a rating more than it has
    coordinates, and all together need as many as there are free coordinates."""
    n_items, counts = len(matrix), matrix.notna().sum()
    return max(
        k
        for k in range(min(MOST_DIMENSIONS, n_items - 1) + 1)
        if k == 0 or counts.min() >= min(k + 1, n_items - 1)
        if counts.sum() // 2 >= n_items * k - k * (k + 1) // 2
    )


def scalings(matrix: pd.DataFrame, up_to: int) -> Iterator[Scaling]:
    """In one dimension, then in two, and so on. Each starts from the classical solution, from the
    one before it, and from random places, and keeps the best."""
    weights = matrix.notna().to_numpy(dtype=float)
    targets = matrix.fillna(0).to_numpy(dtype=float)
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    rng, classical = np.random.default_rng(0), _classical(targets, weights)
    points = np.empty((len(matrix), 0))
    for count in range(1, up_to + 1):
        starts = [classical[:, :count], np.column_stack([points, 0.01 * classical[:, count - 1]])]
        starts += list(rng.normal(size=(_RANDOM_STARTS, len(matrix), count)))
        misfit, points = min(
            (_smacof(start, targets, weights, inverse) for start in starts), key=lambda fit: fit[0]
        )
        distances, wanted = cdist(points, points)[weights > 0], targets[weights > 0]
        names = [f"m{number}" for number in range(1, count + 1)]
        with np.errstate(invalid="ignore", divide="ignore"):
            r2 = float(np.corrcoef(distances, wanted)[0, 1] ** 2)
        coordinates = pd.DataFrame(_on_principal_axes(points), matrix.index.rename("item"), names)
        yield Scaling(coordinates, float(np.sqrt(misfit / (distances**2).sum())), r2)


def _classical(targets: Matrix, weights: Matrix) -> Matrix:
    """Torgerson's solution. A missing pair takes the length of the shortest chain."""
    chains = shortest_path(np.where(weights > 0, targets + 1e-9, 0))
    squares = np.where(weights > 0, targets, chains) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    return np.asarray(vectors * np.sqrt(values.clip(min=1e-9)))[:, ::-1]


def _smacof(
    points: Matrix, targets: Matrix, weights: Matrix, inverse: Matrix
) -> tuple[float, Matrix]:
    """Gives the summed squared misfit, and the points. No step can make it worse."""
    misfit = np.inf
    for _ in range(_MOST_STEPS):
        distances, previous = cdist(points, points), misfit
        misfit = float((weights * (distances - targets) ** 2).sum())
        if previous - misfit <= _TOLERANCE * misfit:
            break
        ratios = np.divide(targets, distances, out=np.zeros_like(targets), where=distances > 0)
        points = inverse @ (ratios.sum(axis=1, keepdims=True) * points - ratios @ points)
    return misfit, points


def _on_principal_axes(points: Matrix) -> Matrix:
    """Distances fix neither a rotation nor a reflection, so one is chosen."""
    centred = points - points.mean(axis=0)
    rotated = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
    return np.asarray(rotated * np.where(rotated[0] > 0, -1, 1))
