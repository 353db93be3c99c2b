from collections.abc import Iterator

from ....study.design.schema import Design
from ...reporting.document import Section
from ..learning.section import add_chance, add_course
from ..shared.anova_section import add_anova
from ..shared.course_section import phase_number
from .tables import Inferences


def describe(inferences: Inferences, design: Design) -> Iterator[Section]:
    section = Section(
        "Inference",
        meaning="On an inference trial, people were given the category and chose a hidden feature.",
    )
    for phase, (by_item, by_feature) in inferences.anovas.items():
        if course := inferences.courses.get(phase):
            add_course(section, course, design)
        name = f"inference_{phase_number(design, phase)}"
        measure = f"the accuracy of inferences in {phase}"
        add_anova(section, name, measure, by_item, is_central=True)
        add_anova(
            section,
            f"{name}_features",
            f"{measure}, by hidden feature",
            by_feature,
            about=None,
            is_folded=True,
        )
    add_chance(section, "inference_chance", "accuracy", inferences.chance, design)
    yield section
