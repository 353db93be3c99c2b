"""The whole analysis of a dataset, step by step. Nothing here reads or writes a study's files."""

import logging
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ..modeling.parallel.workers import Workers
from ..study.dataset import Dataset
from .data.scores import accuracy_by_phase, by_run, plain_scores
from .data.trials import TrialTable
from .fitting.individuals import comparison_table, estimate_table, fit_everyone, fit_table
from .fitting.observer import criterion_phases, efficiency_table
from .fitting.options import FitOptions
from .fitting.parts import pooled_table, stretch_table
from .fitting.plan import FitPlan, check_request, plan_fits
from .fitting.populations import Population, population_of, with_evidence, with_posteriors
from .fitting.predictions import ByRun, predictions_in
from .fitting.runs import described, encoded
from .fitting.verdict import Verdict, verdict_on
from .measures.errors import error_table
from .measures.transfer import learn_transfers, transfer_columns
from .topics.context_specificity.gamma import gamma_population, gamma_table
from .topics.partitioning.context_effect import context_effects
from .topics.strategies.classification import Strategies, strategies_in

logger = logging.getLogger("sortal")


@dataclass(frozen=True)
class Analysis:
    """Its tables are indexed by the number of the run, and hold none of the user's columns."""

    dataset: Dataset
    plan: FitPlan
    scores: pd.DataFrame
    accuracy: pd.DataFrame  # by phase
    efficiency: dict[str, pd.DataFrame]  # for each phase with a criterion
    errors: pd.DataFrame
    context_effects: pd.DataFrame
    transfer: pd.DataFrame
    transfer_predictions: ByRun
    gamma: pd.DataFrame
    gamma_population: Population | None
    fits: pd.DataFrame
    estimates: pd.DataFrame
    predictions: dict[str, ByRun]  # by model
    populations: list[Population]
    comparison: pd.DataFrame
    pooled: pd.DataFrame  # by group, not by run
    stretches: pd.DataFrame
    strategies: Strategies

    @cached_property
    def trials(self) -> TrialTable:
        return TrialTable(self.dataset)

    @property
    def verdict(self) -> Verdict:
        return verdict_on(self.comparison, self.fits, described(self.plan.scored))


def analyse(dataset: Dataset, options: FitOptions, workers: Workers) -> Analysis:
    design, runs = dataset.design, encoded(dataset.design, dataset.runs)
    plan = plan_fits(design, options, has_transfer=any(run.transfer_rows for run in dataset.runs))
    setups, scored, starts = plan.setups, plan.scored, options.starts
    check_request(dataset, runs, plan)
    for notice in dataset.warnings:
        logger.warning(notice)

    # 1. Each person against the observer, on their own sequence.
    efficiency = {
        phase: efficiency_table(dataset, runs, phase, plan.observer, workers)
        for phase in criterion_phases(dataset)
    }
    errors = error_table(design, runs, plan.observer, workers)

    # 2. What the rational model makes of the training items alone, against their transfer.
    learnt, transfer = {}, {}
    if setup := plan.transfer_model:
        learnt = learn_transfers(design, runs, setup, workers)
        transfer = {
            number: transfer_columns(dataset.runs[number], setup, outcome, design.labels)
            for number, outcome in learnt.items()
        }

    # 3. Each model fitted to each person and, if asked, to more or less than one.
    fitted = fit_everyone(design, runs, setups, scored, starts, workers)
    fits, populations = fit_table(fitted, scored, design), []
    pooled = stretches = pd.DataFrame()
    if options.hierarchical:
        populations = [
            population_of(dataset, runs, each, scored, options.by, workers) for each in setups
        ]
    if options.pooled:
        pooled = pooled_table(dataset, runs, setups, scored, options, workers)
    if options.every:
        stretches = stretch_table(design, runs, setups, scored, options.every, starts, workers)

    return Analysis(
        dataset=dataset,
        plan=plan,
        scores=plain_scores(dataset),
        accuracy=accuracy_by_phase(dataset),
        efficiency=efficiency,
        errors=errors,
        transfer=by_run(transfer, len(runs)),
        transfer_predictions=predictions_in(learnt),
        fits=fits,
        estimates=with_posteriors(
            estimate_table(fitted, shrunk=options.shrink), dataset, populations
        ),
        predictions={
            own[0].setup.name: predictions_in({each.run.number: each.outcome for each in own})
            for own in fitted
        },
        populations=populations,
        comparison=with_evidence(comparison_table(fits), populations),
        pooled=pooled,
        stretches=stretches,
        strategies=strategies_in(
            dataset, runs, setups, stretches, (scored, options.every or 0), starts, workers
        ),
        # 4. Where there are contexts: their effect at transfer, and each person's γ.
        context_effects=context_effects(dataset),
        gamma=gamma_table(design, runs, plan.person_gamma, plan.context_classes, starts, workers),
        gamma_population=gamma_population(dataset, runs, plan.person_gamma, workers),
    )
