"""Power, by simulating studies and analysing each as a report would."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtrc, ndtr, stdtr
from scipy.stats import binomtest

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...study.design.analyses import DeclaredTest
from ...study.design.phases import Phase
from ...study.design.values import Condition
from ...study.errors import SortalError
from ...study.seeds import derive_seed, random_stream
from ..statistics import ALPHA
from ..statistics.cells import Cells, Floats, Levels, terms
from ..statistics.contrasts import mean_weights
from ..statistics.factorial import all_effects
from ..statistics.survival import likelihood_ratios

_BATCH = 250
_CENSORED = "Censored regression"
_UNTESTABLE = ""  # in place of an effect's name, it counts the studies that could not be tested


@dataclass(frozen=True)
class SimulatedTest:
    """A declared test, made on each simulated study. `value` is what its `against` comes to."""

    analysis: str
    test: DeclaredTest
    value: float

    def p_value(self, cells: Cells) -> dict[str, float]:
        """By the name of its effect."""
        test = self.test
        if test.effect:
            name = next(name for name, term in cells.terms.items() if {*term} == {*test.effect})
            return {name: all_effects(cells)[name].p(corrected=True)}
        over_cells = mean_weights(cells, test.contrast)
        if not test.contrast:
            return {f"against {self.value:.4g}": _p_of_t(cells, over_cells, self.value)}
        rest = (over_cells == 0) / max(1, np.sum(over_cells == 0))
        over_cells = over_cells - (mean_weights(cells, test.versus) if test.versus else rest)
        sides = (", ".join(cell.values()) or "the rest" for cell in (test.contrast, test.versus))
        return {" − ".join(sides): _p_of_t(cells, over_cells, 0)}


def _p_of_t(cells: Cells, over_cells: Floats, null: float) -> float:
    """The report's t test without its Bayes factor, which takes far longer than all the rest."""
    variance = np.sum(cells.covariance_of(over_cells.T) * cells.error_covariance)
    if variance < 1e-20:  # the scores do not vary, so there is no test
        return math.nan
    t = (np.sum(over_cells * cells.means) - null) / math.sqrt(variance)
    return float(2 * stdtr(cells.df, -abs(t)))


@dataclass(frozen=True)
class AssumedCells:
    """The distribution of scores in each cell. Arrays of scores are (cells, people in a cell).

    Scores are normal with these `means` and `sds`, or beta if `is_accuracy`. With a `phase`, they
    are log trials to its criterion, and `model_ttcs` has the observer's in each cell.
    """

    factors: dict[str, list[str]]
    means: list[float]
    sds: list[float]
    phase: Phase | None
    model_ttcs: list[list[int]]
    sliding: bool
    within: list[str]
    correlation: float  # between two scores of one person
    is_accuracy: bool
    tests: Sequence[SimulatedTest] = ()
    has_anovas: bool = True  # whether every effect is tested, besides the `tests`

    def among(
        self, kept: Sequence[Condition], conditions: Sequence[Condition], factors: Levels
    ) -> "AssumedCells":
        """The population of some of its `conditions`, in which these `factors` still vary."""
        places = [*map(conditions.index, kept)]
        return replace(
            self,
            factors=factors,
            means=[self.means[place] for place in places],
            sds=[self.sds[place] for place in places],
            model_ttcs=[self.model_ttcs[place] for place in places if self.model_ttcs],
            within=[name for name in self.within if name in factors],
        )

    @property
    def between(self) -> dict[str, list[str]]:
        return {name: levels for name, levels in self.factors.items() if name not in self.within}

    @property
    def n_groups(self) -> int:
        return math.prod(map(len, self.between.values()))

    def sample(self, size: int, rng: np.random.Generator) -> Floats:
        z = rng.standard_normal((*map(len, self.factors.values()), size))
        if self.within:
            shape = [1 if name in self.within else len(self.factors[name]) for name in self.factors]
            person = rng.standard_normal((*shape, size))
            z = math.sqrt(self.correlation) * person + math.sqrt(1 - self.correlation) * z
        z, means, sds = z.reshape(-1, size), np.c_[self.means], np.c_[self.sds]
        if not self.is_accuracy:
            return np.asarray(means + sds * z)
        concentration = means * (1 - means) / sds**2 - 1
        return np.asarray(betaincinv(means * concentration, (1 - means) * concentration, ndtr(z)))

    def cells_of(self, scores: Floats) -> Cells:
        size, names = scores.shape[1], [*self.factors]
        axes = [*map(names.index, self.between), len(names), *map(names.index, self.within)]
        by_person = scores.reshape(*map(len, self.factors.values()), size).transpose(axes)
        group = np.repeat(np.arange(self.n_groups), size)
        within = {name: self.factors[name] for name in self.within}
        return Cells(self.between, within, by_person.reshape(len(group), -1), group)


