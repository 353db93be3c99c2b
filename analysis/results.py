"""An analysis as the tables that are published, where the user's columns meet ours."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import pandas as pd

from ..study.answers import answer_columns
from ..study.dataset import Dataset
from ..study.errors import counted
from ..study.tables.table import free_names
from .data.items import Predictions
from .data.scores import Row, conditions_of
from .fitting.fairness import NO_CHOICES, asks_no_category, held_at_chance, stretch_warning
from .fitting.populations import POPULATION_COLUMNS, Population
from .fitting.predictions import prediction_table, with_columns
from .fitting.verdict import MORE_TRIALS, Verdict, underdetermined
from .pipeline import TOPICS
from .saving import Files, table_file
from .topics import context_specificity, model_fits, strategies, transfer
from .topics.base import Analysis

logger = logging.getLogger("sortal")

# The columns of participants.csv begin with these topics'. The others' follow in their order.
_FIRST_COLUMNS = ("criterion", "learning", "error_efficiency")


@dataclass(frozen=True)
class Results:
    """What `fit` returns. In a study's results folder, each table is a CSV file of its name."""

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

    @property
    def verdict(self) -> Verdict:
        return self.analysis.measured(model_fits.measure).verdict


def published(analysis: Analysis) -> Results:
    """Warns of whatever is flagged in the tables."""
    dataset, design, model = analysis.dataset, analysis.dataset.design, analysis.plan.transfer_model
    people, fitted = conditions_of(dataset), analysis.measured(model_fits.measure)
    answers = pd.DataFrame(answer_columns(dataset.questions, dataset.runs))
    between = people[["participant", *design.repeated, *design.between]]
    gamma = analysis.measured(context_specificity.measure).population
    populations = [*fitted.populations, *filter(None, [gamma])]
    unfitted = {model.name: analysis.measured(transfer.measure).predictions} if model else {}
    results = Results(
        _joined(people.join(answers), _participants(analysis), "participants.csv"),
        _joined(people[design.repeated], fitted.fits, "fits.csv", first=False),
        _joined(between, fitted.estimates, "parameters.csv"),
        fitted.comparison,
        _predictions(dataset, fitted.predictions, fitted.expected),
        _predictions(dataset, unfitted),
        _population(populations),
        fitted.pooled,
        _joined(people, fitted.stretches, "stretches.csv"),
        _joined(people, analysis.measured(strategies.measure).classes.copy(), "strategies.csv"),
        analysis,
    )
    _warn_of_flags(results, populations)
    return results


def _joined(
    theirs: pd.DataFrame, ours: pd.DataFrame, where: str, *, first: bool = True
) -> pd.DataFrame:
    if ours.empty:
        return ours
    names = free_names(list(ours.columns), theirs.columns, where)
    theirs = theirs.rename(columns=names).loc[ours.index]
    parts = [part.reset_index(drop=True) for part in (theirs, ours)]
    return pd.concat(parts if first else parts[::-1], axis=1)


def _participants(analysis: Analysis) -> pd.DataFrame:
    """Each topic's columns, and then all their notes as one."""
    topics = (TOPICS[name] for name in dict.fromkeys([*_FIRST_COLUMNS, *TOPICS]))
    parts = [part for topic in topics for part in topic.columns(analysis)]
    fixed = {name for table, suffix in parts if not suffix for name in table.columns}
    columns: dict[str, pd.Series[Any]] = {}
    notes = []
    for table, suffix in parts:
        for name, column in table.items():
            if name == "note":
                notes.append(column.astype(object).fillna(""))
            elif suffix:
                (title,) = free_names(
                    {*fixed, *columns}, [f"{name}{suffix}"], "participants.csv"
                ).values()
                columns[title] = column
            else:
                columns[str(name)] = column
    note = [" ".join(dict.fromkeys(filter(None, of_run))) for of_run in zip(*notes, strict=True)]
    return pd.DataFrame(columns).assign(note=note)


def _population(populations: Sequence[Population]) -> pd.DataFrame:
    """Of two fits of one model the first is kept, which is the one that the user asked for."""
    terms: dict[str, list[Row]] = {}
    for population in populations:
        terms.setdefault(population.setup.name, population.terms())
    return pd.DataFrame(
        [row for rows in terms.values() for row in rows], columns=POPULATION_COLUMNS
    )


def _predictions(
    dataset: Dataset,
    models: Mapping[str, Predictions],
    expected: Mapping[str, Sequence[Mapping[str, list[float]]]] = {},
) -> pd.DataFrame:
    tables = []
    for name, predictions in models.items():
        choices = prediction_table(dataset, predictions)
        table = with_columns(choices, expected.get(name, ())).dropna(subset=choices.columns)
        table.insert(2, "model", name)
        tables.append(table)
    filled = [table for table in tables if len(table)] or tables
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()


def _warn_of_flags(results: Results, populations: Sequence[Population]) -> None:
    analysis, fits = results.analysis, results.analysis.measured(model_fits.measure).fits
    if asks_no_category(analysis.dataset) and fits.empty:
        logger.warning(f"No model was fitted: {NO_CHOICES}.")
    failed = fits["log_likelihood"].isna()
    if failed.any():
        logger.warning(
            f"{counted(int(failed.sum()), 'fit')} failed; fits.csv says why for each. The first: "
            f"{fits.loc[failed, 'note'].iloc[0].removeprefix('Failed: ')}"
        )
    if unsettled := int((fits["converged"].eq(False) & ~failed).sum()):
        logger.warning(f"{counted(unsettled, 'fit')} did not converge; see fits.csv.")
    # The verdict is printed too, and may have given either of these.
    if (
        not analysis.plan.options.hierarchical
        and (few := underdetermined(fits)) not in results.verdict.text
    ):
        logger.warning(f"{few} {MORE_TRIALS}")
    models = [*analysis.plan.setups, *filter(None, [analysis.plan.observer])]
    if (at_chance := held_at_chance(models, analysis.runs)) not in results.verdict.text:
        logger.warning(at_chance)
    if stretched := stretch_warning(analysis.runs):
        logger.warning(stretched)
    for doubt in dict.fromkeys(filter(None, (population.doubt for population in populations))):
        logger.warning(doubt)
    for note in dict.fromkeys(filter(None, results.participants["note"])):
        logger.warning(f"participants.csv has a note: {note}")


def result_files(results: Results, folder: Path) -> Files:
    simulated = results.analysis.dataset.simulated
    names = (table.name for table in fields(results) if table.name != "analysis")
    return {
        folder / f"{name}.csv": table_file(getattr(results, name), simulated=simulated)
        for name in names
    }
