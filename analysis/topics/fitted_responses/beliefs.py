"""Whether a learner's beliefs explain response times, beyond practice.

The joint fit cannot say. It tunes the beliefs to the times, and since beliefs grow over trials,
they also take up whatever the power law of practice leaves. So these beliefs are fitted to choices
alone, and only neighbouring trials are compared.
"""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ....modeling.compiled import Floats, Ints
from ....modeling.parallel.workers import Workers
from ....modeling.responses.observed import TIMES
from ...fitting.individuals import information_criteria
from ...fitting.runs import answers_in, fit_task
from ...statistics.contrasts import one_sample
from ..base import Analysis

WINDOW = 10  # trials
_FEWEST_TIMES = 20


def measure(analysis: Analysis, workers: Workers) -> pd.DataFrame:
    """A row for each run and model: the `participant`, the `bic` of the choices, and `r`."""
    plan, design = analysis.plan, analysis.dataset.design
    cases = [
        (setup.for_choices(), run)
        for setup in plan.setups
        if TIMES in setup.responses and (setup.source_digest or not setup.model.ignores_items)
        for run in analysis.runs
    ]
    tasks = [
        fit_task(design, setup, run, plan.scored, plan.options.starts, hold_out=False)
        for setup, run in cases
    ]
    found, (shortest, longest) = [], design.analysis.rt_limits
    for (setup, run), outcome in zip(cases, workers.run(tasks, "Fitting choices"), strict=True):
        if fit := outcome.result:
            rows, seconds = answers_in(run, plan.scored).rows, run.responses.observed(TIMES)
            rows = rows[(shortest <= seconds[rows]) & (seconds[rows] <= longest)]
            beliefs = np.array(fit["predictions"])[rows, run.choices[rows]]
            _, bic = information_criteria(fit["log_likelihood"], setup.n_free, fit["n_trials"])
            r = correlation_beyond_practice(rows, beliefs, seconds[rows])
            found.append((setup.name, run.session.participant, bic, r))
    return pd.DataFrame(found, columns=["model", "participant", "bic", "r"])


def correlation_beyond_practice(rows: Ints, beliefs: Floats, seconds: Floats) -> float:
    """Of the belief's rank with log time, once each window's own level and slope are taken from
    both. The slope is over the log of the trial's number, as practice is."""
    if len(rows) < _FEWEST_TIMES:
        return np.nan
    both = np.column_stack([rankdata(beliefs.round(12)) / len(rows), np.log(seconds)])
    for window in np.unique(rows // WINDOW):
        inside = rows // WINDOW == window
        trend = np.column_stack([np.ones(inside.sum()), np.log(rows[inside] + 1)])
        both[inside] -= trend @ np.linalg.lstsq(trend, both[inside])[0]
    belief, time = both.T
    spread = np.linalg.norm(belief) * np.linalg.norm(time)
    return float(belief @ time / spread) if spread > 1e-9 else np.nan


def tests_of(correlations: pd.DataFrame) -> pd.DataFrame:
    """A row for each model. The first is the one that fits the choices best, which the times had no
    part in choosing."""
    rows = []
    for model in correlations.groupby("model")["bic"].mean().sort_values().index:
        of_model = correlations[correlations["model"] == model]
        people = of_model.groupby("participant")["r"].mean().dropna()
        if len(people) > 1:
            faster = {"n": len(people), "faster_when_sure": int((people < 0).sum())}
            rows.append({"model": model, **faster, **one_sample(people, 0)})
    return pd.DataFrame(rows)
