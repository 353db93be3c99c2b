"""The report's section on parameter and model recovery."""

from ...study.errors import counted, series
from ..figures.chart import Chart
from ..fitting.names import model_label, model_title, parameter_label
from ..reporting.document import Finding, ReportTable, Section, Text, warning
from .recovery import Recovery


def recovery_section(recovery: Recovery | None) -> Section:
    if recovery is None:
        return Section("Recovery")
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
            fitted = recovery.parameters[["model", "parameter"]].drop_duplicates()
            models = fitted["model"].unique()
            whose = (
                series(map(model_title, models)) if len(models) <= 2 else f"{len(models)} models"
            )
            finding = (
                f"In simulation, this design did not identify {len(poor)} of "
                f"{counted(len(fitted), 'parameter')} of {whose}."
            )
            section.findings.append(Finding(finding, [table]))
            advice = "`sortal optimize --parameter` searches for a design that measures one better."
            section.blocks.append(Text(f"{finding} {advice}", is_advice=True))
    if len(recovery.estimates):
        panels = [
            {"title": f"{model_label(str(model))}\n{parameter_label(str(name), str(meaning))}"}
            | {"log": bool(rows["log"].iloc[0])}
            | {"series": [{"name": "", "x": rows["true"].tolist(), "y": rows["estimate"].tolist()}]}
            for (model, name, meaning), rows in recovery.estimates.groupby(
                ["model", "parameter", "meaning"], sort=False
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
