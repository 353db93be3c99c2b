"""Simulating people from known models on a design, and fitting them back."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...modeling.estimation.maximum_likelihood import Fit
from ...modeling.model import Values
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.responses.observed import Responses
from ...modeling.setups import Setup
from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.design.values import Condition, condition_name
from ...study.errors import SortalError
from ...study.seeds import derive_seed, random_stream
from ...study.storage.record import Slot
from ...study.storage.session import Session
from ...study.tables.table import free_names
from ..fitting.individuals import information_criteria
from ..fitting.names import gist
from ..fitting.options import FitOptions
from ..fitting.populations import Population, population_of, with_evidence
from ..fitting.runs import Run, check_responses, encoded, fit_task
from ..simulation import refuse_batch_learner, simulate_session
from .sequences import over_typical_range

_IDENTIFIED, _WELL_RECOVERED = 0.5, 0.8  # rank correlations of true and fitted values
_FEWEST_PER_CONDITION = 15


Truth = tuple[Setup, int, Values]  # a model, the number of a person, and their true values
Fits = dict[str, Fit | None]  # by model


@dataclass(frozen=True)
class Recovery:
    """What `recover` found.

    parameters: for each parameter, how well its fitted values follow the true ones.
    confusion: for each true model, the share of its people whom each model fitted best.
    estimates: the true and fitted value of each simulated person's parameters.
    notes: the flags that it ran with, and any failed fits.
    evidence: after population fits, each model's evidence on each true model's people.
    """

    parameters: pd.DataFrame
    confusion: pd.DataFrame
    estimates: pd.DataFrame
    notes: Sequence[str] = ()
    evidence: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def unidentified(self) -> list[str]:
        names: dict[tuple[str, str], str] = {}
        for row in self.parameters.to_dict("records"):
            if row.get("posterior_verdict", row["verdict"]) == "not identified":
                where = "" if row["condition"] == "all" else f" in the {row['condition']} condition"
                names.setdefault(
                    (row["model"], row["parameter"]), f"{row['model']}'s {row['parameter']}{where}"
                )
        return list(names.values())


def measure_recovery(
    design: Design,
    real: Sequence[Session],
    setups: Sequence[Setup],
    scored: str,
    n: int,
    seed: int,
    workers: Workers,
    *,
    confusion: bool,
    hierarchical: bool,
) -> Recovery:
    """Simulate `n` people from each setup, and fit them. An imported design cannot plan trials, so
    there the simulated people are given the trials of the `real` runs."""
    truths = [
        (setup, number, _true_values(setup, seed, number))
        for setup in setups
        for number in range(n)
    ]
    people = _simulated(design, real, truths, scored, seed, workers)
    candidates = [setups if confusion else [setup] for setup, _, _ in truths]
    fits, failures = _fitted(design, people, candidates, scored, workers)
    estimates = _estimates(truths, people, fits)
    true_models = [setup.name for setup, _, _ in truths]
    matrix = (
        _confusion(true_models, fits, setups) if confusion and len(setups) > 1 else pd.DataFrame()
    )
    recovery = Recovery(_summary(estimates, setups), matrix, estimates, failures)
    if not hierarchical:
        return recovery
    studies = [people[first : first + n] for first in range(0, len(people), n)]
    populations = [
        _populations(design, study, setups if confusion else [setup], scored, workers)
        for setup, study in zip(setups, studies, strict=True)
    ]
    return _with_populations(recovery, setups, populations)


def _populations(
    design: Design, study: Sequence[Run], setups: Sequence[Setup], scored: str, workers: Workers
) -> list[Population]:
    """Fit each setup to one true model's people, whose IDs become their numbers."""
    runs = []
    for number, run in enumerate(study):
        record = run.session.record.model_copy(update={"participant": str(number + 1)})
        runs.append(run._replace(number=number, session=replace(run.session, record=record)))
    dataset = Dataset.of(design, [run.session for run in runs])
    return [population_of(dataset, runs, setup, scored, (), workers) for setup in setups]


