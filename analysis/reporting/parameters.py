"""The report's section on each person's estimates."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ...modeling.model import Parameter
from ...modeling.setups import Setup
from ..data.scores import Row, rows_by_condition
from ..figures.chart import Chart
from ..figures.strips import strip_panel
from ..fitting.populations import value_name
from ..pipeline import Analysis
from .document import Folded, ReportTable, Section


def parameter_section(analysis: Analysis) -> Section:
    section, estimates = Section("Parameters"), analysis.estimates
    for place, setup in enumerate(analysis.plan.setups if len(estimates) else (), 1):
        own = estimates[(estimates["model"] == setup.name) & estimates["estimate"].notna()]
        if own.empty:
            continue
        groups = rows_by_condition(analysis.dataset, own)
        amounts = [each for each in setup.free if not each.integer]
        is_leader = setup.name in list(analysis.comparison["model"][:1])
        if amounts and (is_leader or setup.model_name not in ("guess", "rule")):
            section.blocks.append(_figure(f"parameters_{place}", setup, amounts, groups))
        tables = [
            ReportTable(
                f"parameters_{place}",
                f"Estimates for {setup.name}; parameters.csv has each person's, with intervals.",
                pd.DataFrame(row for each in amounts for row in _quartiles(each, groups)),
            ),
            ReportTable(
                f"parameters_{place}_counts",
                f"How many people {setup.name} fitted best with each whole value.",
                pd.DataFrame(
                    row for each in setup.free if each.integer for row in _counts(each, groups)
                ),
            ),
        ]
        section.blocks.append(
            Folded(f"{setup.name} by condition", [each for each in tables if len(each.frame)])
        )
    return section


def _of(parameter: Parameter, groups: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {name: rows[rows["parameter"] == parameter.name] for name, rows in groups.items()}


def _figure(
    name: str, setup: Setup, parameters: Sequence[Parameter], groups: Mapping[str, pd.DataFrame]
) -> Chart:
    panels = [
        strip_panel(_of(each, groups), each.name, "estimate", "at_bound") | {"log": each.log}
        for each in parameters
    ]
    caption = (
        f"Estimates for {setup.name}. Bars are medians. Open circles lie on a bound of the search."
    )
    data = {
        "panels": panels,
        "groups": list(groups),
        "columns": 4 if len(panels) in (4, 7, 8) else 3,
    }
    return Chart(name, caption, "strips", data)


def _quartiles(parameter: Parameter, groups: Mapping[str, pd.DataFrame]) -> Iterator[Row]:
    for name, rows in _of(parameter, groups).items():
        median, lower, upper = np.quantile(rows["estimate"], [0.5, 0.25, 0.75])
        row = {"parameter": parameter.name, "condition": name, "median": median}
        row |= {"lower_quartile": lower, "upper_quartile": upper}
        for column in ("shrunk", "posterior"):
            if column in rows and rows[column].notna().all():
                row[f"median_{column}"] = rows[column].median()
        yield row


def _counts(parameter: Parameter, groups: Mapping[str, pd.DataFrame]) -> Iterator[Row]:
    for name, rows in _of(parameter, groups).items():
        for value, count in sorted(Counter(rows["estimate"]).items()):
            yield {
                "parameter": parameter.name,
                "condition": name,
                "value": value_name(parameter, value),
                "people": count,
            }
