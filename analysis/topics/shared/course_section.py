"""Curves and mixed models as a report shows them."""

from collections.abc import Iterator
from typing import Any

from ....study.design.schema import Design
from ....study.design.values import condition_name
from ....study.errors import counted
from ...figures.chart import MOST_LINES, Chart, line
from ...reporting.document import Block, Folded, ReportTable, Text, warning
from ...reporting.formats import number
from ...reporting.summary import table_of_tests
from .anova import NoTest
from .course import Course

_MOST_PANELS = 12
_FEWEST_FOR_WALD = 20  # people in a cell


def phase_number(design: Design, phase: str) -> int:
    """Tables and figures are named by this, since a phase's name may not suit a file."""
    return design.phases.index(design.phase(phase)) + 1


def block_anova_scope(measure: str, course: Course) -> Text:
    opening = "The next ANOVA is" if course.anova else "There is no ANOVA"
    return Text(f"{opening} of {measure} by block. {course.blocks.explanation}")


def curve_figure(
    name: str, caption: str, course: Course, design: Design, **axes: Any
) -> list[Chart]:
    """The conditions share one pair of axes, as far as they fit."""
    lines = [line(condition, curve, markers=True) for condition, curve in course.curves.items()]
    size = _lines_in_a_panel(design, len(lines))
    panels = [
        {"title": "", "series": lines[first : first + size], "has_legend": size < len(lines)}
        for first in range(0, len(lines), size)
    ]
    data = {"panels": panels, "x_label": course.blocks.axis_label, "columns": 2} | axes
    return [Chart(name, caption, "lines", data)] if lines else []


def _lines_in_a_panel(design: Design, n_lines: int) -> int:
    """If there are several panels, each has the levels of the last factors."""
    size = 1
    for levels in reversed(design.factors.values()):
        if size * len(levels) <= MOST_LINES:
            size *= len(levels)
    return (
        size if n_lines > MOST_LINES and size > 1 and n_lines / size <= _MOST_PANELS else MOST_LINES
    )


def mixed_model_blocks(
    name: str, measure: str, course: Course, *, is_binary: bool
) -> Iterator[Block]:
    kind, unit = ("Logistic", "log odds") if is_binary else ("Linear", "log seconds")
    for model in course.mixed_models:
        growth, problem = model.growth, f" ({condition_name(model.problem)})" * bool(model.problem)
        title, table = f"{kind} mixed model of {measure}{problem}", f"{name}_mixed"
        table += f"_{model.place}" if problem else ""
        if isinstance(growth, NoTest):
            yield Text(f"{title}: there is none. {growth.reason}")
            continue
        if growth.failure:
            yield warning(f"{title}: it did not converge, and is not shown. {growth.failure}")
            continue
        caption = (
            f"{title}, on every trial: Wald tests. Each person has their own intercept (SD "
            f"{number(growth.sds[0])}) and slope (SD {number(growth.sds[1])}) over blocks "
            f"of {counted(model.block_size, 'trial')}. Groups are compared at block "
            f"{growth.middle:.1f}."
        )
        method = f"{kind.lower()} mixed model{problem}"
        estimates = ReportTable(
            f"{table}_estimates", f"Each group's estimates, in {unit}.", growth.estimates
        )
        blocks: list[Block] = [
            table_of_tests(table, caption, growth.tests, measure, method, "effect"),
            Folded("Each group's level and slope", [estimates]),
        ]
        if model.smallest_cell < _FEWEST_FOR_WALD:
            text = (
                f"A cell has fewer than {_FEWEST_FOR_WALD} people, so these tests may reject a "
                "true null more or less than 5% of the time."
            )
            blocks.append(warning(text))
        if model.has_uneven_lengths:
            text = (
                "People left this phase at different times. The model draws a straight line "
                "through each one's own blocks, so unless the curve is straight, groups that "
                "leave sooner get other slopes."
            )
            blocks.append(warning(text))
        yield from [Folded(title, blocks)] if problem else blocks
