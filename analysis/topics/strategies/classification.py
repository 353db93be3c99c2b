"""Each person's strategy in each stretch: the decision bound that fits it best by BIC."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....modeling.compiled import Ints
from ....modeling.estimation.maximum_likelihood import fit_stretches
from ....modeling.parallel.tasks import Task
from ....modeling.parallel.workers import Workers
from ....modeling.setups import Setup
from ....modeling.trials import Trials
from ....study.dataset import Dataset
from ....study.seeds import draw_labels, random_stream
from ...data.scores import rows_by_condition
from ...fitting.individuals import information_criteria
from ...fitting.parts import answered, stretches_of
from .. import model_fits
from ..base import Analysis

GUESSING, RULE_BASED, INTEGRATION = "guessing", "rule-based", "information-integration"
_STRATEGIES = {
    "guess": GUESSING,
    **dict.fromkeys(("unidimensional", "conjunctive"), RULE_BASED),
    **dict.fromkeys(("rule", "quadratic", "striatal"), INTEGRATION),
}
_FEWEST_TO_COPY = 5  # stretches
_SIMULATED, _FEWEST_SIMULATED = 240, 10  # stretches in all; for each bound and condition


class Strategies(NamedTuple):
    """Both tables are indexed by run. `classes` has a row for each stretch. `simulated` has one for
    each stretch whose responses were simulated from a known bound, and then classed."""

    setups: Sequence[Setup] = ()
    classes: pd.DataFrame = pd.DataFrame()
    simulated: pd.DataFrame = pd.DataFrame()


def strategy_of(setup: Setup) -> str | None:
    """None if the model is no decision bound."""
    if setup.source_digest:
        return None
    is_on_one = setup.model_name == "rule" and "slope2" not in " ".join(setup.values)
    return RULE_BASED if is_on_one else _STRATEGIES.get(setup.model_name)


def measure(analysis: Analysis, workers: Workers) -> Strategies:
    """There are strategies only where the fitted bounds are of several kinds, besides guessing."""
    dataset = analysis.dataset
    plan = analysis.plan
    fits = analysis.measured(model_fits.measure).stretches
    bounds = [setup for setup in plan.setups if strategy_of(setup)]
    if fits.empty or len(set(map(strategy_of, bounds)) - {GUESSING}) < 2:
        return Strategies()
    by_model = fits.rename_axis("run").set_index(["stretch", "model"], append=True)
    bic = by_model["bic"].unstack("model")[[setup.name for setup in bounds]].dropna()
    if bic.empty:
        return Strategies()
    cases = _cases_to_simulate(dataset, bic)
    tasks = []
    for number, (run, stretch, name) in enumerate(cases):
        person = analysis.runs[run]
        values = json.loads(str(by_model.loc[(run, stretch, name), "parameters"]))
        rows = answered(
            person, stretches_of(person, plan.scored, plan.options.every or 0)[stretch - 1]
        )
        true = next(setup for setup in bounds if setup.name == name).at(values)
        seed = dataset.design.seed + number
        tasks.append(Task(classed_as, true, bounds, person.trials, rows, seed, plan.options.starts))
    found = [outcome.required() for outcome in workers.run(tasks, "Checking the strategies")]
    simulated = pd.DataFrame(cases, columns=["run", "stretch", "true_model"]).assign(model=found)
    classes = _classes(bic, bounds).join(by_model["parameters"], on=["run", "stretch", "model"])
    return Strategies(bounds, classes.reset_index("stretch"), simulated.set_index("run"))


def _classes(bic: pd.DataFrame, bounds: Sequence[Setup]) -> pd.DataFrame:
    """`bic_lead` is over the best bound of another strategy."""
    strategies = pd.Series({setup.name: strategy_of(setup) for setup in bounds})
    ranked = np.sort(bic.T.groupby(strategies).min().to_numpy(), axis=0)
    best = bic.idxmin(axis=1)
    return pd.DataFrame(
        {"model": best, "strategy": best.map(strategies), "bic_lead": ranked[1] - ranked[0]}
    )


def _cases_to_simulate(dataset: Dataset, bic: pd.DataFrame) -> list[tuple[int, int, str]]:
    """(run, stretch, model). A bound is copied from the stretches that it won, so that it is as
    noisy as these people's are; if it won few, from those in which it came closest."""
    conditions = rows_by_condition(dataset, bic.reset_index("stretch"))
    count = max(_FEWEST_SIMULATED, _SIMULATED // (len(conditions) * len(bic.columns)))
    cases: list[tuple[int, int, str]] = []
    for rows in conditions.values():
        places = list(zip(map(int, rows.index), map(int, rows["stretch"]), strict=True))
        best = rows[bic.columns].min(axis=1).to_numpy()
        for name in bic.columns:
            behind = rows[name].to_numpy() - best
            closest = np.lexsort([best, behind])[: max(_FEWEST_TO_COPY, (behind == 0).sum())]
            chosen = closest[np.arange(count) * len(closest) // count]
            cases += [(*places[place], name) for place in map(int, chosen)]
    return cases


def classed_as(
    true: Setup, bounds: Sequence[Setup], trials: Trials, rows: Ints, seed: int, starts: int
) -> str:
    """The bound that best fits responses which are drawn from the true one."""
    responses = draw_labels(true.predict(trials, seed), random_stream(seed, "strategy"))
    bics = {}
    for setup in bounds:
        (fit,) = fit_stretches(setup, trials, responses, [rows], seed, starts)
        assert fit is not None  # the person's own stretch had as many responses
        bics[setup.name] = information_criteria(fit["log_likelihood"], setup.n_free, len(rows))[1]
    return min(bics, key=bics.__getitem__)
