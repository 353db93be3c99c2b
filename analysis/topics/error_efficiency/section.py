from collections.abc import Iterator

from ....study.design.schema import Design
from ...figures.chart import Chart, strip_panel
from ...reporting.document import ReportTable, Section, Text, warning
from ..criterion.section import efficiency_method
from ..shared.anova_section import add_anova
from .tables import ErrorEfficiency

_FAR_BETTER = 1.5  # a condition's error efficiency


def describe(errors: ErrorEfficiency, _: Design) -> Iterator[Section]:
    observer, people, summary, anova = errors
    meaning = (
        f"Error efficiency is the errors of an ideal observer (the model “{observer.name}”) over "
        "the person's, on the same trials. Its log is 0 when they do as well as each other, and "
        "−1.39 when the person makes four times the errors."
    )
    detail = (
        " It covers the choices of a category that had feedback, with a half added to each count."
    )
    panels = [
        strip_panel(people, "Person's errors", "errors"),
        strip_panel(people, "Observer's errors", "model_errors"),
        strip_panel(people, "Error efficiency", "error_efficiency", log=True, marker_x=1),
    ]
    caption = (
        "Errors of each person, of the observer on the same trials, and their ratio. Bars are "
        "medians."
    )
    figure = Chart(
        "error_efficiency", caption, "strips", {"panels": panels, "groups": list(people)}
    )
    table = ReportTable("errors_by_condition", "Errors and error efficiency by condition.", summary)
    section = Section(
        "Error efficiency",
        [Text(meaning + detail), figure, table],
        meaning=meaning,
        method=[efficiency_method(observer)],
    )
    if beaten := summary["condition"][summary["geometric_mean_efficiency"] > _FAR_BETTER].tolist():
        text = (
            f"People made far fewer errors than the observer ({'; '.join(beaten)}), so it is no "
            "ideal there, and efficiencies compare its failings too. Declare dependencies, or "
            "choose another model with --observer."
        )
        section.blocks.append(warning(text))
    about = None if beaten else bool
    add_anova(
        section,
        "log_error_efficiency",
        "log error efficiency",
        anova,
        about=about,
        figures=[figure],
    )
    yield section
