from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....modeling.setups import Setup
from ...data.items import informative_labels
from ...data.scores import ByCondition, Row, rows_by_condition
from ...fitting.individuals import by_person, shares_of_wins
from ...fitting.plan import FitPlan
from ...fitting.populations import PopulationTables, value_name
from ...fitting.verdict import CRITERIA, leads_of, underdetermined
from ..base import Analysis
from ..shared.maps import ResponseMap, response_map
from .fits import ModelFits, measure
from .predictive import (
    Check,
    FittedCurves,
    fitted_curves,
    fitted_items,
    fitted_transfer,
    names_mix_answers,
)

_MOST_DRAWN = 3  # models


class Estimates(NamedTuple):
    """One model's: by parameter, and as summaries of its continuous and its whole parameters."""

    setup: Setup
    people: dict[str, ByCondition]
    quartiles: pd.DataFrame
    counts: pd.DataFrame


@dataclass(frozen=True)
class Predicted:
    """What the best models predict, beside what people did."""

    best: str
    curves: list[FittedCurves]
    transfer: dict[str | None, dict[str, Check]]  # by label; None for accuracy
    maps: list[ResponseMap]
    items: pd.DataFrame


@dataclass(frozen=True)
class FitTables:
    plan: FitPlan
    fitted: ModelFits
    summary: pd.DataFrame  # what the verdict rests on, with the leading model first
    leads: pd.DataFrame
    failures: pd.DataFrame
    too_few_responses: dict[str, str]  # a warning for each condition; "" is everyone
    flags: pd.DataFrame
    predicted: Predicted | None
    estimates: list[Estimates]
    populations: list[PopulationTables]
    stretch_wins: ByCondition  # each model's share of the people, by stretch
    stretch_warning: str


def compute(analysis: Analysis) -> FitTables | None:
    fitted = analysis.measured(measure)
    fits = fitted.fits[fitted.fits.index.isin(analysis.analysed)]
    if fits.empty:
        return None
    failed, ranked = fits["log_likelihood"].isna(), list(fitted.comparison["model"])
    are_compared = len(ranked) > 1 and "bic" in fitted.comparison
    groups = {"": fits} if underdetermined(fits) else rows_by_condition(analysis.dataset, fits)
    return FitTables(
        plan=analysis.plan,
        fitted=fitted,
        summary=_summary(fitted.comparison, fits),
        leads=leads_of(ranked[0], fits) if are_compared else pd.DataFrame(),
        failures=fits[failed].groupby(["model", "note"]).size().reset_index(name="people"),
        too_few_responses={
            name: text for name, rows in groups.items() if (text := underdetermined(rows))
        },
        flags=pd.DataFrame(
            _flags(str(model), rows) for model, rows in fits[~failed].groupby("model", sort=False)
        ),
        predicted=_predicted(analysis, fitted) if "bic" in fitted.comparison else None,
        estimates=list(_estimates(analysis, fitted.estimates)),
        populations=[population.tables() for population in fitted.populations],
        stretch_wins=_stretch_wins(analysis, fitted.stretches) if len(fitted.stretches) else {},
        stretch_warning=underdetermined(fitted.stretches) if len(fitted.stretches) else "",
    )


def _summary(comparison: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    models = comparison["model"]
    summary = comparison[["model"]].assign(
        parameters=models.map(fits.groupby("model")["n_free"].first())
    )
    if "log_evidence" in comparison or comparison.empty:
        return summary.join(comparison.filter(like="log_evidence"))
    means = {column: models.map(by_person(fits, column).mean()) for column in CRITERIA}
    return summary.assign(**means, best_by_bic=comparison["best_by_bic"])


def _flags(model: str, fits: pd.DataFrame) -> Row:
    return {
        "model": model,
        "inference": fits["inference"].iloc[0],
        "free_parameters": int(fits["n_free"].iloc[0]),
        "not_converged": int((~fits["converged"]).sum()),
        "with_an_estimate_on_a_bound": int((fits["at_bound"] != "").sum()),
        "largest_Monte_Carlo_error": fits["mc_error"].max(),
    }


def _predicted(analysis: Analysis, fitted: ModelFits) -> Predicted:
    dataset = analysis.dataset
    design = analysis.dataset.design
    trials = analysis.trials
    plan = analysis.plan
    ranked = {model: fitted.predictions[model] for model in fitted.comparison["model"]}
    drawn = dict([*ranked.items()][:_MOST_DRAWN])
    best = next(iter(ranked))
    labels = informative_labels(design)
    predicts_training = plan.scored != "transfer" and not any(
        setup.is_batch for setup in plan.setups
    )
    curves = (
        fitted_curves(trials, phase.name, drawn) for phase in design.phases if predicts_training
    )
    responses: list[str | None] = [None] if names_mix_answers(trials) else [*labels]
    return Predicted(
        best=best,
        curves=list(filter(None, curves)),
        transfer={label: fitted_transfer(dataset, label, drawn) for label in responses},
        maps=[
            response_map(dataset, label, ranked[best])
            for label in labels
            if len(design.dimensions) == 2
        ],
        items=fitted_items(trials, ranked),
    )


def _estimates(analysis: Analysis, estimates: pd.DataFrame) -> Iterator[Estimates]:
    for setup in analysis.plan.setups if len(estimates) else ():
        of_model = estimates[estimates["model"] == setup.name].dropna(subset="estimate")
        people, quartiles, counts = {}, [], []
        for parameter in setup.free if len(of_model) else ():
            rows = of_model[of_model["parameter"] == parameter.name]
            people[parameter.name] = rows_by_condition(analysis.dataset, rows)
            for condition, group in people[parameter.name].items():
                row = {"parameter": parameter.name, "condition": condition}
                if parameter.integer:
                    values = group["estimate"].value_counts().sort_index()
                    counts += [
                        row | {"value": value_name(parameter, value), "people": count}
                        for value, count in zip(values.index, values, strict=True)
                    ]
                else:
                    quartiles.append(row | _quartiles(group))
        if people:
            yield Estimates(setup, people, pd.DataFrame(quartiles), pd.DataFrame(counts))


def _quartiles(estimates: pd.DataFrame) -> Row:
    median, lower, upper = np.quantile(estimates["estimate"], [0.5, 0.25, 0.75])
    others = estimates.filter(["shrunk", "posterior"]).dropna(axis=1).median().add_prefix("median_")
    return {"median": median, "lower_quartile": lower, "upper_quartile": upper, **dict(others)}


def _stretch_wins(analysis: Analysis, fits: pd.DataFrame) -> ByCondition:
    bic = fits.set_index(["stretch", "model"], append=True)["bic"].unstack("model").dropna()
    groups = rows_by_condition(analysis.dataset, shares_of_wins(-bic).reset_index("stretch"))
    return {condition: wins.groupby("stretch").mean() for condition, wins in groups.items()}
