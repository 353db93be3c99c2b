"""The report's sections on the fitted models: comparison, parameters and overlays."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...study.errors import counted
from ..figures.chart import Chart
from ..figures.curves import by_condition, curve_figure
from ..figures.maps import map_figure, mapped_labels
from ..measures.scores import rows_by_condition
from ..pipeline import Analysis
from .document import Folded, ReportTable, Section, warning
from .formats import number, share
from .learning import strip_panel

_OVERLAID = 3


def model_sections(analysis: Analysis) -> Iterator[Section]:
    section, comparison, fits = Section("Model comparison"), analysis.comparison, analysis.fits
    trials = {"both": "training and transfer"}.get(analysis.plan.scored, analysis.plan.scored)
    failed = fits["log_likelihood"].isna()
    if failed.any():
        reasons = fits[failed].groupby(["model", "note"]).size().reset_index(name="people")
        whom = "A person's problem" if analysis.dataset.design.problem else "Anyone"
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
    dataset, design, predictions = analysis.dataset, analysis.dataset.design, analysis.predictions
    ranked = [name for name in analysis.comparison["model"] if predictions[name]]
    if analysis.plan.scored != "transfer":
        best = {name: predictions[name] for name in ranked[:_OVERLAID]}
        for place, phase in enumerate(design.phases, 1):
            section.blocks += filter(
                None, [curve_figure(f"fitted_curves_{place}", dataset, phase.name, best)]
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
            by_condition(dataset),
            label,
            predictions[ranked[0]],
            "overlaid",
        )
        section.blocks += filter(None, [figure])


def _parameter_section(analysis: Analysis) -> Section:
    section = Section("Parameters")
    estimates = analysis.estimates
    ranking = list(analysis.comparison["model"])
    for place, setup in enumerate(analysis.plan.setups if len(estimates) else (), 1):
        own = estimates[estimates["model"] == setup.name]
        if own.empty:
            continue
        groups, panels, rows = rows_by_condition(analysis.dataset, own), [], []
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
