"""Fits as tidy tables: a row per fit, a row per estimate, and a row per model."""

import json
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...modeling.estimation.group import random_effects_selection, shrink
from ...modeling.estimation.maximum_likelihood import Fit
from ...modeling.parallel.tasks import Outcome
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup
from ...study.design.schema import Design
from ..data.items import transfer_r2
from ..data.scores import Row
from .runs import Run, fit_task

logger = logging.getLogger("sortal")

_ROUGH_INTERVAL = 20  # effective draws
_FEWEST_TO_SHRINK = 5
FEWEST_PER_PARAMETER = 5  # responses

_FIT_COLUMNS = (
    "participant",
    *("model", "inference", "n_trials", "log_likelihood", "aic", "bic", "converged", "parameters"),
    *("n_free", "at_bound", "starts_agreeing", "mc_error", "held_out", "n_held_out", "r2"),
    *("fitted_on", "seed", "note"),
)


@dataclass(frozen=True)
class Fitted:
    run: Run
    setup: Setup
    outcome: Outcome[Fit]

    @property
    def at_estimates(self) -> Setup:
        estimates = self.outcome.required()["estimates"]
        return self.setup.at({name: estimate["value"] for name, estimate in estimates.items()})


def fit_everyone(
    design: Design,
    runs: Sequence[Run],
    setups: Sequence[Setup],
    scored: str,
    starts: int,
    workers: Workers,
) -> list[list[Fitted]]:
    """Fit each model to each run. There is one list for each model."""
    tasks = [
        fit_task(design, setup, run, scored, starts, hold_out=True)
        for setup in setups
        for run in runs
    ]
    outcomes = iter(workers.run(tasks, "Fitting"))
    return [[Fitted(run, setup, next(outcomes)) for run in runs] for setup in setups]


def fit_table(fits: Sequence[Sequence[Fitted]], scored: str, design: Design) -> pd.DataFrame:
    """A row for each run and model, indexed by the run's number."""
    in_turn = [fit for of_run in zip(*fits, strict=True) for fit in of_run]
    rows = [_fit_row(fit, scored, design.seed, design.labels) for fit in in_turn]
    table = pd.DataFrame(rows, [fit.run.number for fit in in_turn], _FIT_COLUMNS)
    whole = ("n_trials", "n_held_out", "starts_agreeing")
    return table.astype({name: "Int64" for name in whole if table[name].isna().any()})


def information_criteria(log_likelihood: float, n_free: int, n_trials: int) -> tuple[float, float]:
    """AIC and BIC."""
    return -2 * log_likelihood + 2 * n_free, -2 * log_likelihood + n_free * math.log(n_trials)


def likelihood_columns(log_likelihood: float, n_free: int, n_trials: int) -> Row:
    aic, bic = information_criteria(log_likelihood, n_free, n_trials)
    return {"n_trials": n_trials, "log_likelihood": log_likelihood, "aic": aic, "bic": bic}


def is_underdetermined(n_trials: float, n_free: int) -> bool:
    return n_trials < FEWEST_PER_PARAMETER * n_free


def _fit_row(fitted: Fitted, scored: str, study_seed: int, labels: Sequence[str]) -> Row:
    run, setup, fit = fitted.run.session, fitted.setup, fitted.outcome.result
    row: Row = {"participant": run.participant, "model": setup.name, "inference": setup.inference}
    row |= {"fitted_on": scored, "seed": study_seed, "n_free": setup.n_free}
    if fit is None:
        return row | {"converged": False, "note": f"Failed: {fitted.outcome.failure}"}
    notes = list(fitted.outcome.warnings)
    if not fit["converged"]:
        notes.append("The search did not converge; try more starts.")
    elif fit["starts_agreeing"] == 1 and len(fit["estimates"]) > 1:
        notes.append("Only one start found this peak; more might find a higher one.")
    if setup.doubt_about_intervals:
        notes.append(setup.doubt_about_intervals)
    elif (fit["interval_ess"] or math.inf) < _ROUGH_INTERVAL:
        notes.append("The intervals are rough.")
    estimates = fit["estimates"]
    row |= likelihood_columns(fit["log_likelihood"], setup.n_free, fit["n_trials"])
    return row | {
        "converged": fit["converged"] and not fitted.outcome.warnings,
        "parameters": json.dumps(fitted.at_estimates.values),
        "at_bound": " ".join(name for name, estimate in estimates.items() if estimate["at_bound"]),
        "starts_agreeing": fit["starts_agreeing"],
        "mc_error": fit["mc_error"],
        "held_out": fit["held_out"],
        "n_held_out": fit["n_held_out"],
        "r2": transfer_r2(run, np.array(fit["predictions"]), labels),
        "note": " ".join(notes),
    }


