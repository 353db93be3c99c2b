"""Each model fitted to each person and, if asked, to a population, a pool or stretches."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ....modeling.parallel.workers import Workers
from ....modeling.registry import BUILT_IN
from ....modeling.setups import Setup
from ....study.errors import counted, series
from ...data.items import Predictions
from ...fitting.individuals import comparison_table, estimate_table, fit_everyone, fit_table
from ...fitting.parts import pooled_table, stretch_table
from ...fitting.populations import Population, population_of, with_evidence, with_posteriors
from ...fitting.predictions import predictions_in
from ...fitting.runs import described
from ...fitting.verdict import Verdict, verdict_on
from .. import context_specificity
from ..base import Analysis


@dataclass(frozen=True)
class ModelFits:
    fits: pd.DataFrame
    estimates: pd.DataFrame
    predictions: dict[str, Predictions]  # by model
    populations: list[Population]
    comparison: pd.DataFrame
    verdict: Verdict
    pooled: pd.DataFrame  # by group, not by run
    stretches: pd.DataFrame


def measure(analysis: Analysis, workers: Workers) -> ModelFits:
    dataset, design, runs = analysis.dataset, analysis.dataset.design, analysis.runs
    setups, scored, options = analysis.plan.setups, analysis.plan.scored, analysis.plan.options
    by_model = fit_everyone(design, runs, setups, scored, options.starts, workers)
    fits, pooled, stretches = fit_table(by_model, scored, design), pd.DataFrame(), pd.DataFrame()
    populations = [
        population_of(dataset, runs, setup, scored, options.by, workers)
        for setup in setups
        if options.hierarchical
    ]
    if options.pooled:
        pooled = pooled_table(dataset, runs, setups, scored, options, workers)
    if options.every:
        stretches = stretch_table(
            design, runs, setups, scored, options.every, options.starts, workers
        )
    comparison = with_evidence(comparison_table(fits), populations)
    return ModelFits(
        fits=fits,
        estimates=with_posteriors(
            estimate_table(by_model, shrunk=options.shrink), dataset, populations
        ),
        predictions={
            setup.name: predictions_in({fit.run.number: fit.outcome for fit in of_model})
            for setup, of_model in zip(setups, by_model, strict=True)
        },
        populations=populations,
        comparison=comparison,
        verdict=verdict_on(comparison, fits, described(scored)),
        pooled=pooled,
        stretches=stretches,
    )


def method(analysis: Analysis) -> Iterator[str]:
    options = analysis.plan.options
    yield (
        "Each participant was fitted by maximum likelihood, from at least "
        f"{counted(options.starts, 'start')}, with "
        f"{series(map(_model_in_words, analysis.plan.setups))}."
    )
    if options.hierarchical or analysis.measured(context_specificity.measure).population:
        which = "Each model" if options.hierarchical else "To compare conditions on γ, context-rmc"
        yield (
            f"{which} was also fitted hierarchically, by adaptive importance sampling. The probit "
            "of each parameter's place within its bounds was normal over people, with priors of "
            "N(0, 1) on its mean, N(0, 1) on a difference between two levels, and N(log 0.5, "
            "0.6) on its log SD."
        )


def _model_in_words(setup: Setup) -> str:
    notes = [
        None if setup.source_digest else BUILT_IN[setup.model_name].source,
        None if setup.inference == "exact" else setup.inference,
        f"free: {', '.join(parameter.name for parameter in setup.free) or 'none'}",
    ]
    return f"{setup.name} ({'; '.join(filter(None, notes))})"
