from collections.abc import Iterator

from ....study.design.schema import Design
from ....study.errors import counted
from ...reporting.document import Section, Text
from ..shared.anova_section import add_anova
from ..shared.course_section import (
    block_anova_scope,
    curve_figure,
    mixed_model_blocks,
    phase_number,
)
from .tables import ResponseTimes

_MOST_TRIMMED = 0.1


def describe(times: ResponseTimes, design: Design) -> Iterator[Section]:
    low, high = design.analysis.rt_limits
    scope = (
        "These are the times of correct responses, and of choices that have no right answer. "
        f"Those under {low:g} s or over {high:g} s are left out: {times.share_trimmed:.1%} of "
        f"{counted(times.n_timed, 'time')} (see rt_limits). A person's score is their median, in "
        "seconds."
    )
    section = Section("Response times", [Text(scope, times.share_trimmed > _MOST_TRIMMED)])
    for phase, medians in times.medians.items():
        measure, place = f"response time in {phase}", phase_number(design, phase)
        if course := times.courses.get(phase):
            caption = (
                f"Response time in {phase}: means of the medians of those still in it, with 95% "
                "intervals."
            )
            section.blocks += curve_figure(
                f"rt_curves_{place}", caption, course, design, y_label="Seconds"
            )
        add_anova(section, f"rt_{place}", f"median {measure} (s)", medians)
        if course:
            section.blocks.append(block_anova_scope(measure, course))
            if course.anova:
                add_anova(
                    section,
                    f"rt_blocks_{place}",
                    f"{measure} by block",
                    course.anova,
                    is_finding=False,
                )
            section.blocks += mixed_model_blocks(
                f"rt_{place}", f"log {measure}", course, is_binary=False
            )
    yield section
