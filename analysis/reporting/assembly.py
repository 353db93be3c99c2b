"""A report's sections, put together as the short report and its appendix."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.errors import series
from .document import ReportTable, Section, Text, blocks_in, cautions_of, numbers_of
from .methods import analysis_plan, method_and_materials
from .references import reference_section
from .short_report import short_results

_MOST_LEVELS, _MOST_NOTICES = 8, 2  # that the short report gives

_MIXED_MODELS = (
    "A mixed model has a correlated intercept and slope over blocks for each participant. It is "
    "fitted by the Laplace approximation for accuracy, and by REML for log response time."
)


class Report(NamedTuple):
    page: list[Section]  # the short report, with its results first
    manuscript: list[Section]  # the same, in a paper's order
    appendix: list[Section]
    numbers: dict[int, str]


def assembled(
    sections: Sequence[Section], dataset: Dataset, folder: Path, supplements: Sequence[Section]
) -> Report:
    """The last of the `sections` lists the exploratory tests. The `supplements` end the
    appendix."""
    *sections, exploratory = sections
    design, (procedure, materials) = dataset.design, method_and_materials(dataset, folder)
    notices = [
        Text(text, is_warning=True, is_advice=True) for text in dataset.notices[:_MOST_NOTICES]
    ]
    if len(dataset.notices) > _MOST_NOTICES:
        notices.append(
            Text("The appendix has more warnings about the data.", is_warning=True, is_advice=True)
        )
    has_transfer = any(run.transfer_rows for run in dataset.runs)
    question = Section("Question", [Text(_question(design, has_transfer)), *notices], is_part=True)

    def closing(results: Sequence[Section]) -> list[Section]:
        used = dict.fromkeys(text for section in results for text in section.method)
        analysis = Text(" ".join(["Analysis.", *analysis_plan(design), *used]))
        method = Section("Method", [*procedure, analysis], is_part=True)
        return [method, reference_section([method, *results])]

    family = blocks_in([exploratory], ReportTable)
    results = short_results(sections, family, lambda results: [question, *closing(results)])
    method, references = closing(results)
    results.insert(0, Section("Results", is_part=True))

    methods = dict.fromkeys(
        [*(text for section in sections for text in section.method), _MIXED_MODELS]
    )
    cautions = Section("Cautions", list(cautions_of(blocks_in(sections, ReportTable))))
    appendix = [
        exploratory,
        *sections,
        cautions,
        Section("Methods of analysis", [Text(" ".join(methods))]),
        materials,
    ]
    appendix += [*supplements, reference_section(appendix)]
    page = [question, *results, method, references]
    return Report(
        page,
        [question, method, *results, references],
        appendix,
        numbers_of(appendix, numbers_of(page)),
    )


def _question(design: Design, has_transfer: bool) -> str:
    """The declared questions, or else what the design compares."""
    if questions := [test.question for test in design.analysis.tests if test.question]:
        return " ".join(questions)
    factors = [
        f"{name} "
        f"({series(levels, 'or') if len(levels) <= _MOST_LEVELS else f'{len(levels)} levels'})"
        for name, levels in design.factors.items()
        if len(levels) > 1
    ]
    learning = (
        f"Does learning depend on {series(factors)}?"
        if factors
        else "How well do people learn these categories?"
    )
    return f"{learning} How do people respond to the test items?" if has_transfer else learning
