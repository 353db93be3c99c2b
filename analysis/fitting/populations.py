"""A population fit as tables: its medians, spreads and effects, and each person's posterior."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from ...modeling.compiled import Floats
from ...modeling.estimation.population.fitting import (
    FEWEST_DRAWS,
    FEWEST_STATES,
    PopulationFit,
    fit_population,
)
from ...modeling.model import Parameter
from ...modeling.parallel.tasks import Outcome
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup
from ...study.covariates import COVARIATES_FILE, person_values
from ...study.dataset import Dataset
from ...study.errors import SortalError, listed
from ...study.seeds import model_seed
from ..data.scores import Row
from ..statistics.contrasts import holm
from ..statistics.predictors import Predictor, as_predictor
from .names import model_title
from .runs import Run, answers_by_person

_MOST_EFFECTS = 20
_FEWEST_PEOPLE = 5
ESTIMATE_COLUMNS = ("model", "parameter", "estimate", "low", "high", "at_bound")
POPULATION_COLUMNS = ("model", "parameter", "term", "estimate", "low", "high", "scale")


class PopulationTables(NamedTuple):
    setup: Setup
    n_people: int
    doubt: str
    terms: pd.DataFrame
    levels: pd.DataFrame
    tests: pd.DataFrame


@dataclass(frozen=True)
class Population:
    setup: Setup
    people: list[str]
    predictors: list[Predictor]
    outcome: Outcome[PopulationFit]

    @property
    def doubts(self) -> list[str]:
        """Why it should not be trusted, if there is a reason."""
        fit = self.outcome.result
        if fit is None:
            return [f"It failed: {self.outcome.failure}"]
        doubts = list(self.outcome.warnings)
        if len(self.people) < _FEWEST_PEOPLE:
            doubts.append(f"With under {_FEWEST_PEOPLE} people, it mostly repeats its prior.")
        if fit["effective_states"] < FEWEST_STATES:
            doubts.append(
                f"Its intervals rest on only {fit['effective_states']:.0f} effective draws."
            )
        if rough := sum(person["effective_draws"] < FEWEST_DRAWS for person in fit["people"]):
            doubts.append(
                f"For {rough} of {len(self.people)} people it has under {FEWEST_DRAWS} effective "
                "draws, so its evidence may be too low."
            )
        return doubts

    @property
    def doubt(self) -> str:
        """The doubts as a warning, or nothing."""
        opening = f"The population fit of {model_title(self.setup.name)} is in doubt."
        return " ".join([opening, *self.doubts]) if self.doubts else ""

    def tables(self, only: str = "") -> PopulationTables:
        """For all parameters, or `only` one. Holm's correction is over the tests that are kept."""
        terms, levels, tests = (
            pd.DataFrame([row for row in rows if only in ("", row["parameter"])])
            for rows in (self.terms(), self._medians_by_level(), self.tests())
        )
        if len(tests):
            tests["p_holm"] = holm(tests["p"].tolist())
        return PopulationTables(self.setup, len(self.people), self.doubt, terms, levels, tests)

    def terms(self) -> list[Row]:
        """The rows of population.csv."""
        fit, rows = self.outcome.result, []
        for axis, parameter in enumerate(self.setup.free if fit else ()):
            assert fit is not None
            terms = (
                _counts(parameter, fit, axis)
                if parameter.integer
                else self._summaries(parameter, fit, axis)
            )
            rows += [{"model": self.setup.name, "parameter": parameter.name} | row for row in terms]
        return rows

    def _summaries(self, parameter: Parameter, fit: PopulationFit, axis: int) -> Iterator[Row]:
        scale = "log10" if parameter.log else "linear"
        centre = np.array(fit["coefficients"])[:, 0, axis]
        spread = np.array(fit["spreads"])[:, axis]

        def apart(lower: Floats, upper: Floats) -> Floats:
            first, second = (parameter.from_units(ndtr(probit)) for probit in (lower, upper))
            return np.log10(second / first) if parameter.log else second - first

        yield _summary("median", parameter.from_units(ndtr(centre)), "linear")
        yield _summary("sd", apart(centre - spread, centre + spread) / 2, scale)
        for predictor, effects in self._effects(axis):
            for term, before, after in predictor.contrasts():
                yield _summary(
                    term, apart(centre + effects @ before, centre + effects @ after), scale
                )

    def _effects(self, axis: int) -> Iterator[tuple[Predictor, Floats]]:
        """Each predictor's coefficients, as (draws, columns)."""
        coefficients, start = np.array(self.outcome.required()["coefficients"])[:, :, axis], 1
        for predictor in self.predictors:
            end = start + predictor.columns.shape[1]
            yield predictor, coefficients[:, start:end]
            start = end

    def _medians_by_level(self) -> list[Row]:
        rows = []
        for axis, parameter in self._with_effects():
            centre = np.array(self.outcome.required()["coefficients"])[:, 0, axis]
            for predictor, effects in self._effects(axis):
                for level, code in predictor.codes.items() if predictor.is_factor else ():
                    medians = parameter.from_units(ndtr(centre + effects @ code))
                    found = _summary(f"{predictor.name}: {level}", medians, "linear")
                    rows.append({"parameter": parameter.name} | found)
        return rows

    def tests(self) -> list[Row]:
        """For each parameter and predictor, a Wald test of no effect, from the posterior."""
        rows = []
        for axis, parameter in self._with_effects():
            for predictor, effects in self._effects(axis):
                mean, df = effects.mean(axis=0), effects.shape[1]
                chi2 = float(mean @ np.linalg.pinv(np.atleast_2d(np.cov(effects.T))) @ mean)
                rows.append(
                    {"parameter": parameter.name, "effect": predictor.name}
                    | {"df": df, "chi2": chi2, "p": float(chdtrc(df, chi2))}
                )
        return rows

    def _with_effects(self) -> list[tuple[int, Parameter]]:
        free = self.setup.free if self.outcome.result else ()
        return [(axis, parameter) for axis, parameter in enumerate(free) if not parameter.integer]

    def posteriors(self) -> Iterator[Row]:
        fit = self.outcome.result
        for participant, person in zip(self.people, fit["people"] if fit else (), strict=False):
            for parameter, *found in zip(
                self.setup.free, person["median"], person["low"], person["high"], strict=True
            ):
                names = ("posterior", "posterior_low", "posterior_high")
                yield {
                    "participant": participant,
                    "model": self.setup.name,
                    "parameter": parameter.name,
                } | dict(zip(names, found, strict=True))


