"""The report's section on parameter and model recovery."""

from ...study.errors import series
from ..figures.chart import Chart
from ..reporting.document import Finding, ReportTable, Section, Text, warning
from .recovery import Recovery


def recovery_section(recovery: Recovery | None) -> Section:
    if recovery is None:
        advice = (
            "Recovery has not been run on the current design and version. Before interpreting a "
            "parameter or a winning model, run `sortal recover`."
        )
        return Section("Recovery", [Text(advice)])
    about = (
        "These results come from simulated participants, whose true model and parameters are "
        "known, on this study's design."
    )
    section = Section("Recovery", [Text(about), *map(warning, recovery.notes)])
    if len(recovery.parameters):
        caption = (
            "Rank correlation of true and fitted values, and how often the 95% interval held the "
            "true one."
        )
        if "posterior_verdict" in recovery.parameters:
            caption += " The posterior columns are for the population fit."
        section.blocks.append(
            table := ReportTable("recovery", caption, recovery.parameters, simulated=True)
        )
        if poor := recovery.unidentified:
            finding = f"In simulation, this design did not identify {series(poor)}."
            section.findings.append(Finding(finding, [table]))
    if len(recovery.estimates):
        panels = [
            {"title": f"{model}: {parameter}", "log": bool(rows["log"].iloc[0])}
            | {"series": [{"name": "", "x": rows["true"].tolist(), "y": rows["estimate"].tolist()}]}
            for (model, parameter), rows in recovery.estimates.groupby(
                ["model", "parameter"], sort=False
            )
        ]
        data = {"panels": panels, "x_label": "True (simulated)", "y_label": "Fitted", "columns": 4}
        caption = "Parameter recovery from simulated participants."
        section.blocks.append(Chart("recovery", caption, "scatters", data, simulated=True))
    if len(recovery.confusion):
        caption = (
            "Model confusion: of the people simulated from each row's model, the share whom each "
            "column's model fitted best by BIC."
        )
        section.blocks.append(ReportTable("confusion", caption, recovery.confusion, simulated=True))
    if len(recovery.evidence):
        caption = (
            "Population fits: each true model's simulated people form one study, in which the true "
            "model should be 0 behind the best in log evidence."
        )
        section.blocks.append(
            ReportTable("recovery_evidence", caption, recovery.evidence, simulated=True)
        )
    return section
