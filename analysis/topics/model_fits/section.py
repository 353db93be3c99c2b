import json
from collections.abc import Iterator

from ....modeling.registry import BUILT_IN
from ....modeling.setups import Setup
from ....study.design.schema import Design
from ....study.errors import counted, listed, series
from ...figures.chart import Chart, line
from ...fitting.plan import FitPlan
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
from ...reporting.formats import number
from ..shared.population_section import HIERARCHICALLY, population_report
from .figures import estimate_figure, prediction_figures
from .tables import FitTables

_MOST_UNFOLDED = 40  # items
_OF_POPULATIONS = ["log_evidence", "log_evidence_error", "note"]


def describe(tables: FitTables, design: Design) -> Iterator[Section]:
    verdict = [Finding(text)] if (text := tables.fitted.verdict.text) else []
    yield Section(
        "Model comparison",
        list(_comparison(tables, design)),
        verdict,
        method=list(_method(tables.plan, design)),
    )
    yield Section("Parameters", list(_parameters(tables)))
    if tables.populations:
        yield _populations(tables)
    if len(tables.fitted.pooled):
        yield Section("Pooled fits", [_pooled(tables)])
    if len(tables.fitted.stretches):
        yield Section("Fits by stretch", list(_stretches(tables)))


def _method(plan: FitPlan, design: Design) -> Iterator[str]:
    yield (
        "Each participant was fitted by maximum likelihood, from at least "
        f"{counted(plan.options.starts, 'start')}, with "
        f"{series(map(_model_in_words, plan.setups))}. A missed response was left out."
    )
    if design.repeated:
        yield "Models started each of a participant's problems afresh."
    if plan.options.hierarchical:
        yield f"Each model was also fitted {HIERARCHICALLY}"


def _model_in_words(setup: Setup) -> str:
    notes = [
        None if setup.source_digest else BUILT_IN[setup.model_name].source,
        None if setup.inference == "exact" else setup.inference,
        f"free: {', '.join(parameter.name for parameter in setup.free) or 'none'}",
    ]
    return f"{setup.name} ({'; '.join(filter(None, notes))})"


def _comparison(tables: FitTables, design: Design) -> Iterator[Block]:
    comparison, too_few = tables.fitted.comparison, tables.too_few_responses
    if len(tables.failures):
        whom = "A person's problem" if design.repeated else "Anyone"
        yield warning(
            f"{counted(int(tables.failures['people'].sum()), 'fit')} failed. {whom} with a failed "
            "fit is left out of the comparison."
        )
        yield ReportTable("failed_fits", "Why fits failed.", tables.failures)
    if tables.populations:
        caption = (
            "The log of the probability of everyone's responses under each model, integrated "
            "over its population and its members, with the Monte Carlo error. A lead of 3 is "
            "odds of 20 to 1."
        )
        yield ReportTable("population_evidence", caption, comparison[["model", *_OF_POPULATIONS]])
    if too_few:
        yield warning(too_few.get("") or f"In {listed(too_few, 6)}: {next(iter(too_few.values()))}")
    if tables.predicted is None:
        return
    caption = (
        f"Models fitted to each person's {tables.fitted.responses} responses: totals over "
        f"{counted(int(comparison['n_people'].iloc[0]), 'participant')} and the same "
        f"{comparison['n_trials'].iloc[0]:,} trials. Held out is the log likelihood of each "
        "person's last quarter of trials, under a fit to the rest. The last two columns are "
        "random-effects selection on BIC."
    )
    shown = comparison.drop(columns=["n_people", "n_trials", *_OF_POPULATIONS], errors="ignore")
    yield ReportTable("model_comparison", caption, shown)
    caption = "Counts of flagged fits, and the Monte Carlo error of a log likelihood."
    yield ReportTable("fit_flags", caption, tables.flags)
    yield from prediction_figures(tables.predicted, design)
    if len(tables.predicted.items):
        caption = (
            "Each transfer item's share of responses, and the share that each model gives at "
            "people's fitted parameters."
        )
        items = ReportTable("fitted_items", caption, tables.predicted.items, is_verbatim=True)
        yield folded_if_long(items, "Observed and fitted, by item", _MOST_UNFOLDED)


def _parameters(tables: FitTables) -> Iterator[Block]:
    for estimates in tables.estimates:
        setup, _, quartiles, counts = estimates
        name = f"parameters_{tables.plan.setups.index(setup) + 1}"
        is_leader = setup.name in list(tables.fitted.comparison["model"][:1])
        if len(quartiles) and (is_leader or setup.model_name not in ("guess", "rule")):
            yield estimate_figure(name, estimates)
        amounts = f"Estimates for {setup.name}; parameters.csv has each person's, with intervals."
        wholes = f"How many people {setup.name} fitted best with each whole value."
        both = [
            ReportTable(name, amounts, quartiles),
            ReportTable(f"{name}_counts", wholes, counts),
        ]
        yield Folded(f"{setup.name} by condition", [table for table in both if len(table.frame)])


def _populations(tables: FitTables) -> Section:
    """Only the leading model's population is unfolded, and gives a finding."""
    text = (
        "Each model's parameters are taken to vary over a population, which is fitted together "
        "with its members. parameters.csv has each person's posterior. Do not run an ANOVA on "
        "those: name the factor with --by."
    )
    section = Section("Populations", [Text(text)])
    for place, population in enumerate(tables.populations, 1):
        blocks, findings = population_report(f"population_{place}", population)
        if population.model == tables.fitted.comparison["model"].iloc[0]:
            section.blocks += blocks
            section.findings += findings
        elif blocks:
            section.blocks.append(Folded(population.model, blocks))
    return section


def _pooled(tables: FitTables) -> ReportTable:
    pooled, free = tables.fitted.pooled, {setup.name: setup.free for setup in tables.plan.setups}
    estimates = [
        ", ".join(
            f"{parameter.name} = {number(json.loads(values)[parameter.name])}"
            for parameter in free[model]
        )
        if values
        else note
        for model, values, note in pooled[["model", "parameters", "note"]].to_numpy()
    ]
    shown = pooled[["model", "group", "n_people", "log_likelihood", "aic", "bic", "converged"]]
    caption = (
        "One set of parameters for each group, fitted to its members' own trials. This treats "
        "people as identical, so it can favour a model that fits nobody, and it has no intervals."
    )
    return ReportTable("pooled", caption, shown.assign(estimates=estimates))


def _stretches(tables: FitTables) -> Iterator[Block]:
    if not tables.stretch_wins:
        yield warning("No stretch has enough responses for every model.")
        return
    if tables.stretch_warning:
        yield warning(tables.stretch_warning)
    models = [setup.name for setup in tables.plan.setups]
    panels = [
        {
            "title": condition,
            "series": [line(model, wins[model].to_frame("mean"), markers=True) for model in models],
        }
        for condition, wins in tables.stretch_wins.items()
    ]
    data = {"panels": panels, "x_label": f"Stretch of {tables.plan.options.every} trials"}
    caption = (
        "Of the people still in the task, the share whom each model fitted best by BIC. "
        "stretches.csv has every fit."
    )
    yield Chart(
        "stretches",
        caption,
        "lines",
        data | {"y_label": "Share best fitted", "y_range": (-0.03, 1.03)},
    )