def _summary(term: str, draws: Floats, scale: str) -> Row:
    estimate, low, high = np.quantile(draws, [0.5, 0.025, 0.975]).tolist()
    return {"term": term, "estimate": estimate, "low": low, "high": high, "scale": scale}


def _counts(parameter: Parameter, fit: PopulationFit, axis: int) -> Iterator[Row]:
    likeliest = Counter(person["median"][axis] for person in fit["people"])
    for value, count in sorted(likeliest.items()):
        yield {
            "term": f"people with {value_name(parameter, value)}",
            "estimate": count,
            "scale": "count",
        }


def value_name(parameter: Parameter, value: float) -> str:
    return (
        parameter.choices[int(value - parameter.search[0])] if parameter.choices else f"{value:g}"
    )


def predictors_of(dataset: Dataset, people: Sequence[str], by: Sequence[str]) -> list[Predictor]:
    predictors = []
    for name in dict.fromkeys(by):
        values = person_values(dataset, name)
        order = dataset.design.factors.get(name, ())
        predictors.append(as_predictor(name, [values[who] for who in people], order))
    columns = _columns(predictors, len(people))
    if columns.shape[1] > _MOST_EFFECTS:
        raise SortalError(
            f"{listed(by)} would need {columns.shape[1]} effects on each parameter, and the limit "
            f"is {_MOST_EFFECTS}. Name fewer, or give a number such as age in {COVARIATES_FILE}."
        )
    if predictors and np.linalg.matrix_rank(columns - columns.mean(axis=0)) < columns.shape[1]:
        raise SortalError(
            f"{listed(by)} cannot be told apart in these people. Leave one out of --by."
        )
    return predictors


def _columns(predictors: Sequence[Predictor], n_people: int) -> Floats:
    return np.hstack([np.empty((n_people, 0)), *(predictor.columns for predictor in predictors)])


def population_of(
    dataset: Dataset,
    runs: Sequence[Run],
    setup: Setup,
    scored: str,
    by: Sequence[str],
    workers: Workers,
) -> Population:
    people = answers_by_person(runs, scored, setup.responses)
    try:
        if not people:
            raise SortalError("Nobody has a response to fit.")
        predictors = predictors_of(dataset, list(people), by)
    except SortalError as error:
        return Population(setup, [], [], Outcome(None, str(error)))
    columns, seed = _columns(predictors, len(people)), model_seed(dataset.design.seed)
    outcome = workers.lead(fit_population, setup, list(people.values()), columns, seed)
    return Population(setup, list(people), predictors, outcome)


def with_evidence(comparison: pd.DataFrame, populations: Sequence[Population]) -> pd.DataFrame:
    """The comparison, with the highest evidence first."""
    if not populations:
        return comparison
    evidence = pd.DataFrame(
        {
            "model": population.setup.name,
            "log_evidence": fit["log_evidence"] if (fit := population.outcome.result) else math.nan,
            "log_evidence_error": fit["mc_error"] if fit else math.nan,
            "note": " ".join(population.doubts),
        }
        for population in populations
    )
    joined = comparison.merge(evidence, on="model", how="right")
    return joined.sort_values("log_evidence", ascending=False, ignore_index=True, kind="stable")


def with_posteriors(
    estimates: pd.DataFrame, dataset: Dataset, populations: Sequence[Population]
) -> pd.DataFrame:
    """A row for each run and parameter, also where the person's own fit failed."""
    runs_of: dict[str, list[int]] = {}
    for number, run in enumerate(dataset.runs):
        runs_of.setdefault(run.participant, []).append(number)
    rows = [
        row | {"run": number}
        for population in populations
        for row in population.posteriors()
        for number in runs_of[row["participant"]]
    ]
    if not rows:
        return estimates
    keys = ["run", "model", "parameter"]
    fitted = estimates.reindex(columns=list(dict.fromkeys([*ESTIMATE_COLUMNS, *estimates.columns])))
    fitted = (
        fitted.rename_axis("run").reset_index().astype({"run": int, "model": str, "parameter": str})
    )
    posteriors = pd.DataFrame(rows).drop(columns="participant")
    in_order = pd.concat([fitted[keys], posteriors[keys]]).drop_duplicates()
    joined = in_order.merge(fitted, on=keys, how="left").merge(posteriors, on=keys, how="left")
    return joined.set_index("run").rename_axis(None)
