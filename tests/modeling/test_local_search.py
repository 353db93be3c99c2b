"""The local searches, on functions whose maxima are known."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import lsq_linear, minimize, rosen
from sortal.modeling.estimation.local_search import nelder_mead, quasi_newton

SEARCHES = {
    "quasi-Newton": partial(quasi_newton, cuts={}),
    "simplex": partial(nelder_mead, size=0.15, eager=False),
}


def valley(points):
    """Rosenbrock's, with its maximum at 0.75 on each of the first two axes."""
    assert ((points >= 0) & (points <= 1)).all()
    return -100 - rosen(4 * points[:, :2].T - 2)


@pytest.mark.parametrize("seed", range(5))
def test_a_maximum_on_the_cubes_faces_is_found_from_every_start(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(9, 6)) * np.geomspace(1, 100, 6)
    targets = matrix @ rng.uniform(-0.5, 1.5, 6)

    def objective(points):
        return -0.5 * ((points @ matrix.T - targets) ** 2).sum(axis=1) - cost

    cost = -lsq_linear(matrix, targets, (0, 1), method="bvls").cost
    ends = quasi_newton(objective, rng.random((5, 6)), np.ones(6, dtype=bool), {})
    assert ends.log_likelihoods == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
def test_starts_go_up_a_valley_as_each_would_alone_and_leave_a_fixed_axis(search):
    starts, moves = np.random.default_rng(0).uniform(0.1, 0.9, (5, 3)), np.array([1, 1, 0], bool)
    ends = search(valley, starts, moves)
    assert ends.converged.all()
    assert ends.points[:, :2] == pytest.approx(0.75, abs=0.01)
    assert ends.points[:, 2].tolist() == starts[:, 2].tolist()
    assert ends.log_likelihoods.tolist() == valley(ends.points).tolist()
    alone = [search(valley, start[None], moves).points[0] for start in starts]
    np.testing.assert_array_equal(alone, ends.points)


@pytest.mark.parametrize("eager", [False, True])
def test_the_simplex_ends_where_scipys_does(eager):
    starts = np.random.default_rng(1).uniform(0.1, 0.45, (4, 2))
    ends = nelder_mead(valley, starts, np.ones(2, dtype=bool), 0.15, eager=eager)
    for start, end in zip(starts, ends.points, strict=True):
        simplex = start + np.array([[0, 0], [0.15, 0], [0, 0.15]])
        theirs = minimize(
            lambda point: -valley(point[None])[0],
            start,
            method="Nelder-Mead",
            bounds=[(0, 1)] * 2,
            options={"initial_simplex": simplex, "xatol": 5e-3, "fatol": 5e-3},
        )
        assert end == pytest.approx(theirs.x, abs=1e-9)


def test_a_cut_keeps_the_highest_starts():
    def ripples(points):
        return np.cos(8 * np.pi * (points[:, 0] - 0.125)) * 10 + 20 * (points[:, 0] // 0.25)

    starts = np.array([[0.12], [0.87], [0.37], [0.62]])
    ends = quasi_newton(ripples, starts, np.ones(1, dtype=bool), {0: 2})
    assert ends.points.ravel() == pytest.approx([0.875, 0.625], abs=1e-3)


def test_noise_in_place_of_slopes_never_leads_downhill_or_out_of_the_cube():
    def rough(points):
        return valley(points) + 50 * np.sin(1e9 * points.sum(axis=1))

    starts = np.random.default_rng(0).random((30, 4))
    ends = quasi_newton(rough, starts, np.ones(4, dtype=bool), {})
    assert (ends.log_likelihoods >= rough(starts)).all()
