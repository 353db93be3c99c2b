"""The report's section on how the fitted models compare, with each other and with the data."""

import pandas as pd

from ...study.errors import counted, listed
from ..data.items import names_mix_answers, observed_and_fitted
from ..data.scores import rows_by_condition
from ..figures.curves import by_condition, curve_figure
from ..figures.maps import map_figure, mapped_labels
from ..figures.predictive import transfer_figure
from ..fitting.runs import described
from ..fitting.verdict import underdetermined
from ..pipeline import Analysis
from .document import Folded, ReportTable, Section, warning

_OVERLAID, _MOST_UNFOLDED = 3, 40
_OF_POPULATIONS = ("log_evidence", "log_evidence_error", "note")


def comparison_section(analysis: Analysis) -> Section:
    section, comparison, fits = Section("Model comparison"), analysis.comparison, analysis.fits
    trials = described(analysis.plan.scored)
    failed = fits["log_likelihood"].isna()
    if failed.any():
        reasons = fits[failed].groupby(["model", "note"]).size().reset_index(name="people")
        whom = "A person's problem" if analysis.dataset.design.repeated else "Anyone"
        section.blocks += [
            warning(
                f"{counted(int(failed.sum()), 'fit')} failed. {whom} with a failed fit is left "
                "out of the comparison."
            ),
            ReportTable("failed_fits", "Why fits failed.", reasons),
        ]
    if analysis.populations:
        caption = (
            "The log of the probability of everyone's responses under each model, integrated "
            "over its population and its members, with the Monte Carlo error. A lead of 3 is "
            "odds of 20 to 1."
        )
        section.blocks.append(
            ReportTable("population_evidence", caption, comparison[["model", *_OF_POPULATIONS]])
        )
    section.findings += filter(None, [analysis.verdict.text])
    section.blocks += map(warning, _too_few_responses(analysis))
    if "bic" in comparison:
        caption = (
            f"Models fitted to each person's {trials} responses: totals over "
            f"{counted(int(comparison['n_people'].iloc[0]), 'participant')} and the same "
            f"{comparison['n_trials'].iloc[0]:,} trials. Held out is the log likelihood of each "
            "person's last quarter of trials, under a fit to the rest. The last two columns are "
            "random-effects selection on BIC."
        )
        section.blocks.append(
            ReportTable(
                "model_comparison",
                caption,
                comparison.drop(
                    columns=["n_people", "n_trials", *_OF_POPULATIONS], errors="ignore"
                ),
            )
        )
        _add_flags(section, fits[~failed])
        _add_overlays(section, analysis)
        _add_items(section, analysis)
    return section


def _too_few_responses(analysis: Analysis) -> list[str]:
    """For everyone, or else for the conditions in which there are."""
    if text := underdetermined(analysis.fits):
        return [text]
    groups = rows_by_condition(analysis.dataset, analysis.fits).items()
    texts = {name: text for name, own in groups if (text := underdetermined(own))}
    return [f"In {listed(texts, 6)}: {next(iter(texts.values()))}"] if texts else []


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
    best = {name: predictions[name] for name in ranked[:_OVERLAID]}
    if (
        not any(setup.is_batch for setup in analysis.plan.setups)
        and analysis.plan.scored != "transfer"
    ):
        for place, phase in enumerate(design.phases, 1):
            section.blocks += filter(
                None, [curve_figure(f"fitted_curves_{place}", dataset, phase.name, best)]
            )
    shown: dict[str, str | None] = {
        f"fitted_transfer_{n + 1}": design.labels[n] for n in mapped_labels(design)
    }
    if names_mix_answers(dataset):
        shown = {"fitted_transfer_accuracy": None}
    for name, response in shown.items() if ranked else ():
        section.blocks += filter(None, [transfer_figure(name, dataset, response, best)])
    for label in mapped_labels(design) if ranked else ():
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


def _add_items(section: Section, analysis: Analysis) -> None:
    fitted = {name: analysis.predictions[name] for name in analysis.comparison["model"]}
    frame = observed_and_fitted(
        analysis.dataset, {name: own for name, own in fitted.items() if own}
    )
    if frame.empty:
        return
    caption = (
        "Each transfer item's share of responses, and the share that each model gives at people's "
        "fitted parameters."
    )
    table = ReportTable("fitted_items", caption, frame, is_verbatim=True)
    section.blocks.append(
        table if len(frame) <= _MOST_UNFOLDED else Folded("Observed and fitted, by item", [table])
    )
