from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....modeling.responses.judgements import Recognition
from ....modeling.responses.observed import TIMES
from ....modeling.responses.times import Race
from ....modeling.trials import indices_of
from ....study.seeds import random_stream
from ....study.trial import recognition_of
from ...data.items import item_name, naming_columns
from ...data.scores import ByCondition, Row, mean_over_people, rows_by_condition, stacked
from ...fitting.individuals import Fitted
from ...fitting.responses import n_untaught
from ...fitting.runs import Run, answers_in
from .. import model_fits
from ..base import Analysis
from .beliefs import measure, tests_of

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
FEWEST_FOR_QUANTILES = 5  # of a person's responses
_N_SIMULATIONS, _MOST_ITEMS = 200, 64


class FittedResponses(NamedTuple):
    model: str  # the leading one, whose predictions these are
    kinds: Sequence[str]
    quantiles: ByCondition  # `observed` and `fitted` seconds, by the answer and the quantile
    beliefs: pd.DataFrame
    by_item: dict[str, pd.DataFrame]  # by kind: each condition's and item's observed and fitted
    n_untimed: int  # choices that were left out for want of a time
    n_untaught: int  # judgements of old items that no model has stored


def compute(analysis: Analysis) -> FittedResponses | None:
    kinds, fitted = analysis.plan.options.responses, analysis.measured(model_fits.measure)
    if not kinds or "bic" not in fitted.comparison:
        return None
    leader = fitted.comparison["model"].iloc[0]
    fits = [
        fit
        for of_model in fitted.by_model
        for fit in of_model
        if fit.setup.name == leader and fit.outcome.result
    ]
    rows = [row for fit in fits if TIMES in kinds for row in _quantiles(analysis, fit)]
    quantiles = pd.DataFrame(rows, columns=["run", "answer", "quantile", "observed", "fitted"])
    return FittedResponses(
        leader,
        kinds,
        _means(analysis, quantiles.set_index("run"), ["answer", "quantile"]),
        tests_of(analysis.measured(measure)),
        {kind: table for kind in kinds if len(table := _by_item(analysis, fits, kind))},
        sum(_n_untimed(run, analysis.plan.scored) for run in analysis.runs if TIMES in kinds),
        sum(_n_untaught(run) for run in analysis.runs if Recognition.kind in kinds),
    )


def _n_untimed(run: Run, scored: str) -> int:
    return int(np.isnan(run.responses.observed(TIMES)[answers_in(run, scored).rows]).sum())


def _n_untaught(run: Run) -> int:
    pairs = enumerate(zip(run.session.trials, run.session.responses, strict=True))
    answers = ((row, found[0]) for row, pair in pairs if (found := recognition_of(*pair)))
    return n_untaught(run.session.trials, answers)


def _means(analysis: Analysis, rows: pd.DataFrame, by: Sequence[str]) -> ByCondition:
    return {
        condition: pd.DataFrame(
            {name: mean_over_people(group, by, name)["mean"] for name in ("observed", "fitted")}
        )
        for condition, group in rows_by_condition(analysis.dataset, rows.dropna()).items()
    }


def _quantiles(analysis: Analysis, fitted: Fitted) -> Iterator[Row]:
    """Of one run's times, and of times that are simulated from its fit."""
    run, fit, times = fitted.run, fitted.outcome.required(), fitted.run.responses.times
    assert times is not None
    rows = answers_in(run, analysis.plan.scored).rows
    rows = rows[~np.isnan(times.seconds[rows])]
    race = Race.of(np.array(fit["rates"])[rows], rows, fitted.at_estimates.values)
    rng = random_stream(analysis.dataset.design.seed, "times", *run.choices.tolist())
    choices, seconds = race.sample(_N_SIMULATIONS, rng)
    right = indices_of([run.session.trials[row].answer for row in rows], run.trials.space.labels)
    observed, simulated = (
        np.where(right < 0, "unscored", np.where(chosen == right, "right", "wrong"))
        for chosen in (run.choices[rows], choices)
    )
    for answer in np.unique(observed):
        real = times.seconds[rows][observed == answer]
        drawn = seconds[(simulated == answer) & (seconds < times.deadlines[rows])]
        for level in QUANTILES if min(len(real), len(drawn)) >= FEWEST_FOR_QUANTILES else ():
            found = {"observed": np.quantile(real, level), "fitted": np.quantile(drawn, level)}
            yield {"run": run.number, "answer": str(answer), "quantile": level} | found


def _by_item(analysis: Analysis, fits: Sequence[Fitted], kind: str) -> pd.DataFrame:
    """It is empty if there are too many items to list, as when each is new."""
    design, found = analysis.dataset.design, []
    columns = naming_columns(design)
    for fit in fits:
        run, expected = fit.run, fit.outcome.required()["expected"][kind]
        observed = run.responses.observed(kind)
        for row in answers_in(run, analysis.plan.scored, [kind]).rows.tolist():
            item = " ".join(item_name(run.session.trials[row], design, columns)) or "all"
            found.append((run.number, item, observed[row], expected[row]))
    table = pd.DataFrame(found, columns=["run", "item", "observed", "fitted"]).dropna()
    if table.empty or table["item"].nunique() > _MOST_ITEMS:
        return pd.DataFrame()
    people = table.groupby(["run", "item"]).agg("median" if kind == TIMES else "mean")
    return stacked(_means(analysis, people.reset_index("item"), ["item"]))
