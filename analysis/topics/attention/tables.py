from typing import NamedTuple

import pandas as pd

from ....modeling.model import ATTENTION
from ....modeling.parallel.workers import Workers
from ....study.design.analyses import BLOCK
from ...data.blocks import Blocks, blocks_of
from ...data.scores import ByCondition
from ...fitting.predictions import states_of
from .. import model_fits
from ..base import Analysis
from ..shared.course import curves_of


class Shares(NamedTuple):
    model: str
    by_trial: pd.DataFrame  # a column for each dimension, and a row for each of everyone's trials


class Attention(NamedTuple):
    model: str
    blocks: Blocks
    curves: dict[str, ByCondition]  # by dimension


def measure(analysis: Analysis, workers: Workers) -> Shares | None:
    fitted = analysis.measured(model_fits.measure)
    by_name = {fits[0].setup.name: fits for fits in fitted.by_model if fits}
    for name in fitted.comparison["model"]:
        if not by_name[name][0].setup.learns_attention:
            continue
        cases = [(fit.run, fit.at_estimates) for fit in by_name[name] if fit.outcome.result]
        states = {
            run.number: pd.DataFrame(outcome.result).filter(regex=f"^{ATTENTION}")
            for (run, _), outcome in zip(
                cases, states_of(cases, analysis.dataset.design.seed, workers), strict=True
            )
            if outcome.result
        }
        if any(len(table.columns) for table in states.values()):
            blank = (pd.DataFrame(index=range(len(run.trials))) for run in analysis.runs)
            table = pd.concat(map(states.get, range(len(analysis.runs)), blank), ignore_index=True)
            table = table.rename(columns=lambda column: column.removeprefix(ATTENTION))
            return Shares(name, table.div(table.sum(axis=1), axis=0))
    return None


def compute(analysis: Analysis) -> list[Attention] | None:
    if (shares := analysis.measured(measure)) is None:
        return None
    trials, found = analysis.trials, []
    for phase in analysis.dataset.design.main_phases:
        if phase.feedback and (kept := trials.among([phase.name])).any():
            blocks = blocks_of(trials, phase.name, is_accuracy=False).whole_phase
            curves = {
                str(name): curves_of(
                    analysis.dataset, trials.scores(share, kept, {BLOCK: blocks.of(trials)})
                )
                for name, share in shares.by_trial.items()
            }
            found += [Attention(shares.model, blocks, curves)] * all(curves.values())
    return found or None
