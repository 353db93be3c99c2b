"""Curves and mixed models as a report shows them."""

from collections.abc import Iterator
from typing import Any

from ....study.design.schema import Design
from ....study.design.values import condition_name
from ....study.errors import counted
from ...figures.chart import MOST_LINES, Chart, line
from ...reporting.document import Block, Folded, ReportTable, Section, Text, warning
from ...reporting.formats import number
from ...reporting.tested import table_of_tests
from .anova import Anova, NoTest
from .course import Course, n_points

_MOST_PANELS, _MOST_BANDS, _MOST_MARKERS = 12, 3, 25
_FEWEST_FOR_WALD = 20  # people in a cell
_SMALL_CELLS = (
    f"A cell has fewer than {_FEWEST_FOR_WALD} people, so a mixed model's tests may reject a true "
    "null more or less than 5% of the time."
)
_UNEVEN = (
    "People left the phase at different times. A mixed model draws a straight line through each "
    "one's own blocks, so unless the curve is straight, groups that leave sooner get other slopes."
)


def phase_number(design: Design, phase: str) -> int:
    """Tables and figures are named by this, since a phase's name may not suit a file."""
    return design.phases.index(design.phase(phase)) + 1


def block_anova_scope(measure: str, course: Course) -> list[Text]:
    text = f"The next ANOVA is of {measure} by block. {course.blocks.explanation}"
    return [Text(text)] if isinstance(course.anova, Anova) else []


def add_curves(
    section: Section, name: str, what: str, notes: str, course: Course, design: Design, **axes: Any
) -> list[Chart]:
    """The conditions share one pair of axes, as far as they fit. It gives the figure, unless that
    has only two points, and is folded away."""
    if not course.curves:
        return []
    size = _lines_in_a_panel(design, len(course.curves))
    has_bands = min(size, len(course.curves)) <= _MOST_BANDS
    lines = [
        line(
            condition,
            curve if has_bands else curve[["mean"]],
            markers=n_points(course.curves) <= _MOST_MARKERS,
        )
        for condition, curve in course.curves.items()
    ]
    panels = [
        {"title": "", "series": lines[first : first + size], "has_legend": size < len(lines)}
        for first in range(0, len(lines), size)
    ]
    caption = f"{what}{', with 95% intervals' * has_bands}.{notes}"
    if any(len(curve) < course.blocks.whole_phase.count for curve in course.curves.values()):
        caption += " A curve ends when fewer than three people remain."
    chart = Chart(
        name,
        caption,
        "lines",
        {"panels": panels, "x_label": course.blocks.axis_label, "columns": 2} | axes,
    )
    is_curve = n_points(course.curves) > 2
    section.blocks.append(chart if is_curve else Folded("The two blocks, as a figure", [chart]))
    return [chart] if is_curve else []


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
            yield Text(f"{title}: it could not be fitted. {growth.reason}")
            continue
        if growth.failure:
            yield warning(f"{title}: it did not converge, and is not shown. {growth.failure}")
            continue
        caption = (
            f"{title}, on every trial (Bates et al., 2015): Wald tests. Each person has their own "
            f"intercept (SD {number(growth.sds[0])}) and slope (SD {number(growth.sds[1])}) "
            f"over blocks of {counted(course.blocks.size, 'trial')}. Groups are compared at block "
            f"{growth.middle:.1f}."
        )
        cautions = [_SMALL_CELLS] * (model.smallest_cell < _FEWEST_FOR_WALD) + [
            _UNEVEN
        ] * model.has_uneven_lengths
        method = f"{kind.lower()} mixed model{problem}"
        tests = table_of_tests(
            table,
            caption,
            growth.tests,
            measure,
            method,
            "effect",
            n=model.n_people,
            cautions=cautions,
        )
        estimates = ReportTable(
            f"{table}_estimates", f"Each group's estimates, in {unit}.", growth.estimates
        )
        yield Folded(title, [tests, estimates])
