from collections.abc import Iterator

from ....study.design.schema import Design
from ...reporting.document import Section, Text
from ..shared.anova_section import add_anova
from ..shared.course_section import (
    add_curves,
    block_anova_scope,
    mixed_model_blocks,
    phase_number,
)
from .tables import ResponseTimes

_MOST_TRIMMED = 0.1


def describe(times: ResponseTimes, design: Design) -> Iterator[Section]:
    low, high = design.analysis.rt_limits
    trimmed = f"{times.n_trimmed:,}" if times.n_trimmed else "none"
    meaning = (
        "A person's time is the median of their correct responses, and of any choices that have "
        f"no right answer. Times under {low:g} s or over {high:g} s were left out: {trimmed} of "
        f"{times.n_timed:,}."
    )
    scope = Text(
        f"{meaning} The limits are rt_limits in study.toml.",
        times.n_trimmed > _MOST_TRIMMED * times.n_timed,
    )
    section = Section("Response times", [scope], meaning=meaning)
    for phase, medians in times.medians.items():
        measure, place = f"response time in {phase}", phase_number(design, phase)
        figures, what = [], f"Response time in {phase}: means of people's medians"
        if course := times.courses.get(phase):
            figures = add_curves(
                section, f"rt_curves_{place}", what, "", course, design, y_label="Seconds"
            )
        add_anova(section, f"rt_{place}", f"median {measure} (s)", medians, figures=figures)
        if course:
            section.blocks += block_anova_scope(measure, course)
            if course.anova:
                add_anova(
                    section, f"rt_blocks_{place}", f"{measure} by block", course.anova, about=None
                )
            section.blocks += mixed_model_blocks(
                f"rt_{place}", f"log {measure}", course, is_binary=False
            )
    yield section
