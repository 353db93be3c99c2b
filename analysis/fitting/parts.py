"""Fits to a pooled group, and to each stretch of a session, as tables."""

import itertools
import json
import math
from collections.abc import Sequence

import pandas as pd

from ...modeling.compiled import Ints
from ...modeling.estimation.maximum_likelihood import PartFit, fit_pooled, fit_stretches
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup
from ...study.covariates import person_values
from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.design.values import condition_name
from ...study.errors import SortalError
from ...study.seeds import model_seed
from ...study.tables.table import natural_order
from ..data.scores import Row
from .individuals import is_underdetermined, likelihood_columns
from .options import FitOptions
from .runs import Run, answers_by_person, rows_in

_MOST_STRETCHES = 500  # in a run
_TOO_FEW = "It has too few responses."


def pooled_table(
    dataset: Dataset,
    runs: Sequence[Run],
    setups: Sequence[Setup],
    scored: str,
    options: FitOptions,
    workers: Workers,
) -> pd.DataFrame:
    """A row for each model and group. The groups are the cells of `options.by`."""
    people = answers_by_person(runs, scored, options.responses)
    factors = [person_values(dataset, name) for name in options.by]
    groups: dict[str, list[str]] = {}
    for who in people:
        levels = {
            name: str(values[who])
            for name, values in zip(options.by, factors, strict=True)
            if isinstance(values[who], str)
        }
        groups.setdefault(condition_name(levels), []).append(who)
    cases = list(itertools.product(setups, sorted(groups, key=natural_order)))
    pools = {name: [answers for who in groups[name] for answers in people[who]] for name in groups}
    seed = model_seed(dataset.design.seed)
    tasks = [Task(fit_pooled, setup, pools[name], seed, options.starts) for setup, name in cases]
    outcomes = workers.run(tasks, "Fitting pooled groups")
    return pd.DataFrame(
        {"model": setup.name, "group": name, "n_people": len(groups[name])}
        | _fit_columns(setup, outcome.result, outcome.failure)
        for (setup, name), outcome in zip(cases, outcomes, strict=True)
    )


def stretches_of(run: Run, scored: str, length: int) -> list[Ints]:
    """Misses count towards a stretch's length, so that everyone's cover the same trials."""
    rows = rows_in(run, scored)
    if len(rows) > _MOST_STRETCHES * length:
        raise SortalError(
            f"--every {length} cuts {run.session.name}'s trials into over {_MOST_STRETCHES} "
            "stretches. Give more."
        )
    return [rows[first : first + length] for first in range(0, len(rows), length)]


def answered(run: Run, rows: Ints) -> Ints:
    return rows[run.choices[rows] >= 0]


def stretch_table(
    design: Design,
    runs: Sequence[Run],
    setups: Sequence[Setup],
    scored: str,
    length: int,
    starts: int,
    workers: Workers,
) -> pd.DataFrame:
    """A row for each run, model and stretch, indexed by the run's number."""
    cases, tasks, seed = [], [], model_seed(design.seed)
    for run, setup in itertools.product(runs, setups):
        if stretches := stretches_of(run, scored, length):
            cases.append((run, setup, stretches))
            fitted = [answered(run, rows) for rows in stretches]
            tasks.append(Task(fit_stretches, setup, run.trials, run.choices, fitted, seed, starts))
    table, index, outcomes = [], [], workers.run(tasks, "Fitting stretches")
    for (run, setup, stretches), outcome in zip(cases, outcomes, strict=True):
        fits = outcome.result or [None] * len(stretches)
        for number, (rows, fit) in enumerate(zip(stretches, fits, strict=True), 1):
            first, last = (run.session.numbers[row] for row in rows[[0, -1]])
            row = {"model": setup.name, "stretch": number, "first_trial": first, "last_trial": last}
            table.append(row | _fit_columns(setup, fit, outcome.failure or _TOO_FEW))
            index.append(run.number)
    return pd.DataFrame(table, index).astype({"n_trials": "Int64"}) if table else pd.DataFrame()


def _fit_columns(setup: Setup, fit: PartFit | None, failure: str) -> Row:
    if fit is None:
        row: Row = dict.fromkeys(("n_trials", "log_likelihood", "aic", "bic"), math.nan)
        row |= {"converged": False, "parameters": "", "n_free": setup.n_free}
        return row | {"note": f"Failed: {failure}"}
    has_few = is_underdetermined(fit["n_trials"], setup.n_free)
    return likelihood_columns(fit["log_likelihood"], setup.n_free, fit["n_trials"]) | {
        "converged": fit["converged"],
        "parameters": json.dumps(setup.values | fit["values"]),
        "n_free": setup.n_free,
        "note": "Few responses for so many parameters." if has_few else "",
    }
