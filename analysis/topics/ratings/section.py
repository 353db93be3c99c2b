from collections.abc import Iterator

from ....study.design.schema import Design
from ...reporting.document import Finding, ReportTable, Section, folded_if_long
from ..shared.anova_section import add_anova
from ..shared.course_section import phase_number
from .tables import Ratings

_MOST_UNFOLDED = 24


def describe(phases: list[Ratings], design: Design) -> Iterator[Section]:
    section = Section("Ratings")
    for phase, by_item, anova in phases:
        name = f"ratings_{phase_number(design, phase)}"
        caption = f"Ratings in {phase}: the mean and SD of people's own means for each item."
        table = ReportTable(name, caption, by_item)
        section.blocks.append(folded_if_long(table, f"Ratings in {phase}, by item", _MOST_UNFOLDED))
        pointer = f"The mean ratings of each item in {phase} are given in"
        section.findings.append(Finding(pointer, [table]))
        add_anova(section, name, f"the mean rating in {phase}", anova)
    yield section