def _with_populations(
    recovery: Recovery, setups: Sequence[Setup], populations: Sequence[Sequence[Population]]
) -> Recovery:
    tables, rows = [], []
    for true, fitted in zip(setups, populations, strict=True):
        table = with_evidence(pd.DataFrame({"model": [fit.setup.name for fit in fitted]}), fitted)
        table.insert(0, "true_model", true.name)
        tables.append(
            table.assign(behind_the_best=table["log_evidence"].max() - table["log_evidence"])
        )
        rows += [row for fit in fitted if fit.setup is true for row in fit.posteriors()]
    recovery = replace(recovery, evidence=pd.concat(tables, ignore_index=True))
    if not rows or recovery.estimates.empty:
        return recovery
    posteriors = (
        pd.DataFrame(rows).rename(columns={"participant": "person"}).astype({"person": int})
    )
    estimates = recovery.estimates.merge(
        posteriors, on=["model", "person", "parameter"], how="left"
    )
    names = {"posterior": "estimate", "posterior_low": "low", "posterior_high": "high"}
    summary = _summary(estimates.drop(columns=list(names.values())).rename(columns=names), setups)
    keys = ["model", "parameter", "condition"]
    summary = summary.drop(columns="n").set_index(keys).add_prefix("posterior_").reset_index()
    return replace(
        recovery,
        parameters=recovery.parameters.merge(summary, on=keys, how="left"),
        estimates=estimates,
    )


def _true_values(setup: Setup, seed: int, number: int) -> dict[str, float]:
    rng = random_stream(seed, "truth", setup.model_name, number)
    return {p.name: float(over_typical_range(p).from_unit(rng.random())) for p in setup.free}


def _answered_anew(setup: Setup, run: Run, seed: int) -> Responses:
    """The run's own trials, with the model's responses in place of those that it has."""
    learnt = setup.as_one_person().learnt(run.trials, run.responses.probes, seed)
    return run.responses.redrawn(learnt, setup.values, random_stream(seed, "responses"))


def _simulated_run(
    design: Design, setup: Setup, name: str, condition: Condition, place: int, seed: int
) -> Session:
    """If a session has several problems, only this condition's is kept for fitting."""
    slot = Slot(condition={factor: condition[factor] for factor in design.between}, place=place)
    runs = simulate_session(design, setup, name, slot, seed).runs()
    return next(run for run in runs if run.condition == condition)


def _simulated(
    design: Design,
    real: Sequence[Session],
    truths: Sequence[Truth],
    scored: str,
    seed: int,
    workers: Workers,
) -> list[Run]:
    """Where more than choices is fitted, all the responses come from the response models."""
    kinds, conditions = truths[0][0].responses, design.conditions
    people = [(setup.at(truth), f"{setup.model_name} {number}") for setup, number, truth in truths]
    if real:
        by_condition = [[run for run in real if run.condition == cell] for cell in conditions]
        in_turn = [run for runs in itertools.zip_longest(*by_condition) for run in runs if run]
        sessions = [in_turn[number % len(in_turn)] for _, number, _ in truths]
    else:
        tasks = []
        for (setup, name), (_, number, _) in zip(people, truths, strict=True):
            refuse_batch_learner(setup, design)
            place, cell = divmod(number, len(conditions))
            who = setup.for_choices(), name, conditions[cell], place
            tasks.append(Task(_simulated_run, design, *who, seed))
        sessions = [done.required() for done in workers.run(tasks, "Simulating", cached=False)]
    runs = encoded(design, sessions, kinds)
    check_responses(runs, scored, kinds)
    if not (real or kinds):
        return runs
    anew = [
        Task(_answered_anew, setup, run, derive_seed(seed, name))
        for (setup, name), run in zip(people, runs, strict=True)
    ]
    outcomes = workers.run(anew, "Simulating", cached=False)
    return [run._replace(responses=new.required()) for run, new in zip(runs, outcomes, strict=True)]


