import json
from collections.abc import Iterator

from ....study.design.schema import Design
from ...figures.chart import Chart, line
from ...fitting.names import model_label, model_title
from ...reporting.document import Block, Bullets, Folded, ReportTable, Section, Text, warning
from ...reporting.formats import number
from ..shared.population_section import population_report
from .comparison_section import comparison_section
from .figures import estimate_figure
from .tables import FitTables


def describe(tables: FitTables, design: Design) -> Iterator[Section]:
    yield comparison_section(tables, design)
    if tables.estimates:
        yield Section("Parameters", list(_parameters(tables)))
    if any(len(population.terms) for population in tables.populations):
        yield _populations(tables)
    if len(tables.fitted.pooled):
        yield Section("Pooled fits", [_pooled(tables)])
    if tables.stretch_wins:
        yield Section("Fits by stretch", list(_stretches(tables)))


def _parameters(tables: FitTables) -> Iterator[Block]:
    yield Text("`sortal recover` tests whether this design can measure these parameters.")
    for estimates in tables.estimates:
        setup, _, quartiles, counts = estimates
        name, title = f"parameters_{tables.plan.setups.index(setup) + 1}", model_title(setup.name)
        meanings = [
            ": ".join(filter(None, [parameter.name, parameter.description]))
            for parameter in setup.free
        ]
        blocks: list[Block] = [Bullets(f"The fitted parameters of {title}", meanings)]
        is_leader = setup.name in list(tables.fitted.comparison["model"][:1])
        if len(quartiles) and (is_leader or setup.model_name not in ("guess", "rule")):
            yield from (blocks.pop(), estimate_figure(name, estimates))
        amounts = f"Estimates for {title}; parameters.csv has each person's, with intervals."
        wholes = f"How many people {title} fitted best with each whole value."
        both = [
            ReportTable(name, amounts, quartiles),
            ReportTable(f"{name}_counts", wholes, counts),
        ]
        blocks += [table for table in both if len(table.frame)]
        yield Folded(f"{model_label(setup.name)}: estimates", blocks)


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
        if population.setup.name == tables.fitted.comparison["model"].iloc[0]:
            section.blocks += blocks
            section.findings += findings
        elif blocks:
            section.blocks.append(Folded(model_label(population.setup.name), blocks))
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
    if tables.stretch_warning not in ("", *tables.too_few_responses.values()):
        yield warning(f"In one stretch: {tables.stretch_warning}")
    models = [setup.name for setup in tables.plan.setups]
    panels = [
        {
            "title": condition,
            "series": [
                line(model_label(model), wins[model].to_frame("mean"), markers=True)
                for model in models
            ],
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
