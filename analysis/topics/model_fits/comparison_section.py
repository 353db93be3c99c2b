"""The verdict on the models, with the tables and figures that support it."""

from collections.abc import Iterator

from ....modeling.registry import BUILT_IN
from ....modeling.setups import Setup
from ....study.design.schema import Design
from ....study.errors import counted, listed, series
from ...fitting.names import model_label, model_title
from ...fitting.plan import FitPlan
from ...fitting.verdict import MORE_TRIALS
from ...reporting.document import (
    Block,
    Finding,
    Folded,
    ReportTable,
    Section,
    Text,
    folded_if_long,
    warning,
)
from ...reporting.sentences import people
from ..shared.population_section import HIERARCHICALLY
from .figures import prediction_figures
from .tables import FitTables

_MOST_UNFOLDED = 40  # items
_MOST_SUMMARISED = 4  # models in the short report
_OF_POPULATIONS = ["log_evidence", "log_evidence_error", "note"]
_HELD_OUT = (
    "Held out is the log likelihood of a person's last quarter of trials, under a fit to the rest"
)


def comparison_section(tables: FitTables, design: Design) -> Section:
    verdict, setups = tables.fitted.verdict, {setup.name: setup for setup in tables.plan.setups}
    section = Section("Model comparison", method=list(_method(tables.plan, design)))
    section.blocks.append(Text(_introduction(list(setups.values()))))
    if verdict.text:
        leading = [setups[name] for name in tables.summary["model"][:_MOST_SUMMARISED]]
        section.meaning = _introduction(leading, len(setups))
        summary = _summary(tables)
        section.blocks += [Text(f"{verdict.text} {verdict.advice}".strip()), summary]
        section.findings.append(Finding(verdict.text, [summary]))
        section.exhibits.append(summary)
    section.blocks += [*_warnings(tables, design), *_support(tables)]
    if predicted := tables.predicted:
        figures, most_telling = prediction_figures(predicted, design)
        section.blocks += figures
        section.exhibits[:0] = most_telling  # first, since figures run short before tables do
        if len(predicted.items):
            caption = (
                "Each transfer item's share of responses, and the share that each model gives at "
                "people's fitted parameters."
            )
            items = ReportTable("fitted_items", caption, predicted.items, is_verbatim=True)
            section.blocks.append(
                folded_if_long(items, "Observed and fitted, by item", _MOST_UNFOLDED)
            )
    return section


def _introduction(setups: list[Setup], n_fitted: int = 0) -> str:
    """Versions of one model share its explanation."""
    ideas = {
        setup.model_name: setup.model_name
        if setup.source_digest
        else f"{model_title(setup.model_name)} ({BUILT_IN[setup.model_name].idea})"
        for setup in setups
    }
    which = "leading models" if n_fitted > len(setups) else "models"
    return f"The {f'{which} were' if len(ideas) > 1 else 'model was'} {series(ideas.values())}."


def _method(plan: FitPlan, design: Design) -> Iterator[str]:
    yield (
        "Each participant was fitted by maximum likelihood, from at least "
        f"{counted(plan.options.starts, 'start')}, with "
        f"{series(map(_model_in_words, plan.setups))}, and missed responses were left out of "
        f"these fits{' unless they had a deadline' * plan.options.rt}."
    )
    if design.repeated:
        yield "Models started each of a participant's problems afresh."
    if plan.options.hierarchical:
        yield f"Each model was also fitted {HIERARCHICALLY}"


def _model_in_words(setup: Setup) -> str:
    notes = [
        None if setup.source_digest else BUILT_IN[setup.model_name].source,
        None if setup.inference == "exact" else f"{setup.inference} inference",
    ]
    said = "; ".join(filter(None, notes))
    return model_title(setup.name) + f" ({said})" * bool(said)


def _summary(tables: FitTables) -> ReportTable:
    summary = tables.summary[:_MOST_SUMMARISED]
    caption = (
        "Log evidence: how well a model predicts everyone's responses, over all the parameter "
        "values that it allows. Higher is better."
        if tables.populations
        else "Means per person, and how many people each model fitted best. AIC and BIC are misfit "
        f"plus a penalty for parameters: lower is better. {_HELD_OUT}: higher is better."
    )
    return ReportTable(
        "model_summary", caption, summary.assign(model=summary["model"].map(model_label))
    )


def _warnings(tables: FitTables, design: Design) -> Iterator[Block]:
    """Only what the verdict has not said."""
    said, too_few = tables.fitted.verdict.text, tables.too_few_responses
    if tables.fitted.at_chance not in said:
        yield warning(tables.fitted.at_chance)
    if too_few and (text := next(iter(too_few.values()))) not in said:
        where = "" if "" in too_few else f"In {listed(too_few, 6)}: "
        yield warning(f"{where}{text} {'' if tables.populations else MORE_TRIALS}".strip())
    if len(tables.fitted.stretches) and not tables.stretch_wins:
        yield warning("No stretch has enough responses for every model.")
    if len(tables.failures):
        whom = "A person's problem" if design.repeated else "Anyone"
        yield warning(
            f"{counted(int(tables.failures['people'].sum()), 'fit')} failed. {whom} with a failed "
            "fit is left out of the comparison."
        )
        yield ReportTable("failed_fits", "Why fits failed.", tables.failures)


def _support(tables: FitTables) -> Iterator[Block]:
    comparison, leads = tables.fitted.comparison, tables.leads
    if tables.populations:
        caption = (
            "The log of the probability of everyone's responses under each model, integrated "
            "over its population and its members, with the Monte Carlo error. This decides the "
            "verdict. A note is a reason to doubt that fit."
        )
        yield ReportTable("population_evidence", caption, comparison[["model", *_OF_POPULATIONS]])
    elif len(leads):
        caption = (
            f"How far {model_title(comparison['model'].iloc[0])} was ahead of each rival, as a "
            "mean over people. A model is called the best only if every interval lies above 0."
        )
        yield ReportTable(
            "model_leads", caption, leads.assign(rival=leads["rival"].map(model_label))
        )
    if tables.predicted is None:
        return
    caption = (
        f"Separate fits to the {tables.fitted.responses} of "
        f"{people(int(comparison['n_people'].iloc[0]))}, on the same "
        f"{int(comparison['n_trials'].iloc[0]):,} trials. The first four numbers are totals. "
        f"{_HELD_OUT}. Each “Best by” counts people, with ties shared. The last two, the share of "
        "people who follow a model and the chance that it is the commonest, rest on BIC alone, "
        "which favours small models. No column is a verdict by itself."
    )
    shown = comparison.drop(columns=["n_people", "n_trials", *_OF_POPULATIONS], errors="ignore")
    totals = ReportTable("model_comparison", caption, shown)
    caption = "Counts of flagged fits, and the Monte Carlo error of a log likelihood."
    flags = ReportTable("fit_flags", caption, tables.flags)
    yield Folded(
        "Every criterion and flag, with models named as in the result files", [totals, flags]
    )
