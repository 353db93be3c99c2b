from collections.abc import Iterator

from ....study.design.schema import Design
from ...figures.chart import Chart, strip_panel
from ...reporting.document import ReportTable, Section, Text, warning
from ..shared.anova_section import add_anova
from .tables import ErrorEfficiency

_FAR_BETTER = 1.5  # a condition's error efficiency


def describe(errors: ErrorEfficiency, _: Design) -> Iterator[Section]:
    section, (observer, people, summary, anova) = Section("Error efficiency"), errors
    panels = [
        strip_panel(people, "Person's errors", "errors"),
        strip_panel(people, "Model's errors", "model_errors"),
        strip_panel(people, "Error efficiency", "error_efficiency", log=True, marker_x=1),
    ]
    caption = (
        f"Errors of each person, of the model ({observer}) on the same trials, and their ratio. "
        "Bars are medians."
    )
    section.blocks += [
        Text(
            f"Error efficiency is the errors of the model ({observer}) over the person's, on the "
            "trials with feedback on which the person chose a category, with a half added to each. "
            "At 1 the person did as well as the model, and at .25 they made about four times its "
            "errors."
        ),
        Chart("error_efficiency", caption, "strips", {"panels": panels, "groups": list(people)}),
        ReportTable("errors_by_condition", "Errors and error efficiency by condition.", summary),
    ]
    if beaten := summary["condition"][summary["geometric_mean_efficiency"] > _FAR_BETTER].tolist():
        text = (
            f"People made far fewer errors than the model ({'; '.join(beaten)}), so it is no ideal "
            "there, and efficiencies compare its failings too. Declare dependencies, or choose "
            "another model with --observer."
        )
        section.blocks.append(warning(text))
    add_anova(section, "log_error_efficiency", "log error efficiency", anova, is_finding=not beaten)
    yield section