def _fitted(
    design: Design,
    people: Sequence[Run],
    candidates: Sequence[Sequence[Setup]],
    scored: str,
    workers: Workers,
) -> tuple[list[Fits], list[str]]:
    """Each person's fits, and a note if any failed."""
    tasks = [
        fit_task(design, setup, person, scored, FitOptions.starts, hold_out=False)
        for person, setups in zip(people, candidates, strict=True)
        for setup in setups
    ]
    outcomes = workers.run(tasks, "Fitting simulated people")
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    if len(failures) == len(outcomes):
        raise SortalError(f"Every fit failed. The first: {failures[0]}")
    notes = []
    if failures:
        notes.append(
            f"{len(failures)} of {len(outcomes)} fits failed, and are left out. The first: "
            f"{failures[0]}"
        )
    in_order = iter(outcomes)
    return [{setup.name: next(in_order).result for setup in setups} for setups in candidates], notes


def _estimates(
    truths: Sequence[Truth], people: Sequence[Run], fits: Sequence[Fits]
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model": setup.name,
            "person": number + 1,
            "condition": condition_name(person.session.condition),
        }
        | {"parameter": parameter.name, "log": parameter.log, "true": truth[parameter.name]}
        | {"estimate": estimate["value"], "low": estimate["low"], "high": estimate["high"]}
        | {"meaning": gist(parameter.description)}
        for (setup, number, truth), person, by_model in zip(truths, people, fits, strict=True)
        for parameter in setup.free
        if (fit := by_model[setup.name]) and (estimate := fit["estimates"][parameter.name])
    )


def _summary(estimates: pd.DataFrame, setups: Sequence[Setup]) -> pd.DataFrame:
    rows = []
    by_parameter = estimates.groupby(["model", "parameter"], sort=False) if len(estimates) else ()
    for (model, parameter), everyone in by_parameter:
        groups = [
            (name, people)
            for name, people in everyone.groupby("condition")
            if _FEWEST_PER_CONDITION <= len(people) < len(everyone)
        ]
        for condition, people in [("all", everyone), *groups]:
            key = {"model": model, "parameter": parameter, "condition": condition}
            rows.append(key | _agreement(people))
    fitted = {row["model"] for row in rows}
    rows += [
        {"model": setup.name, "parameter": parameter.name, "condition": "all", "n": 0}
        | {"rank_correlation": np.nan, "coverage": np.nan, "verdict": "not identified"}
        for setup in setups
        if setup.name not in fitted
        for parameter in setup.free
    ]
    return pd.DataFrame(rows)


def _agreement(people: pd.DataFrame) -> dict[str, object]:
    true, estimate = people["true"], people["estimate"]
    varies = min(true.nunique(), estimate.nunique()) > 1
    correlation = float(np.corrcoef(true.rank(), estimate.rank())[0, 1]) if varies else 0.0
    correlation = round(correlation, 12)  # or one of exactly .5 may fall short of .5
    verdict = "rough" if correlation >= _IDENTIFIED else "not identified"
    return {
        "n": len(people),
        "rank_correlation": correlation,
        "coverage": true.between(people["low"], people["high"]).mean(),
        "verdict": "good" if correlation >= _WELL_RECOVERED else verdict,
    }


def _confusion(
    true_models: Sequence[str], fits: Sequence[Fits], setups: Sequence[Setup]
) -> pd.DataFrame:
    names = [setup.name for setup in setups]

    def bic_of(setup: Setup, fit: Fit | None) -> float:
        if fit is None:
            return np.nan
        return information_criteria(fit["log_likelihood"], setup.n_free, fit["n_trials"])[1]

    bic = pd.DataFrame(
        [[bic_of(setup, by_model[setup.name]) for setup in setups] for by_model in fits],
        index=pd.Index(true_models, name="true_model"),
        columns=names,
    ).dropna()
    best = bic.le(bic.min(axis=1) + 1e-6, axis=0)
    shares = best.div(best.sum(axis=1), axis=0).groupby(level=0, sort=False).mean()
    return shares.rename(columns=free_names(["true_model"], names, "confusion.csv")).reset_index()
