"""The fitted models' predictions over people's responses, and each person's estimates."""

from typing import Any

from ....study.design.schema import Design
from ...figures.chart import Chart, line, strip_panel
from ...fitting.names import model_label, model_title, parameter_label
from ...reporting.document import Block, Folded
from ..shared.course_section import phase_number
from ..shared.map_figures import map_figure
from .predictive import N_SIMULATIONS, Check, FittedCurves
from .tables import Estimates, Predicted

_MOST_NAMED = 45  # items along an axis
_FEWEST_POINTS, _MOST_MARKED = 3, 25  # of a curve
_MOST_STACKED = 3  # panels in one column
_BANDS = f"Bands hold 95% of {N_SIMULATIONS} simulations from each person's fit."


def prediction_figures(predicted: Predicted, design: Design) -> tuple[list[Block], list[Chart]]:
    """Every figure, and the one that best shows the fit, if any does. That is of transfer, where
    models differ most, if one small figure holds it; and otherwise the longest curve."""
    blocks: list[Block] = []
    telling = []
    for curves in sorted(predicted.curves, key=lambda curves: -_n_points(curves.conditions)):
        figure = _curve_figure(curves, design)
        is_curve = _n_points(curves.conditions) >= _FEWEST_POINTS
        blocks.append(
            figure if is_curve else Folded(f"Fitted accuracy in {curves.blocks.phase}", [figure])
        )
        telling += [figure] * is_curve
    for place, (label, checks) in enumerate(predicted.transfer.items(), 1):
        if checks:
            name = f"fitted_transfer_{place if label else 'accuracy'}"
            blocks.append(figure := _transfer_figure(name, label, checks, design))
            if _FEWEST_POINTS <= _n_points(checks) <= _MOST_NAMED:
                is_small = len(predicted.transfer) == 1 and len(checks) <= _MOST_STACKED
                telling.insert(0 if is_small else len(telling), figure)
    caption = (
        f"Squares are people's responses. The disc in each is what {model_title(predicted.best)} "
        "gives at their fitted parameters."
    )
    for place, table in enumerate(predicted.maps, 1):
        blocks += map_figure(f"fitted_maps_{place}", caption, design, table, is_overlaid=True)
    return blocks, telling[:1]


def _n_points(checks: dict[str, Check]) -> int:
    return max(len(check.observed) for check in checks.values())


def _model_lines(check: Check) -> list[dict[str, Any]]:
    """A line of one point is invisible without its marker."""
    return [
        line(model_label(model), means, markers=len(means) < _FEWEST_POINTS)
        for model, means in check.models.items()
    ]


def _curve_figure(curves: FittedCurves, design: Design) -> Chart:
    blocks = curves.blocks
    panels = [
        {
            "title": f"{condition}\n(n = {check.n_people})",
            "series": [
                line(
                    "People",
                    check.observed,
                    is_data=True,
                    markers=len(check.observed) <= _MOST_MARKED,
                ),
                *_model_lines(check),
            ],
        }
        for condition, check in curves.conditions.items()
    ]
    what = "Learning curves" if design.phase(blocks.phase).feedback else "Accuracy"
    caption = f"{what} in {blocks.phase}, of people and the fitted models. {_BANDS}"
    if blocks.error_free:
        caption += " Learners count as error-free in the blocks after their phase ended."
    elif design.phase(blocks.phase).criterion:
        caption += " A block covers only those still learning, and a curve ends when few remain."
    axes = {"x_label": blocks.axis_label, "y_label": "Proportion correct", "y_range": (0, 1.03)}
    data = {"panels": panels, "share_x": True, "level": curves.chance, **axes}
    return Chart(f"fitted_curves_{phase_number(design, blocks.phase)}", caption, "lines", data)


def _transfer_figure(
    name: str, label: str | None, checks: dict[str, Check], design: Design
) -> Chart:
    panels = []
    for condition, check in checks.items():
        people = line("People", check.observed.reset_index(drop=True), is_data=True, markers=True)
        ticks = ["\n".join(item) for item in check.observed.index]
        named = {"ticks": ticks} if len(ticks) <= _MOST_NAMED else {}
        panels.append({"title": condition, "series": [people, *_model_lines(check)], **named})
    columns = design.analysis.transfer_by
    data = {
        "panels": panels,
        "x_label": ", ".join([*columns, *["context"] * bool(design.contexts)])
        if columns
        else "Transfer item",
        "y_label": f"Share of “{label}” responses" if label else "Proportion correct",
        "y_range": (-0.03, 1.03),
        "columns": 1 if len(panels) <= _MOST_STACKED else 2,
    }
    caption = f"Transfer responses of people and the fitted models. {_BANDS}"
    return Chart(name, caption, "lines", data)


def estimate_figure(name: str, estimates: Estimates) -> Chart:
    setup, people = estimates.setup, estimates.people
    panels = [
        strip_panel(
            people[parameter.name],
            parameter_label(parameter.name, parameter.description),
            "estimate",
            "at_bound",
            log=parameter.log,
        )
        for parameter in setup.free
        if not parameter.integer
    ]
    caption = (
        f"Estimates for {model_title(setup.name)}. Bars are medians. Open circles lie on a bound "
        "of the search."
    )
    data = {"panels": panels, "groups": list(people[setup.free[0].name])}
    return Chart(name, caption, "strips", data | {"columns": 4 if len(panels) in (4, 7, 8) else 3})
