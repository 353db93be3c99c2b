"""Each model fitted to each person and, if asked, to a population, a pool or stretches."""

from dataclasses import dataclass

import pandas as pd

from ....modeling.parallel.workers import Workers
from ....modeling.trials import Space
from ....study.errors import series
from ...data.items import Predictions
from ...fitting.fairness import asks_no_category, differences, held_at_chance, lucky_peaks
from ...fitting.individuals import Fitted, comparison_table, estimate_table, fit_everyone, fit_table
from ...fitting.options import FitOptions
from ...fitting.parts import pooled_table, stretch_table
from ...fitting.populations import Population, population_of, with_evidence, with_posteriors
from ...fitting.predictions import predictions_in
from ...fitting.runs import answers_in, described, in_words
from ...fitting.verdict import Verdict, verdict_on
from ..base import Analysis


@dataclass(frozen=True)
class ModelFits:
    fits: pd.DataFrame
    estimates: pd.DataFrame
    predictions: dict[str, Predictions]  # by model
    by_model: list[list[Fitted]]
    populations: list[Population]
    comparison: pd.DataFrame
    responses: str  # which were fitted, in words
    verdict: Verdict
    at_chance: str  # a warning of models that could only guess
    pooled: pd.DataFrame  # by group, not by run
    stretches: pd.DataFrame

    @property
    def expected(self) -> dict[str, list[dict[str, list[float]]]]:
        """For each model and fitted run, the columns of its other responses in predictions.csv."""
        return {
            fits[0].setup.name: [
                {f"predicted_{kind}": by_trial for kind, by_trial in result["expected"].items()}
                for fit in fits
                if (result := fit.outcome.result)
            ]
            for fits in self.by_model
        }


def measure(analysis: Analysis, workers: Workers) -> ModelFits:
    dataset, design, runs = analysis.dataset, analysis.dataset.design, analysis.runs
    setups, scored, options = analysis.plan.setups, analysis.plan.scored, analysis.plan.options
    if asks_no_category(dataset) and not options.also:
        setups, options = [], FitOptions()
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
    has_training = any(len(answers_in(run, "training", options.responses).rows) for run in runs)
    responses = described("transfer" if scored == "both" and not has_training else scored)
    responses = series([f"{responses} responses", *map(in_words, options.responses)])
    at_chance = held_at_chance(setups, runs)
    unlike = differences(setups, Space.of(design))
    return ModelFits(
        fits=fits,
        estimates=with_posteriors(
            estimate_table(by_model, shrunk=options.shrink), dataset, populations
        ),
        predictions={
            setup.name: predictions_in({fit.run.number: fit.outcome for fit in of_model})
            for setup, of_model in zip(setups, by_model, strict=True)
        },
        by_model=by_model,
        populations=populations,
        comparison=comparison,
        responses=responses,
        verdict=verdict_on(comparison, fits, responses, unlike, at_chance, lucky_peaks(setups)),
        at_chance=at_chance,
        pooled=pooled,
        stretches=stretches,
    )
