"""The whole analysis of a dataset, step by step. Nothing here reads or writes a study's files."""

import logging
from dataclasses import dataclass

import pandas as pd

from ..modeling.parallel.workers import Workers
from ..study.dataset import Dataset
from .measures.efficiency import criterion_phases, efficiency_table
from .measures.model_fits import comparison_table, estimate_table, fit_everyone, fit_table
from .measures.partitioning import gamma_columns
from .measures.predictions import ByRun, predictions_in
from .measures.scores import accuracy_by_phase, by_run, plain_scores
from .measures.transfer import learn_transfers, transfer_columns
from .options import FitOptions
from .plan import FitPlan, plan_fits
from .runs import encoded

logger = logging.getLogger("sortal")


@dataclass(frozen=True)
class Analysis:
    """Its tables are indexed by the number of the run, and hold none of the user's columns."""

    dataset: Dataset
    plan: FitPlan
    scores: pd.DataFrame
    accuracy: pd.DataFrame  # by phase
    efficiency: dict[str, pd.DataFrame]  # for each phase with a criterion
    transfer: pd.DataFrame
    transfer_predictions: ByRun
    gamma: pd.DataFrame
    fits: pd.DataFrame
    estimates: pd.DataFrame
    comparison: pd.DataFrame
    predictions: dict[str, ByRun]  # by model


def analyse(dataset: Dataset, options: FitOptions, workers: Workers) -> Analysis:
    design, runs = dataset.design, encoded(dataset.design, dataset.runs)
    plan = plan_fits(design, options, has_transfer=any(run.transfer_rows for run in dataset.runs))
    for notice in dataset.warnings:
        logger.warning(notice)

    # 1. Each person against the observer, on their own sequence.
    efficiency = {
        phase: efficiency_table(dataset, runs, phase, plan.observer, workers)
        for phase in criterion_phases(dataset)
    }

    # 2. What the rational model makes of the training items alone, against their transfer.
    learnt, transfer = {}, {}
    if setup := plan.transfer_model:
        learnt = learn_transfers(design, runs, setup, workers)
        transfer = {
            number: transfer_columns(dataset.runs[number], setup, outcome, design.labels)
            for number, outcome in learnt.items()
        }

    # 3. Each model fitted to each person, and the models compared.
    fitted = fit_everyone(design, runs, plan.setups, plan.scored, options.starts, workers)
    fits = fit_table(fitted, plan.scored, design)

    # 4. Where there are contexts, each person's own γ.
    gamma = {}
    if plan.person_gamma:
        gamma = gamma_columns(design, runs, *plan.person_gamma, options.starts, workers)

    return Analysis(
        dataset=dataset,
        plan=plan,
        scores=plain_scores(dataset),
        accuracy=accuracy_by_phase(dataset),
        efficiency=efficiency,
        transfer=by_run(transfer, len(runs)),
        transfer_predictions=predictions_in(learnt),
        gamma=by_run(gamma, len(runs)),
        fits=fits,
        estimates=estimate_table(fitted, shrunk=options.shrink),
        comparison=comparison_table(fits),
        predictions={
            own[0].setup.name: predictions_in({each.run.number: each.outcome for each in own})
            for own in fitted
        },
    )
