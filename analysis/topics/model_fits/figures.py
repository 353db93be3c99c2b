"""The fitted models' predictions over people's responses, and each person's estimates."""

from collections.abc import Iterator
from typing import Any

from ....study.design.schema import Design
from ...figures.chart import Chart, line, strip_panel
from ..shared.course_section import phase_number
from ..shared.map_figures import map_figure
from .predictive import N_SIMULATIONS, Check, FittedCurves
from .tables import Estimates, Predicted

_MOST_NAMED = 45  # items along an axis


def prediction_figures(predicted: Predicted, design: Design) -> Iterator[Chart]:
    yield from (_curve_figure(curves, design) for curves in predicted.curves)
    for place, (label, checks) in enumerate(predicted.transfer.items(), 1):
        if checks:
            yield _transfer_figure(
                f"fitted_transfer_{place if label else 'accuracy'}", label, checks, design
            )
    caption = (
        f"Squares are people's responses. The disc in each is what {predicted.best} gives at their "
        "fitted parameters."
    )
    for place, table in enumerate(predicted.maps, 1):
        yield from map_figure(f"fitted_maps_{place}", caption, design, table, is_overlaid=True)


def _model_lines(check: Check) -> list[dict[str, Any]]:
    return [line(model, means) for model, means in check.models.items()]


def _curve_figure(curves: FittedCurves, design: Design) -> Chart:
    blocks = curves.blocks
    panels = [
        {
            "title": f"{condition}\n(n = {check.n_people})",
            "series": [line("People", check.observed, is_data=True), *_model_lines(check)],
        }
        for condition, check in curves.conditions.items()
    ]
    caption = (
        f"Learning curves in {blocks.phase}. Lines and bands are the mean and middle 95% of "
        f"{N_SIMULATIONS} simulations from each person's fitted parameters, on their own trials. "
    )
    if blocks.error_free:
        caption += "Learners count as error-free in the blocks after their phase ended."
    else:
        caption += (
            "A block's mean covers only the people still in the phase, so it can fall as learners "
            "leave; it ends when too few remain."
        )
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
        "y_label": f"P({label})" if label else "Proportion correct",
        "y_range": (-0.03, 1.03),
        "columns": 1 if len(panels) <= 3 else 2,
    }
    caption = (
        f"Transfer responses and the fitted models. Bands hold the middle 95% of {N_SIMULATIONS} "
        "simulations from each person's fitted parameters."
    )
    return Chart(name, caption, "lines", data)


def estimate_figure(name: str, estimates: Estimates) -> Chart:
    setup, people = estimates.setup, estimates.people
    panels = [
        strip_panel(
            people[parameter.name], parameter.name, "estimate", "at_bound", log=parameter.log
        )
        for parameter in setup.free
        if not parameter.integer
    ]
    caption = (
        f"Estimates for {setup.name}. Bars are medians. Open circles lie on a bound of the search."
    )
    data = {"panels": panels, "groups": list(people[setup.free[0].name])}
    return Chart(name, caption, "strips", data | {"columns": 4 if len(panels) in (4, 7, 8) else 3})
