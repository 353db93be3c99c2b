"""The report's section on response times."""

import numpy as np

from ...study.design.analyses import BLOCK
from ...study.errors import counted
from ..data.blocks import bins_of
from ..figures.overlays import time_curves
from ..pipeline import Analysis
from .document import Section, Text
from .growth import add_growth
from .inference import add_anova

_MOST_TRIMMED = 0.1


def response_time_section(analysis: Analysis) -> Section:
    section, dataset, trials = Section("Response times"), analysis.dataset, analysis.trials
    n_timed, (low, high) = int(trials.untrimmed_rt.count()), dataset.design.analysis.rt_limits
    if not n_timed:
        return section
    trimmed = 1 - trials.rt.count() / n_timed
    section.blocks.append(
        Text(
            "These are the times of correct responses, and of choices that have no right answer. "
            f"Those under {low:g} s or over {high:g} s are left out: {trimmed:.1%} of "
            f"{counted(n_timed, 'time')} (see rt_limits). A person's score is their "
            "median, in seconds.",
            is_warning=bool(trimmed > _MOST_TRIMMED),
        )
    )
    for place, phase in enumerate(dataset.design.phases, 1):
        kept, what = trials.among([phase.name]), f"response time in {phase.name}"
        if trials.rt[kept].isna().all():
            continue
        by = (
            {}
            if phase.feedback
            else {name: trials.fact(name) for name in dataset.design.analysis.transfer_by}
        )
        bins = bins_of(trials, phase.name, may_fill=False)
        has_course = phase.feedback and bins.count > 1
        if phase.feedback:
            section.blocks += filter(None, [time_curves(f"rt_curves_{place}", trials, phase.name)])
        medians = trials.scores(trials.rt, kept, by, is_time=True)
        add_anova(section, f"rt_{place}", f"median {what} (s)", dataset, *medians)
        if has_course:
            section.blocks.append(Text(f"The next ANOVA is of {what} by block. {bins.explanation}"))
            scores = trials.scores(trials.rt, kept, {BLOCK: bins.of(trials)}, is_time=True)
            add_anova(
                section,
                f"rt_blocks_{place}",
                f"{what} by block",
                dataset,
                *scores,
                is_finding=False,
            )
        if phase.feedback:
            add_growth(
                section,
                f"rt_{place}",
                f"log {what}",
                trials,
                phase.name,
                trials.rt.apply(np.log),
                is_binary=False,
            )
    return section