def count_rejections(
    population: AssumedCells, size: int, count: int, seed: int
) -> dict[str, dict[str, int]]:
    """How many of `count` simulated studies reject each null, by analysis and effect. A study
    that cannot be tested rejects nothing."""
    rng, phase = random_stream(seed), population.phase
    tallies: dict[str, Counter[str]] = {}

    def record(analysis: str, p_values: Mapping[str, float]) -> None:
        tallies.setdefault(analysis, Counter()).update(
            {name: int(p < ALPHA) for name, p in p_values.items()}
        )

    has_anovas = population.has_anovas and bool(population.factors)

    def analyse(what: str, scores: Floats) -> None:
        cells = population.cells_of(scores)
        if has_anovas:
            effects = all_effects(cells)
            record(f"ANOVA of {what}", {name: effects[name].p(corrected=True) for name in effects})
        for declared in population.tests:
            is_of_efficiency = phase is not None and declared.test.measure == "efficiency"
            if is_of_efficiency == (what == "log efficiency"):
                record(declared.analysis, declared.p_value(cells))

    for _ in range(count):
        drawn = population.sample(size, rng)
        if phase is None:
            analyse("accuracy" if population.is_accuracy else "the score", drawn)
            continue
        assert phase.block and phase.criterion and phase.max_trials
        step = 1 if population.sliding else phase.block
        ttc = np.maximum(step * np.ceil(np.exp(drawn) / step), phase.criterion.streak * phase.block)
        reached = ttc <= phase.max_trials
        scored = np.where(reached, ttc, phase.max_trials + 1)
        analyse("ttc", scored)
        if population.model_ttcs:
            model = np.array([rng.choice(ttcs, size) for ttcs in population.model_ttcs])
            analyse("log efficiency", np.log(model / scored))
        if population.within or not has_anovas:  # a censored regression needs independent scores
            continue
        try:
            times = population.cells_of(np.minimum(ttc, phase.max_trials))
            tests = likelihood_ratios(times, reached.ravel())
        except SortalError:
            record(_CENSORED, {":".join(term): 1.0 for term in terms(population.factors)[1:]})
            tallies[_CENSORED][_UNTESTABLE] += 1
        else:
            record(_CENSORED, {name: float(chdtrc(*test)) for name, test in tests.items()})
    return {analysis: dict(tally) for analysis, tally in tallies.items()}


def simulate_power(
    population: AssumedCells, sizes: Sequence[int], simulations: int, seed: int, workers: Workers
) -> pd.DataFrame:
    batches = [(size, first) for size in sizes for first in range(0, simulations, _BATCH)]
    tasks = [
        Task(
            count_rejections,
            population,
            size,
            min(_BATCH, simulations - first),
            derive_seed(seed, "power", size, first),
        )
        for size, first in batches
    ]
    totals: Counter[tuple[str, str, int]] = Counter()
    for (size, _), outcome in zip(batches, workers.run(tasks, "Simulating studies"), strict=True):
        for analysis, tally in outcome.required().items():
            totals.update({(analysis, effect, size): count for effect, count in tally.items()})
    tests = dict.fromkeys(key[:2] for key in totals if key[1] != _UNTESTABLE)
    declared, rows = [test.analysis for test in population.tests], []
    in_order = sorted(tests, key=lambda test: test[0] in declared)
    for (analysis, effect), size in itertools.product(in_order, sizes):
        count = totals[analysis, effect, size]
        low, high = binomtest(count, simulations).proportion_ci(method="wilson")
        rows.append(
            {
                "analysis": analysis,
                "effect": effect,
                "per_cell": size,
                "total": size * population.n_groups,
                "power": count / simulations,
                "low": low,
                "high": high,
                "untestable": totals[analysis, _UNTESTABLE, size] / simulations,
            }
        )
    return pd.DataFrame(rows)
