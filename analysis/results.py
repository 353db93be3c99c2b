"""An analysis as the tables that are published, where the user's columns meet ours."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ..study.answers import answer_columns
from ..study.dataset import Dataset
from ..study.errors import counted
from ..study.tables.names import beside
from .data.scores import conditions_of
from .fitting.observer import efficiency_rows
from .fitting.populations import POPULATION_COLUMNS
from .fitting.predictions import ByRun, prediction_table
from .fitting.verdict import underdetermined
from .pipeline import Analysis
from .saving import Files, table_file

logger = logging.getLogger("sortal")

TABLES = (
    "participants",
    "fits",
    "parameters",
    "comparison",
    "predictions",
    "transfer",
    "population",
    "pooled",
    "stretches",
    "strategies",
)


@dataclass(frozen=True)
class Results:
    """In a study's results folder, each table is a CSV file of its name."""

    participants: pd.DataFrame
    fits: pd.DataFrame
    parameters: pd.DataFrame
    comparison: pd.DataFrame
    predictions: pd.DataFrame
    transfer: pd.DataFrame
    population: pd.DataFrame
    pooled: pd.DataFrame
    stretches: pd.DataFrame
    strategies: pd.DataFrame
    analysis: Analysis = field(repr=False)


def published(analysis: Analysis) -> Results:
    """Warns of whatever is flagged in the tables."""
    dataset, model = analysis.dataset, analysis.plan.transfer_model
    people, design = conditions_of(dataset), dataset.design
    problem = design.repeated
    answers = pd.DataFrame(answer_columns(dataset.questions, dataset.runs))
    results = Results(
        _joined(people.join(answers), _participants(analysis), "participants.csv"),
        _joined(people[problem], analysis.fits, "fits.csv", first=False),
        _joined(
            people[["participant", *problem, *design.between]], analysis.estimates, "parameters.csv"
        ),
        analysis.comparison,
        _predictions(dataset, analysis.predictions),
        _predictions(dataset, {model.name: analysis.transfer_predictions} if model else {}),
        _population(analysis),
        analysis.pooled,
        _joined(people, analysis.stretches, "stretches.csv"),
        _joined(people, analysis.strategies.classes, "strategies.csv"),
        analysis,
    )
    _warn_of_flags(results)
    return results


def _joined(
    theirs: pd.DataFrame, ours: pd.DataFrame, where: str, *, first: bool = True
) -> pd.DataFrame:
    if ours.empty:
        return ours
    theirs = theirs.rename(columns=beside(list(ours.columns), theirs.columns, where)).loc[
        ours.index
    ]
    parts = [part.reset_index(drop=True) for part in (theirs, ours)]
    return pd.concat(parts if first else parts[::-1], axis=1)


def _participants(analysis: Analysis) -> pd.DataFrame:
    scores, efficiency = analysis.scores, analysis.efficiency
    first, *later = efficiency.items() or [("", efficiency_rows({}, len(scores)))]
    learning = first[1].assign(status=first[1]["status"].astype(object).fillna(scores["status"]))
    observer = pd.DataFrame(index=scores.index)
    if analysis.plan.observer:
        observer["observer"] = analysis.plan.observer.name
    # Each part, and the suffix of its columns if a phase's name goes there.
    parts = [
        (learning, ""),
        *((table, f"_{phase}") for phase, table in later),
        (scores[["n_trials", "n_misses", "accuracy"]], ""),
        *(
            (column.to_frame("accuracy"), f"_{phase}")
            for phase, column in analysis.accuracy.items()
        ),
        (scores.loc[:, "median_rt":], ""),
        (observer, ""),
        (analysis.errors, ""),
        (analysis.context_effects, ""),
        (analysis.transfer, ""),
        (analysis.gamma, ""),
    ]
    fixed = {name for table, suffix in parts if not suffix for name in table.columns}
    columns: dict[str, pd.Series[Any]] = {}
    notes = []
    for table, suffix in parts:
        for name, column in table.items():
            if name == "note":
                notes.append(column.astype(object).fillna(""))
            elif suffix:
                (own,) = beside(
                    {*fixed, *columns}, [f"{name}{suffix}"], "participants.csv"
                ).values()
                columns[own] = column
            else:
                columns[str(name)] = column
    note = [" ".join(dict.fromkeys(filter(None, each))) for each in zip(*notes, strict=True)]
    return pd.DataFrame(columns).assign(note=note)


def _population(analysis: Analysis) -> pd.DataFrame:
    """The comparison of conditions on γ is there too, unless the user fitted that population."""
    fitted = {each.setup.name: each for each in analysis.populations}
    if own := analysis.gamma_population:
        fitted.setdefault(own.setup.name, own)
    return pd.DataFrame(
        [row for each in fitted.values() for row in each.terms()], columns=POPULATION_COLUMNS
    )


def _predictions(dataset: Dataset, models: Mapping[str, ByRun]) -> pd.DataFrame:
    tables = []
    for name, predictions in models.items():
        table = prediction_table(dataset, predictions).dropna()
        table.insert(2, "model", name)
        tables.append(table)
    filled = [table for table in tables if len(table)] or tables
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()


def _warn_of_flags(results: Results) -> None:
    failed = results.fits["log_likelihood"].isna()
    if failed.any():
        logger.warning(
            f"{counted(int(failed.sum()), 'fit')} failed; fits.csv says why for each. The first: "
            f"{results.fits.loc[failed, 'note'].iloc[0].removeprefix('Failed: ')}"
        )
    if unsettled := int((~results.fits["converged"] & ~failed).sum()):
        logger.warning(f"{counted(unsettled, 'fit')} did not converge; see fits.csv.")
    analysis = results.analysis
    if not analysis.populations and (warning := underdetermined(analysis.fits)):
        logger.warning(warning)
    for population in filter(None, [*analysis.populations, analysis.gamma_population]):
        if population.doubts:
            logger.warning(
                f"The population fit of {population.setup.name} is in doubt. "
                f"{' '.join(population.doubts)}"
            )
    for note in dict.fromkeys(filter(None, results.participants["note"])):
        logger.warning(f"participants.csv has a note: {note}")


def result_files(results: Results, folder: Path) -> Files:
    simulated = results.analysis.dataset.simulated
    return {
        folder / f"{name}.csv": table_file(getattr(results, name), simulated=simulated)
        for name in TABLES
    }
