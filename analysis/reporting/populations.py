"""The report's sections on fits to more or less than one person's session."""

import json

import pandas as pd

from ...study.errors import series
from ..data.scores import Row, rows_by_condition
from ..figures.chart import Chart
from ..fitting.populations import Population
from ..fitting.verdict import underdetermined
from ..pipeline import Analysis
from ..statistics.contrasts import holm
from ..statistics.factorial import ALPHA
from .document import Folded, ReportTable, Section, Text, warning
from .formats import number, p_statement
from .tested import tests_in


def population_section(analysis: Analysis) -> Section:
    section = Section("Populations")
    if not analysis.populations:
        return section
    section.blocks.append(
        Text(
            "Each model's parameters are taken to vary over a population, which is fitted together "
            "with its members. parameters.csv has each person's posterior. Do not run an ANOVA on "
            "those: name the factor with --by."
        )
    )
    leader = analysis.comparison["model"].iloc[0]
    for place, population in enumerate(analysis.populations, 1):
        own = Section("")
        findings = add_effects(own, f"population_{place}", population)
        if population.setup.name == leader:
            section.blocks += own.blocks
            section.findings += findings
        elif own.blocks:
            section.blocks.append(
                Folded(population.setup.name, [*own.blocks, *map(Text, findings)])
            )
    return section


def add_effects(section: Section, name: str, population: Population, only: str = "") -> list[str]:
    """Add a population's tables, for all parameters or `only` one. Gives what they support."""

    def table_of(rows: list[Row]) -> pd.DataFrame:
        return pd.DataFrame([row for row in rows if only in ("", row["parameter"])])

    model, terms, tests = (
        population.setup.name,
        table_of(population.terms()),
        table_of(population.tests()),
    )
    if population.doubts:
        section.blocks.append(
            warning(f"The population fit of {model} is in doubt. {' '.join(population.doubts)}")
        )
    if terms.empty:
        return []
    caption = (
        f"The population of {model}: posterior medians and 95% intervals. On the log10 scale, 1 "
        "is a factor of 10."
    )
    section.blocks.append(ReportTable(f"{name}_terms", caption, terms.drop(columns="model")))
    if tests.empty:
        return []
    tests["p_holm"] = holm(tests["p"].tolist())
    if len(levels := table_of(population.medians_by_level())):
        caption = f"The median of {model}'s population at each level."
        section.blocks.append(ReportTable(f"{name}_levels", caption, levels.drop(columns="scale")))
    caption = (
        "How far out no effect lies in the posterior, as a Wald test, Holm-corrected over this "
        "table."
    )
    rows = tests_in(tests, f"the population of {model}", "Wald test", "parameter", "effect")
    section.blocks.append(ReportTable(f"{name}_tests", caption, tests, tests=rows))
    return [] if population.doubts else [_finding(model, terms, tests)]


def _finding(model: str, terms: pd.DataFrame, tests: pd.DataFrame) -> str:
    found = []
    for test in tests[tests["p_holm"] < ALPHA].to_dict("records"):
        own = terms[
            (terms["parameter"] == test["parameter"])
            & terms["term"].str.startswith(f"{test['effect']}: ")
        ]
        size = p_statement(test["p_holm"])
        if len(own) == 1:
            (row,) = own.to_dict("records")
            unit = " in log10" if row["scale"] == "log10" else ""
            term = row["term"].removeprefix(f"{test['effect']}: ").replace(" - ", " − ")
            size = (
                f"{term}: {number(row['estimate'])}{unit}, 95% interval [{number(row['low'])}, "
                f"{number(row['high'])}]"
            )
        found.append(f"{test['parameter']} depended on {test['effect']} ({size})")
    if found:
        return f"In the population of {model}, {series(found)}."
    what = tests["parameter"].iloc[0] if tests["parameter"].nunique() == 1 else "any parameter"
    return (
        f"The population of {model} showed no reliable effect of "
        f"{series(dict.fromkeys(tests['effect']), 'or')} on {what}, which does not prove that "
        "there is none."
    )


def pooled_section(analysis: Analysis) -> Section:
    section, pooled = Section("Pooled fits"), analysis.pooled
    if pooled.empty:
        return section
    free = {setup.name: [each.name for each in setup.free] for setup in analysis.plan.setups}
    estimates = [
        ", ".join(f"{name} = {number(json.loads(values)[name])}" for name in free[model])
        if values
        else note
        for model, values, note in zip(
            pooled["model"], pooled["parameters"], pooled["note"], strict=True
        )
    ]
    shown = pooled[["model", "group", "n_people", "log_likelihood", "aic", "bic", "converged"]]
    caption = (
        "One set of parameters for each group, fitted to its members' own trials. This treats "
        "people as identical, so it can favour a model that fits nobody, and it has no intervals."
    )
    section.blocks.append(ReportTable("pooled", caption, shown.assign(estimates=estimates)))
    return section


def stretch_section(analysis: Analysis) -> Section:
    section, fits = Section("Fits by stretch"), analysis.stretches
    if fits.empty:
        return section
    bic = fits.set_index(["stretch", "model"], append=True)["bic"].unstack("model").dropna()
    if bic.empty:
        return Section(section.title, [warning("No stretch has enough responses for every model.")])
    wins = bic.le(bic.min(axis=1) + 1e-6, axis=0)
    shares = wins.div(wins.sum(axis=1), axis=0).reset_index("stretch")
    panels = []
    for name, rows in rows_by_condition(analysis.dataset, shares).items():
        means = rows.groupby("stretch").mean()
        lines = [
            {
                "name": setup.name,
                "x": means.index.tolist(),
                "y": means[setup.name].tolist(),
                "markers": True,
            }
            for setup in analysis.plan.setups
        ]
        panels.append({"title": name, "series": lines})
    x_label = f"Stretch of {analysis.plan.options.every} trials"
    data = {
        "panels": panels,
        "x_label": x_label,
        "y_label": "Share best fitted",
        "y_range": (-0.03, 1.03),
    }
    caption = (
        "Of the people still in the task, the share whom each model fitted best by BIC. "
        "stretches.csv has every fit."
    )
    section.blocks += map(warning, filter(None, [underdetermined(fits)]))
    section.blocks.append(Chart("stretches", caption, "lines", data))
    return section
