"""Posterior predictive checks: people's responses, beside simulations from their own fits."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....modeling.compiled import Floats
from ....modeling.trials import indices_of
from ....study.dataset import Dataset
from ....study.design.values import EVERYONE
from ....study.seeds import random_stream
from ....study.tables.table import free_names, natural_order
from ....study.trial import CATEGORY, Trial
from ...data.blocks import Blocks, blocks_of
from ...data.items import Predictions, informative, item_name, naming_columns, transfer_responses
from ...data.scores import ByCondition, mean_over_people, rows_by_condition, stacked
from ...data.trials import TrialTable
from ..shared.course import curves_of

N_SIMULATIONS = 200

Models = Mapping[str, Predictions]


class Check(NamedTuple):
    """One condition's `mean` responses, and each model's with the middle 95% of its simulations."""

    n_people: int
    observed: pd.DataFrame
    models: dict[str, pd.DataFrame]


class FittedCurves(NamedTuple):
    blocks: Blocks
    chance: float
    conditions: dict[str, Check]


def _band(simulations: Floats, means: object, index: "pd.Index[int]") -> pd.DataFrame:
    low, high = np.quantile(simulations, [0.025, 0.975], axis=0)
    return pd.DataFrame({"mean": means, "low": low, "high": high}, index)


def fitted_curves(trials: TrialTable, phase: str, models: Models) -> FittedCurves | None:
    """The learning curves of the runs that every model predicts, and that only classified."""
    dataset, frame = trials.dataset, trials.frame
    scored = trials.among([phase]) & trials.accuracy.notna()
    inferring = set(frame["run"][scored & (frame["asked"] != CATEGORY)])
    fitted = set.intersection(*map(set, models.values())) - inferring
    if not (scored := scored & frame["run"].isin(fitted)).any():
        return None
    blocks = blocks_of(trials, phase, is_accuracy=True).whole_phase
    scored &= blocks.of(trials).notna()
    curves = curves_of(dataset, blocks.accuracy(trials, scored))
    runs = frame["run"][scored].unique()
    groups = rows_by_condition(dataset, pd.DataFrame({"row": range(len(runs))}, runs))
    groups.setdefault(EVERYONE, pd.concat(groups.values()))
    checks = {name: Check(len(groups[name]), curve[["mean"]], {}) for name, curve in curves.items()}
    for model, predictions in models.items():
        _, accuracy = blocks.means(trials, scored, _simulated_answers(trials, scored, predictions))
        for name, check in checks.items():
            shown = accuracy[:, groups[name]["row"]][..., check.observed.index - 1]
            means = np.nanmean(shown, axis=1)
            check.models[model] = _band(means, means.mean(axis=0), check.observed.index)
    return FittedCurves(blocks, float(trials.chance[scored].mean()), checks) if checks else None


def _simulated_answers(
    trials: TrialTable, scored: "pd.Series[bool]", predictions: Predictions
) -> Floats:
    """Whether each answer was right, as (simulations, scored trials). A run's draws follow from its
    responses, so that new IDs change nothing."""
    dataset, design, drawn = trials.dataset, trials.dataset.design, []
    rows = trials.frame.assign(row=trials.frame.groupby("run").cumcount())[scored]
    for _, of_run in rows.groupby("run"):
        number, answers = of_run["run"].iloc[0], indices_of(list(of_run["answer"]), design.labels)
        run, p_right = dataset.runs[number], predictions[number][of_run["row"], answers]
        rng = random_stream(design.seed, "overlay", *(response.value for response in run.responses))
        drawn.append(rng.random((N_SIMULATIONS, len(of_run))) < np.nan_to_num(p_right))
    return np.hstack(drawn)


def names_mix_answers(trials: TrialTable) -> bool:
    design = trials.dataset.design
    by = [trials.column(name) for name in design.analysis.transfer_by]
    is_transfer = trials.among(design.transfer) & (trials.frame["asked"] == CATEGORY)
    keys = [*by, trials.frame["context"]]
    return bool(design.transfer and by) and trials.mixes_answers(is_transfer, keys)


def _responses(
    dataset: Dataset, models: Models, labels: Sequence[str] | None, *, unscored: bool = False
) -> ByCondition:
    """With no labels, the right answer counts. `unscored` keeps the items that have none. The
    models are numbered, since a user's may have any name."""

    def labels_of(trial: Trial) -> Sequence[str]:
        if labels is None:
            return [trial.answer] if trial.answer else []
        return [] if unscored and trial.answer else labels

    numbered = {str(place): predictions for place, predictions in enumerate(models.values())}
    item_of = partial(item_name, design=dataset.design, columns=naming_columns(dataset.design))
    return rows_by_condition(dataset, transfer_responses(dataset, numbered, item_of, labels_of))


def _item_means(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {column: mean_over_people(rows, ["item"], column)["mean"] for column in rows.columns[1:]}
    )


def fitted_items(trials: TrialTable, models: Models) -> pd.DataFrame:
    """A row for each condition, item and response. The response is the right one where an item's
    name mixes categories; and else the recoded classes, or the labels."""
    dataset, design, is_scored = trials.dataset, trials.dataset.design, names_mix_answers(trials)
    every = design.analysis.recode or {label: (label,) for label in design.labels}
    responses = {"correct": _responses(dataset, models, None)} if is_scored else {}
    for name, labels in informative(every, design).items():
        responses[name] = _responses(dataset, models, labels, unscored=is_scored)
    tables: dict[str, list[pd.DataFrame]] = {}
    for response, groups in responses.items():
        for condition, rows in groups.items():
            means = _item_means(rows).rename(index=" ".join).assign(response=response)
            tables.setdefault(condition, []).append(means.set_index("response", append=True))
    ours = ["run", "item", "response", "observed", "condition"]
    names = dict(
        zip(
            map(str, range(len(models))),
            free_names(ours, models, "the table of fitted items").values(),
            strict=True,
        )
    )
    return stacked(
        {condition: pd.concat(parts).sort_index() for condition, parts in tables.items()}
    ).rename(columns=names)


def fitted_transfer(dataset: Dataset, label: str | None, models: Models) -> dict[str, Check]:
    """The share of a label, or of right answers, for each transfer item by its name."""
    rng, checks = random_stream(dataset.design.seed, "predictive", label or ""), {}
    for condition, rows in _responses(dataset, models, [label] if label else None).items():
        means = _item_means(rows)
        names = [natural_order("\n".join(item)) for item in means.index]
        means = means.iloc[sorted(range(len(means)), key=names.__getitem__)]
        # Each person counts once in an item's mean, so each of their responses has a share of that.
        repeats = rows.groupby(["item", rows.index])["observed"].transform("size").to_numpy()
        items = dict(iter(rows.assign(weight=1 / repeats).groupby("item")))
        checks[condition] = Check(rows.index.nunique(), means["observed"].to_frame("mean"), {})
        for place, model in enumerate(models):
            shares, columns = [], [str(place), "weight"]
            for item in means.index:
                # Sorted, so that the draws do not depend on the order of the people.
                p, weights = items[item][columns].sort_values(columns).to_numpy().T
                drawn = rng.random((N_SIMULATIONS, len(p))) < p
                shares.append(np.average(drawn, axis=1, weights=weights))
            predicted, index = means[str(place)].to_numpy(), pd.RangeIndex(len(means))
            checks[condition].models[model] = _band(np.transpose(shares), predicted, index)
    return checks