def estimate_table(fits: Sequence[Sequence[Fitted]], *, shrunk: bool) -> pd.DataFrame:
    """A row for each run and free parameter, indexed by the run's number."""
    rows = [row for of_model in fits for row in _estimate_rows(of_model[0].setup, of_model, shrunk)]
    return pd.DataFrame(rows).set_index("run").rename_axis(None) if rows else pd.DataFrame()


def _estimate_rows(setup: Setup, fits: Sequence[Fitted], shrunk: bool) -> list[Row]:
    done = [(fit.run, fit.outcome.result) for fit in fits if fit.outcome.result]
    rows = []
    if shrunk and len(done) < _FEWEST_TO_SHRINK:
        logger.warning(
            f"Shrinking needs {_FEWEST_TO_SHRINK} fits, so {setup.name}'s are as they were."
        )
    for parameter in setup.free:
        estimates = [fit["estimates"][parameter.name] for _, fit in done]
        extras: list[Row] = [{} for _ in done]
        if shrunk and len(done) >= _FEWEST_TO_SHRINK and not parameter.integer:
            means, a, b = shrink(np.array([estimate["unit_quantiles"] for estimate in estimates]))
            population = parameter.from_unit(a / (a + b))
            extras = [
                {"shrunk": parameter.from_unit(mean), "population": population} for mean in means
            ]
        rows += [
            {"run": run.number, "model": setup.name, "parameter": parameter.name}
            | {"estimate": estimate["value"], "low": estimate["low"], "high": estimate["high"]}
            | {"at_bound": estimate["at_bound"], **extra}
            for (run, _), estimate, extra in zip(done, estimates, extras, strict=True)
        ]
    return rows


def by_person(fits: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each person and a column for each model. It sums the runs that every model fitted,
    so that all cover the same trials."""
    failed = fits.index.isin(fits.index[fits["log_likelihood"].isna()])
    values = np.where(failed, np.nan, fits[column].astype(float))
    person, people = fits["participant"].factorize(sort=True)
    model, models = fits["model"].factorize()
    sums, counts = np.zeros((2, len(people), len(models)))
    np.add.at(sums, (person, model), np.nan_to_num(values, posinf=np.inf, neginf=-np.inf))
    np.add.at(counts, (person, model), ~np.isnan(values))
    table = pd.DataFrame(sums, pd.Index(people, name="participant"), pd.Index(models, name="model"))
    return table.iloc[np.flatnonzero(counts.all(axis=1))]


def comparison_table(fits: pd.DataFrame) -> pd.DataFrame:
    """A row for each model, over the people whom every model fitted."""
    if fits.empty or (bic := by_person(fits, "bic")).empty:
        return pd.DataFrame(columns=["model", "n_people"])
    aic, held_out = by_person(fits, "aic"), by_person(fits, "held_out")
    share, exceedance = random_effects_selection(-bic.to_numpy() / 2)
    table = pd.DataFrame(
        {
            "n_people": len(bic),
            "n_trials": by_person(fits, "n_trials").sum().astype(int),
            "log_likelihood": by_person(fits, "log_likelihood").sum(),
            "aic": aic.sum(),
            "bic": bic.sum(),
            "held_out": held_out.sum(min_count=1),
            "best_by_aic": shares_of_wins(-aic).sum(),
            "best_by_bic": shares_of_wins(-bic).sum(),
            "best_by_held_out": shares_of_wins(held_out).sum(),
            "population_share": share,
            "protected_exceedance": exceedance,
        }
    )
    return table.rename_axis("model").reset_index().sort_values("bic", ignore_index=True)


def shares_of_wins(scores: pd.DataFrame) -> pd.DataFrame:
    """In each row, 1 for the model with the highest score. Models that tie share it."""
    best = scores.ge(scores.max(axis=1) - 1e-6, axis=0)
    return best.div(best.sum(axis=1), axis=0)
