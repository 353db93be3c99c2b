from typing import NamedTuple

import pandas as pd

from ....study.design.analyses import BLOCK
from ....study.design.values import condition_name
from ...data.blocks import Blocks, blocks_of
from ...fitting.verdict import underdetermined
from .. import context_specificity, criterion, error_efficiency, model_fits, partitioning
from ..base import Analysis


class Individuals(NamedTuple):
    scores: pd.DataFrame  # by run
    blocks: Blocks | None  # None if no trial has a right answer
    curves: pd.DataFrame  # each run's `score` in each `block`


def compute(analysis: Analysis) -> Individuals:
    dataset, trials = analysis.dataset, analysis.trials
    fits = analysis.measured(model_fits.measure).fits
    parts = [
        *list(analysis.measured(criterion.measure).values())[:1],
        analysis.measured(error_efficiency.measure),
        analysis.measured(partitioning.measure),
        analysis.measured(context_specificity.measure).people,
    ]
    scores = analysis.scores.assign(
        name=[run.name for run in dataset.runs],
        condition=[condition_name(run.condition) * bool(run.condition) for run in dataset.runs],
    )
    for part in parts:
        scores = part.astype(object).combine_first(scores)
    if not underdetermined(fits):
        ranked = fits.dropna(subset="bic").sort_values("bic", kind="stable")
        scores["lowest_bic"] = ranked["model"].groupby(level=0).first()
    scores = scores.loc[analysis.analysed]
    scored = set(trials.frame["phase"][trials.accuracy.notna()])
    phases = [phase for phase in dataset.design.main_phases if phase.name in scored]
    if not phases:
        return Individuals(scores, None, pd.DataFrame(columns=["block", "score"]))
    phase = min(phases, key=lambda phase: not phase.feedback).name
    blocks = blocks_of(trials, phase, is_accuracy=True).whole_phase
    # A card shows only the person's own trials, also where a mean counts them as error-free.
    accuracy = trials.scores(trials.accuracy, trials.among([phase]), {BLOCK: blocks.of(trials)})
    curves = accuracy.rows(block=BLOCK) if accuracy.factors else accuracy.rows().assign(block=1)
    return Individuals(scores, blocks, curves.dropna().astype({BLOCK: int}))
