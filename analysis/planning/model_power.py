"""How often a population fit would favour the true model, without running one for each study.

A pool of people is simulated from the true model, and studies are drawn from the pool. For a fitted
model, everyone's likelihood is found once, at one shared set of points. Their likelihood under any
population is a weighted mean of those, and a study's evidence is the mean of its people's product
over populations. The model and its priors are those of `modeling.estimation.population`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np
import pandas as pd
from scipy.special import logsumexp, ndtr, ndtri, softmax

from ...modeling.compiled import Floats
from ...modeling.estimation.population.draws import Mixture
from ...modeling.estimation.population.hierarchy import Hierarchy
from ...modeling.estimation.uncertainty import tempered
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup
from ...study.design.schema import Design
from ...study.seeds import derive_seed, random_stream
from ..fitting.individuals import shares_of_wins
from ..fitting.verdict import DECISIVE, FEWEST_PEOPLE
from .simulated_choices import (
    SimulatedGroup,
    scores_only_tests,
    tell_duration,
    typical_range,
    whole_range,
)

MOST_STUDIES = 2000  # beyond which the pool's own error is the larger
FEWEST_POINTS = 5  # that effectively bear on a typical person, below which the estimate is rough

_ORDERS, _PEOPLE_AN_ORDER, _POINTS = 16, 128, 2048
_ADAPTING_ROUNDS, _ADAPTING_ORDERS, _EM_STEPS = 3, 2, 12
_WIDE_SHARE, _PRIOR_SD, _WIDENING = 0.2, 1.2, 1.25


class Evidence(TypedDict):
    by_size: list[list[float]]  # (sizes, studies)
    effective_points: float


class ModelPower(NamedTuple):
    table: pd.DataFrame
    rough: list[str]  # the fitted models whose evidence is imprecise


def model_power(
    design: Design,
    setups: Sequence[Setup],
    sizes: Sequence[int],
    n_studies: int,
    seed: int,
    workers: Workers,
) -> ModelPower:
    """`sizes` are the people in each between-subjects group."""
    only_tests, group = scores_only_tests(design, setups), design.groups[0]

    def one_order(fraction: int) -> None:
        for setup in setups:
            points = whole_range(setup, _POINTS // fraction, random_stream(seed))
            people = [(setup, points[: _PEOPLE_AN_ORDER // fraction])]
            simulated = SimulatedGroup(design, group, people, seed, only_tests=only_tests)
            simulated.log_likelihoods(setup, points)

    n_orders = _n_orders(design, _ORDERS) + _ADAPTING_ROUNDS * _n_orders(design, _ADAPTING_ORDERS)
    tell_duration("This", one_order, len(setups) * n_orders * len(design.groups), workers)
    tasks = [
        Task(_evidence, design, true, fitted, only_tests, list(sizes), n_studies, seed)
        for true in setups
        for fitted in setups
    ]
    workers.use_every_core()
    found = [outcome.required() for outcome in workers.run(tasks, "Comparing the models")]
    evidence = np.reshape(
        [each["by_size"] for each in found], (len(setups), len(setups), len(sizes), -1)
    )
    rows = [
        {"n": size, "true_model": true.name}
        | _outcomes(evidence[place, :, row].T, place, size * len(design.groups))
        for row, size in enumerate(sizes)
        for place, true in enumerate(setups)
    ]
    of_own_people = found[:: len(setups) + 1]
    rough = [
        setup.name
        for setup, own in zip(setups, of_own_people, strict=True)
        if own["effective_points"] < FEWEST_POINTS
    ]
    return ModelPower(pd.DataFrame(rows), rough)


def _outcomes(evidence: Floats, true: int, n_people: int) -> dict[str, float]:
    """From (studies, models)."""
    right, ranked = float(shares_of_wins(pd.DataFrame(evidence))[true].mean()), np.sort(evidence)
    is_named = (ranked[:, -1] - ranked[:, -2] >= DECISIVE) & (n_people >= FEWEST_PEOPLE)
    leads = evidence.argmax(axis=1) == true
    return {
        "p_right": right,
        "p_wrong": 1 - right,
        "p_named_right": float(np.mean(is_named & leads)),
        "p_named_wrong": float(np.mean(is_named & ~leads)),
        "total": n_people,
    }


def _n_orders(design: Design, in_all: int) -> int:
    return math.ceil(in_all / len(design.groups))


def _evidence(
    design: Design,
    true: Setup,
    fitted: Setup,
    only_tests: bool,
    sizes: Sequence[int],
    n_studies: int,
    seed: int,
) -> Evidence:
    """The pool and the studies follow from the seed, so every fitted model meets the same."""

    def simulated(place: int, order: int) -> SimulatedGroup:
        order_seed = derive_seed(seed, "power", place, order)
        people = [(true, typical_range(true, _PEOPLE_AN_ORDER, random_stream(order_seed)))]
        return SimulatedGroup(
            design, design.groups[place], people, order_seed, only_tests=only_tests
        )

    places = range(len(design.groups))
    pool = [[simulated(place, n) for n in range(_n_orders(design, _ORDERS))] for place in places]
    has_population = np.array([not parameter.integer for parameter in fitted.free], dtype=bool)
    hierarchy, rng = Hierarchy(np.empty((0, 0)), has_population), random_stream(seed, "points")
    mean, spread = np.zeros(len(fitted.free)), np.ones(len(fitted.free))
    some = [order for orders in pool for order in orders[: _n_orders(design, _ADAPTING_ORDERS)]]
    for _ in range(_ADAPTING_ROUNDS if has_population.any() else 0):
        mean, spread = _Pool(fitted, some, mean, spread, rng).likeliest_population(mean, spread)
    everyone = _Pool(fitted, [order for orders in pool for order in orders], mean, spread, rng)

    centre, shape, by_size = hierarchy.prior_mean, np.diag(hierarchy.prior_sd**2), {}
    # Each size's posteriors guide the next one's populations, so the sizes grow by small steps.
    for size in sorted({*sizes, *(2**step for step in range(max(sizes).bit_length()))}):
        shares = np.full(everyone.n_people // len(places), len(places) / everyone.n_people)
        members = random_stream(seed, "studies", size).multinomial(
            size, shares, (n_studies, len(places))
        )
        for _ in range(1 + (size in sizes)):
            states, log_weights = hierarchy.weighted_states(centre, shape, rng)
            b, sigma = hierarchy.unpacked(states)
            joint = members.reshape(n_studies, -1) @ everyone.under(b[:, 0], sigma) + log_weights
            by_size[size] = logsumexp(joint, axis=1) - math.log(len(states))
            weights = tempered(softmax(joint, axis=1).mean(axis=0), 10 * len(centre))
            centre = weights @ states
            shape = (states - centre).T * weights @ (states - centre)
    return Evidence(
        by_size=[by_size[size].tolist() for size in sizes],
        effective_points=everyone.effective_points(mean, spread),
    )


class _Pool:
    """People's likelihoods at points that are drawn around a population, on the scale of scores."""

    def __init__(
        self,
        setup: Setup,
        people: Sequence[SimulatedGroup],
        mean: Floats,
        spread: Floats,
        rng: np.random.Generator,
    ) -> None:
        self._has_population = np.array([not parameter.integer for parameter in setup.free], bool)
        n_wide = int(_WIDE_SHARE * _POINTS)
        scores = ndtri(whole_range(setup, _POINTS, rng))
        means = np.array([0 * mean, mean])
        roots = np.array([_PRIOR_SD * np.eye(len(mean)), np.diag(_WIDENING * spread)])
        proposal = Mixture(np.array([n_wide, _POINTS - n_wide]), means, roots)
        self._points = proposal.placed(scores)
        self._log_intensity = proposal.log_intensity(self._points)
        logs = np.vstack([order.log_likelihoods(setup, ndtr(self._points))[0] for order in people])
        self.n_people, self._highest = len(logs), logs.max(axis=1, keepdims=True)
        self._likelihoods = np.exp(logs - self._highest)

    def _weights(self, means: Floats, spreads: Floats) -> Floats:
        """Each population's share of each point, as (populations, points)."""
        precision = spreads**-2
        terms = (means * precision) @ self._points.T - precision / 2 @ self._points.T**2
        return np.asarray(softmax(terms - self._log_intensity, axis=1))

    def under(self, means: Floats, spreads: Floats) -> Floats:
        """Log likelihoods, as (people, populations)."""
        mean_likelihoods = self._likelihoods @ self._weights(means, spreads).T
        return np.asarray(np.log(mean_likelihoods + 1e-300) + self._highest)

    def _posteriors(self, mean: Floats, spread: Floats) -> Floats:
        joint = self._likelihoods * self._weights(mean[None], spread[None]) + 1e-300
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))

    def likeliest_population(self, mean: Floats, spread: Floats) -> tuple[Floats, Floats]:
        """By EM. No spread falls far in one round, since these points could not follow it."""
        narrowest = np.maximum(spread / 2, 0.15)
        for _ in range(_EM_STEPS):
            weights = self._posteriors(mean, spread).mean(axis=0)
            mean = weights @ self._points * self._has_population
            found = np.sqrt(weights @ (self._points - mean) ** 2)
            spread = np.where(self._has_population, np.maximum(found, narrowest), 1)
        return mean, spread

    def effective_points(self, mean: Floats, spread: Floats) -> float:
        return float(np.median(1 / (self._posteriors(mean, spread) ** 2).sum(axis=1)))
