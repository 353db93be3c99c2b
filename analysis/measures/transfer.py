"""Transfer: what the batch RMC learns from the stimuli alone, and how like it each person is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.compiled import Floats
from ...modeling.parallel.tasks import Outcome, Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import Transfer, learn_transfer
from ...modeling.setups import Setup
from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.seeds import model_seed
from ...study.storage.session import Session
from ...study.trial import CATEGORY
from ..runs import Run
from .scores import Row

FEWEST_FOR_R2 = 3  # items: any two lie on a line
LEAST_SPREAD = 0.005  # of probabilities: less may be a sampler's noise alone


def transfer_r2(run: Session, predictions: Floats, labels: Sequence[str]) -> float | None:
    """The squared correlation of predicted and observed proportions, over distinct transfer items.

    Undefined if either does not vary. With more than two labels, they are pooled after centring.
    """
    by_item: dict[object, list[int]] = {}
    for row in run.transfer_rows:
        if run.responses[row].value:
            trial = run.trials[row]
            by_item.setdefault((*trial.features.values(), trial.context), []).append(row)
    if len(by_item) < FEWEST_FOR_R2:
        return None
    chosen = np.array(run.choices)[:, None] == np.array(labels)
    observed = np.array([chosen[rows].mean(axis=0) for rows in by_item.values()])
    predicted = np.array([predictions[rows].mean(axis=0) for rows in by_item.values()])
    observed, predicted = observed - observed.mean(axis=0), predicted - predicted.mean(axis=0)
    if min(np.abs(observed).max(), np.abs(predicted).max()) < LEAST_SPREAD:
        return None
    return float((observed * predicted).sum() ** 2 / (observed**2).sum() / (predicted**2).sum())


def learn_transfers(
    design: Design, runs: Sequence[Run], setup: Setup, workers: Workers
) -> dict[int, Outcome[Transfer]]:
    """By run, for those with transfer trials."""
    tested = [run for run in runs if run.session.transfer_rows]
    tasks = [Task(learn_transfer, setup, run.trials, model_seed(design.seed)) for run in tested]
    outcomes = workers.run(tasks, f"Sampling {setup.name}")
    return {run.number: outcome for run, outcome in zip(tested, outcomes, strict=True)}


def transfer_columns(
    run: Session, setup: Setup, outcome: Outcome[Transfer], labels: Sequence[str]
) -> Row:
    if outcome.result is None:
        return {"note": outcome.failure}
    return {
        "transfer_model": setup.name,
        "transfer_r2": transfer_r2(run, np.array(outcome.result["predictions"]), labels),
        **{f"model_{name}": value for name, value in outcome.result["posterior"].items()},
        "note": " ".join(outcome.warnings),
    }


def response_shares(
    dataset: Dataset, phases: Sequence[str], label: str | None
) -> tuple["pd.Series[float]", pd.DataFrame]:
    """Each run's share of one label's responses in each cell of the test's factors, and the cells'
    levels. Both are indexed by run. With no label, it is the share of right answers."""
    design = dataset.design
    factors = [*design.analysis.transfer_by, *(["context"] if len(design.contexts) > 1 else [])]
    answers: dict[tuple[int, tuple[Any, ...]], list[bool]] = {}
    for number, run in enumerate(dataset.runs):
        for trial, choice in zip(run.trials, run.choices, strict=True):
            if trial.phase in phases and trial.asked == CATEGORY and (label or trial.answer):
                facts = trial.features | trial.tags | {"context": trial.context}
                if all(cell := tuple(facts.get(name) for name in factors)):
                    answers.setdefault((number, cell), []).extend(
                        [choice == (label or trial.answer)] if choice or not label else []
                    )
    index = [number for number, _ in answers]
    shares = [sum(each) / len(each) if each else np.nan for each in answers.values()]
    levels = pd.DataFrame([cell for _, cell in answers], index, factors)
    listed_first = [item.features | item.tags for item in design.items.rows] if design.items else []
    for name in factors:
        known = (
            design.contexts if name == "context" else [str(item.get(name)) for item in listed_first]
        )
        order = list(dict.fromkeys([*known, *sorted(set(levels[name]))]))
        levels[name] = pd.Categorical(levels[name], order)
    return pd.Series(shares, index, dtype=float, name="response"), levels


def cells_mix_categories(dataset: Dataset, phases: Sequence[str]) -> bool:
    """Whether a kind of test item, such as "new", comes from several categories. The share of one
    label then says little, and accuracy says more."""
    answers: dict[tuple[object, ...], set[str]] = {}
    names = dataset.design.analysis.transfer_by
    for run in dataset.runs if names else ():
        for trial in run.trials:
            if trial.phase in phases and trial.asked == CATEGORY and trial.answer:
                cell = (*run.condition.values(), *map((trial.features | trial.tags).get, names))
                answers.setdefault(cell, set()).add(trial.answer)
    return any(len(each) > 1 for each in answers.values())
