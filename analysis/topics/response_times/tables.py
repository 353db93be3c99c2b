from typing import NamedTuple

import numpy as np

from ....study.design.analyses import BLOCK
from ...data.blocks import blocks_of
from ...data.trials import TrialTable
from ..base import Analysis
from ..shared.anova import Anova, NoTest, anova_of
from ..shared.course import Course, curves_of, mixed_models


class ResponseTimes(NamedTuple):
    n_timed: int
    n_trimmed: int
    medians: dict[str, Anova | NoTest]  # by phase
    courses: dict[str, Course]  # of the phases with feedback


def compute(analysis: Analysis) -> ResponseTimes | None:
    trials, n_timed = analysis.trials, int(analysis.trials.untrimmed_rt.count())
    if not n_timed:
        return None
    times = ResponseTimes(n_timed, n_timed - int(trials.rt.count()), {}, {})
    for phase in analysis.dataset.design.phases:
        kept = trials.among([phase.name])
        if trials.rt[kept].notna().any():
            medians = trials.scores(trials.rt, kept, trials.item_columns(phase), is_time=True)
            times.medians[phase.name] = anova_of(analysis.dataset, medians)
            if phase.feedback:
                times.courses[phase.name] = _course(trials, phase.name)
    return times


def _course(trials: TrialTable, phase: str) -> Course:
    blocks = blocks_of(trials, phase, is_accuracy=False)
    tested, drawn = (
        trials.scores(trials.rt, trials.among([phase]), {BLOCK: covered.of(trials)}, is_time=True)
        for covered in (blocks, blocks.whole_phase)
    )
    return Course(
        blocks,
        curves_of(trials.dataset, drawn),
        anova_of(trials.dataset, tested) if blocks.count > 1 else None,
        list(mixed_models(trials, blocks, trials.rt.apply(np.log), is_binary=False)),
    )
