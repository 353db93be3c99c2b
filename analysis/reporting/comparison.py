"""The report's sections on the fitted models: comparison, parameters, overlays and recovery."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...study.errors import counted
from ..commands.recover import Recovery, saved_recovery
from ..figures.chart import Chart
from ..figures.curves import by_condition, curve_figure, predictions_by_person
from ..figures.maps import map_figure, mapped_labels
from ..pipeline import Analysis
from .document import Folded, ReportTable, Section, Text, warning
from .formats import number, series, share
from .learning import rows_by_condition, strip_panel

_OVERLAID = 3


def model_sections(analysis: Analysis) -> Iterator[Section]:
    section, results = Section("Model comparison"), analysis.results
    comparison, fits = results.comparison, results.fits
    trials = {"both": "training and transfer"}.get(analysis.plan.scored, analysis.plan.scored)
    failed = fits["log_likelihood"].isna()
    if failed.any():
        reasons = fits[failed].groupby(["model", "note"]).size().reset_index(name="people")
        whom = "A person's problem" if analysis.study.design.problem else "Anyone"
        section.blocks += [
            warning(
                f"{counted(int(failed.sum()), 'fit')} failed. {whom} with a failed fit is left "
                "out of the comparison."
            ),
            ReportTable("failed_fits", "Why fits failed.", reasons),
        ]
    if len(comparison):
        caption = (
            f"Models fitted to each person's {trials} responses: totals over "
            f"{counted(int(comparison['n_people'].iloc[0]), 'participant')} and the same "
            f"{comparison['n_trials'].iloc[0]:,} trials. Held out is the log likelihood of each "
            "person's last quarter of trials, under a fit to the rest. The last two columns are "
            "random-effects selection on BIC."
        )
        section.blocks.append(
            ReportTable(
                "model_comparison", caption, comparison.drop(columns=["n_people", "n_trials"])
            )
        )
        if len(comparison) > 1:
            section.findings.append(_comparison_finding(comparison, trials))
        _add_flags(section, fits[~failed])
        _add_overlays(section, analysis)
    yield section
    yield _parameter_section(analysis)
    recovery = saved_recovery(analysis.study)
    yield (
        recovery_section(recovery)
        if recovery
        else Section(
            "Recovery",
            [
                Text(
                    "Recovery has not been run on the current design and version. Before "
                    "interpreting a parameter or a winning model, run `sortal recover`."
                )
            ],
        )
    )


def _comparison_finding(comparison: pd.DataFrame, trials: str) -> str:
    best, second = comparison.iloc[0], comparison.iloc[1]
    text = (
        f"Of {len(comparison)} models fitted to the {trials} responses, {best['model']} had the "
        f"lowest total BIC, {number(second['bic'] - best['bic'])} below {second['model']}; it was "
        f"best for {best['best_by_bic']:.0f} of {best['n_people']} people (protected exceedance "
        f"probability {share(best['protected_exceedance'])})."
    )
    if comparison["held_out"].notna().all():
        predictor = comparison["model"].iloc[int(comparison["held_out"].argmax())]
        text += f" Later trials were predicted best by {predictor}." * (predictor != best["model"])
    return text


def _add_flags(section: Section, fits: pd.DataFrame) -> None:
    flags = pd.DataFrame(
        {
            "model": model,
            "inference": rows["inference"].iloc[0],
            "free_parameters": int(rows["n_free"].iloc[0]),
            "not_converged": int((~rows["converged"]).sum()),
            "with_an_estimate_on_a_bound": int((rows["at_bound"] != "").sum()),
            "largest_Monte_Carlo_error": rows["mc_error"].max(),
        }
        for model, rows in fits.groupby("model", sort=False)
    )
    section.blocks.append(
        ReportTable(
            "fit_flags",
            "Counts of flagged fits, and the Monte Carlo error of a log likelihood.",
            flags,
        )
    )


def _add_overlays(section: Section, analysis: Analysis) -> None:
    design, runs = analysis.study.design, analysis.roster.runs
    predictions = predictions_by_person(analysis.results.predictions, design, runs)
    ranked = [name for name in analysis.results.comparison["model"] if name in predictions]
    if analysis.plan.scored != "transfer":
        best = {name: predictions[name] for name in ranked[:_OVERLAID]}
        for place, phase in enumerate(design.phases, 1):
            section.blocks += filter(
                None, [curve_figure(f"fitted_curves_{place}", design, runs, phase.name, best)]
            )
    for label in mapped_labels(design) if analysis.plan.transfer_model and ranked else ():
        caption = (
            f"Squares are people's responses. The disc in each is what {ranked[0]} gives at their "
            "fitted parameters."
        )
        figure = map_figure(
            f"fitted_maps_{label + 1}",
            caption,
            design,
            by_condition(design, runs),
            label,
            predictions[ranked[0]],
            "overlaid",
        )
        section.blocks += filter(None, [figure])


def _parameter_section(analysis: Analysis) -> Section:
    section = Section("Parameters")
    design = analysis.study.design
    estimates = analysis.results.parameters
    ranking = list(analysis.results.comparison["model"])
    for place, setup in enumerate(analysis.plan.setups if len(estimates) else (), 1):
        own = estimates[estimates["model"] == setup.name]
        if own.empty:
            continue
        groups, panels, rows = rows_by_condition(design, own), [], []
        for parameter in setup.free:
            by_group = {
                name: each[each["parameter"] == parameter.name] for name, each in groups.items()
            }
            panels.append(
                strip_panel(by_group, parameter.name, "estimate", "at_bound")
                | {"log": parameter.log}
            )
            for name, each in by_group.items():
                quartiles = np.quantile(each["estimate"], [0.5, 0.25, 0.75])
                row = {"parameter": parameter.name, "condition": name}
                row |= dict(
                    zip(("median", "lower_quartile", "upper_quartile"), quartiles, strict=True)
                )
                rows.append(
                    row
                    | (
                        {"median_shrunk": each["shrunk"].median()}
                        if "shrunk" in each and each["shrunk"].notna().all()
                        else {}
                    )
                )
        table = ReportTable(
            f"parameters_{place}",
            f"Estimates for {setup.name}; parameters.csv has each person's, with intervals.",
            pd.DataFrame(rows),
        )
        if setup.name in ranking[:1] or setup.model_name not in ("guess", "rule"):
            caption = (
                f"Estimates for {setup.name}. Bars are medians. Open circles lie on a bound of "
                "the search."
            )
            data = {
                "panels": panels,
                "groups": list(groups),
                "columns": 4 if len(panels) in (4, 7, 8) else 3,
            }
            section.blocks.append(Chart(f"parameters_{place}", caption, "strips", data))
        section.blocks.append(Folded(f"{setup.name} by condition", [table]))
    return section


def recovery_section(recovery: Recovery) -> Section:
    section = Section(
        "Recovery",
        [
            Text(
                "These results come from simulated participants, whose true model and parameters "
                "are known, on this study's design."
            )
        ],
    )
    section.blocks += map(warning, recovery.notes)
    if len(recovery.parameters):
        caption = (
            "Rank correlation of true and fitted values, and how often the 95% interval held the "
            "true one."
        )
        section.blocks.append(ReportTable("recovery", caption, recovery.parameters, simulated=True))
        if poor := recovery.unidentified:
            finding = f"In simulation, this design did not identify {series(poor)}."
            section.findings.append(" ".join([finding, *recovery.notes]))
    if len(recovery.estimates):
        panels = [
            {"title": f"{model}: {parameter}", "log": bool(rows["log"].iloc[0])}
            | {"series": [{"name": "", "x": rows["true"].tolist(), "y": rows["estimate"].tolist()}]}
            for (model, parameter), rows in recovery.estimates.groupby(
                ["model", "parameter"], sort=False
            )
        ]
        data = {"panels": panels, "x_label": "True (simulated)", "y_label": "Fitted", "columns": 4}
        section.blocks.append(
            Chart(
                "recovery",
                "Parameter recovery from simulated participants.",
                "scatters",
                data,
                simulated=True,
            )
        )
    if len(recovery.confusion):
        caption = (
            "Model confusion: of the people simulated from each row's model, the share whom each "
            "column's model fitted best by BIC."
        )
        section.blocks.append(ReportTable("confusion", caption, recovery.confusion, simulated=True))
    return section
