"""The report's sections on efficiency: by trials to criterion, and by errors."""

import numpy as np
import pandas as pd

from ...study.dataset import Dataset
from ...study.errors import counted
from ..data.scores import rows_by_condition
from ..figures.chart import Chart
from ..figures.strips import strip_panel
from .document import ReportTable, Section, Text, warning
from .inference import add_anova

_BEATEN = 1.5  # a condition's error efficiency


def efficiency_section(
    dataset: Dataset, table: pd.DataFrame, where: str, tag: str, observer: str
) -> Section:
    section = Section(f"Efficiency{where}")
    section.blocks.append(
        Text(
            f"Efficiency is the trials to criterion of the model ({observer}) over the person's. "
            "It can exceed 1, since a model is ideal only where its assumptions hold. A "
            "non-learner's is an upper bound."
        )
    )
    unreached = table["model_censored"].fillna(False).astype(bool)
    if unreached.any():
        groups = rows_by_condition(dataset, table.assign(unreached=unreached))
        beyond = [name for name, rows in groups.items() if rows["unreached"].mean() >= 0.5]
        text = (
            "The model did not reach the criterion on "
            f"{counted(int(unreached.sum()), 'sequence')}. Those people have no efficiency; "
            "participants.csv gives a lower bound where there is one."
        )
        if beyond:
            cure = (
                "It may need more trials or declared dependencies; or choose another model with "
                "--observer."
            )
            section.findings.append(
                f"The model ({observer}) cannot learn this design in the trials available "
                f"({'; '.join(beyond)}), so efficiencies there are missing or biased. {cure}"
            )
            section.blocks.append(warning(section.findings[-1]))
        section.blocks.append(warning(text))
    model_ttcs = table["model_ttc"].dropna()
    if restates := len(model_ttcs) > 1 and model_ttcs.nunique() == 1:
        text = (
            f"The model's trials to criterion are {int(model_ttcs.iloc[0]):,} wherever it has "
            "them, so efficiency only restates each person's. Error efficiency is finer."
        )
        section.blocks.append(warning(text))
    add_anova(
        section,
        f"log_efficiency{tag}",
        f"log efficiency{where}",
        dataset,
        table["log_efficiency"],
        is_finding=not restates,
    )
    return section


def error_efficiency_section(dataset: Dataset, errors: pd.DataFrame, observer: str) -> Section:
    section, table = Section("Error efficiency"), errors[errors["error_efficiency"].notna()]
    if table.empty:
        return section
    groups = rows_by_condition(dataset, table)
    panels = [
        strip_panel(groups, "Person's errors", "errors"),
        strip_panel(groups, "Model's errors", "model_errors"),
        strip_panel(groups, "Error efficiency", "error_efficiency") | {"log": True, "marker_x": 1},
    ]
    summary = pd.DataFrame(
        {"condition": name, "n": len(rows), "mean_errors": rows["errors"].mean()}
        | {"mean_model_errors": rows["model_errors"].mean()}
        | {"geometric_mean_efficiency": np.exp(rows["log_error_efficiency"].mean())}
        for name, rows in groups.items()
    )
    section.blocks += [
        Text(
            f"Error efficiency is the errors of the model ({observer}) over the person's, on the "
            "trials with feedback on which the person chose a category, with a half added to each. "
            "At 1 the person did as well as the model, and at .25 they made about four times its "
            "errors."
        ),
        Chart(
            "error_efficiency",
            f"Errors of each person, of the model ({observer}) on the same trials, and their "
            "ratio. Bars are medians.",
            "strips",
            {"panels": panels, "groups": list(groups)},
        ),
        ReportTable("errors_by_condition", "Errors and error efficiency by condition.", summary),
    ]
    beaten = summary.loc[summary["geometric_mean_efficiency"] > _BEATEN, "condition"].tolist()
    if beaten:
        section.blocks.append(
            warning(
                f"People made far fewer errors than the model ({'; '.join(beaten)}), so it is "
                "no ideal there, and efficiencies compare its failings too. Declare "
                "dependencies, or choose another model with --observer."
            )
        )
    add_anova(
        section,
        "log_error_efficiency",
        "log error efficiency",
        dataset,
        table["log_error_efficiency"],
        is_finding=not beaten,
    )
    return section
